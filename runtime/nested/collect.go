package nested

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
)

// Collect is one worker's step that fans each row out through stages of its own, and folds the result back into that
// row. The stages see whole batches, so their lookups are batched across rows.
type Collect struct {
	Alias string
	// Carry are the vectors that the inner stages and Fold use.
	Carry []column.Vector
	// Source, unless it is nil, gets for each inner row the row of the batch that it came from.
	Source *column.Fixed[int32]
	// Fold appends to Into the aggregates of each group of inner rows.
	Fold func(groups *Groups)
	// Compute, unless it is nil, fills the other vectors of Into from the aggregates and the batch.
	Compute func()
	// Into and Fold are nil if no result is needed.
	Into column.Set
}

// Over returns the stage that folds what these stages make of each row.
func (c Collect) Over(stages ...flow.Stage) flow.Stage {
	s := &collector{Collect: c}
	if c.Into != nil {
		s.into = c.Into.Vectors()
	}
	if c.Source != nil {
		s.added = []column.Vector{c.Source}
	}
	s.innerOrigin.Locate = func(position int64) flow.Place {
		return s.inner.origin.Place(s.inner.Positions[position])
	}
	s.stages = s.guard(s.foldBatch)
	for _, stage := range slices.Backward(stages) {
		next := s.stages
		s.stages = s.guard(func() error { return stage(s.ctx, s.batch, next) })
	}
	return s.run
}

// collector runs a Collect. The position of an inner row is the number of the outer row that it came from. So the inner
// stages keep an outer row's inner rows in one batch, and reject them together.
type collector struct {
	Collect
	into, added []column.Vector
	stages      func() error
	inner       view
	innerOrigin flow.Origin
	// part shows some of the outer rows, when their results are too large to wait for the rest.
	part   view
	rows   []int32
	groups Groups

	ctx   context.Context
	batch *flow.Batch
	next  func() error
	// The outer rows before emitted have been handed on, and the rest of those before folded have results in Into.
	emitted, folded int
	// filtered and rejects are how much the tally had when the inner stages took over.
	filtered int64
	rejects  int
	// faults are the rejects of the inner stages, until their outer rows are rejected.
	faults []flow.Reject
}

// guard passes over an inner stage if there are no rows for it, or if the run has been stopped. One batch may have any
// number of inner rows, so a stop cannot wait for the last.
func (s *collector) guard(stage func() error) func() error {
	return func() error {
		if err := s.ctx.Err(); err != nil || s.batch.Len == 0 {
			return err
		}
		return stage()
	}
}

func (s *collector) run(ctx context.Context, b *flow.Batch, next func() error) error {
	s.ctx, s.batch, s.next = ctx, b, next
	s.emitted, s.folded = 0, 0
	s.faults = s.faults[:0]
	column.ResetAll(s.into)
	s.rows = numbers(s.rows, 0, b.Len)
	if s.Source != nil {
		s.Source.Reset()
		s.Source.Values = append(s.Source.Values, s.rows...)
	}
	s.inner.fill(b, s.Carry, s.rows, s.added...)
	s.inner.origin = s.innerOrigin
	for row := range s.inner.Positions {
		s.inner.Positions[row] = int64(row)
	}
	s.markTally()
	err := s.inner.show(b, s.foldAll)
	s.restoreTally()
	if err != nil {
		return err
	}
	if s.emitted == 0 {
		return s.emit()
	}
	return s.emitPart()
}

// foldAll runs the inner stages, and then folds the last outer rows, of which they left nothing.
func (s *collector) foldAll() error {
	outerRows := s.batch.Len
	if err := s.stages(); err != nil {
		return err
	}
	s.batch.Len = 0
	s.fold(outerRows)
	return nil
}

// foldBatch follows the last inner stage.
func (s *collector) foldBatch() error {
	b := s.batch
	s.fold(int(b.Positions[b.Len-1]) + 1)
	size := sizeOf(s.into)
	if size > maxRowBytes {
		if err := s.checkResults(); err != nil {
			return err
		}
	}
	outer := s.inner.Positions
	if s.folded == len(outer) || outer[s.folded] == outer[s.folded-1] || size < batchBytes {
		return nil
	}
	s.restoreTally()
	s.inner.exchange(b)
	err := s.emitPart()
	s.inner.exchange(b)
	s.markTally()
	return err
}

// checkResults returns an error if the results so far for one row of the stream are past the limit. Those are handed on
// together, however many outer rows that row has become.
func (s *collector) checkResults() error {
	outer := s.inner.Positions[s.emitted:s.folded]
	for from, to := 0, 0; from < len(outer); from = to {
		to = flow.EndOfOrigin(outer, from)
		size := 0
		for _, vector := range s.into {
			if vector.Len() > 0 {
				size += vector.Size(from, to)
			}
		}
		if size > maxRowBytes {
			return fmt.Errorf("%s: the results of the collect %q for this one row take more than the limit of %d GiB",
				s.inner.origin.At(outer[from]), s.Alias, maxRowBytes>>30)
		}
	}
	return nil
}

// fold gives results to the outer rows before end, from the inner rows in the batch.
func (s *collector) fold(end int) {
	if s.Fold != nil && end > s.folded {
		s.groups.split(s.batch, s.folded, end)
		s.Fold(&s.groups)
	}
	s.folded = end
}

func (s *collector) markTally() {
	s.filtered = s.batch.Tally.Filtered
	s.rejects = len(s.batch.Tally.Rejects)
}

// restoreTally takes back what the inner stages have filtered and rejected, which are not rows of the stream.
func (s *collector) restoreTally() {
	tally := &s.batch.Tally
	tally.Filtered = s.filtered
	s.faults = append(s.faults, tally.Rejects[s.rejects:]...)
	tally.Rejects = tally.Rejects[:s.rejects]
}

// emitPart hands on the outer rows that have results, and leaves the batch as it is.
func (s *collector) emitPart() error {
	s.rows = numbers(s.rows, s.emitted, s.folded)
	s.part.fill(s.batch, s.batch.Columns, s.rows)
	err := s.part.show(s.batch, s.emit)
	s.emitted = s.folded
	column.ResetAll(s.into)
	return err
}

// emit hands on the batch, which has the outer rows from emitted up to folded.
func (s *collector) emit() error {
	b := s.batch
	slices.SortStableFunc(s.faults, func(a, b flow.Reject) int { return cmp.Compare(a.Position, b.Position) })
	for len(s.faults) > 0 && int(s.faults[0].Position) < s.folded {
		fault := s.faults[0]
		b.Reject(int(fault.Position)-s.emitted, fault.Reason, errors.New(fault.Message))
		s.faults = s.faults[1:]
	}
	if s.Compute != nil {
		s.Compute()
	}
	return b.With(s.into, func() error {
		b.Sweep()
		return s.next()
	})
}
