package value

// The functions for a Decimal are for integers of more than 64 bits, such as a uint64 beside a signed integer.

// BitAnd returns a & b.
func BitAnd[T Integer](a, b T) T { return a & b }

// BitOr returns a | b.
func BitOr[T Integer](a, b T) T { return a | b }

// BitXor returns the bits in which a and b differ.
func BitXor[T Integer](a, b T) T { return a ^ b }

// ShiftLeft returns a << count. It fails if either is negative, or a bit would be lost.
func ShiftLeft[T Integer](e *Eval, a, count T) T {
	if a < 0 || count < 0 {
		e.Failf("%d << %d has a negative operand", a, count)
		return 0
	}
	shifted := a << count
	if shifted < 0 || shifted>>count != a {
		overflow(e, a, "<<", count)
	}
	return shifted
}

// ShiftRight returns a >> count. As in DuckDB, that is 0 if count is negative, or at least the bits of the type.
func ShiftRight[T Integer](a, count T) T {
	if count < 0 || uint64(count) >= uint64(bitSize[T]()) {
		return 0
	}
	return a >> count
}

// BitAndDecimal returns a & b.
func BitAndDecimal(e *Eval, a, b Decimal) Decimal {
	return checked(e, Decimal{Lo: a.Lo & b.Lo, Hi: a.Hi & b.Hi}, true, MaxPrecision)
}

// BitOrDecimal returns a | b.
func BitOrDecimal(e *Eval, a, b Decimal) Decimal {
	return checked(e, Decimal{Lo: a.Lo | b.Lo, Hi: a.Hi | b.Hi}, true, MaxPrecision)
}

// BitXorDecimal returns the bits in which a and b differ.
func BitXorDecimal(e *Eval, a, b Decimal) Decimal {
	return checked(e, Decimal{Lo: a.Lo ^ b.Lo, Hi: a.Hi ^ b.Hi}, true, MaxPrecision)
}

// ShiftLeftDecimal returns a << count. It fails if either is negative, or the result has too many digits.
func ShiftLeftDecimal(e *Eval, a, count Decimal) Decimal {
	if a.Hi < 0 || count.Hi < 0 {
		e.Failf("%s << %s has a negative operand", AppendDecimal(nil, a, 0), AppendDecimal(nil, count, 0))
		return Decimal{}
	}
	if count.Hi != 0 || count.Lo >= 127 {
		return checked(e, a, a == Decimal{}, MaxPrecision)
	}
	return MulDecimal(e, a, Decimal{Lo: 1 << count.Lo, Hi: 1 << (count.Lo - 64)})
}

// ShiftRightDecimal is ShiftRight for 128 bits.
func ShiftRightDecimal(a, count Decimal) Decimal {
	switch n := count.Lo; {
	case count.Hi != 0 || n >= 128:
		return Decimal{}
	case n >= 64:
		return DecimalOf(a.Hi >> (n - 64))
	default:
		return Decimal{Lo: a.Lo>>n | uint64(a.Hi)<<(64-n), Hi: a.Hi >> n}
	}
}
