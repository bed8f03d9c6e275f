package text

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Each function here appends a column of a run. It reads the usual spellings itself, and leaves the rest to the
// function for one cell.

// grow adds a row to v for each row of the column. It returns the added values, and the position of the first.
func grow[T any](v *column.Fixed[T], c *Column) (added []T, first int) {
	first = len(v.Values)
	v.Values = slices.Grow(v.Values, len(c.spans))[:first+len(c.spans)]
	return v.Values[first:], first
}

// readByCell reads a row that grow has added.
func readByCell[T any](v *column.Fixed[T], first int, c *Column, row int, read func(*Cell) (T, bool)) {
	var known bool
	if v.Values[first+row], known = read(c.at(row)); !known {
		v.SetNull(first + row)
	}
	c.settle(row)
}

// Strings appends strings.
func Strings(v *column.Bytes, c *Column) {
	const short = 32
	for row, s := range c.spans {
		switch size, n := len(v.Data), int(s.to-s.from); {
		case s.place != plain:
			v.Put(String(c.at(row)))
			c.settle(row)
		case n <= short && size+short <= cap(v.Data):
			// A move of constant size needs no call; the next row overwrites the excess.
			moved := *(*[short]byte)(unsafe.Add(c.block, s.from))
			*(*[short]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(v.Data)), size)) = moved
			v.Data = v.Data[:size+n]
			v.Ends = append(v.Ends, size+n)
		default:
			v.Append(c.run.text[s.from:s.to])
		}
	}
}

const ones, tops = 0x0101010101010101, 0x8080808080808080

// digitsOf returns the number that the first n bytes of a word spell, for n from 1 to 8. faults is 0 if they are all
// digits.
func digitsOf(word uint64, n int) (number, faults uint64) {
	word = (word ^ '0'*ones) << (uint(64-8*n) & 63)
	faults = (word + (0x80-10)*ones | word) & tops
	word = word * (10<<8 + 1) >> 8 & 0x00FF00FF00FF00FF
	word = word * (100<<16 + 1) >> 16 & 0x0000FFFF0000FFFF
	return word * (10000<<32 + 1) >> 32, faults
}

// signOf returns 1 if the text at a position starts with a minus, and otherwise 0.
func signOf(block unsafe.Pointer, at int32) int {
	if peek(block, int(at)) == '-' {
		return 1
	}
	return 0
}

// Ints appends integers.
func Ints[T value.Integer](v *column.Fixed[T], c *Column) {
	added, first := grow(v, c)
	for row, s := range c.spans {
		if s.place == plain {
			sign := signOf(c.block, s.from)
			from, to, number, faults := int(s.from)+sign, int(s.to), uint64(0), uint64(1)
			if n := to - from; uint(n-1) < 8 {
				number, faults = digitsOf(load(c.block, from), n)
			} else if uint(n-1) < 16 {
				high, highFaults := digitsOf(load(c.block, from), n-8)
				number, faults = digitsOf(load(c.block, to-8), 8)
				number, faults = high*1e8+number, faults|highFaults
			}
			signed := int64(number) ^ int64(-sign) + int64(sign)
			added[row] = T(signed)
			if faults == 0 && int64(added[row]) == signed && (added[row] < 0) == (signed < 0) {
				continue
			}
		}
		readByCell(v, first, c, row, Int[T])
	}
}

var powersOfTen = [8]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}

// Floats appends floats.
func Floats[T value.Float](v *column.Fixed[T], c *Column) {
	added, first := grow(v, c)
	for row, s := range c.spans {
		if s.place == plain && unsafe.Sizeof(added[0]) == 8 {
			sign := signOf(c.block, s.from)
			from, n := int(s.from)+sign, int(s.to-s.from)-sign
			word, places := load(c.block, from), 0
			if point := bits.TrailingZeros64((word^'.'*ones-ones)&^word&tops) / 8; point < min(n, 8) {
				before := uint64(1)<<(8*point&63) - 1
				word, n, places = word&before|load(c.block, from+1)&^before, n-1, n-1-point
			}
			// Both operands are exact, so the quotient is correctly rounded.
			if number, faults := digitsOf(word, n); faults == 0 && uint(n-1) < 8 && places < n {
				added[row] = T(float64(int64(number)) / powersOfTen[places&7] * float64(1-2*sign))
				continue
			}
		}
		readByCell(v, first, c, row, Float[T])
	}
}

// Timestamps appends timestamps.
func Timestamps(v *column.Fixed[int64], c *Column) { moments(v, c, 0, Timestamp) }

// Timestamptzs appends instants.
func Timestamptzs(v *column.Fixed[int64], c *Column) { moments(v, c, 'Z', Timestamptz) }

// moments appends timestamps. Unless suffix is 0, the text may end in suffix, which is ignored.
func moments(v *column.Fixed[int64], c *Column, suffix byte, read func(*Cell) (int64, bool)) {
	added, first := grow(v, c)
	for row, s := range c.spans {
		ok := s.place == plain && s.to > s.from
		if ok {
			if suffix != 0 && peek(c.block, int(s.to)-1) == suffix {
				s.to--
			}
			added[row], ok = c.cell.days.Quick(c.run.text[s.from:s.to], c.cell.typ.Precision)
		}
		if !ok {
			readByCell(v, first, c, row, read)
		}
	}
}
