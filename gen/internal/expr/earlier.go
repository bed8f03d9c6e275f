package expr

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// WithEarlier returns the scope of the next item of a select, given the columns that Selection returned for this one.
//
// When a later item first uses a column, that column's Expr is changed in place to be Shared, so that it is evaluated
// once for the two.
func (s Scope) WithEarlier(columns []Named) Scope {
	if len(s) == 0 {
		s = Scope{{}}
	}
	first := *s[0]
	first.earlier = append(slices.Clip(first.earlier), columns...)
	return append(Scope{&first}, s[1:]...)
}

// earlier returns the earlier column of select that names start with, unless they mean something else.
func (s Scope) earlier(names []token) (_ Named, found bool) {
	var candidates []Named
	for _, r := range s {
		isTable := len(names) > 1 && strings.EqualFold(r.Alias, names[0].text)
		if r.Hidden == "" && (isTable || pick(slices.Concat(r.Columns, r.Bare), names[0].text, nameOf) != nil) {
			return Named{}, false
		}
		candidates = append(candidates, r.earlier...)
	}
	for depth, name := range names {
		candidates = pick(candidates, name.text, func(n Named) string { return n.Path[depth] })
		at := slices.IndexFunc(candidates, func(n Named) bool { return len(n.Path) == depth+1 })
		if at >= 0 && len(candidates) > 1 {
			fail(name.start, "%q is ambiguous, as select has several columns of that name", name.text)
		} else if at >= 0 {
			return Named{Path: candidates[at].Path, Expr: share(candidates[at])}, true
		}
	}
	if candidates != nil {
		return Named{
			Path: candidates[0].Path[:len(names)], Expr: gathered(names[0].start, candidates, len(names)),
		}, true
	}
	return Named{}, false
}

// gathered returns the struct that select makes of columns whose paths are the same up to depth.
func gathered(at int, columns []Named, depth int) *Expr {
	var names []string
	var values []*Expr
	for _, column := range columns {
		name := column.Path[depth]
		if slices.Contains(names, name) {
			continue
		}
		names = append(names, name)
		if column.Expr == nil {
			panic(reported)
		} else if len(column.Path) == depth+1 {
			values = append(values, share(column))
			continue
		}
		inner := slices.DeleteFunc(slices.Clone(columns), func(n Named) bool {
			return n.Path[depth] != name || len(n.Path) == depth+1
		})
		values = append(values, gathered(at, inner, depth+1))
	}
	made := *structOf(at, names, values)
	made.Syntax = &Syntax{Parts: values, Fields: names}
	return &made
}

// share returns a column's value as it is written. It makes the column Shared, unless it costs nothing to repeat.
func share(column Named) *Expr {
	e := column.Expr
	if e == nil {
		return nil
	}
	if !isCheap(e) {
		once := *e
		digest := sha256.Sum256([]byte(once.Shape()))
		*e = Expr{
			Op: Shared, Type: once.Type, Nullable: once.Nullable, Args: []*Expr{&once}, SQL: once.SQL,
			Syntax: once.Syntax,
			Name:   strings.Join(mapped(column.Path, schema.Quote), "."), digest: hex.EncodeToString(digest[:]),
			hugeInteger: once.hugeInteger, unrounded: once.unrounded,
		}
	}
	return e.Rounded()
}

func isCheap(e *Expr) bool {
	return e.Op == Shared || len(e.Args) == 0 && !e.callsFunc() || e.Op == Field && isCheap(e.Args[0])
}
