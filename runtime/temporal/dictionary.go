package temporal

import (
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/intern"
)

// sharedDictionary gives the batches of one string column the same dictionary, where their own have mostly the same
// strings, as the row groups of a file do. Waiting mixes the rows of neighbouring batches, and a mix of two
// dictionaries would be spelled out. Keys would then be looked up, and encoded for the sink, once a row and not once a
// string.
type sharedDictionary struct {
	strings    intern.Strings
	dictionary *column.Bytes
	// codes has, for each string of the last dictionary that a batch came with, its code in the shared one.
	last  *column.Bytes
	codes []int32
	// restarts counts the dictionaries in a row that had too little in common with the shared one.
	restarts int
}

// shareDictionaries recodes the vectors of a batch that have dictionaries. shared has an element for each vector.
func shareDictionaries(shared []sharedDictionary, vectors []column.Vector) {
	for i, vector := range vectors {
		if text, isText := vector.(*column.Bytes); isText && text.Dict != nil {
			shared[i].recode(text)
		}
	}
}

func (s *sharedDictionary) recode(v *column.Bytes) {
	const mostStrings, mostBytes, mostRestarts = 1 << 15, 1 << 20, 2
	if v.Dict != s.last {
		if s.restarts > mostRestarts || v.Dict.Len() > mostStrings || len(v.Dict.Data) > mostBytes {
			return
		}
		s.add(v.Dict)
	}
	codes := s.codes
	for row, code := range v.Codes {
		v.Codes[row] = codes[code]
	}
	v.Dict = s.dictionary
}

// add adds the strings of another dictionary. If many of the shared strings are not in it, it starts again.
func (s *sharedDictionary) add(other *column.Bytes) {
	s.last = other
	s.codes = column.Resize(s.codes, other.Len())
	before := s.strings.Values.Len()
	s.strings.CodeAll(s.codes, other, nil, 0)
	switch count := s.strings.Values.Len(); {
	case count == before:
		s.restarts = 0
		return
	case count > other.Len()+other.Len()/2:
		s.restarts++
		s.strings = intern.Strings{}
		s.strings.CodeAll(s.codes, other, nil, 0)
	}
	// A dictionary never changes, so this is a copy.
	s.dictionary = &column.Bytes{Data: slices.Clone(s.strings.Values.Data), Ends: slices.Clone(s.strings.Values.Ends)}
}
