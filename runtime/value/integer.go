package value

import (
	"errors"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unsafe"
)

// Integer is any of the integer column types.
type Integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// Reasons why text or a stored value does not fit a type.
var (
	errSyntax  = errors.New("it is not written like one")
	ErrRange   = errors.New("it is out of range")
	ErrInexact = errors.New("digits would be lost")
	ErrRounded = errors.New("its last digits are missing, as they are when a spreadsheet saves a long number")
)

// Add returns a + b, or fails on overflow.
func Add[T Integer](e *Eval, a, b T) T {
	sum := a + b
	if (sum > a) != (b > 0) {
		overflow(e, a, "+", b)
	}
	return sum
}

// Sub returns a - b, or fails on overflow.
func Sub[T Integer](e *Eval, a, b T) T {
	difference := a - b
	if (difference < a) != (b > 0) {
		overflow(e, a, "-", b)
	}
	return difference
}

// Mul returns a * b, or fails on overflow.
func Mul[T Integer](e *Eval, a, b T) T {
	product := a * b
	high, low := bits.Mul64(magnitude(a), magnitude(b))
	if high != 0 || low != magnitude(product) || low != 0 && (product < 0) != ((a < 0) != (b < 0)) {
		overflow(e, a, "*", b)
	}
	return product
}

// Quo returns a // b, rounded towards zero.
func Quo[T Integer](e *Eval, a, b T) T {
	if b == 0 {
		divisionByZero(e)
		return 0
	}
	quotient := a / b
	if a < 0 && b < 0 && quotient < 0 {
		overflow(e, a, "//", b)
	}
	return quotient
}

// Rem returns a % b, with the sign of a.
func Rem[T Integer](e *Eval, a, b T) T {
	if b == 0 {
		divisionByZero(e)
		return 0
	}
	return a % b
}

// Neg returns -a, or fails on overflow.
func Neg[T Integer](e *Eval, a T) T { return Sub(e, 0, a) }

// Abs returns the magnitude of a, or fails on overflow.
func Abs[T Integer](e *Eval, a T) T {
	if a < 0 {
		return Neg(e, a)
	}
	return a
}

// RoundInt rounds a to tens, hundreds and so on for negative places.
func RoundInt[T Integer](e *Eval, a T, places int64) T {
	if places >= 0 {
		return a
	}
	rounded := RoundDecimal(e, DecimalOf(a), 0, int(max(places, -MaxPrecision)), MaxPrecision)
	return IntFromDecimal[T](e, rounded, 0)
}

// Narrow converts between integer types, or fails if a does not fit.
func Narrow[To, From Integer](e *Eval, a From) To {
	to, fits := Fit[To](a)
	if !fits {
		e.Failf("%d does not fit %T", a, to)
	}
	return to
}

// Fit converts between integer types and reports whether the value is unchanged.
func Fit[To, From Integer](a From) (To, bool) {
	to := To(a)
	return to, From(to) == a && (to < 0) == (a < 0)
}

// IntFromBool returns 1 for true and 0 for false.
func IntFromBool(b bool) int8 {
	if b {
		return 1
	}
	return 0
}

// IntFromFloat rounds f half to even, or fails if the result does not fit.
func IntFromFloat[T Integer](e *Eval, f float64) T {
	f = math.RoundToEven(f)
	var to T
	fits := false
	switch {
	case f >= -(1<<63) && f < 0:
		to, fits = Fit[T](int64(f))
	case f >= 0 && f < 1<<64:
		to, fits = Fit[T](uint64(f))
	}
	if !fits {
		e.Failf("%v does not fit %T", f, to)
	}
	return to
}

// ParseInt reads a whole number, which may be written as 1.0 or 1e3, but not rounded.
func ParseInt[T Integer](s string) (T, error) {
	if n, plain := plainInt(s); plain {
		if to, fits := Fit[T](n); fits {
			return to, nil
		}
		return 0, ErrRange
	}
	if IsRounded(s) {
		return 0, ErrRounded
	}
	return ParseWhole[T](s)
}

// ParseWhole is ParseInt for text that is known to have all of its digits.
func ParseWhole[T Integer](s string) (T, error) {
	d, err := ParseDecimal(s, MaxPrecision, 0)
	if err != nil {
		return 0, err
	}
	to, fits := FitDecimal[T](d)
	if !fits {
		return 0, ErrRange
	}
	return to, nil
}

// IsRounded reports whether a number is like 1.23457E+12: it has a fraction, and its exponent adds digits to those.
func IsRounded(s string) bool {
	number, isNumber := splitNumber(trimBlanks(s))
	return isNumber && number.fraction != "" && number.exponent > len(number.fraction) &&
		strings.Trim(number.whole+number.fraction, "0") != ""
}

// plainInt reads up to 18 digits after an optional minus, which cannot overflow.
func plainInt(s string) (n int64, ok bool) {
	digits, negative := strings.CutPrefix(s, "-")
	if len(digits) == 0 || len(digits) > 18 {
		return 0, false
	}
	for i := range len(digits) {
		digit := digits[i] - '0'
		if digit > 9 {
			return 0, false
		}
		n = n*10 + int64(digit)
	}
	if negative {
		return -n, true
	}
	return n, true
}

// AppendInt appends a in decimal.
func AppendInt[T Integer](dst []byte, a T) []byte {
	if a < 0 {
		return strconv.AppendInt(dst, int64(a), 10)
	}
	return strconv.AppendUint(dst, uint64(a), 10)
}

// ParseBool reads true, t, yes, y or 1 and their opposites, in any letter case.
func ParseBool(s string) (bool, error) {
	s = trimBlanks(s)
	for i, word := range [...]string{"true", "false", "1", "0", "t", "f", "yes", "no", "y", "n"} {
		if len(s) == len(word) && strings.EqualFold(s, word) {
			return i%2 == 0, nil
		}
	}
	return false, errSyntax
}

// CompareBool orders false before true.
func CompareBool(a, b bool) int { return int(IntFromBool(a) - IntFromBool(b)) }

func magnitude[T Integer](a T) uint64 {
	if a < 0 {
		return -uint64(a)
	}
	return uint64(a)
}

func bitSize[T any]() int {
	var zero T
	return 8 * int(unsafe.Sizeof(zero))
}

func trimBlanks(s string) string {
	for s != "" && (s[0] == ' ' || s[0] == '\t') {
		s = s[1:]
	}
	for s != "" && (s[len(s)-1] == ' ' || s[len(s)-1] == '\t') {
		s = s[:len(s)-1]
	}
	return s
}

//go:noinline
func overflow[T Integer](e *Eval, a T, operator string, b T) {
	e.Failf("%d %s %d overflows %T; cast an operand to a wider type", a, operator, b, a)
}

func divisionByZero(e *Eval) {
	e.Failf("division by zero; nullif(divisor, 0) makes it NULL")
}
