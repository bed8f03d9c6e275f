package temporal

import (
	"slices"
	"sort"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/engine"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// origins knows where some rows were read, and the text that they were read from, if that was kept. Both may share its
// memory.
type origins interface {
	origin(row int32) (at flow.Place, source string)
}

// output takes the rows that are due through the pipeline, in batches.
type output struct {
	engine.Inline
	batch   *flow.Batch
	vectors []column.Vector
	stream  *schema.Table
	clock   ticks.Clock
	tables  []*table

	// A row's position in the batch is its place in rows, which are those of from.
	rows []int32
	from origins
	// prefix is a copy of the last one that a place had.
	prefix string
	// rejects are the stream's rows that were rejected as they arrived in this round, in order.
	rejects []earlyReject
}

// earlyReject comes before the rows that were not due at the watermark of its arrival.
type earlyReject struct {
	flow.Reject
	watermark int64
}

// newOutput returns one for a stream. If passesText is set, the rows that it gives a sink have their text.
func newOutput(inline engine.Inline, stream *schema.Table, tables []*table, passesText bool) *output {
	o := &output{
		Inline: inline, batch: inline.Batch(), vectors: inline.Batch().Columns,
		stream: stream, clock: ticks.ClockOf(stream), tables: tables,
	}
	o.batch.Origin = flow.Origin{Locate: o.locate, Text: o.text, PassesText: passesText}
	return o
}

func (o *output) locate(position int64) flow.Place {
	at, _ := o.from.origin(o.rows[position])
	if at.Prefix != o.prefix {
		o.prefix = strings.Clone(at.Prefix)
	}
	return flow.Place{Prefix: o.prefix, Position: at.Position}
}

func (o *output) text(position int64, row int) string {
	if _, source := o.from.origin(o.rows[position]); source != "" {
		return strings.Clone(source)
	}
	return text.RowJSON(o.stream.Read(), o.vectors, row)
}

func (o *output) reject(reject flow.Reject, watermark int64) {
	o.rejects = append(o.rejects, earlyReject{reject, watermark})
}

// emit processes some rows of vectors, in the order given.
func (o *output) emit(vectors []column.Vector, rows []int32, from origins) error {
	b := o.batch
	for some := range slices.Chunk(rows, b.MaxRows) {
		o.rows, o.from = some, from
		for i, v := range o.vectors {
			v.Gather(vectors[i], some)
		}
		b.Len, b.Positions = len(some), column.Resize(b.Positions, len(some))
		for row := range b.Positions {
			b.Positions[row] = int64(row)
		}
		o.placeRejects()
		err := o.Process()
		b.Reset()
		for _, t := range o.tables {
			t.dropFetched()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// placeRejects adds to the batch the early rejects that come before one of its rows, so that they are in order with
// those of the pipeline.
func (o *output) placeRejects() {
	if len(o.rejects) == 0 {
		return
	}
	times, _ := o.clock.Read(o.vectors)
	for ; len(o.rejects) > 0; o.rejects = o.rejects[1:] {
		early := o.rejects[0]
		// That watermark is one of the steps, by which the rows are ordered.
		next := sort.Search(len(times), func(row int) bool { return times[row] > early.watermark })
		if next == len(times) {
			return
		}
		early.Position = int64(next)
		o.batch.Tally.Rejects = append(o.batch.Tally.Rejects, early.Reject)
	}
}

// takeRejects returns the early rejects that no row has come after.
func (o *output) takeRejects() (rejects []flow.Reject) {
	for _, early := range o.rejects {
		rejects = append(rejects, early.Reject)
	}
	o.rejects = nil
	return rejects
}
