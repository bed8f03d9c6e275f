// Package intern numbers the distinct values of a column, which is how dictionaries are made.
package intern

import (
	"math/bits"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
)

// Strings gives each distinct string a code, from 0.
type Strings struct {
	Values column.Bytes
	briefs []brief
	slots  []uint64 // the top half of a hash, over the code plus one
	// finder serves the methods that add many strings.
	finder Finder
}

// Reset forgets every string and makes room for most of them.
func (s *Strings) Reset(most int) {
	s.Values.Reset()
	s.finder.dictionary = nil
	s.briefs, s.slots = s.briefs[:0], column.Resize(s.slots, slotsFor(most))
	clear(s.slots)
}

func slotsFor(most int) int { return 2 << bits.Len(uint(most)) }

// Code returns the code of text. Call Reset again before exceeding its room by more than that again.
func (s *Strings) Code(text string) int32 {
	b := briefOf(text)
	hash := b.hash(text)
	slot := s.search(text, b, hash)
	if *slot == 0 {
		s.Values.Append(text)
		s.briefs = append(s.briefs, b)
		*slot = hash>>32<<32 | uint64(len(s.briefs))
	}
	return int32(uint32(*slot) - 1)
}

// search returns the slot that has text, or the empty one where it belongs.
func (s *Strings) search(text string, b brief, hash uint64) *uint64 {
	for at, mask := hash, uint64(len(s.slots)-1); ; at++ {
		slot := &s.slots[at&mask]
		if code := int(uint32(*slot)) - 1; code < 0 ||
			*slot>>32 == hash>>32 && s.briefs[code] == b && (b.isWhole() || s.Values.At(code) == text) {
			return slot
		}
	}
}

// Find returns the code of text, or -1.
func (s *Strings) Find(text string) int32 {
	if len(s.slots) == 0 {
		return -1
	}
	b := briefOf(text)
	return int32(uint32(*s.search(text, b, b.hash(text))) - 1)
}

// Add is Code, after making more room if that is needed.
func (s *Strings) Add(text string) int32 {
	s.makeRoom(1)
	return s.Code(text)
}

// makeRoom keeps the table under a quarter full, and with room for more strings.
func (s *Strings) makeRoom(more int) {
	if count := s.Values.Len(); 4*count >= len(s.slots) || 2*(count+more) > len(s.slots) {
		s.slots = column.Resize(s.slots, slotsFor(2*count+more))
		clear(s.slots)
		for code, b := range s.briefs {
			text := s.Values.At(code)
			hash := b.hash(text)
			*s.search(text, b, hash) = hash>>32<<32 | uint64(code+1)
		}
	}
}

// Words gives each distinct word a code, from 0.
type Words[T int32 | int64] struct {
	Values []T
	slots  []int32 // the code plus one
	shift  uint
}

// Reset forgets every word and makes room for most of them.
func (w *Words[T]) Reset(most int) {
	w.Values = w.Values[:0]
	w.slots = column.Resize(w.slots, slotsFor(most))
	w.shift = uint(64 - bits.TrailingZeros(uint(len(w.slots))))
	clear(w.slots)
}

// Encode sets the code of each of words. It gives up past the most that Reset was given.
func (w *Words[T]) Encode(codes []int32, words []T, most int) bool {
	slots, mask := w.slots, uint64(len(w.slots)-1)
	for i, word := range words {
		at := (uint64(word) ^ uint64(word)>>32) * 0x9E3779B97F4A7C15 >> (w.shift & 63)
		for slots[at] != 0 && w.Values[slots[at]-1] != word {
			at = (at + 1) & mask
		}
		if slots[at] == 0 {
			if len(w.Values) == most {
				return false
			}
			w.Values = append(w.Values, word)
			slots[at] = int32(len(w.Values))
		}
		codes[i] = slots[at] - 1
	}
	return true
}

// Concat is column.Concat for strings, which it makes a dictionary of if at most most are distinct.
func Concat(dst *column.Bytes, parts []column.Vector, most int) {
	var distinct Strings
	distinct.Reset(most)
	var coded column.Bytes
	for _, vector := range parts {
		part := vector.(*column.Bytes)
		first := len(coded.Codes)
		for row := range part.Between(0, part.Len()) {
			coded.SetNull(first + row)
		}
		coded.Codes = column.Grow(coded.Codes, part.Len())[:first+part.Len()]
		if part.Dict != nil {
			distinct.Translate(append(coded.Codes[first:first], part.Codes...), part.Dict)
		} else {
			distinct.CodeAll(coded.Codes[first:], part, nil, 0)
		}
		if distinct.Values.Len() > most {
			column.Concat(dst, parts)
			return
		}
	}
	if len(coded.Codes) > 0 {
		const slack = 32 // which lets the last strings be moved at a constant size too
		coded.Dict = &column.Bytes{Data: slices.Grow(distinct.Values.Data, slack), Ends: distinct.Values.Ends}
	}
	*dst = coded
}
