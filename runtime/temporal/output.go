package temporal

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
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
	out        *exec.Queue
	batchRows  int
	passesText bool
	// due has the rows of the split under way, and vectors is the worker's copy of them.
	due, vectors []column.Vector
	stream       *schema.Table
	clock        ticks.Clock
	tables       []*table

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
func newOutput(out *exec.Queue, batchRows int, stream *schema.Table, tables []*table, passesText bool) *output {
	return &output{
		out: out, batchRows: batchRows, passesText: passesText,
		stream: stream, clock: ticks.ClockOf(stream), tables: tables,
	}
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
	for some := range slices.Chunk(rows, o.batchRows) {
		o.due, o.rows, o.from = vectors, some, from
		// Finding a version writes to its table, so only one split may be under way.
		if err := cmp.Or(o.out.Submit(o), o.out.Drain()); err != nil {
			return err
		}
		for _, t := range o.tables {
			t.dropFetched()
		}
	}
	return nil
}

// Count implements flow.Split.
func (o *output) Count() int64 { return int64(len(o.rows)) }

// Release implements flow.Split.
func (*output) Release() {}

// Read implements flow.Split. The rows were counted as read when they arrived.
func (o *output) Read(b *flow.Batch, input column.Set, _ int64, emit func() error) error {
	b.Reset()
	o.vectors = input.Vectors()
	for i, v := range o.vectors {
		v.Gather(o.due[i], o.rows)
	}
	b.Number(len(o.rows))
	b.Origin = flow.Origin{Locate: o.locate, Text: o.text, PassesText: o.passesText}
	o.placeRejects(b)
	return emit()
}

// placeRejects adds to the batch the early rejects that come before one of its rows, so that they are in order with
// those of the pipeline.
func (o *output) placeRejects(b *flow.Batch) {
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
		b.Tally.Rejects = append(b.Tally.Rejects, early.Reject)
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
