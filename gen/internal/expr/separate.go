package expr

import (
	"math"
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/types"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// An index needs the table alone on one side of a comparison. This file rearranges sums and differences, such as
// abs(t.at - s.at) <= d, into bounds of that form which hold wherever the comparison does.

// namesSides reports whether e names the relation alias, and whether it names another.
func (e *Expr) namesSides(alias string) (own, other bool) {
	e.Refs(func(ref Ref) {
		own, other = own || ref.Relation == alias, other || ref.Relation != alias
	})
	return own, other
}

func (e *Expr) mixesSides(alias string) bool {
	own, other := e.namesSides(alias)
	return own && other
}

func (e *Expr) isCallOf(names ...string) bool {
	return e.Op == Call && slices.Contains(names, e.Func.Name)
}

// separated returns bounds that follow from b, with the relation alias alone on one side where that is possible.
func (b Bound) separated(alias string) (bounds []Bound) {
	if !b.Low.mixesSides(alias) && !b.High.mixesSides(alias) {
		return []Bound{b}
	}
	if b.Low.Type.IsFloat() {
		return b.separatedFloats()
	}
	low, signs := exactValue(b.Low), []bool{false}
	if low.isCallOf("Abs", "AbsDecimal", "AbsFraction") {
		low, signs = low.Args[0], []bool{false, true}
	}
	// Constants that do not fit the type of a sum are a mistake in a spec, but here only leave the condition without
	// bounds.
	var mistake *Error
	defer catch(&mistake)
	for _, negated := range signs {
		s := sum{alias: alias}
		if s.add(low, negated) && s.add(b.High, true) {
			bounds = append(bounds, s.atMostZero(b.Strict)...)
		}
	}
	return bounds
}

// separatedFloats takes x - y <= d and abs(x - y) <= d for a fixed d. The difference was rounded, so it is only
// known to be below the float after d. Rounding keeps order, so x is then at most the rounded sum of y and that float.
func (b Bound) separatedFloats() []Bound {
	difference, isAbsolute := b.Low, b.Low.isCallOf("AbsFloat")
	if isAbsolute {
		difference = difference.Args[0]
	}
	t, next := difference.Type, floatAfter(b.High)
	if next == nil || !difference.isCallOf("SubFloat") {
		return nil
	}
	within := func(x, y *Expr) Bound {
		high := pure("AddFloat").of(t, y, next).named(sqlOf(y) + " + " + b.High.SQL)
		return Bound{Low: x.named(sqlOf(x)), High: high}
	}
	x, y := difference.Args[0], difference.Args[1]
	if isAbsolute {
		return []Bound{within(x, y), within(y, x)}
	}
	return []Bound{within(x, y)}
}

// floatAfter returns the next float above a constant, or above a value that is made of parameters. It returns nil for
// any other expression.
func floatAfter(e *Expr) *Expr {
	most, isConstant := e.Value.(float64)
	switch t := e.Type; {
	case e.HasParam() && !e.Any(isVariable) && !e.CanFail():
		name := "Nextafter"
		if t.Kind == schema.Float32 {
			name += "32"
		}
		return Func{Package: "math", Name: name}.of(t, e, constant(t, math.Inf(1)))
	case !isConstant || !(math.Abs(most) < math.MaxFloat32):
		return nil
	case t.Kind == schema.Float32:
		return constant(t, float64(math.Nextafter32(float32(most), math.MaxFloat32)))
	default:
		return constant(t, math.Nextafter(most, math.Inf(1)))
	}
}

// exactValue returns e without the conversions that keep a number's value.
func exactValue(e *Expr) *Expr {
	for e.Op == Convert && e.Type.IsInteger() || e.isCallOf("DecimalOf", "Upscale", "FractionOf", "FractionKey") {
		e = e.Args[0]
	}
	return e
}

// sqlOf returns the SQL of e, or of what it converts.
func sqlOf(e *Expr) string {
	for e.SQL == "" && len(e.Args) > 0 {
		e = e.Args[0]
	}
	return e.SQL
}

// sum is a sum of exact numbers, with its terms sorted by whether they name the relation alias.
// Dates, times and durations are counts in it, which is sound as the operands of an addition or a comparison have one
// unit.
type sum struct {
	alias       string
	own, others []addend
}

type addend struct {
	*Expr
	negated bool
}

// add adds the terms of e, and reports false if one of them is no exact number or names both sides.
func (s *sum) add(e *Expr, negated bool) bool {
	e = exactValue(e)
	own, other := e.namesSides(s.alias)
	switch {
	case own && other && e.isCallOf("Add", "AddDecimal", "AddFraction"):
		return s.add(e.Args[0], negated) && s.add(e.Args[1], negated)
	case own && other && e.isCallOf("AddDays", "AddMicros"):
		return s.addShifted(e.Args[0], negated) && s.add(e.Args[1], negated)
	case own && other && e.isCallOf("SubDays", "SubMicros"):
		return s.addShifted(e.Args[0], negated) && s.add(e.Args[1], !negated)
	case own && other && e.isCallOf("Sub", "SubDecimal", "SubFraction", "SubDates", "SubTimestamps"):
		return s.add(e.Args[0], negated) && s.add(e.Args[1], !negated)
	case own && other && e.isCallOf("Neg", "NegDecimal", "NegFraction"):
		return s.add(e.Args[0], !negated)
	case own && other || e.IsNullConst():
		return false
	}
	number := widest(e)
	if number == nil {
		return false
	}
	term := addend{number.named(sqlOf(e)), negated}
	if own {
		s.own = append(s.own, term)
	} else {
		s.others = append(s.others, term)
	}
	return true
}

// addShifted adds a date or a timestamp that an interval moves. An infinite value does not move as its count would. The
// bound fails for such a value, so the condition itself decides.
func (s *sum) addShifted(e *Expr, negated bool) bool {
	if e.mixesSides(s.alias) {
		return s.add(e, negated)
	}
	return s.add(finite(e), negated)
}

// widest returns an exact number or a count in a type where sums seldom overflow, and nil for any other value.
func widest(e *Expr) *Expr {
	switch info := types.Of(e.Type); {
	case e.isFraction():
		return e
	case e.Type.Kind == schema.Decimal:
		return e.as(e.Type)
	case e.Type.Kind == schema.Uint64:
		return cast(0, e, asDecimal(e.Type))
	case info.Key != "Int":
		return nil
	case info.Go == "int64" || e.Op == Const:
		return e.as(int64Type)
	}
	return strict(Convert, int64Type, e)
}

// atMostZero returns the bound which says that the sum is at most zero, or none if a side has no terms.
func (s *sum) atMostZero(isStrict bool) []Bound {
	if s.own == nil || s.others == nil {
		return nil
	}
	// The relation's first term keeps a positive sign, so that a lone column stays as it is.
	flipped := s.own[0].negated
	low, high := total(s.own, flipped), total(s.others, !flipped)
	if flipped {
		low, high = high, low
	}
	low, high = alignForCompare(0, low, high)
	return []Bound{{Low: low, High: high, Strict: isStrict}}
}

// total returns the sum of terms, or its negative.
func total(terms []addend, negated bool) *Expr {
	// Starting with a term that is added saves a negation.
	start := max(slices.IndexFunc(terms, func(term addend) bool { return term.negated == negated }), 0)
	e := terms[start].Expr
	if terms[start].negated != negated {
		e = bySign(e, "Neg").named("-(" + e.SQL + ")")
	}
	for i, term := range terms {
		switch {
		case i == start:
		case term.negated == negated:
			e = arithmetic(0, "+", e, term.Expr).named(e.SQL + " + " + term.SQL)
		case len(term.Args) > 1:
			e = arithmetic(0, "-", e, term.Expr).named(e.SQL + " - (" + term.SQL + ")")
		default:
			e = arithmetic(0, "-", e, term.Expr).named(e.SQL + " - " + term.SQL)
		}
	}
	return e
}
