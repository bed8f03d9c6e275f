package engine

import (
	"context"

	"github.com/lookupgen/lookupgen/runtime/flow"
)

// Inline is a worker on its caller's goroutine, for rows that must be processed before the caller goes on.
type Inline struct{ worker *worker }

// Inline returns one whose pieces go to Consume.
func (r *Run) Inline(ctx context.Context) Inline {
	w := newWorker(ctx, r, new(flow.RowPool))
	w.pool.NewSet, w.deliver = w.pipeline.NewOutput, r.Consume
	return Inline{w}
}

// Batch returns the batch to fill, whose Columns are the pipeline's input.
func (in Inline) Batch() *flow.Batch { return in.worker.pipeline.Batch }

// Process takes the batch through the pipeline. Its output may be held until Flush.
func (in Inline) Process() error { return in.worker.process() }

// Flush gives up what is held.
func (in Inline) Flush() error {
	if b := in.Batch(); in.worker.rows != nil || b.Tally.Joins != nil {
		return in.worker.flush(b.Tally.Take())
	}
	return nil
}

// Split reads a split and gives its pieces to take, in place of Consume.
func (in Inline) Split(ctx context.Context, split flow.Split, take func(Piece)) error {
	w := in.worker
	w.ctx, w.deliver = ctx, func(piece Piece) error {
		take(piece)
		return nil
	}
	if err := split.Read(w.pipeline.Batch, w.pipeline.Input, NoLimit, w.process); err != nil {
		return err
	}
	return w.flush(w.pipeline.Batch.Tally.Take())
}
