package value

import "math"

// truncated is the magnitude of a number without its fractional part, and what rounding needs to know of that part.
type truncated struct {
	whole Decimal
	// fits is false if whole would have more than MaxPrecision digits.
	fits                 bool
	isInexact, isHalfway bool
}

// truncate cuts the magnitude of f * 10^places. isHalfway is set if a half or more was cut off.
func (e *Eval) truncate(f Fraction, places int) truncated {
	if num, den, fits := f.terms(places); fits {
		whole, rest := num.divide(den)
		return truncated{
			whole:     whole,
			fits:      whole.fits(MaxPrecision),
			isInexact: rest != Decimal{},
			isHalfway: CompareDecimal(rest, den.plus(NegDecimal(rest))) >= 0,
		}
	}
	num, den := e.wideTerms(f, places)
	quotient, rest := e.newInts()
	quotient.QuoRem(num, den, rest)
	whole, fits := decimalOfBig(quotient)
	return truncated{
		whole:     whole,
		fits:      fits && whole.fits(MaxPrecision),
		isInexact: rest.Sign() != 0,
		isHalfway: num.Lsh(rest, 1).Cmp(den) >= 0,
	}
}

// RoundFraction rounds f half away from zero, or fails if the result has more than precision digits.
// The result's scale is places, or 0 if that is negative.
func RoundFraction(e *Eval, f Fraction, places Places, precision Precision) Decimal {
	cut := e.truncate(f, places)
	if cut.isHalfway {
		cut.whole = cut.whole.plus(one)
	}
	if places < 0 && cut.fits && cut.whole != (Decimal{}) {
		cut.whole, cut.fits = cut.whole.shifted(-places)
	}
	return checked(e, cut.whole.withSign(f.sign() < 0), cut.fits, precision)
}

// FloorFraction rounds f down to scale 0, or fails if the result has more than precision digits.
func FloorFraction(e *Eval, f Fraction, precision Precision) Decimal {
	cut, isNegative := e.truncate(f, 0), f.sign() < 0
	if isNegative && cut.isInexact {
		cut.whole = cut.whole.plus(one)
	}
	return checked(e, cut.whole.withSign(isNegative), cut.fits, precision)
}

// CeilFraction rounds f up to scale 0, or fails if the result has more than precision digits.
func CeilFraction(e *Eval, f Fraction, precision Precision) Decimal {
	return NegDecimal(FloorFraction(e, NegFraction(e, f), precision))
}

// FloatFromFraction returns the float nearest to f, which is infinite if f is beyond the type's range.
func FloatFromFraction[T Float](e *Eval, f Fraction) T {
	// A float's own division rounds once if both terms are exact. Otherwise the quotient is cut to more bits
	// than the type has, and its last bit is set if anything was cut off, so that converting it rounds once too.
	exactBits, quotientBits := 53, 62
	if bitSize[T]() == 32 {
		exactBits, quotientBits = 24, 40
	}
	sign := T(f.sign())
	if num, den, fits := f.terms(0); fits && num.Hi|den.Hi == 0 && (num.Lo|den.Lo)>>exactBits == 0 {
		return sign * (T(num.Lo) / T(den.Lo))
	}
	num, den := e.wideTerms(f, 0)
	shift := quotientBits - num.BitLen() + den.BitLen()
	if shift >= 0 {
		num.Lsh(num, uint(shift))
	} else {
		den.Lsh(den, uint(-shift))
	}
	quotient, rest := e.newInts()
	quotient.QuoRem(num, den, rest)
	mantissa := quotient.Int64() | int64(rest.Sign())
	return sign * T(math.Ldexp(float64(mantissa), -shift))
}
