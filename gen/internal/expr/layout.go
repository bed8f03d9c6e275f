package expr

import (
	"slices"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Folder returns the text that names the folder of a partition column's value.
func Folder(e *Expr, name string) *Expr {
	if e.Type.Kind == schema.String {
		return failing("Folder").of(stringType, e, textArg(name)).named(e.SQL)
	}
	return cast(0, e, stringType).named(e.SQL)
}

// Possible returns a condition on the least and greatest values of e's columns. The condition holds if e can hold for
// some value between them, or if they are unknown. Possible returns nil if the bounds can rule nothing out.
func (e *Expr) Possible() *Expr {
	bounded := e.bounded()
	if bounded == nil {
		return nil
	}
	return coalesce(bounded, constant(boolType, true)).named(e.SQL)
}

func (e *Expr) bounded() *Expr {
	const maxChoices = 64
	var parts []*Expr
	switch {
	case e.Op == And || e.Op == Or:
		for _, arg := range e.Args {
			parts = append(parts, arg.bounded())
		}
	case e.Op == In && len(e.Args) <= maxChoices:
		for _, choice := range e.Args[1:] {
			parts = append(parts, Predicate{"=", e.Args[0], choice}.bounded())
		}
	case e.Op == Compare && e.Predicate != nil:
		parts = []*Expr{e.Predicate.bounded(), e.Predicate.Mirrored().bounded()}
	}
	if e.Op == Or || e.Op == In {
		if parts == nil || slices.Contains(parts, nil) {
			return nil
		} else if len(parts) == 1 {
			return parts[0]
		}
		return logical(Or, parts...)
	}
	return All(slices.DeleteFunc(parts, func(part *Expr) bool { return part == nil }))
}

// bounded takes only a column against a constant of its own family.
func (p Predicate) bounded() *Expr {
	left, right := p.Left.Type, p.Right.Type
	alike := left.Kind == right.Kind || left.IsNumber() && right.IsNumber() || left.IsMoment() && right.IsMoment()
	if p.Left.Op != Column || p.Right.Any(isVariable) || p.Right.IsNullConst() || !alike ||
		left.IsFloat() || right.IsFloat() || left.Nocase || right.Nocase || left.Kind == schema.IP ||
		left.Kind == schema.CIDR {
		return nil
	}
	least := ColumnOf(p.Left.Ref, left, true)
	greatest := ColumnOf(p.Left.Ref, left, true)
	greatest.Ref.Greatest = true
	switch p.Operator {
	case "<", "<=":
		return compare(0, p.Operator, least, p.Right)
	case ">", ">=":
		return compare(0, p.Operator, greatest, p.Right)
	case "=":
		return logical(And, compare(0, "<=", least, p.Right), compare(0, ">=", greatest, p.Right))
	}
	return nil
}

func isVariable(e *Expr) bool { return e.Op == Column }

// Ticks returns a date or a timestamp as a timestamp.
func Ticks(e *Expr) *Expr { return ticks(e).writtenAs(e) }
