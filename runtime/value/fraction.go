package value

import "cmp"

// Fraction is the exact value of a decimal expression that has a quotient in it.
//
// While its terms fit in 128 bits it is num / den / 10^scale, where den is positive. It is never
// reduced, so equal fractions may differ as Go values. An operation whose result does not fit
// returns a wide fraction instead, which is valid until the Eval's next Finish.
type Fraction struct {
	num, den Decimal
	scale    int
	wide     *wideFraction
}

var one = Decimal{Lo: 1}

// FractionOf returns a decimal of the given scale as a fraction.
func FractionOf(d Decimal, scale Scale) Fraction { return Fraction{num: d, den: one, scale: scale} }

func (f Fraction) sign() int {
	if f.wide != nil {
		return f.wide.num.Sign()
	}
	return CompareDecimal(f.num, Decimal{})
}

// AddFraction returns a + b.
func AddFraction(e *Eval, a, b Fraction) Fraction {
	if sum, fits := addNarrow(a, b); fits {
		return sum
	}
	return Fraction{wide: e.addWide(e.widen(a), e.widen(b))}
}

func addNarrow(a, b Fraction) (sum Fraction, fits bool) {
	x, y, fits := commonNumerators(a, b)
	if !fits {
		return Fraction{}, false
	}
	den, denFits := a.den.times(b.den)
	// Terms below 2^126 cannot overflow when they are added.
	const limit = 1 << 62
	fits = denFits && AbsDecimal(x).Hi < limit && AbsDecimal(y).Hi < limit
	return Fraction{num: x.plus(y), den: den, scale: max(a.scale, b.scale)}, fits
}

// commonNumerators returns the numerators of a and b over the product of their denominators, at the larger scale.
func commonNumerators(a, b Fraction) (x, y Decimal, fits bool) {
	if a.wide != nil || b.wide != nil {
		return x, y, false
	}
	x, xFits := a.num.times(b.den)
	y, yFits := b.num.times(a.den)
	if a.scale < b.scale {
		x, fits = x.shifted(b.scale - a.scale)
	} else {
		y, fits = y.shifted(a.scale - b.scale)
	}
	return x, y, fits && xFits && yFits
}

// shifted returns d * 10^places, where places is not negative.
func (d Decimal) shifted(places int) (product Decimal, fits bool) {
	switch {
	case places == 0:
		return d, true
	case places > MaxPrecision:
		return Decimal{}, false
	}
	return d.times(powers[places])
}

// SubFraction returns a - b.
func SubFraction(e *Eval, a, b Fraction) Fraction { return AddFraction(e, a, NegFraction(e, b)) }

// MulFraction returns a * b.
func MulFraction(e *Eval, a, b Fraction) Fraction {
	if a.wide == nil && b.wide == nil {
		num, numFits := a.num.times(b.num)
		den, denFits := a.den.times(b.den)
		if numFits && denFits {
			return Fraction{num: num, den: den, scale: a.scale + b.scale}
		}
	}
	x, y := e.widen(a), e.widen(b)
	return Fraction{wide: e.newWide().setProduct(&x.num, &y.num, &x.den, &y.den)}
}

// DivFraction returns a / b, or fails if b is zero.
func DivFraction(e *Eval, a, b Fraction) Fraction {
	if b.sign() == 0 {
		divisionByZero(e)
		return FractionOf(Decimal{}, 0)
	}
	if a.wide == nil && b.wide == nil {
		num, numFits := a.num.times(b.den)
		den, denFits := a.den.times(b.num)
		if numFits && denFits {
			return Fraction{num: num.withSign(den.Hi < 0), den: AbsDecimal(den), scale: a.scale - b.scale}
		}
	}
	x, y := e.widen(a), e.widen(b)
	return Fraction{wide: e.newWide().setProduct(&x.num, &y.den, &x.den, &y.num)}
}

// RemFraction returns a % b, which has the sign of a, or fails if b is zero.
func RemFraction(e *Eval, a, b Fraction) Fraction {
	if b.sign() == 0 {
		divisionByZero(e)
		return FractionOf(Decimal{}, 0)
	}
	x, y, fits := commonNumerators(a, b)
	den, denFits := a.den.times(b.den)
	if fits && denFits {
		return Fraction{num: RemDecimal(e, x, y), den: den, scale: max(a.scale, b.scale)}
	}
	return Fraction{wide: e.remWide(e.widen(a), e.widen(b))}
}

// NegFraction returns -f.
func NegFraction(e *Eval, f Fraction) Fraction {
	if f.wide == nil {
		f.num = NegDecimal(f.num)
		return f
	}
	negated := e.newWide()
	negated.num.Neg(&f.wide.num)
	negated.den.Set(&f.wide.den)
	return Fraction{wide: negated}
}

// AbsFraction returns the magnitude of f.
func AbsFraction(e *Eval, f Fraction) Fraction {
	if f.sign() < 0 {
		return NegFraction(e, f)
	}
	return f
}

// CompareFraction returns -1, 0 or 1 as a is less than, equal to or greater than b.
func CompareFraction(e *Eval, a, b Fraction) int32 {
	if x, y, fits := commonNumerators(a, b); fits {
		return int32(CompareDecimal(x, y))
	}
	if order := cmp.Compare(a.sign(), b.sign()); order != 0 {
		return int32(order)
	}
	x, y := e.crossProducts(e.widen(a), e.widen(b))
	return int32(x.Cmp(y))
}

// terms returns the magnitude of f * 10^places as a numerator and a denominator, if both fit in 128 bits.
func (f Fraction) terms(places int) (num, den Decimal, fits bool) {
	if f.wide != nil {
		return num, den, false
	}
	num, den = AbsDecimal(f.num), f.den
	if places >= f.scale {
		num, fits = num.shifted(places - f.scale)
	} else {
		den, fits = den.shifted(f.scale - places)
	}
	return num, den, fits
}
