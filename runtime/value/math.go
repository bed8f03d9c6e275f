package value

import (
	"cmp"
	"math"
)

// Sign returns -1, 0 or 1. NaN has the sign 0.
func Sign[T Integer | Float](a T) int8 { return IntFromBool(a > 0) - IntFromBool(a < 0) }

// SignDecimal returns -1, 0 or 1.
func SignDecimal(d Decimal) int8 { return int8(CompareDecimal(d, Decimal{})) }

// SignFraction returns -1, 0 or 1.
func SignFraction(f Fraction) int8 { return int8(cmp.Compare(f.sign(), 0)) }

// TruncInt drops the digits of a past places, which matters only if that is negative.
func TruncInt[T Integer](a T, places int64) T {
	truncated, _ := FitDecimal[T](TruncDecimal(DecimalOf(a), 0, int(min(max(places, -MaxPrecision), 0))))
	return truncated
}

// TruncFloat drops the digits of a past places.
func TruncFloat[T Float](a T, places int64) T {
	f, unit := float64(a), math.Pow10(int(min(magnitude(places), 400)))
	truncated := math.Trunc(f*unit) / unit
	if places < 0 {
		truncated = math.Trunc(f/unit) * unit
	}
	if math.IsInf(truncated, 0) || math.IsNaN(truncated) {
		return a
	}
	return T(truncated)
}

// TruncDecimal drops the digits of d past places, which is at most its scale. The result's scale is places, or 0 if
// that is negative.
func TruncDecimal(d Decimal, scale Scale, places Places) Decimal {
	if scale-places > MaxPrecision {
		return Decimal{}
	}
	kept, _ := AbsDecimal(d).divide(powers[scale-places])
	return Upscale(kept, max(-places, 0)).withSign(d.Hi < 0)
}

// TruncFraction drops the digits of f past places, which is not negative. It fails if the result has more than
// precision digits.
func TruncFraction(e *Eval, f Fraction, places Places, precision Precision) Decimal {
	cut := e.truncate(f, places)
	return checked(e, cut.whole.withSign(f.sign() < 0), cut.fits, precision)
}

// Log10 returns the logarithm to base 10, or fails unless a is positive. Unlike that of package math, it is exact for
// a power of ten, so its floor counts digits.
func Log10(e *Eval, a float64) float64 {
	// The first part of log10(2) has so few bits that its product with an exponent is exact.
	const log2High, log2Low = 3.01029995663611771306e-01, 3.69423907715893078616e-13
	if !(a > 0) || math.IsInf(a, 0) {
		return Ln(e, a)
	}
	fraction, exponent := math.Frexp(a)
	if exponent > 0 {
		fraction, exponent = 2*fraction, exponent-1
	}
	twos := float64(exponent)
	result := float64(twos*log2Low) + float64(math.Log10E*math.Log(fraction)) + float64(twos*log2High)
	if whole := math.Round(result); whole != result && a == math.Pow10(int(whole)) {
		return whole
	}
	return result
}

// Log2 returns the logarithm to base 2, or fails unless a is positive.
func Log2(e *Eval, a float64) float64 {
	if !(a > 0) || math.IsInf(a, 0) {
		return Ln(e, a)
	}
	// A fraction near 1 keeps the digits of a small result.
	fraction, exponent := math.Frexp(a)
	if fraction < math.Sqrt2/2 {
		fraction, exponent = 2*fraction, exponent-1
	}
	return float64(exponent) + math.Log(fraction)/math.Ln2
}

func angle(e *Eval, radians float64) float64 {
	if math.IsInf(radians, 0) {
		e.Failf("%v is no angle", radians)
	}
	return radians
}

// Sin returns the sine of an angle, or fails if that is infinite.
func Sin(e *Eval, radians float64) float64 { return math.Sin(angle(e, radians)) }

// Cos returns the cosine of an angle, or fails if that is infinite.
func Cos(e *Eval, radians float64) float64 { return math.Cos(angle(e, radians)) }

// Tan returns the tangent of an angle, or fails if that is infinite.
func Tan(e *Eval, radians float64) float64 { return math.Tan(angle(e, radians)) }

// otherLeg returns the cosine of the angle whose sine is a. Package math's Asin and Acos lose digits near 1, where
// the distance between two close places needs them.
func otherLeg(e *Eval, a float64) float64 {
	if math.Abs(a) > 1 {
		e.Failf("%v is not between -1 and 1", a)
	}
	return math.Sqrt((1 - a) * (1 + a))
}

// Asin returns the arcsine of a, or fails unless a is between -1 and 1.
func Asin(e *Eval, a float64) float64 { return math.Atan2(a, otherLeg(e, a)) }

// Acos returns the arccosine of a, or fails unless a is between -1 and 1.
func Acos(e *Eval, a float64) float64 { return math.Atan2(otherLeg(e, a), a) }

// Radians converts an angle from degrees.
func Radians(degrees float64) float64 { return MulFloat(degrees, math.Pi/180) }

// Degrees converts an angle from radians.
func Degrees(radians float64) float64 { return MulFloat(radians, 180/math.Pi) }
