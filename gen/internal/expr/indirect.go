package expr

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/types"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// HoldsList reports whether a value of a type has a list or a map in it, and so has no bound on its size.
func HoldsList(t schema.Type) bool { return t.Holds(schema.List) || t.Holds(schema.Map) }

// Indirect returns the scope after a step that repeats rows, but leaves the vectors that hold lists as they are. Those
// are then read at the row that the column source gives.
func (s Scope) Indirect(source *Expr) (after Scope) {
	redirect := func(columns []Named) []Named {
		columns = slices.Clone(columns)
		for i, column := range columns {
			if column.Expr != nil {
				columns[i].Expr = column.Expr.indirect(source)
			}
		}
		return columns
	}
	for _, r := range s {
		if r.Hidden == "" {
			changed := *r
			changed.Columns, changed.Bare = redirect(r.Columns), redirect(r.Bare)
			r = &changed
		}
		after = append(after, r)
	}
	return after
}

func (e *Expr) indirect(source *Expr) *Expr {
	holdsList := func(part *Expr) bool { return part.Op == Column && HoldsList(part.Type) }
	if e.Op == Indirect || !e.Any(holdsList) {
		return e
	}
	if e.Op == Column {
		return build(Indirect, e.Type, e.Nullable, e, source).named(e.SQL)
	}
	changed := *e
	changed.Args = nil
	for _, arg := range e.Args {
		changed.Args = append(changed.Args, arg.indirect(source))
	}
	return &changed
}

// AppendCopied appends the Indirect parts of e that its value grows with, as it is made from the whole of them.
func (e *Expr) AppendCopied(lists []*Expr) []*Expr {
	// An earlier column of select may be reached in exponentially many ways.
	seen := map[*Expr]bool{}
	var visit func(*Expr)
	visit = func(part *Expr) {
		picksOne := part.Op == Element || part.Op == Entry || part.Op == Field && !HoldsList(part.Type)
		hasFixedSize := !part.Type.IsNested() && types.Of(part.Type).Go != "string"
		if seen[part] || picksOne || hasFixedSize {
			return
		}
		seen[part] = true
		if part.Op == Indirect {
			lists = append(lists, part)
			return
		}
		for _, arg := range part.Args {
			visit(arg)
		}
	}
	visit(e)
	return lists
}

// IsStored reports whether all the values of e lie in one vector that is already there.
func (e *Expr) IsStored() bool {
	return e.Op == Column || e.Op == Indirect || e.Op == Field && e.Args[0].IsStored()
}
