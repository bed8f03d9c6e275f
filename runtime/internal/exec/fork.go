package exec

import (
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
)

// fork is the end of a worker that has several outputs. It takes a batch down one route after another, each of which
// appends its rows to a piece of its own. A row that a route rejects leaves the batch, so later routes do not see it,
// and is then taken back out of the pieces of the earlier ones.
type fork struct {
	worker   *worker
	branches []*branch
	subset   flow.Subset
	// isRouted says of each row whether some route has taken it. marks lists it, as one of the batch's columns.
	isRouted column.Fixed[bool]
	marks    []column.Vector
	// takesAll is set if some route takes every row, so that none is filtered.
	takesAll bool
	kept     []int32
}

// branch is one route of a fork.
type branch struct {
	flow.Route
	output int
	pool   *flow.RowPool
	// screen is nil if the sink can hold every row.
	screen flow.Screen
	// stages takes the batch through the route's stages, and collects it.
	stages func() error

	// rows is the piece being filled, or nil. It ends in the rows of the batch at hand that have these positions.
	rows      *flow.Rows
	positions []int64
}

func newFork(w *worker, config Config, pools []flow.RowPool) *fork {
	f := &fork{worker: w}
	f.marks = []column.Vector{&f.isRouted}
	for i, route := range w.pipeline.Routes() {
		br := &branch{Route: route, output: i, pool: &pools[i], screen: config.newScreen(i)}
		br.stages = w.chain(route.Stages, func() error {
			br.collect(w.pipeline.Batch)
			return nil
		})
		f.branches = append(f.branches, br)
		f.takesAll = f.takesAll || route.Passing == nil
	}
	return f
}

// collect copies each row of the batch to the pieces of the outputs that it goes to.
func (f *fork) collect() error {
	b := f.worker.pipeline.Batch
	if b.Len == 0 {
		return nil
	}
	before := len(b.Tally.Rejects)
	f.isRouted.Reset()
	if !f.takesAll {
		f.isRouted.Values = column.Resize(f.isRouted.Values, b.Len)
		clear(f.isRouted.Values)
	}
	if err := b.With(f.marks, f.route); err != nil {
		return err
	}
	rejects := b.Tally.Rejects[before:]
	// Taking rows back copies the whole piece, and a screen reads it whole, so either ends the piece.
	endsPieces := len(rejects) > 0
	size := 0
	for _, br := range f.branches {
		if len(rejects) > 0 {
			br.takeBack(rejects)
		}
		br.positions = br.positions[:0]
		if br.rows != nil {
			size += br.rows.Size(0, br.rows.Len) + br.rows.Len
			endsPieces = endsPieces || br.screen != nil
		}
	}
	if size < pieceBytes && !endsPieces {
		return nil
	}
	return f.flush(flow.Tally{})
}

// route takes the batch down every route, and counts the rows that none has taken.
func (f *fork) route() error {
	b := f.worker.pipeline.Batch
	for _, br := range f.branches {
		before := len(b.Tally.Rejects)
		if err := f.take(b, br); err != nil {
			return err
		}
		for i := before; i < len(b.Tally.Rejects); i++ {
			reject := &b.Tally.Rejects[i]
			reject.Message = "into " + br.Table + ": " + reject.Message
		}
	}
	for _, isRouted := range f.isRouted.Values {
		if !isRouted {
			b.Tally.Filtered++
		}
	}
	return nil
}

func (f *fork) take(b *flow.Batch, br *branch) error {
	b.Keys.Reset() // which may be those of an earlier route's layout
	if br.Passing == nil {
		return br.stages()
	}
	f.kept = br.Passing(f.kept[:0])
	for b.HasRejected() { // sweeping moves the rows, so they are listed again
		b.Sweep()
		f.kept = br.Passing(f.kept[:0])
	}
	for _, row := range b.Traced() {
		if !slices.Contains(f.kept, int32(row)) {
			b.Trace.Note("into "+br.Table, "skips", "the row, as this output's where is not true")
		}
	}
	if len(f.kept) == 0 {
		return nil
	}
	if !f.takesAll {
		for _, row := range f.kept {
			f.isRouted.Values[row] = true
		}
	}
	return f.subset.Run(b, f.kept, br.stages)
}

// flush delivers a piece for every output, even one without rows. So a worker that is some flushes ahead of the
// consumer holds as much as it would with one output, however the rows are spread.
func (f *fork) flush(tally flow.Tally) error {
	for i, br := range f.branches {
		piece := Piece{Rows: br.rows, Output: i, Tally: tally}
		br.rows, tally = nil, flow.Tally{}
		if err := f.worker.deliver(piece); err != nil {
			return err
		}
	}
	return nil
}

// collect copies the batch, which is borrowed, to the piece being filled.
func (br *branch) collect(b *flow.Batch) {
	for b.Len > 0 {
		if br.rows == nil {
			br.rows = br.pool.Get()
		}
		br.Append(br.rows.Set)
		if br.screen == nil || passes(br.screen, br.rows, b) {
			traceWritten(b, br.output, br.rows)
			br.rows.Keys.AppendAll(&b.Keys)
			br.rows.Extend(b.Len)
			br.positions = append(br.positions, b.Positions...)
			return
		}
		br.rows = nil
	}
}

// takeBack removes from the piece the rows of the batch at hand that come from these rejects.
func (br *branch) takeBack(rejects []flow.Reject) {
	surviving := flow.Surviving(nil, br.positions, rejects)
	if len(surviving) == len(br.positions) {
		return
	}
	whole := br.rows
	defer whole.Release()
	earlier := int32(whole.Len - len(br.positions))
	var kept []int32
	for row := range earlier {
		kept = append(kept, row)
	}
	for _, row := range surviving {
		kept = append(kept, earlier+row)
	}
	br.rows = nil
	if kept != nil {
		br.rows = whole.Gather(kept)
	}
}
