// Package rowedit carries what an update makes of a table's rows to the store or the format that writes them.
package rowedit

import (
	"io"

	"github.com/lookupgen/lookupgen/runtime/column"
)

// Edits is what becomes of some rows of a table: each has new values, or is deleted.
type Edits struct {
	// Positions are in ascending order.
	Positions []int64
	// Values has a vector for each column that is updated, and Keys for each that the store finds a row by.
	Values, Keys []column.Vector
	// Deleted is nil if no row is deleted. The Values of a row that is deleted mean nothing, and must not be stored.
	Deleted []bool
}

// Add adds a row, whose values and keys the caller appends.
func (e *Edits) Add(position int64, isDeleted bool) {
	if isDeleted && e.Deleted == nil {
		e.Deleted = make([]bool, len(e.Positions))
	}
	if e.Deleted != nil {
		e.Deleted = append(e.Deleted, isDeleted)
	}
	e.Positions = append(e.Positions, position)
}

// Deletes reports whether a row of the edits is deleted.
func (e *Edits) Deletes(row int) bool { return e.Deleted != nil && e.Deleted[row] }

// Part returns the rows that have new values, and the rows that are deleted, which have no Values. Either is nil if
// there are none.
func (e *Edits) Part() (set, deleted *Edits) {
	if e.Deleted == nil {
		return e, nil
	}
	var staying, leaving []int32
	for row, isDeleted := range e.Deleted {
		if isDeleted {
			leaving = append(leaving, int32(row))
		} else {
			staying = append(staying, int32(row))
		}
	}
	return e.pick(staying, e.Values), e.pick(leaving, nil)
}

func (e *Edits) pick(rows []int32, values []column.Vector) *Edits {
	if rows == nil {
		return nil
	}
	picked := &Edits{Values: AppendPicked(nil, values, rows), Keys: AppendPicked(nil, e.Keys, rows)}
	for _, row := range rows {
		picked.Positions = append(picked.Positions, e.Positions[row])
	}
	return picked
}

// AppendPicked appends some rows of each vector of from to its vector of to, which it makes if to is nil. A negative
// row gives NULL.
func AppendPicked(to, from []column.Vector, rows []int32) []column.Vector {
	for i, vector := range from {
		picked := vector.New()
		picked.Gather(vector, rows)
		if i == len(to) {
			to = append(to, picked)
		} else {
			to[i].AppendRange(picked, 0, len(rows))
		}
	}
	return to
}

// Inserts is the rows that a table gains, in the order in which they were inserted.
type Inserts struct {
	// Values has a vector for each of the columns of an inserted row.
	Values []column.Vector
	// Changes has for each row the number in its pass of the change that inserted it.
	Changes []int32
}

// Len returns the number of rows.
func (i *Inserts) Len() int { return len(i.Changes) }

// Stream is the edits of one file, in order. Each Edits is within one of its splits.
type Stream struct {
	// Fetch returns the next edits that have rows, or io.EOF.
	Fetch func() (*Edits, error)
	// Like has a vector of the type of each of the Values.
	Like []column.Vector
	// KeepsRows promises that no edit deletes, which spares a format the looking ahead.
	KeepsRows bool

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
