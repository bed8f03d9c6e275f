package flow

import (
	"context"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
)

// Stage is a step of a pipeline. It changes the batch in place and calls next,
// more than once if it makes more rows than a batch should hold.
type Stage func(ctx context.Context, b *Batch, next func() error) error

// Pipeline is one worker's way from decoded rows to output rows.
type Pipeline struct {
	Batch *Batch
	// Input is the vectors that a source decodes into.
	Input  column.Set
	Stages []Stage
	// NewOutput makes an empty set of output vectors, and Append copies the batch to the end of one. A pipeline
	// that forks has routes in their place.
	NewOutput func() column.Set
	Append    func(column.Set)
	routes    []Route
}

// NewPipeline returns the pipeline that passes input through stages, and then to appendTo.
func NewPipeline[O any, P column.SetOf[O]](b *Batch, input column.Set, appendTo func(P), stages ...Stage) *Pipeline {
	b.Columns = input.Vectors()
	return &Pipeline{
		Batch: b, Input: input, Stages: stages,
		NewOutput: func() column.Set { return P(new(O)) },
		Append:    func(output column.Set) { appendTo(output.(P)) },
	}
}

// Passing returns the pipeline whose output is its input, less what the stages drop.
func Passing(b *Batch, input column.Set, newSet func() column.Set, stages ...Stage) *Pipeline {
	b.Columns = input.Vectors()
	return &Pipeline{Batch: b, Input: input, Stages: stages, NewOutput: newSet, Append: func(output column.Set) {
		column.AppendRanges(output.Vectors(), b.Columns, 0, b.Len)
	}}
}

// Filter returns the stage that keeps the rows which passing appends to kept.
func Filter(passing func(kept []int32) []int32) Stage {
	var kept []int32
	return func(_ context.Context, b *Batch, next func() error) error {
		kept = passing(kept[:0])
		rejected := 0
		if len(b.rejected) > 0 {
			for row := range b.Len {
				if b.Rejected(row) {
					rejected++
				}
			}
			kept = slices.DeleteFunc(kept, func(row int32) bool { return b.Rejected(int(row)) })
		}
		b.Tally.Filtered += int64(b.Len - rejected - len(kept))
		b.Keep(kept)
		return next()
	}
}

// Compute returns the stage in which fill appends a row to each vector of into for each row of the batch.
func Compute(into column.Set, fill func()) Stage {
	vectors := into.Vectors()
	return func(_ context.Context, b *Batch, next func() error) error {
		column.ResetAll(vectors)
		fill()
		return b.With(vectors, func() error {
			b.Sweep()
			return next()
		})
	}
}

// Layout returns the stage in which fill appends to keys each row's key in the layout of the table written.
func Layout(fill func(keys *column.Bytes)) Stage {
	return func(_ context.Context, b *Batch, next func() error) error {
		b.Keys.Reset()
		fill(&b.Keys)
		return b.With([]column.Vector{&b.Keys}, func() error {
			b.Sweep()
			return next()
		})
	}
}

// With calls next with more vectors among the batch's columns. Their values are lost afterwards.
func (b *Batch) With(vectors []column.Vector, next func() error) error {
	width := len(b.Columns)
	b.Columns = append(b.Columns, vectors...)
	err := next()
	b.Columns = b.Columns[:width]
	column.Poison(vectors...)
	return err
}

// Chain returns what takes a batch through stages, and then calls end. A stage is passed over if no row is left for it.
func Chain(ctx func() context.Context, b *Batch, stages []Stage, end func() error) func() error {
	first := end
	for _, stage := range slices.Backward(stages) {
		next := first
		first = func() error {
			if b.Len == 0 {
				return nil
			}
			return stage(ctx(), b, next)
		}
	}
	return first
}
