package exec

import (
	"cmp"
	"context"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
)

// worker takes splits from bytes to output rows, a batch at a time.
type worker struct {
	ctx                       context.Context
	pipeline                  *flow.Pipeline
	pool                      *flow.RowPool
	keepOrigins, byBatch      bool
	keepTexts, isOnlyDecoding bool
	screen                    flow.Screen
	stages                    func() error
	// fork is nil unless there are several outputs. It then fills the pieces.
	fork *fork

	deliver func(Piece) error
	end     int64
	rows    *flow.Rows // the piece being filled
}

// newWorker takes a pool of rows for each output.
func newWorker(config Config, pipeline *flow.Pipeline, pools []flow.RowPool) *worker {
	w := &worker{pipeline: pipeline, keepOrigins: config.KeepOrigins, byBatch: config.PiecePerBatch}
	w.keepTexts, w.isOnlyDecoding = config.KeepTexts, config.IsOnlyDecoding
	pipeline.Batch.MaxRows = config.BatchRows
	pipeline.Batch.Attempt = w.attempt
	pipeline.Batch.Trace = config.Trace
	if config.Parks {
		pipeline.Batch.Parking = &flow.Parking{MayPark: map[int]bool{}}
	}
	end := w.collect
	if len(pools) > 1 {
		w.fork = newFork(w, config, pools)
		end = w.fork.collect
	} else {
		w.pool, w.screen = &pools[0], config.newScreen(0)
	}
	if w.screen == nil { // A screen needs the values.
		pipeline.Batch.PassThrough = config.PassThrough
	}
	w.stages = w.chain(pipeline.Stages, end)
	return w
}

// newPools returns a pool of rows for each of a pipeline's outputs.
func newPools(pipeline *flow.Pipeline) []flow.RowPool {
	routes := pipeline.Routes()
	pools := make([]flow.RowPool, len(routes))
	for i, route := range routes {
		pools[i].NewSet = route.NewOutput
	}
	return pools
}

// chain returns what takes the batch through stages, and then calls end.
func (w *worker) chain(stages []flow.Stage, end func() error) func() error {
	return flow.Chain(func() context.Context { return w.ctx }, w.pipeline.Batch, stages, end)
}

func (w *worker) work(ctx context.Context, ready <-chan *task) {
	for {
		t, more := receive(ctx, ready)
		if !more {
			return
		}
		t.err = w.read(ctx, t.split, t.limit, func(piece Piece) error {
			send(ctx, t.pieces, piece)
			return ctx.Err()
		})
		close(t.pieces)
	}
}

// read takes the first limit rows of a split through the pipeline, and gives the pieces to deliver.
func (w *worker) read(ctx context.Context, split flow.Split, limit int64, deliver func(Piece) error) error {
	w.ctx = ctx
	w.deliver = deliver
	err := split.Read(w.pipeline.Batch, w.pipeline.Input, limit, w.process)
	// What came before a failure counts, and may hold an earlier error.
	return cmp.Or(err, w.flush(w.pipeline.Batch.Tally.Take()))
}

// process takes a decoded batch through the stages.
func (w *worker) process() error {
	b := w.pipeline.Batch
	if w.byBatch {
		w.end = b.End()
	}
	b.FindTraced()
	b.Sweep()
	err := w.stages()
	clear(b.Snapshots)
	if err != nil {
		return err
	}
	column.Poison(b.Columns...)
	// Only between decoded batches are the rejects complete up to a row.
	if len(b.Tally.Rejects) > 0 && !b.IsBehind || w.byBatch {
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
	if b.Verbatim != nil && b.Verbatim.Advance(b.Positions) {
		return w.collectVerbatim()
	}
	b.Verbatim = nil
	if w.rows != nil && w.rows.Verbatim != nil {
		if err := w.flush(flow.Tally{}); err != nil {
			return err
		}
	}
	if w.rows == nil {
		w.rows = w.pool.Get()
	}
	w.pipeline.Append(w.rows.Set)
	if w.screen != nil && !passes(w.screen, w.rows, b) {
		w.rows = nil
		return w.collect()
	}
	if !w.isOnlyDecoding {
		traceWritten(b, 0, w.rows)
	}
	w.rows.Keys.AppendAll(&b.Keys)
	if w.keepOrigins {
		w.collectOrigins()
	}
	if w.byBatch { // the batch ends the piece, so there is no need to measure it
		w.rows.Len += b.Len
		return nil
	}
	if size := w.rows.Extend(b.Len); size+w.rows.Len < pieceBytes && w.screen == nil {
		return nil
	}
	return w.flush(flow.Tally{})
}

// collectVerbatim is collect for a piece that lacks the columns which pass through.
func (w *worker) collectVerbatim() error {
	b := w.pipeline.Batch
	if w.rows == nil {
		w.rows = w.pool.Get()
		w.rows.Verbatim = b.Verbatim.Retain()
	}
	w.pipeline.Append(w.rows.Set)
	for _, at := range b.Verbatim.Vectors {
		w.rows.Vectors[at].Reset()
	}
	// The piece must stay small even if it is materialized.
	const mostRows = 1 << 15
	if size := w.rows.Extend(b.Len); size < pieceBytes && w.rows.Len < mostRows {
		return nil
	}
	return w.flush(flow.Tally{})
}

// traceWritten tells --trace of its row, if that is in the batch which has just been appended to a piece.
func traceWritten(b *flow.Batch, output int, piece *flow.Rows) {
	for _, row := range b.Traced() {
		b.Trace.Wrote(output, piece.Vectors, piece.Len+row)
	}
}

// collectOrigins gives the piece the origins of the batch's rows.
func (w *worker) collectOrigins() {
	b, rows := w.pipeline.Batch, w.rows
	passesText := b.Origin.PassesText || w.keepTexts && !b.Origin.Lasts && b.Origin.Text != nil
	if b.Origin.Locate == nil && !passesText {
		rows.Origin = flow.Origin{Prefix: b.Origin.Prefix}
		if b.Origin.Lasts {
			rows.Origin = b.Origin
		}
		rows.Positions = append(column.Grow(rows.Positions, b.Len), b.Positions...)
		return
	}
	// Each row has a place of its own, as they may come from many splits, and its position is its number in the piece.
	for row, position := range b.Positions {
		rows.Positions = append(rows.Positions, int64(len(rows.Places)))
		rows.Places = append(rows.Places, b.Origin.Place(position))
		if passesText {
			rows.Texts = append(rows.Texts, b.Origin.Text(position, row))
		}
	}
	if passesText {
		rows.Origin = flow.Origin{Lasts: true, Text: func(position int64, _ int) string { return rows.Texts[position] }}
	}
}

// passes rejects the rows that a sink cannot hold. If there are any it releases the piece, which is only this batch.
func passes(screen flow.Screen, piece *flow.Rows, b *flow.Batch) bool {
	screen(piece.Vectors, b.Len, func(row int, err error) { b.Reject(row, flow.Malformed, err) })
	if !b.HasRejected() {
		return true
	}
	b.Sweep()
	piece.Release()
	return false
}

func (w *worker) flush(tally flow.Tally) error {
	if w.fork != nil {
		return w.fork.flush(tally)
	}
	piece := Piece{Rows: w.rows, Tally: tally, End: w.end}
	w.rows, w.end = nil, 0
	return w.deliver(piece)
}
