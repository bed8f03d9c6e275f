package value

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
)

// MaxPrecision is the most digits that a decimal holds.
const MaxPrecision = 38

// Decimal is a decimal's digits as a 128-bit integer, laid out as in Arrow. Its
// precision and scale belong to its type, so functions take them as arguments.
type Decimal struct {
	Lo uint64
	Hi int64
}

var powers64, powers = tenPowers()

func tenPowers() (small [20]uint64, all [MaxPrecision + 1]Decimal) {
	power := Decimal{Lo: 1}
	for i := range all {
		all[i] = power
		if i < len(small) {
			small[i] = power.Lo
		}
		power, _ = power.times(Decimal{Lo: 10})
	}
	return small, all
}

// DecimalOf returns an integer as a decimal of scale 0.
func DecimalOf[T Integer](a T) Decimal {
	if a < 0 {
		return Decimal{Lo: uint64(a), Hi: -1}
	}
	return Decimal{Lo: uint64(a)}
}

// FitDecimal returns the digits of d as an integer, and whether they fit.
func FitDecimal[T Integer](d Decimal) (T, bool) {
	to := T(d.Lo)
	return to, DecimalOf(to) == d
}

// CompareDecimal orders two decimals of one scale.
func CompareDecimal(a, b Decimal) int {
	if a.Hi != b.Hi {
		return cmp.Compare(a.Hi, b.Hi)
	}
	return cmp.Compare(a.Lo, b.Lo)
}

// fits reports whether d has at most precision digits.
func (d Decimal) fits(precision int) bool {
	size := AbsDecimal(d)
	return size.Hi >= 0 && CompareDecimal(size, powers[precision]) < 0
}

// NegDecimal returns -d.
func NegDecimal(d Decimal) Decimal {
	lo, borrow := bits.Sub64(0, d.Lo, 0)
	return Decimal{Lo: lo, Hi: -d.Hi - int64(borrow)}
}

// AbsDecimal returns the magnitude of d.
func AbsDecimal(d Decimal) Decimal { return d.withSign(d.Hi < 0) }

// AddDecimal returns a + b for two decimals of one scale.
func AddDecimal(e *Eval, a, b Decimal) Decimal {
	// A sum that wraps around 128 bits still has 39 digits.
	return checked(e, a.plus(b), true, MaxPrecision)
}

// SubDecimal returns a - b for two decimals of one scale.
func SubDecimal(e *Eval, a, b Decimal) Decimal { return AddDecimal(e, a, NegDecimal(b)) }

// MulDecimal returns a * b, whose scale is the sum of theirs.
func MulDecimal(e *Eval, a, b Decimal) Decimal {
	product, fits := a.times(b)
	return checked(e, product, fits, MaxPrecision)
}

// QuoDecimal returns a // b, rounded towards zero, for two decimals of one scale.
func QuoDecimal(e *Eval, a, b Decimal) Decimal {
	if b == (Decimal{}) {
		divisionByZero(e)
		return b
	}
	quotient, _ := AbsDecimal(a).divide(AbsDecimal(b))
	return quotient.withSign((a.Hi < 0) != (b.Hi < 0))
}

// RemDecimal returns a % b for two decimals of one scale.
func RemDecimal(e *Eval, a, b Decimal) Decimal {
	if b == (Decimal{}) {
		divisionByZero(e)
		return b
	}
	_, rest := AbsDecimal(a).divide(AbsDecimal(b))
	return rest.withSign(a.Hi < 0)
}

// Rescale converts d to another type, rounding half away from zero. It fails if the result does not fit.
func Rescale(e *Eval, d Decimal, from Scale, to DecimalType) Decimal {
	if to.Scale < from {
		return checked(e, d.roundedOver(powers[from-to.Scale]), true, to.Precision)
	}
	scaled, fits := d.times(powers[to.Scale-from])
	return checked(e, scaled, fits, to.Precision)
}

// RescaleExactly is Rescale for a value that must not change.
func RescaleExactly(d Decimal, from, to, precision int) (Decimal, error) {
	scaled, fits := d, true
	if to < from {
		whole, rest := AbsDecimal(d).divide(powers[from-to])
		if rest != (Decimal{}) {
			return d, ErrInexact
		}
		scaled = whole.withSign(d.Hi < 0)
	} else if to > from {
		scaled, fits = d.times(powers[to-from])
	}
	if !fits || !scaled.fits(precision) {
		return d, ErrRange
	}
	return scaled, nil
}

// Upscale returns d * 10^places. A result past 128 bits saturates, which keeps
// it in the right order against every decimal.
func Upscale(d Decimal, places Places) Decimal {
	if scaled, fits := d.times(powers[places]); fits {
		return scaled
	}
	return Decimal{Hi: math.MaxInt64}.withSign(d.Hi < 0)
}

// RoundDecimal rounds d half away from zero. The result's scale is places, or 0 if that is negative.
func RoundDecimal(e *Eval, d Decimal, scale Scale, places Places, precision Precision) Decimal {
	if scale-places > MaxPrecision {
		return Decimal{}
	}
	return Rescale(e, d.roundedOver(powers[scale-places]), 0, DecimalType{Precision: precision, Scale: max(-places, 0)})
}

// FloorDecimal rounds d down, to scale 0.
func FloorDecimal(d Decimal, scale Scale) Decimal {
	whole, rest := AbsDecimal(d).divide(powers[scale])
	if d.Hi < 0 && rest != (Decimal{}) {
		whole = whole.plus(Decimal{Lo: 1})
	}
	return whole.withSign(d.Hi < 0)
}

// CeilDecimal rounds d up, to scale 0.
func CeilDecimal(d Decimal, scale Scale) Decimal {
	return NegDecimal(FloorDecimal(NegDecimal(d), scale))
}

func checked(e *Eval, d Decimal, fits bool, precision int) Decimal {
	if !fits || !d.fits(precision) {
		e.Failf("the result overflows a decimal of %d digits", precision)
		return Decimal{}
	}
	return d
}

func (d Decimal) withSign(negate bool) Decimal {
	if negate {
		return NegDecimal(d)
	}
	return d
}

func (d Decimal) plus(other Decimal) Decimal {
	lo, carry := bits.Add64(d.Lo, other.Lo, 0)
	return Decimal{Lo: lo, Hi: d.Hi + other.Hi + int64(carry)}
}

func (d Decimal) times(other Decimal) (product Decimal, fits bool) {
	a, b := AbsDecimal(d), AbsDecimal(other)
	if b.Hi != 0 {
		a, b = b, a
	}
	carry, lo := bits.Mul64(a.Lo, b.Lo)
	over, hi := bits.Mul64(uint64(a.Hi), b.Lo)
	hi, wrapped := bits.Add64(hi, carry, 0)
	fits = b.Hi == 0 && over == 0 && wrapped == 0 && int64(hi) >= 0
	return Decimal{Lo: lo, Hi: int64(hi)}.withSign((d.Hi < 0) != (other.Hi < 0)), fits
}

// divide divides two decimals that are not negative.
func (d Decimal) divide(by Decimal) (quotient, rest Decimal) {
	if by.Hi == 0 {
		lo, rest := bits.Div64(uint64(d.Hi)%by.Lo, d.Lo, by.Lo)
		return Decimal{Lo: lo, Hi: int64(uint64(d.Hi) / by.Lo)}, Decimal{Lo: rest}
	}
	// Dividing half of d by the divisor's top 64 bits gives the quotient, or one more than it.
	zeros := bits.LeadingZeros64(uint64(by.Hi))
	top := uint64(by.Hi)<<zeros | by.Lo>>(64-zeros)
	estimate, _ := bits.Div64(uint64(d.Hi)>>1, uint64(d.Hi)<<63|d.Lo>>1, top)
	quotient.Lo = max(estimate>>(63-zeros), 1) - 1
	product, _ := by.times(quotient)
	rest = d.plus(NegDecimal(product))
	if CompareDecimal(rest, by) >= 0 {
		quotient.Lo++
		rest = rest.plus(NegDecimal(by))
	}
	return quotient, rest
}

func (d Decimal) roundedOver(by Decimal) Decimal {
	divisor := AbsDecimal(by)
	quotient, rest := AbsDecimal(d).divide(divisor)
	if CompareDecimal(rest, divisor.plus(NegDecimal(rest))) >= 0 {
		quotient = quotient.plus(Decimal{Lo: 1})
	}
	return quotient.withSign((d.Hi < 0) != (by.Hi < 0))
}

// AppendBigEndian appends the 16 bytes of d in two's complement.
func (d Decimal) AppendBigEndian(dst []byte) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(d.Hi)), d.Lo)
}

// DecimalOfBigEndian reads a two's complement integer of any length, and reports whether it fits.
func DecimalOfBigEndian(b []byte) (d Decimal, fits bool) {
	if len(b) > 0 && b[0] >= 0x80 {
		d = DecimalOf(int8(-1))
	}
	for _, next := range b {
		if top := d.Hi >> 55; top != 0 && top != -1 {
			return Decimal{}, false
		}
		d = Decimal{Lo: d.Lo<<8 | uint64(next), Hi: d.Hi<<8 | int64(d.Lo>>56)}
	}
	return d, true
}
