package value

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// append appends an argument that the directive's verb prints.
func (d directive) append(e *Eval, dst []byte, arg Arg) []byte {
	start := len(dst)
	// digits is where zeros go, after any sign and prefix.
	digits := start
	switch {
	case d.verb == 's':
		d.hasZeros = false
		if d.precision >= 0 {
			arg.text = Left(arg.text, int64(d.precision))
		}
		dst = append(dst, arg.text...)
	case d.verb == 'c':
		if arg.integer.Hi != 0 || arg.integer.Lo >= utf8.RuneSelf {
			e.Failf("%%c prints the codes from 0 to 127, and not %s", AppendDecimal(nil, arg.integer, 0))
		}
		dst = append(dst, byte(arg.integer.Lo))
	case arg.kind == floatArg:
		dst = d.appendSign(dst, math.Signbit(arg.float) && !math.IsNaN(arg.float))
		digits = len(dst)
		dst = d.appendFloat(dst, math.Abs(arg.float))
		d.hasZeros = d.hasZeros && !math.IsNaN(arg.float) && !math.IsInf(arg.float, 0)
	default:
		dst, digits = d.appendInteger(e, dst, arg.integer)
	}
	if d.verb < 'a' {
		for i, c := range dst[start:] {
			if c-'a' < 26 {
				dst[start+i] = c - 'a' + 'A'
			}
		}
	}
	missing := d.width - utf8.RuneCount(dst[start:])
	switch {
	case d.hasZeros:
		return insertRun(dst, digits, '0', missing)
	case d.isLeft:
		return insertRun(dst, len(dst), ' ', missing)
	}
	return insertRun(dst, start, ' ', missing)
}

// insertRun inserts count copies of a byte, if count is positive.
func insertRun(dst []byte, at int, c byte, count int) []byte {
	if count <= 0 {
		return dst
	}
	dst = slices.Grow(dst, count)[:len(dst)+count]
	copy(dst[at+count:], dst[at:])
	for i := range count {
		dst[at+i] = c
	}
	return dst
}

func (d directive) appendSign(dst []byte, isNegative bool) []byte {
	if isNegative {
		return append(dst, '-')
	} else if d.sign != 0 {
		return append(dst, d.sign)
	}
	return dst
}

// separate parts the thousands of the digits that start at a position.
func (d directive) separate(dst []byte, start int) []byte {
	if d.separator == 0 {
		return dst
	}
	for at := digitsEnd(dst, start) - 3; at > start; at -= 3 {
		dst = insertRun(dst, at, d.separator, 1)
	}
	return dst
}

func digitsEnd(text []byte, start int) int {
	return len(text) - len(bytes.TrimLeft(text[start:], "0123456789"))
}

// appendInteger also returns where the digits start.
func (d directive) appendInteger(e *Eval, dst []byte, n Decimal) (_ []byte, digits int) {
	isSigned := d.verb == 'd' || d.verb == 'i'
	_, isInt64 := FitDecimal[int64](n)
	switch unused := 64 - d.size; {
	case d.size != 0 && isSigned:
		n = DecimalOf(int64(n.Lo) << unused >> unused)
	case d.size != 0:
		n = DecimalOf(n.Lo << unused >> unused)
	case !isSigned && isInt64:
		n.Hi = 0
	case !isSigned && n.Hi != 0:
		e.Failf("%s has more than 64 bits, so only %%d prints it", AppendDecimal(nil, n, 0))
	}
	base, prefix := 10, ""
	switch d.verb | 0x20 {
	case 'x':
		base, prefix = 16, "0x"
	case 'o':
		base, prefix = 8, "0"
	case 'b':
		base, prefix = 2, "0b"
	}
	dst = d.appendSign(dst, n.Hi < 0)
	if d.isAlternate && n.Lo != 0 {
		dst = append(dst, prefix...)
	}
	digits = len(dst)
	if base == 10 {
		dst = d.separate(AppendDecimal(dst, AbsDecimal(n), 0), digits)
	} else {
		dst = strconv.AppendUint(dst, n.Lo, base)
	}
	return insertRun(dst, digits, '0', d.precision-(len(dst)-digits)), digits
}

// appendFloat appends a float that is not negative.
func (d directive) appendFloat(dst []byte, f float64) []byte {
	start, verb, precision := len(dst), d.verb|0x20, d.precision
	if precision < 0 && verb != 'a' {
		precision = 6
	}
	switch {
	case math.IsNaN(f):
		return append(dst, "nan"...)
	case math.IsInf(f, 0):
		return append(dst, "inf"...)
	case verb == 'a':
		dst = strconv.AppendFloat(dst, f, 'x', precision, 64)
		// Go gives the exponent at least two digits.
		if exponent := bytes.LastIndexByte(dst, 'p') + 2; dst[exponent] == '0' {
			dst = slices.Delete(dst, exponent, exponent+1)
		}
		return dst
	case verb == 'g':
		dst = d.appendGeneral(dst, f, max(precision, 1))
	default:
		dst = strconv.AppendFloat(dst, f, verb, precision, 64)
		if d.isAlternate && verb == 'f' && precision == 0 {
			dst = append(dst, '.')
		}
	}
	return d.separate(dst, start)
}

// appendGeneral appends so many significant digits, with an exponent only if they need one.
func (d directive) appendGeneral(dst []byte, f float64, digits int) []byte {
	start := len(dst)
	dst = strconv.AppendFloat(dst, f, 'e', digits-1, 64)
	end := bytes.LastIndexByte(dst, 'e')
	if exponent, _ := strconv.Atoi(View(dst[end+1:])); exponent >= -4 && exponent < digits {
		dst = strconv.AppendFloat(dst[:start], f, 'f', digits-1-exponent, 64)
		end = len(dst)
	}
	if mantissa := View(dst[start:end]); !d.isAlternate && strings.Contains(mantissa, ".") {
		kept := strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")
		dst = slices.Delete(dst, start+len(kept), end)
	}
	return dst
}
