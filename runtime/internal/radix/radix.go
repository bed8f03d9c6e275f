// Package radix sorts encoded keys.
package radix

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/arena"
)

// Sorter orders keys, eight bytes at a time. It keeps its memory from call to call.
type Sorter struct {
	// Arena, unless it is nil, has that memory.
	Arena *arena.Arena

	keys           *column.Bytes
	entries, spare []entry
}

// entry is a row, with the bytes of its key that are being compared.
type entry struct {
	word uint64
	row  int32
}

// Sort replaces order with the rows of keys, least key first. Equal keys keep their order.
// keys is flat, and none of them is a prefix of another.
func (s *Sorter) Sort(order []int32, keys *column.Bytes) []int32 {
	s.keys = keys
	s.entries, s.spare = arena.Resize(s.Arena, s.entries, keys.Len()), arena.Resize(s.Arena, s.spare, keys.Len())
	for row := range s.entries {
		s.entries[row].row = int32(row)
	}
	s.sort(s.entries, 0)
	order = arena.Resize(s.Arena, order, len(s.entries))
	for i, e := range s.entries {
		order[i] = e.row
	}
	return order
}

// Past deepest bytes, which would take as many levels of recursion, keys are compared whole.
const deepest, fewEntries = 256, 24

// sort orders entries whose keys are the same up to depth.
func (s *Sorter) sort(entries []entry, depth int) {
	if len(entries) < 2 {
		return
	}
	if depth >= deepest {
		slices.SortStableFunc(entries, func(a, b entry) int {
			return cmp.Compare(s.keys.At(int(a.row)), s.keys.At(int(b.row)))
		})
		return
	}
	goesOn := s.load(entries, depth)
	s.sortWords(entries)
	for from, to := 0, 1; goesOn && from < len(entries); from, to = to, to+1 {
		for to < len(entries) && entries[to].word == entries[from].word {
			to++
		}
		s.sort(entries[from:to], depth+8)
	}
}

// load sets each word to the eight bytes at depth, padded with zeros. It reports whether some key has more.
func (s *Sorter) load(entries []entry, depth int) (goesOn bool) {
	data, ends, longest := s.keys.Data, s.keys.Ends, 0
	for i := range entries {
		row, at := entries[i].row, depth
		if row > 0 {
			at += ends[row-1]
		}
		left := ends[row] - at
		longest = max(longest, left)
		if left >= 8 {
			entries[i].word = binary.BigEndian.Uint64(data[at:])
			continue
		}
		var word uint64
		for n := range left {
			word |= uint64(data[at+n]) << (56 - 8*n)
		}
		entries[i].word = word
	}
	return longest > 8
}

// sortWords is a radix sort from the highest eight bits that differ.
func (s *Sorter) sortWords(entries []entry) {
	if len(entries) <= fewEntries {
		for i := 1; i < len(entries); i++ {
			e, at := entries[i], i
			for ; at > 0 && entries[at-1].word > e.word; at-- {
				entries[at] = entries[at-1]
			}
			entries[at] = e
		}
		return
	}
	var differing, descents uint64
	for i, e := range entries[1:] {
		_, borrow := bits.Sub64(e.word, entries[i].word, 0)
		differing, descents = differing|(e.word^entries[i].word), descents|borrow
	}
	if descents == 0 {
		return
	}
	shift := uint(max(bits.Len64(differing)-8, 0)) & 63
	var ends [256]int32
	for _, e := range entries {
		ends[byte(e.word>>shift)]++
	}
	var total int32
	for digit, count := range ends {
		ends[digit], total = total, total+count
	}
	spare := s.spare[:len(entries)]
	for _, e := range entries {
		spare[ends[byte(e.word>>shift)]] = e
		ends[byte(e.word>>shift)]++
	}
	copy(entries, spare)
	var from int32
	for _, to := range ends {
		if to-from > 1 {
			s.sortWords(entries[from:to])
		}
		from = to
	}
}
