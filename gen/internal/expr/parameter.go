package expr

import (
	"math"

	"github.com/lookupgen/lookupgen/gen/internal/types"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

var mirrored = map[string]string{
	"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<=", schema.NullSafeEqual: schema.NullSafeEqual,
	schema.Within: schema.Contains,
}

// Mirrored returns the predicate with its sides exchanged.
func (p Predicate) Mirrored() Predicate { return Predicate{mirrored[p.Operator], p.Right, p.Left} }

// Parameter is the right side of a predicate, converted to the type of the left side, which is a store's column.
type Parameter struct {
	// Expr's SQL says what is sent. It differs from the spec's text if the column's type cannot hold every value.
	Expr *Expr
	// Operator replaces the predicate's operator.
	Operator string
	// Guard, unless it is nil, is false where the column cannot hold the value, which then equals nothing.
	Guard *Expr
	// Loose is set if the value may have been rounded. The store then returns too many rows, so the predicate must be
	// tested again.
	Loose  bool
	Nocase bool
}

// Parameter returns what to send a store for a predicate.
func (p Predicate) Parameter() Parameter {
	to, e := p.Left.Type, p.Right
	sent := Parameter{Operator: p.Operator, Nocase: to.Nocase || e.Type.Nocase}
	if p.Operator == schema.Within || p.Operator == schema.Contains {
		to = cidrType
	}
	to.Nocase = sent.Nocase
	switch {
	case holdsAll(to, e.Type):
		sent.Expr = cast(0, e, to).named(e.SQL)
	case to.Kind == schema.IP: // of a cidr
		sent.Expr = pure("FirstIP").of(to, e).named("the first address of " + e.SQL)
		sent.Loose = true
	case p.Operator == "=" || p.Operator == schema.NullSafeEqual:
		sent.Expr = tryCast(0, e, to).named("try_cast(" + e.SQL + " as " + to.String() + ")")
		sent.Guard = compare(0, schema.NullSafeEqual, sent.Expr, e).named(to.String() + " holds " + e.SQL)
	default:
		// The nearest value that the column holds, with the bound included, leaves out no row.
		sent.Loose = true
		above := compare(0, ">", e, zeroOf(e.Type))
		sent.Expr = coalesce(tryCast(0, e, to),
			build(Case, to, true, above, extremeOf(to, true), isNull(e), null(to), extremeOf(to, false)))
		sent.Expr = sent.Expr.named("the " + to.String() + " nearest to " + e.SQL)
	}
	if sent.Loose && len(p.Operator) == 1 && p.Operator != "=" {
		sent.Operator += "="
	}
	return sent
}

// holdsAll reports whether a cast changes no value, or changes it just as a comparison would.
func holdsAll(to, from schema.Type) bool {
	t, _ := common(to, from)
	if to.IsFloat() && from.IsInteger() {
		return types.Of(from).Bits <= 16 || to.Kind == schema.Float64 && types.Of(from).Bits <= 32
	}
	if t.IsTimestamp() {
		t.Kind = to.Kind
	}
	return t.Equal(to) && !cast(0, local("value", from), to).CanFail()
}

func zeroOf(t schema.Type) *Expr {
	if t.IsFloat() {
		return constant(t, 0.0)
	}
	return constant(t, value.Decimal{})
}

// extremeOf returns the greatest or least value of a type of numbers, dates or timestamps, leaving NaN aside.
func extremeOf(t schema.Type, greatest bool) *Expr {
	bits, unsigned := types.Of(t).Bits, types.Of(t).Unsigned
	sign := int64(-1)
	if greatest {
		sign = 1
	}
	switch {
	case t.IsFloat() && greatest:
		return constant(t, math.Inf(1))
	case t.IsFloat():
		return constant(t, math.Inf(-1))
	case t.Kind == schema.Decimal:
		nines := value.SubDecimal(new(value.Eval), value.Upscale(value.DecimalOf(int8(1)), t.Precision),
			value.DecimalOf(int8(1)))
		if greatest {
			return constant(t, nines)
		}
		return constant(t, value.NegDecimal(nines))
	case t.Kind == schema.Date:
		return constant(t, value.DecimalOf(sign*value.InfiniteDate))
	case t.IsTimestamp() && value.HasInfinity(t.Precision):
		return constant(t, value.DecimalOf(sign*value.Infinity))
	case t.IsTimestamp():
		bits = 64
	}
	switch {
	case unsigned && greatest:
		return constant(t, value.DecimalOf(^uint64(0)>>(64-bits)))
	case unsigned:
		return constant(t, value.Decimal{})
	case greatest:
		return constant(t, value.DecimalOf(int64(math.MaxInt64)>>(64-bits)))
	}
	return constant(t, value.DecimalOf(int64(math.MinInt64)>>(64-bits)))
}

// Literal returns a constant whole number, decimal or boolean as SQL that every store reads alike, or nothing.
func (e *Expr) Literal() string {
	switch v := e.Value.(type) {
	case bool:
		return value.TextFromBool(v)
	case value.Decimal:
		if e.Op == Const && e.Type.IsNumber() && e.Type.Scale <= 30 {
			return string(value.AppendDecimal(nil, v, e.Type.Scale))
		}
	}
	return ""
}
