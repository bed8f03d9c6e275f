package intern

import (
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/machine"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Finder looks up many strings at once. It does not write to the Strings, so several Finders may share them.
type Finder struct {
	sought           []sought
	unknown, answers []int32
	// found has, for each string of dictionary, its code in the strings plus one, or 0 if that is not known.
	strings    *Strings
	dictionary *column.Bytes
	found      []int32
}

// sought is one of many strings that are being looked up. All are hashed first, so that their cache misses can be
// prefetched.
type sought struct {
	brief brief
	hash  uint64
}

// CodeAll sets codes to what Add gives the rows of texts, starting at row first. If rows is not nil, it takes the rows
// that are listed there instead, starting at rows[first].
func (s *Strings) CodeAll(codes []int32, texts *column.Bytes, rows []int32, first int) {
	s.makeRoom(len(codes))
	s.finder.resolve(s, codes, texts, rows, first, s.Code)
}

// resolve leaves to otherwise the strings that are not the first with their hash.
func (f *Finder) resolve(
	s *Strings, codes []int32, texts *column.Bytes, rows []int32, first int, otherwise func(string) int32,
) {
	at := func(n int) []byte {
		if rows != nil {
			return texts.WithRest(int(rows[first+n]))
		}
		return texts.WithRest(first + n)
	}
	f.sought = column.Resize(f.sought, len(codes))
	all, slots := f.sought, s.slots
	mask := uint64(len(slots) - 1)
	for n := range codes {
		own := &all[n]
		if text := at(n); len(text) <= 16 && cap(text) >= 16 {
			own.brief = briefIn((*[16]byte)(text[:16]), len(text))
			own.hash = own.brief.mix()
		} else {
			own.brief = briefOf(value.View(text))
			own.hash = own.brief.hash(value.View(text))
		}
		codes[n] = int32(own.hash & mask)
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
		b := &all[n].brief
		if code < 0 || s.briefs[code].differs(b) || !b.isWhole() && s.Values.At(int(code)) != value.View(at(n)) {
			codes[n] = otherwise(value.View(at(n)))
		}
	}
}

// FindAll replaces codes with the code that each row of texts has in s, or -1. It remembers the codes of a dictionary's
// strings, so s must not be Reset between calls.
func (f *Finder) FindAll(s *Strings, codes []int32, texts *column.Bytes) []int32 {
	codes = column.Resize(codes, texts.Len())
	switch {
	case len(s.slots) == 0:
		for row := range codes {
			codes[row] = -1
		}
	case texts.Dict != nil:
		copy(codes, texts.Codes)
		unknown := f.listUnknown(s, codes, texts.Dict)
		f.resolve(s, f.answers, texts.Dict, unknown, 0, s.Find)
		f.replace(codes)
	default:
		f.resolve(s, codes, texts, nil, 0, s.Find)
	}
	return codes
}

// Translate replaces the codes of a dictionary with the codes that Add gives its strings.
func (s *Strings) Translate(codes []int32, dictionary *column.Bytes) {
	unknown := s.finder.listUnknown(s, codes, dictionary)
	s.CodeAll(s.finder.answers, dictionary, unknown, 0)
	s.finder.replace(codes)
}

// listUnknown returns the first use of each of a dictionary's codes that has not been looked up, for as long as the
// dictionary stays the same. The caller must set answers for them, and then call replace.
func (f *Finder) listUnknown(s *Strings, codes []int32, dictionary *column.Bytes) []int32 {
	if dictionary != f.dictionary || s != f.strings {
		f.strings, f.dictionary = s, dictionary
		f.found = column.Resize(f.found, dictionary.Len())
		clear(f.found)
	}
	found, unknown := f.found, f.unknown[:0]
	for _, theirs := range codes {
		if found[theirs] == 0 {
			found[theirs] = -1
			unknown = append(unknown, theirs)
		}
	}
	f.unknown = unknown
	f.answers = column.Resize(f.answers, len(unknown))
	return unknown
}

// replace replaces the codes of the dictionary with the codes that were found for its strings.
func (f *Finder) replace(codes []int32) {
	found := f.found
	for n, theirs := range f.unknown {
		found[theirs] = f.answers[n] + 1
	}
	for n, theirs := range codes {
		codes[n] = found[theirs] - 1
	}
}
