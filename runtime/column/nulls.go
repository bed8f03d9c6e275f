package column

import (
	"iter"
	"math"
	"math/bits"
	"slices"
	"unsafe"
)

// Nulls marks the NULL rows of a vector. It is the inverse of Arrow's validity
// bitmap and ends at the last NULL, so appending a value never touches it.
type Nulls struct {
	Words []uint64
}

// NullMask returns n.
func (n *Nulls) NullMask() *Nulls { return n }

// IsNull reports whether a row is NULL.
func (n *Nulls) IsNull(row int) bool {
	word := uint(row) / 64
	return word < uint(len(n.Words)) && n.Words[word]>>(uint(row)%64)&1 != 0
}

// Bit returns 1 if a row is NULL, and otherwise 0.
func (n *Nulls) Bit(row int) int {
	word := uint(row) / 64
	if word >= uint(len(n.Words)) {
		return 0
	}
	return int(n.Words[word] >> (uint(row) % 64) & 1)
}

// Any reports whether some row is NULL.
func (n *Nulls) Any() bool { return len(n.Words) > 0 }

// Count returns the number of NULL rows.
func (n *Nulls) Count() (count int) {
	for _, word := range n.Words {
		count += bits.OnesCount64(word)
	}
	return count
}

// SetNull marks a row as NULL.
func (n *Nulls) SetNull(row int) {
	for len(n.Words) <= row/64 {
		n.Words = append(n.Words, 0)
	}
	n.Words[row/64] |= 1 << (uint(row) % 64)
}

// Between yields the NULL rows in [from, to), in order.
func (n *Nulls) Between(from, to int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for w := from / 64; w < len(n.Words) && w*64 < to; w++ {
			for word := n.Words[w]; word != 0; word &= word - 1 {
				if row := w*64 + bits.TrailingZeros64(word); row >= from && row < to && !yield(row) {
					return
				}
			}
		}
	}
}

func (n *Nulls) clear() { n.Words = n.Words[:0] }

// fill marks the first rows as NULL, and no others.
func (n *Nulls) fill(rows int) {
	n.clear()
	for ; rows > 0; rows -= 64 {
		n.Words = append(n.Words, math.MaxUint64>>max(64-rows, 0))
	}
}

// copyRange marks as NULL the rows that are NULL in src's range [from, to), shifted so that from becomes at.
func (n *Nulls) copyRange(at int, src *Nulls, from, to int) {
	to = min(to, 64*len(src.Words))
	for from < to {
		count := min(64-from%64, 64-at%64, to-from)
		if word := src.Words[from/64] >> (from % 64) & (math.MaxUint64 >> (64 - count)); word != 0 {
			n.SetNull(at + bits.TrailingZeros64(word))
			n.Words[at/64] |= word << (at % 64)
		}
		from, at = from+count, at+count
	}
}

// signsOf returns a bit for each of up to 64 rows, which is set if that is negative.
func signsOf(rows []int32) (signs uint64) {
	if len(rows) < 64 {
		for i, row := range rows {
			signs |= uint64(uint32(row)>>31) << i
		}
		return signs
	}
	// A word has two rows. The signs of the even rows gather in its low half, and those of the odd ones in its high.
	const tops = 1<<63 | 1<<31
	pairs := (*[32]uint64)(unsafe.Pointer(&rows[0]))
	var first, second uint64
	for i := range 16 {
		first, second = first>>2|pairs[i]&tops, second>>2|pairs[16+i]&tops
	}
	const low = math.MaxUint32
	return first&low>>1 | first>>32 | (second&low>>1|second>>32)<<32
}

func (n *Nulls) gather(src *Nulls, rows []int32) {
	n.Words = n.Words[:0]
	last := 0
	for chunk := range slices.Chunk(rows, 64) {
		word := signsOf(chunk)
		if src.Any() {
			for i, row := range chunk {
				if src.IsNull(int(row)) {
					word |= 1 << (i & 63)
				}
			}
		}
		n.Words = append(n.Words, word)
		if word != 0 {
			last = len(n.Words)
		}
	}
	n.Words = n.Words[:last]
}
