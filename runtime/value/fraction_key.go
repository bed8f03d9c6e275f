package value

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// The first byte of a term in a key is its length, up to longTerm, after which four bytes hold the length.
// endOfTerms stands for an infinite term, which is greater than any other.
const longTerm, endOfTerms = 0xfe, 0xff

// FractionKey returns bytes that are equal where fractions are, and that sort as they do.
//
// They are the sign and the terms of the continued fraction, which every number has in one form only.
// A greater term makes a greater number in the first place, a smaller one in the second, and so on in
// turn, so every other term is stored with its bits inverted.
func FractionKey(e *Eval, f Fraction) string {
	key := termWriter{bytes: append(e.scratch, byte(f.sign()+1)), inverts: f.sign() < 0}
	if num, den, fits := f.terms(0); fits {
		for den != (Decimal{}) {
			term, rest := num.divide(den)
			var buffer [16]byte
			size := (term.bitLen() + 7) / 8
			copy(key.beginTerm(size), term.AppendBigEndian(buffer[:0])[len(buffer)-size:])
			key.endTerm()
			num, den = den, rest
		}
	} else {
		num, den := e.wideTerms(f, 0)
		term, rest := e.newInts()
		for den.Sign() != 0 {
			term.QuoRem(num, den, rest)
			term.FillBytes(key.beginTerm((term.BitLen() + 7) / 8))
			key.endTerm()
			num, den, rest = den, rest, num
		}
	}
	key.start = len(key.bytes)
	key.bytes = append(key.bytes, endOfTerms)
	key.endTerm()
	return e.keep(key.bytes)
}

// termWriter appends the terms of a key. start is where the current one begins.
type termWriter struct {
	bytes   []byte
	start   int
	inverts bool
}

// beginTerm appends a term's length, and returns the room for its bytes.
func (w *termWriter) beginTerm(size int) []byte {
	w.start = len(w.bytes)
	w.bytes = append(w.bytes, byte(min(size, longTerm)))
	if size >= longTerm {
		w.bytes = binary.BigEndian.AppendUint32(w.bytes, uint32(size))
	}
	end := len(w.bytes) + size
	w.bytes = slices.Grow(w.bytes, size)[:end]
	return w.bytes[end-size:]
}

func (w *termWriter) endTerm() {
	if w.inverts {
		for i := w.start; i < len(w.bytes); i++ {
			w.bytes[i] = ^w.bytes[i]
		}
	}
	w.inverts = !w.inverts
}

// bitLen returns the number of bits in a decimal that is not negative.
func (d Decimal) bitLen() int {
	if d.Hi != 0 {
		return 64 + bits.Len64(uint64(d.Hi))
	}
	return bits.Len64(d.Lo)
}
