package intern

import (
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/machine"
)

// sought is one of many strings that are being looked up. All are hashed first, so that their cache misses can be
// prefetched.
type sought struct {
	brief brief
	hash  uint64
}

// CodeAll sets codes to those that Add gives the rows of texts from first on, or if rows is not nil, those that it
// lists from there.
func (s *Strings) CodeAll(codes []int32, texts *column.Bytes, rows []int32, first int) {
	s.makeRoom(len(codes))
	s.resolve(codes, texts, rows, first, s.Code)
}

// resolve leaves to otherwise the strings that are not the first with their hash.
func (s *Strings) resolve(codes []int32, texts *column.Bytes, rows []int32, first int, otherwise func(string) int32) {
	at := func(n int) string {
		if rows != nil {
			return texts.At(int(rows[first+n]))
		}
		return texts.At(first + n)
	}
	s.sought = column.Resize(s.sought, len(codes))
	all, slots, mask := s.sought, s.slots, uint64(len(s.slots)-1)
	for n := range codes {
		text := at(n)
		b := briefOf(text)
		hash := b.hash(text)
		all[n], codes[n] = sought{b, hash}, int32(hash&mask)
	}
	ahead := machine.AheadIn(slots, codes)
	for n := range codes {
		ahead.Of(n)
		hash := all[n].hash
		slot := hash
		for slots[slot&mask] != 0 && slots[slot&mask]>>32 != hash>>32 {
			slot++
		}
		codes[n] = int32(uint32(slots[slot&mask])) - 1
	}
	ahead = machine.AheadIn(s.briefs, codes)
	for n, code := range codes {
		ahead.Of(n)
		if b := all[n].brief; code < 0 || s.briefs[code] != b || !b.isWhole() && s.Values.At(int(code)) != at(n) {
			codes[n] = otherwise(at(n))
		}
	}
}

// FindAll replaces codes with that of each row of texts, or -1.
func (s *Strings) FindAll(codes []int32, texts *column.Bytes) []int32 {
	s.makeRoom(0)
	if texts.Dict != nil {
		codes = append(codes[:0], texts.Codes...)
		s.translate(codes, texts.Dict, false)
		return codes
	}
	codes = column.Resize(codes, texts.Len())
	s.resolve(codes, texts, nil, 0, s.Find)
	return codes
}

// Translate replaces the codes of a dictionary with those that Add gives its strings.
func (s *Strings) Translate(codes []int32, dictionary *column.Bytes) {
	s.translate(codes, dictionary, true)
}

// translate looks up only the first use of each string, for as long as the dictionary stays the same.
func (s *Strings) translate(codes []int32, dictionary *column.Bytes, adds bool) {
	if dictionary != s.dictionary {
		s.dictionary, s.found = dictionary, column.Resize(s.found, dictionary.Len())
		clear(s.found)
	}
	found, unknown := s.found, s.unknown[:0]
	for _, theirs := range codes {
		if found[theirs] == 0 {
			found[theirs], unknown = -1, append(unknown, theirs)
		}
	}
	s.unknown, s.answers = unknown, column.Resize(s.answers, len(unknown))
	if adds {
		s.CodeAll(s.answers, dictionary, unknown, 0)
	} else {
		s.resolve(s.answers, dictionary, unknown, 0, s.Find)
	}
	for n, theirs := range unknown {
		found[theirs] = s.answers[n] + 1
	}
	for n, theirs := range codes {
		codes[n] = found[theirs] - 1
	}
}
