package value

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"strings"
)

// Float is either floating-point column type.
type Float interface{ float32 | float64 }

// The conversions in these three keep the compiler from fusing a multiply and
// an add, which would make results differ between processors.

// AddFloat returns a + b.
func AddFloat[T Float](a, b T) T { return T(a + b) }

// SubFloat returns a - b.
func SubFloat[T Float](a, b T) T { return T(a - b) }

// MulFloat returns a * b.
func MulFloat[T Float](a, b T) T { return T(a * b) }

// NegFloat returns -a.
func NegFloat[T Float](a T) T { return -a }

// DivFloat returns a / b, or fails if b is zero.
func DivFloat[T Float](e *Eval, a, b T) T {
	if b == 0 {
		divisionByZero(e)
	}
	return a / b
}

// RemFloat returns a % b, or fails if b is zero.
func RemFloat[T Float](e *Eval, a, b T) T {
	if b == 0 {
		divisionByZero(e)
	}
	return T(math.Mod(float64(a), float64(b)))
}

// AbsFloat returns the magnitude of a.
func AbsFloat[T Float](a T) T { return T(math.Abs(float64(a))) }

// Floor rounds a down.
func Floor[T Float](a T) T { return T(math.Floor(float64(a))) }

// Ceil rounds a up.
func Ceil[T Float](a T) T { return T(math.Ceil(float64(a))) }

// RoundFloat rounds a to places, half away from zero.
func RoundFloat[T Float](a T, places int64) T {
	f := float64(a)
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return a
	}
	unit := math.Pow10(int(min(magnitude(places), 400)))
	rounded, beyond := math.Round(f*unit)/unit, a
	if places < 0 {
		rounded, beyond = math.Round(f/unit)*unit, 0
	}
	if math.IsInf(rounded, 0) || math.IsNaN(rounded) {
		return beyond
	}
	return T(rounded)
}

// Sqrt returns the square root of a, or fails if a is negative.
func Sqrt(e *Eval, a float64) float64 {
	if a < 0 {
		e.Failf("%v has no square root", a)
	}
	return math.Sqrt(a)
}

// Ln returns the natural logarithm of a, or fails unless a is positive.
func Ln(e *Eval, a float64) float64 {
	if a <= 0 {
		e.Failf("%v has no logarithm", a)
	}
	return math.Log(a)
}

// NarrowFloat returns the nearest float32, or fails if a is beyond its range.
func NarrowFloat(e *Eval, a float64) float32 {
	if math.IsInf(float64(float32(a)), 0) && !math.IsInf(a, 0) {
		e.Failf("%v does not fit float32", a)
	}
	return float32(a)
}

// CompareFloat orders floats with -0 equal to 0 and all NaNs equal and last.
func CompareFloat[T Float](a, b T) int {
	switch {
	case a < b:
		return -1
	case a > b:
		return 1
	case a == b:
		return 0
	}
	return CompareBool(math.IsNaN(float64(a)), math.IsNaN(float64(b)))
}

// RankFloat and RankInt map floats and integers onto one scale on which any
// float compares with any integer exactly: an integer is twice itself, and a
// float between two integers is the odd number between theirs.
func RankFloat(f float64) Decimal {
	const beyond = 1 << 64
	switch {
	case f <= -beyond:
		return Decimal{Hi: math.MinInt64}
	case !(f < beyond):
		return Decimal{Hi: math.MaxInt64}
	}
	whole := math.Trunc(math.Abs(f))
	rank := RankInt(uint64(whole))
	if whole != math.Abs(f) {
		rank.Lo |= 1
	}
	return rank.withSign(f < 0)
}

// RankInt places an integer on the scale of RankFloat.
func RankInt[T Integer](a T) Decimal { return DecimalOf(a).plus(DecimalOf(a)) }

// ParseFloat reads the float nearest to a decimal number, or NaN or Infinity.
func ParseFloat[T Float](s string) (T, error) {
	if bitSize[T]() == 64 {
		if digits, places, plain := plainNumber(s); plain && digits < 1<<53 {
			// Both operands are exact, so the quotient is correctly rounded.
			f := float64(digits) / float64(powers64[places])
			if s[0] == '-' {
				f = -f
			}
			return T(f), nil
		}
	}
	s = trimBlanks(s)
	if strings.ContainsAny(s, "xX_") {
		return 0, errSyntax
	}
	if strings.EqualFold(s, "-nan") {
		s = s[1:]
	}
	f, err := strconv.ParseFloat(s, bitSize[T]())
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, ErrRange
	case err != nil:
		return 0, errSyntax
	}
	return T(f), nil
}

// plainNumber reads the magnitude of a number like -12.5 that has at most 19 characters.
func plainNumber(s string) (digits uint64, places int, ok bool) {
	s = strings.TrimPrefix(s, "-")
	if len(s) == 0 || len(s) > 19 || s[0] == '.' {
		return 0, 0, false
	}
	point := -1
	for i := range len(s) {
		switch digit := s[i] - '0'; {
		case digit <= 9:
			digits = digits*10 + uint64(digit)
		case s[i] == '.' && point < 0:
			point, places = i, len(s)-1-i
		default:
			return 0, 0, false
		}
	}
	return digits, places, true
}

// AppendFloat appends the shortest text that reads back as a.
func AppendFloat[T Float](dst []byte, a T) []byte {
	f := float64(a)
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size != 0 && (T(size) < 1e-4 || T(size) >= 1e16):
		return strconv.AppendFloat(dst, f, 'e', -1, bitSize[T]())
	}
	if size := math.Abs(f); bitSize[T]() == 64 && size < 1e11 && float64(int64(size*1e4+0.5))/1e4 == size {
		return appendPlaces(dst, math.Signbit(f), uint64(size*1e4+0.5))
	}
	start := len(dst)
	dst = strconv.AppendFloat(dst, f, 'f', -1, bitSize[T]())
	if bytes.IndexByte(dst[start:], '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}

// appendPlaces spells a count of ten-thousandths. Up to 15 digits, one that reads back as a float is that float's
// shortest spelling.
func appendPlaces(dst []byte, isNegative bool, count uint64) []byte {
	if isNegative {
		dst = append(dst, '-')
	}
	places := count % 1e4
	dst = append(strconv.AppendUint(dst, count/1e4, 10), '.', byte('0'+places/1000), byte('0'+places/100%10),
		byte('0'+places/10%10), byte('0'+places%10))
	return dst[:len(dst)-int(IntFromBool(places%10 == 0)+IntFromBool(places%100 == 0)+IntFromBool(places%1000 == 0))]
}
