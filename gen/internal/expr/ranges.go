package expr

import (
	"slices"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Bound says that Low is at most High. The two have one Go type.
type Bound struct {
	Low, High *Expr
	// Strict is set if Low must be less.
	Strict bool
	// Open is the side, if any, that may be NULL while the condition still holds.
	Open *Expr
}

// Bounds returns the bounds that must hold for e to be true. Where it can, it moves terms so that one side of a bound
// names only the relation alias, and the other side does not name it.
func (e *Expr) Bounds(alias string) (bounds []Bound) {
	switch {
	case e.Op == Compare:
		return comparisonBounds(e.Name, e.Args[0], e.Args[1], alias)
	case e.Op == Not && e.Args[0].Op == Compare:
		opposite := map[string]string{"<": ">=", "<=": ">", ">": "<=", ">=": "<", "<>": "=", "=": "<>"}
		comparison := e.Args[0]
		return comparisonBounds(opposite[comparison.Name], comparison.Args[0], comparison.Args[1], alias)
	case e.isCallOf("Within") && e.Predicate != nil:
		first := func(network *Expr) *Expr {
			return pure("FirstIP").of(schema.Of(schema.IP), network).named("the first address of " + network.SQL)
		}
		last := func(network *Expr) *Expr {
			return pure("LastIP").of(schema.Of(schema.IP), network).named("the last address of " + network.SQL)
		}
		inner := e.Args[0].named(e.Predicate.Left.SQL)
		outer := e.Args[1].named(e.Predicate.Right.SQL)
		return []Bound{{Low: first(outer), High: first(inner)}, {Low: last(inner), High: last(outer)}}
	case e.Op == And:
		for _, arg := range e.Args {
			bounds = append(bounds, arg.Bounds(alias)...)
		}
	case e.Op == Or && len(e.Args) == 2:
		return append(openBounds(e.Args[0], e.Args[1], alias), openBounds(e.Args[1], e.Args[0], alias)...)
	}
	return bounds
}

func comparisonBounds(operator string, a, b *Expr, alias string) []Bound {
	switch operator {
	case "<", "<=":
		return Bound{Low: a, High: b, Strict: operator == "<"}.separated(alias)
	case ">", ">=":
		return Bound{Low: b, High: a, Strict: operator == ">"}.separated(alias)
	case "=":
		return append(Bound{Low: a, High: b}.separated(alias), Bound{Low: b, High: a}.separated(alias)...)
	}
	return nil
}

// openBounds finds the bounds in "x is null or x > y".
func openBounds(test, condition *Expr, alias string) (open []Bound) {
	if test.Op != IsNull {
		return nil
	}
	for _, b := range condition.Bounds(alias) {
		switch {
		case b.Open != nil:
			continue
		case b.Low.isNullWith(test.Args[0]):
			b.Open = b.Low
		case b.High.isNullWith(test.Args[0]):
			b.Open = b.High
		default:
			continue
		}
		open = append(open, b)
	}
	return open
}

// isNullWith reports whether e is NULL wherever a column is.
func (e *Expr) isNullWith(column *Expr) bool {
	if e.Op == column.Op && e.Stored().Op == Column && e.Stored().Ref == column.Stored().Ref {
		return true
	}
	return (e.Op == Call || e.Op == Convert || e.Op == Try) &&
		slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.isNullWith(column) })
}

// Stored returns the vector under a column that has a default, and any other expression as it is.
func (e *Expr) Stored() *Expr {
	if e.Op == Case && e.Args[0].Ref.Absence {
		return e.Args[2]
	}
	return e
}

// Ordered returns the values by which a column that is not nested sorts. json has no order in expressions, and sorts by
// its text.
func (e *Expr) Ordered() *Expr {
	if e.Type.Nocase {
		return lower(e.as(stringType))
	}
	return e
}

// conversions are the helpers by which a comparison gives its sides one type. All of them preserve order.
var conversions = []string{
	"Midnight", "Uptick", "Unsaturated", "DecimalOf", "Upscale", "FloatFromDecimal", "RankInt", "RankFloat",
}

// RisesWith reports whether e is other, or other converted for a comparison, so that a greater e means a greater other.
func (e *Expr) RisesWith(other *Expr) bool {
	if e.Shape() == other.Shape() {
		return true
	}
	return (e.Op == Convert || e.Op == Call && slices.Contains(conversions, e.Func.Name)) && e.Args[0].RisesWith(other)
}
