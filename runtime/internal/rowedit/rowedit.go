// Package rowedit carries the new values that an update computes to the store or the format that writes them.
package rowedit

import (
	"io"

	"github.com/lookupgen/lookupgen/runtime/column"
)

// Edits is the new values of some rows of a table.
type Edits struct {
	// Positions are in ascending order.
	Positions []int64
	// Values has a vector for each column that is updated, and Keys for each that the store finds a row by.
	Values, Keys []column.Vector
}

// Stream is the edits of one file, in order. Each Edits is within one of its splits.
type Stream struct {
	// Fetch returns the next edits that have rows, or io.EOF.
	Fetch func() (*Edits, error)
	// Like has a vector of the type of each of the Values.
	Like []column.Vector

	current *Edits
	taken   int
	err     error
}

// StreamOf returns the stream of edits that are at hand.
func StreamOf(all ...*Edits) *Stream {
	return &Stream{Fetch: func() (next *Edits, err error) {
		if len(all) == 0 {
			return nil, io.EOF
		}
		next, all = all[0], all[1:]
		return next, nil
	}}
}

// Peek returns the edit that is next, as a row of some Edits. It returns nil at the end, or after an error.
func (s *Stream) Peek() (edits *Edits, row int) {
	if s.err == nil && (s.current == nil || s.taken == len(s.current.Positions)) {
		s.current, s.err = s.Fetch()
		s.taken = 0
	}
	if s.err != nil {
		return nil, 0
	}
	return s.current, s.taken
}

// Take returns the next edits, as far as they are in one Edits and before a position. It returns nil if there are none.
func (s *Stream) Take(before int64) (edits *Edits, from, to int) {
	if edits, from = s.Peek(); edits == nil || edits.Positions[from] >= before {
		return nil, 0, 0
	}
	for s.taken < len(edits.Positions) && edits.Positions[s.taken] < before {
		s.taken++
	}
	return edits, from, s.taken
}

// Err returns what ended the stream, unless it simply ran out.
func (s *Stream) Err() error {
	if s.err == io.EOF {
		return nil
	}
	return s.err
}
