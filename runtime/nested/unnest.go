package nested

import (
	"context"
	"fmt"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
)

const (
	// maxRowBytes is the most that an unnest may repeat, or a collect may fold, for one row of the stream.
	maxRowBytes = 1 << 30
	// batchBytes is the size at which a batch is handed on, even though it has room for more rows.
	batchBytes = 32 << 20
)

// Unnest is one worker's step that makes a row of each element of a list, or of each entry of a map.
type Unnest struct {
	Alias string
	// KeepsEmpty makes one row of NULLs for an empty or NULL list. Otherwise its row is filtered.
	KeepsEmpty bool
	// Lists adds the list of each row of the batch.
	Lists func(*Lists)
	// Carry are the vectors whose values are repeated for each element.
	Carry []column.Vector
	// Copied are the vectors that stay as they are, but from which later steps copy a value for each element.
	Copied []Copied
	// Gather replaces the element's vectors in Into with these elements, of which a negative one is NULL. It is nil if
	// no part of the element is needed, and Into is nil if nothing is.
	Gather func(elements []int32)
	Into   column.Set
	// Position gets each element's number in its list, and Source the row of the batch that it came from. Each is a
	// vector of Into, or nil.
	Position *column.Fixed[int64]
	Source   *column.Fixed[int32]
}

// Copied is a vector that holds lists. Source has the vector's row for each row of the batch, or is nil if they are the
// same.
type Copied struct {
	Vector column.Vector
	Source *column.Fixed[int32]
}

// size returns the bytes of the value for a row of the batch.
func (c Copied) size(row int) int {
	if c.Source != nil {
		row = int(c.Source.Values[row])
	}
	return c.Vector.Size(row, row+1)
}

// Lists says which elements each row of a batch has.
type Lists struct{ spans []span }

type span struct{ from, to int }

// Add adds a row that has the elements in [from, to).
func (l *Lists) Add(from, to int) { l.spans = append(l.spans, span{from, to}) }

// GatherEntries replaces structs with these entries of a map. A negative entry is NULL.
func GatherEntries(structs, entries column.StructVector, rows []int32) {
	structs.Reset()
	sources := entries.Vectors()
	for i, field := range structs.Vectors() {
		field.Gather(sources[i], rows)
	}
	structs.Extend(len(rows))
	for i, row := range rows {
		if row < 0 {
			structs.NullMask().SetNull(i)
		}
	}
}

// Stage returns the step as a stage of a pipeline.
func (u Unnest) Stage() flow.Stage {
	s := &unnester{Unnest: u}
	s.text = s.view.text
	if u.Into != nil {
		s.into = u.Into.Vectors()
	}
	return s.run
}

type unnester struct {
	Unnest
	into  []column.Vector
	lists Lists
	view  view
	text  func(position int64, row int) string
	// The nth row that is made has rows[n] of the batch, and elements[n].
	rows, elements []int32
}

func (s *unnester) run(_ context.Context, b *flow.Batch, next func() error) error {
	s.lists.spans = s.lists.spans[:0]
	s.Lists(&s.lists)
	isLarge := s.mayBeLarge()
	s.rows, s.elements = s.rows[:0], s.elements[:0]
	copied := 0
	for from, to := 0, 0; from < b.Len; from = to {
		// The rows that came from one row of the stream stay in one batch.
		to = flow.EndOfOrigin(b.Positions, from)
		if isLarge {
			copied += s.measure(b, from, to)
		}
		if !b.Rejected(from) {
			s.add(b, from, to)
		}
		if len(s.rows) >= b.MaxRows || copied >= batchBytes {
			if err := s.emit(b, next); err != nil {
				return err
			}
			copied = 0
		}
	}
	return s.emit(b, next)
}

// mayBeLarge reports whether the batch must be measured row by row, because it may meet a limit or fill batchBytes.
func (s *unnester) mayBeLarge() bool {
	longest, total := 0, 0
	for _, list := range s.lists.spans {
		longest = max(longest, list.to-list.from)
		total += list.to - list.from
	}
	mostCopied := longest * sizeOf(s.Carry)
	for _, c := range s.Copied {
		times := longest
		if c.Source != nil { // so many rows may have one value
			times = total
		}
		mostCopied += times * c.Vector.Size(0, c.Vector.Len())
	}
	return total+len(s.lists.spans) > flow.MaxFanOut || mostCopied > batchBytes
}

// measure returns the bytes that it takes to repeat the rows in [from, to), which came from one row of the stream. It
// rejects that row if they are past a limit.
func (s *unnester) measure(b *flow.Batch, from, to int) (copied int) {
	rows := 0
	for row := from; row < to; row++ {
		length := s.lists.spans[row].to - s.lists.spans[row].from
		rows += length
		for _, vector := range s.Carry {
			if vector.Len() > 0 {
				copied += length * vector.Size(row, row+1)
			}
		}
		for _, c := range s.Copied {
			copied += length * c.size(row)
		}
	}
	switch {
	case rows > flow.MaxFanOut:
		b.Reject(from, flow.Expression, fmt.Errorf(
			"unnesting %q makes %d rows of this one row, and the limit is %d", s.Alias, rows, flow.MaxFanOut))
	case copied > maxRowBytes:
		b.Reject(from, flow.Expression, fmt.Errorf(
			"unnesting %q repeats this row's other columns %d times, which takes more than the limit of %d GiB",
			s.Alias, rows, maxRowBytes>>30))
	}
	return copied
}

// add makes the rows for the lists of the batch's rows in [from, to).
func (s *unnester) add(b *flow.Batch, from, to int) {
	for row := from; row < to; row++ {
		list := s.lists.spans[row]
		for element := list.from; element < list.to; element++ {
			s.rows = append(s.rows, int32(row))
			s.elements = append(s.elements, int32(element))
		}
		switch {
		case list.from < list.to:
		case s.KeepsEmpty:
			s.rows = append(s.rows, int32(row))
			s.elements = append(s.elements, -1)
		default:
			b.Tally.Filtered++
		}
	}
}

// emit hands on the rows that have been made.
func (s *unnester) emit(b *flow.Batch, next func() error) error {
	if len(s.rows) == 0 {
		return nil
	}
	column.ResetAll(s.into)
	if s.Gather != nil {
		s.Gather(s.elements)
	}
	if s.Position != nil {
		for i, element := range s.elements {
			first := s.lists.spans[s.rows[i]].from
			s.Position.Put(int64(element)-int64(first)+1, element >= 0)
		}
	}
	if s.Source != nil {
		s.Source.Values = append(s.Source.Values, s.rows...)
	}
	s.view.fill(b, s.Carry, s.rows, s.into...)
	if b.Origin.Text != nil && !b.Origin.Lasts {
		s.view.origin.Text = s.text
	}
	s.rows, s.elements = s.rows[:0], s.elements[:0]
	err := s.view.show(b, next)
	column.Poison(s.into...)
	return err
}
