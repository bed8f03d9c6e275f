package expr

import (
	"github.com/lookupgen/lookupgen/gen/internal/types"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// holds reports whether an integer type can hold n.
func holds(t schema.Type, n value.Decimal) bool {
	info := types.Of(t)
	if info.Unsigned {
		u, fits := value.FitDecimal[uint64](n)
		return fits && (info.Bits == 64 || u>>info.Bits == 0)
	}
	i, fits := value.FitDecimal[int64](n)
	return fits && (i>>(info.Bits-1) == 0 || i>>(info.Bits-1) == -1)
}

// asDecimal returns the decimal type that holds an integer type.
func asDecimal(t schema.Type) schema.Type {
	if t.IsInteger() {
		return schema.DecimalOf(types.Of(t).Digits, 0)
	}
	return t
}

// adapt gives a NULL or a literal the type of its neighbour, if that type can hold it.
func adapt(at int, e *Expr, neighbour schema.Type) *Expr {
	n, isExact := e.Value.(value.Decimal)
	switch {
	case e.Type.Kind == schema.Null:
		return e.as(neighbour)
	case !e.literal || neighbour.Kind == schema.Null || neighbour.Kind == schema.String:
		return e
	case e.Type.IsNested():
		return adaptNested(at, e, neighbour)
	case e.Type.Kind == schema.String && types.IsFraction(neighbour):
		return readExactly(at, e.Value.(string)).named(e.SQL)
	case e.Type.Kind == schema.String && neighbour.Kind == schema.Date:
		// A time of day is kept for the comparison.
		moment, err := value.ParseMoment(e.Value.(string))
		if err == nil && !moment.IsInfinite() && (value.TimeOf(moment.Seconds, 0) != 0 || moment.Nanos != 0) {
			neighbour = timestampType
		}
		fallthrough
	case e.Type.Kind == schema.String && !neighbour.IsNested():
		return readConstant(at, e.Value.(string), neighbour).named(e.SQL)
	case isExact && neighbour.IsFloat(), isExact && e.Type.Scale == 0 && neighbour.IsInteger() && holds(neighbour, n):
		return cast(at, e, neighbour).named(e.SQL)
	}
	return e
}

// common returns the type that DuckDB gives a mix of two.
func common(a, b schema.Type) (t schema.Type, related bool) {
	if b.Kind > a.Kind {
		a, b = b, a
	}
	switch {
	case b.Kind == schema.Null || a.Equal(b):
		a.Nocase = a.Nocase || b.Nocase
		return a, true
	case a.IsNested() && a.Kind == b.Kind:
		return commonNested(a, b)
	case a.IsInteger() && b.IsInteger():
		return commonInteger(a, b), true
	case a.IsNumber() && b.IsFloat() && a.Kind == schema.Decimal:
		return b, true
	case a.IsFloat() && b.IsNumber():
		return a, true
	case types.IsFraction(a) && b.IsNumber(), types.IsFraction(b) && a.IsNumber():
		return types.Fraction, true
	case a.IsNumber() && b.IsNumber():
		b = asDecimal(b)
		scale := max(a.Scale, b.Scale)
		return schema.DecimalOf(min(max(a.Precision-a.Scale, b.Precision-b.Scale)+scale, value.MaxPrecision),
			scale), true
	case a.IsMoment() && b.IsMoment():
		return schema.Type{Kind: a.Kind, Precision: max(a.Precision, b.Precision)}, true
	case a.Kind == schema.JSON && b.Kind == schema.String:
		return b, true
	}
	return a, a.Kind == schema.CIDR && b.Kind == schema.IP
}

// commonInteger needs the later kind first: the wider type if the signs agree, and otherwise the unsigned type.
func commonInteger(a, b schema.Type) schema.Type {
	switch first, second := types.Of(a), types.Of(b); {
	case first.Unsigned == second.Unsigned:
		return a
	case second.Bits > first.Bits:
		return b
	case first.Bits < 64:
		return int64Type
	}
	return asDecimal(a)
}

// unify casts expressions to their common type.
func unify(at int, args ...*Expr) []*Expr {
	var t schema.Type
	var first *Expr
	// Literals go last, so that they adapt to the rest.
	for _, pass := range []func(*Expr) bool{
		func(e *Expr) bool { return !e.literal },
		func(e *Expr) bool { return e.literal && e.Type.Kind != schema.String },
		func(e *Expr) bool { return e.literal && e.Type.Kind == schema.String },
	} {
		for _, arg := range args {
			if !pass(arg) {
				continue
			}
			if t.Kind == schema.Null {
				first = arg
			}
			mixed, related := common(t, adapt(at, arg, t).Type)
			if !related {
				fail(at, "cannot mix %s (%s) and %s (%s); cast one of them", first.inMessage(), first.Type,
					arg.inMessage(), arg.Type)
			}
			t = mixed
		}
	}
	unified := make([]*Expr, len(args))
	for i, arg := range args {
		unified[i] = cast(at, arg, t)
	}
	return unified
}
