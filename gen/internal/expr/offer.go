package expr

import (
	"math"

	"github.com/lookupgen/lookupgen/gen/internal/types"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

var mirrored = map[string]string{
	"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<=", schema.NullSafeEqual: schema.NullSafeEqual, schema.Within: schema.Contains,
}

// Mirrored returns the predicate with its sides exchanged.
func (p Predicate) Mirrored() Predicate { return Predicate{mirrored[p.Operator], p.Right, p.Left} }

// Parameter is the right side of a predicate as a value of the type of its left, which is a store's column.
type Parameter struct {
	Expr *Expr
	// Operator replaces the predicate's.
	Operator string
	// Guard, unless it is nil, is false where the column cannot hold the value, which then equals nothing.
	Guard *Expr
	// Loose is set if the value may have been rounded, so that the store returns too much and the predicate must be tested again.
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
		sent.Expr = cast(0, e, to)
	case to.Kind == schema.IP: // of a cidr
		sent.Expr, sent.Loose = pure("FirstIP").of(to, e), true
	case p.Operator == "=" || p.Operator == schema.NullSafeEqual:
		sent.Expr = tryCast(0, e, to)
		sent.Guard = compare(0, schema.NullSafeEqual, sent.Expr, e).named(to.String() + " holds " + e.SQL)
	default:
		// The nearest value that the column holds, with the bound included, leaves out no row.
		sent.Loose = true
		above := compare(0, ">", e, origin(e.Type))
		sent.Expr = coalesce(tryCast(0, e, to), build(Case, to, true, above, extremeOf(to, true), isNull(e), null(to), extremeOf(to, false)))
	}
	if sent.Loose && len(p.Operator) == 1 && p.Operator != "=" {
		sent.Operator += "="
	}
	sent.Expr = sent.Expr.named(e.SQL)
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

func origin(t schema.Type) *Expr {
	if t.IsFloat() {
		return constant(t, 0.0)
	}
	return constant(t, value.Decimal{})
}

// extremeOf returns the greatest or least value of a type of numbers, dates or timestamps, leaving NaN aside.
func extremeOf(t schema.Type, greatest bool) *Expr {
	bits, unsigned := types.Of(t).Bits, types.Of(t).Unsigned
	switch {
	case t.IsFloat() && greatest:
		return constant(t, math.Inf(1))
	case t.IsFloat():
		return constant(t, math.Inf(-1))
	case t.Kind == schema.Decimal:
		nines := value.SubDecimal(new(value.Eval), value.Upscale(value.DecimalOf(int8(1)), t.Precision), value.DecimalOf(int8(1)))
		return constant(t, map[bool]value.Decimal{true: nines, false: value.NegDecimal(nines)}[greatest])
	case t.IsMoment():
		bits = map[bool]int{true: 32, false: 64}[t.Kind == schema.Date]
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

// Bound says that Low is at most High. The two have one Go type.
type Bound struct {
	Low, High *Expr
	// Open is the side, if any, whose being NULL lets the condition hold all the same.
	Open *Expr
}

// Bounds returns what must hold for e to be true.
func (e *Expr) Bounds() []Bound {
	switch {
	case e.Op == Compare && e.Name[0] == '<' && e.Name != "<>":
		return []Bound{{Low: e.Args[0], High: e.Args[1]}}
	case e.Op == Compare && e.Name[0] == '>':
		return []Bound{{Low: e.Args[1], High: e.Args[0]}}
	case e.Op == Call && e.Predicate != nil:
		end := func(name string, network *Expr) *Expr {
			return pure(name).of(schema.Of(schema.IP), network).named(network.SQL)
		}
		inner, outer := e.Args[0].named(e.Predicate.Left.SQL), e.Args[1].named(e.Predicate.Right.SQL)
		return []Bound{{Low: end("FirstIP", outer), High: end("FirstIP", inner)}, {Low: end("LastIP", inner), High: end("LastIP", outer)}}
	case e.Op == Or && len(e.Args) == 2:
		return append(openBound(e.Args[0], e.Args[1]), openBound(e.Args[1], e.Args[0])...)
	}
	return nil
}

// openBound finds the bound in "x is null or x > y".
func openBound(test, comparison *Expr) []Bound {
	bounds := comparison.Bounds()
	if test.Op != IsNull || comparison.Op != Compare || comparison.Predicate == nil || len(bounds) != 1 {
		return nil
	}
	for i, side := range []*Expr{comparison.Predicate.Left, comparison.Predicate.Right} {
		if side.Op == Column && test.Args[0].Op == Column && side.Ref == test.Args[0].Ref {
			bounds[0].Open = comparison.Args[i]
			return bounds
		}
	}
	return nil
}
