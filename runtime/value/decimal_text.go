package value

import (
	"strconv"
	"strings"
)

// ParseDecimal reads a number that must fit decimal(precision, scale) without rounding.
func ParseDecimal(s string, precision, scale int) (Decimal, error) {
	d, exact, err := scanDecimal(s, precision, scale)
	if err == nil && !exact {
		err = ErrInexact
	}
	return d, err
}

// scanDecimal reads a number, rounding half away from zero.
func scanDecimal(s string, precision, scale int) (d Decimal, exact bool, err error) {
	if digits, places, plain := plainNumber(s); plain && places <= scale {
		d, err = RescaleExactly(Decimal{Lo: digits}.withSign(s[0] == '-'), places, scale, precision)
		return d, true, err
	}
	number, ok := splitNumber(trimBlanks(s))
	if !ok {
		return d, false, errSyntax
	}
	// kept counts the written digits that stand at or above the last place of the scale.
	kept := len(number.whole) + number.exponent + scale
	exact, roundUp := true, false
	for i := range len(number.whole) + len(number.fraction) {
		digit := number.digit(i)
		if i >= kept {
			exact = exact && digit == 0
			roundUp = roundUp || i == kept && digit >= 5
			continue
		}
		if !d.fits(MaxPrecision - 1) {
			return d, false, ErrRange
		}
		d = Upscale(d, 1).plus(Decimal{Lo: digit})
	}
	if zeros := kept - len(number.whole) - len(number.fraction); zeros > 0 {
		d = Upscale(d, min(zeros, MaxPrecision))
	}
	if roundUp {
		d = d.plus(Decimal{Lo: 1})
	}
	if !d.fits(precision) {
		return d, false, ErrRange
	}
	return d.withSign(number.negative), exact, nil
}

type writtenNumber struct {
	negative        bool
	whole, fraction string
	exponent        int
}

func (n *writtenNumber) digit(i int) uint64 {
	if i < len(n.whole) {
		return uint64(n.whole[i] - '0')
	}
	return uint64(n.fraction[i-len(n.whole)] - '0')
}

func splitNumber(s string) (n writtenNumber, ok bool) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		n.negative, s = s[0] == '-', s[1:]
	}
	n.whole, s = cutDigits(s)
	if rest, found := strings.CutPrefix(s, "."); found {
		n.fraction, s = cutDigits(rest)
	}
	if s != "" {
		exponent, err := strconv.ParseInt(s[1:], 10, 32)
		if s[0]|0x20 != 'e' || err != nil {
			return n, false
		}
		n.exponent = int(exponent)
	}
	return n, n.whole != "" || n.fraction != ""
}

func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	return s[:i], s[i:]
}

// AppendDecimal appends d with all the places of its scale.
func AppendDecimal(dst []byte, d Decimal, scale int) []byte {
	if d.Hi < 0 {
		dst, d = append(dst, '-'), NegDecimal(d)
	}
	var buffer [MaxPrecision + 2]byte
	var digits []byte
	if d.Hi == 0 {
		digits = appendPadded(buffer[:0], d.Lo, scale+1)
	} else {
		const lowDigits = 19
		high, low := d.divide(powers[lowDigits])
		digits = appendPadded(appendPadded(buffer[:0], high.Lo, scale+1-lowDigits), low.Lo, lowDigits)
	}
	point := len(digits) - scale
	dst = append(dst, digits[:point]...)
	if scale > 0 {
		dst = append(append(dst, '.'), digits[point:]...)
	}
	return dst
}

// appendPadded appends n with leading zeros up to width.
func appendPadded(dst []byte, n uint64, width int) []byte {
	for ; width > 1 && (width > len(powers64) || n < powers64[width-1]); width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendUint(dst, n, 10)
}
