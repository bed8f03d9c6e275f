package ir

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Unnest is the step that makes a row of each element of a list, or of each entry of a map.
type Unnest struct {
	// Name is the element's, as the spec has it.
	Name       string
	List       *expr.Expr
	KeepsEmpty bool
	FanOut
	// Element has the columns that the step adds: each field of a struct, and then Whole, Position and Source. Prune
	// marks those that nothing uses as unread.
	Element Relation
	// Whole is the element itself. Position is empty if the spec names none.
	Whole, Position string
	// PositionName is what the spec calls the position.
	PositionName string
	// Copied has a list once for each value that later steps make of it in every new row. Prune sets it.
	Copied []CopiedList
}

// SourceColumn names the column that says which row a repeated row came from.
const SourceColumn = "source row"

// CopiedList is a column that holds a list, and the Source through which it is read: an unnest's own, or that of an
// earlier step.
type CopiedList struct{ Column, Source expr.Ref }

// FanOut is what a step that repeats rows does with the columns that they have.
type FanOut struct {
	// Before are the relations of the rows that enter the step.
	Before []Relation
	// Source, unless it is nil, is the column that says which row each new row came from. Columns that hold lists are
	// then read through it, and not repeated.
	Source *expr.Expr
	// Carried are the columns that are repeated. Prune sets it.
	Carried []expr.Ref
}

// carry settles Carried, given what is used of the new rows.
func (f *FanOut) carry(used usage) {
	for _, r := range f.Before {
		for _, c := range used.columns(r.Alias, r.Table) {
			if f.Source == nil || !expr.HoldsList(c.Type) {
				f.Carried = append(f.Carried, refOf(r.Alias, c))
			}
		}
	}
}

// markUnread marks the columns of a relation that are not in the set.
func (u usage) markUnread(r Relation) {
	for i := range r.Table.Columns {
		c := &r.Table.Columns[i]
		c.Unread = !u.has(r.Alias, c)
	}
}

// Traits implements Step. A list past a limit rejects its row.
func (u *Unnest) Traits() Traits { return Traits{Derived: []Relation{u.Element}, MayReject: true} }

// Accept implements Step.
func (u *Unnest) Accept(v Visitor) { v.Unnest(u) }

func (u *Unnest) use(used usage) {
	used.markUnread(u.Element)
	u.carry(used)
	used.add(u.List)
}

// IsField reports whether a column of Element is a field of the element.
func (u *Unnest) IsField(c *schema.Column) bool {
	return slices.ContainsFunc(u.List.Type.Element().Fields, func(f schema.Field) bool { return f.Name == c.Name }) &&
		u.List.Type.Element().Kind == schema.Struct
}

func (u *Unnest) explain(e *explainer) {
	e.heading("unnest %s as %s", u.List.SQL, schema.Quote(u.Name))
	var added []string
	for _, c := range u.Element.Table.Read() {
		switch {
		case u.IsField(c):
			added = append(added, schema.Quote(u.Name)+"."+schema.Quote(c.Name))
		case c.Name == u.Whole:
			added = append(added, schema.Quote(u.Name))
		case c.Name == u.Position:
			added = append(added, "its position")
		}
	}
	e.line("adds", added...)
	if u.KeepsEmpty {
		e.line("keeps", "a row whose list is empty or NULL")
	}
}
