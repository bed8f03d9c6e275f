package engine

import (
	"context"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/flow"
)

// worker takes splits from bytes to output rows, a batch at a time.
type worker struct {
	ctx                  context.Context
	pipeline             *flow.Pipeline
	pool                 *flow.RowPool
	keepOrigins, byBatch bool
	screen               flow.Screen
	stages               func() error

	deliver func(Piece) error
	end     int64
	rows    *flow.Rows // the piece being filled
}

func newWorker(ctx context.Context, run *Run, pool *flow.RowPool) *worker {
	w := &worker{ctx: ctx, pipeline: run.NewPipeline(), pool: pool, keepOrigins: run.KeepOrigins, byBatch: run.ByBatch}
	b := w.pipeline.Batch
	b.MaxRows = run.BatchRows
	if w.stages = w.collect; run.Screen != nil {
		w.screen = run.Screen()
	}
	for _, stage := range slices.Backward(w.pipeline.Stages) {
		next := w.stages
		w.stages = func() error {
			if b.Len == 0 {
				return nil
			}
			return stage(w.ctx, b, next)
		}
	}
	return w
}

func (w *worker) work(ready <-chan *task) {
	for t, more := receive(w.ctx, ready); more; t, more = receive(w.ctx, ready) {
		w.deliver = func(piece Piece) error {
			send(w.ctx, t.pieces, piece)
			return w.ctx.Err()
		}
		err := t.split.Read(w.pipeline.Batch, w.pipeline.Input, t.limit, w.process)
		// What came before a failure counts, and may hold an earlier error.
		if flushed := w.flush(w.pipeline.Batch.Tally.Take()); err == nil {
			err = flushed
		}
		t.err = err
		close(t.pieces)
	}
}

// process takes a decoded batch through the stages.
func (w *worker) process() error {
	b := w.pipeline.Batch
	if w.byBatch {
		w.end = b.End()
	}
	b.Sweep()
	clear(b.Snapshots)
	if err := w.stages(); err != nil {
		return err
	}
	// Only between decoded batches are the rejects complete up to a row.
	if len(b.Tally.Rejects) > 0 || w.byBatch {
		return w.flush(b.Tally.Take())
	}
	return w.ctx.Err()
}

// collect copies the batch, which is borrowed, to the piece being filled.
func (w *worker) collect() error {
	b := w.pipeline.Batch
	if b.Len == 0 {
		return nil
	}
	if w.rows == nil {
		w.rows = w.pool.Get()
	}
	if w.pipeline.Append(w.rows.Set); w.screen != nil && !w.passesScreen() {
		return w.collect()
	}
	w.rows.Keys.AppendAll(&b.Keys)
	size := w.rows.Extend(b.Len)
	if w.keepOrigins {
		w.rows.Origin, w.rows.Positions = flow.Origin{Prefix: b.Origin.Prefix}, append(w.rows.Positions, b.Positions...)
	}
	for row := 0; w.keepOrigins && b.Origin.Locate != nil && row < b.Len; row++ {
		w.rows.Places = append(w.rows.Places, b.Origin.Place(b.Positions[row]))
	}
	if w.keepOrigins && b.Origin.Lasts {
		w.rows.Origin = b.Origin
	}
	if size+w.rows.Len < pieceBytes && w.screen == nil || w.byBatch {
		return nil
	}
	return w.flush(flow.Tally{})
}

// passesScreen rejects the rows that the sink cannot hold. If there are any it drops the piece, which is only this batch.
func (w *worker) passesScreen() bool {
	b := w.pipeline.Batch
	w.screen(w.rows.Vectors, b.Len, func(row int, err error) { b.Reject(row, flow.Malformed, err) })
	if !b.HasRejected() {
		return true
	}
	b.Sweep()
	w.rows.Release()
	w.rows = nil
	return false
}

func (w *worker) flush(tally flow.Tally) error {
	piece := Piece{Rows: w.rows, Tally: tally, End: w.end}
	w.rows, w.end = nil, 0
	return w.deliver(piece)
}
