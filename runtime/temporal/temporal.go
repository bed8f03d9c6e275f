// Package temporal is the event-time join of a stream to tables whose versions are still arriving.
//
// Rows wait in one queue until the watermark has passed them, and then go through the job's whole
// pipeline, whose temporal joins find their versions in the state. All of that happens on one goroutine,
// so that a row sees exactly the versions that came before it was due. Decoding and writing go on beside it.
// The result is as if each input were read a row at a time, which round.go explains.
package temporal

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
)

// Rows is the constraint for a pointer to the generated struct S, with its row serializer.
type Rows[S any] interface {
	column.SetOf[S]
	packer
}

// packer packs the columns in the order of their names, so that a spec may list them in any.
type packer interface {
	Pack(dst []byte, row int) []byte
	Unpack(src []byte) (rest []byte)
}

// Filter is a generated function that appends to kept those of a table's b.Len rows that pass.
type Filter[S any] func(table *S, b *flow.Batch, kept []int32) []int32

// Join is the waiting joins of a job. It implements job.Operator.
type Join struct {
	stream *feed
	tables []*table
	// all has the partitions of the tables first, as they are read first on a tie.
	all     []*input
	options flow.Options
	// mayReject is set if the pipeline may reject a row, and keepsSources if rows wait with their text for that.
	mayReject, keepsSources bool

	// watermark is in the stream's ticks, as are those of the inputs.
	watermark int64
	queue     *queue
	spill     spill
	journal   journal
	tidied    int // the generation of the journal whose older files are gone

	mutex  sync.Mutex
	status status
}

// Wait returns the join of a stream, whose columns are S, to tables. where, the stream's own, may be nil.
func Wait[S any, P Rows[S]](where Filter[S], tables ...Table) *Join {
	j := &Join{status: status{watermark: ticks.Beginning}}
	j.stream = newFeed[S, P](func(columns *S, b *flow.Batch) []flow.Stage {
		var stages []flow.Stage
		if where != nil {
			stages = append(stages, flow.Filter(func(kept []int32) []int32 { return where(columns, b, kept) }))
		}
		if j.keepsSources {
			stages = append(stages, keepSources)
		}
		return stages
	})
	for _, t := range tables {
		j.tables = append(j.tables, t.table())
	}
	slices.SortFunc(j.tables, func(a, b *table) int { return strings.Compare(a.name(), b.name()) })
	for number, t := range j.tables {
		t.number, t.spill = byte(number), &j.spill
	}
	return j
}

// MayReject says that a row may be rejected after it has waited. Its reject then has the text that it was read from.
func (j *Join) MayReject() *Join {
	j.mayReject = true
	return j
}

// Inputs implements job.Operator.
func (j *Join) Inputs() (sources []flow.Source) {
	for _, t := range j.tables {
		sources = append(sources, t.source)
	}
	return sources
}

// Open implements job.Operator.
func (j *Join) Open(ctx context.Context, options flow.Options, stream flow.Source, reading flow.Reader) (err error) {
	j.options, j.stream.source, j.stream.reading, j.spill = options, stream, reading, spill{
		memory: options.Memory.Limit(),
	}
	j.watermark, j.all, j.queue = ticks.Beginning, nil, newQueue(j.stream.newSet, &j.spill, options)
	digits := ticks.ClockOf(stream.Table()).Digits()
	j.stream.configure(digits)
	for _, t := range j.tables {
		t.reset(digits)
		t.log.IsShared = options.Assignment != nil &&
			len(options.Assignment.Partitions) < options.Assignment.TotalPartitions
		if t.reading, err = t.source.Open(ctx, options); err != nil {
			t.reading = nil
			return fmt.Errorf("table %s: %w", t.name(), err)
		}
	}
	if options.Assignment != nil {
		return j.takeOver(options.Assignment)
	}
	return nil
}

// Close implements job.Operator.
func (j *Join) Close() {
	for _, t := range j.tables {
		if t.reading != nil && t.inputs == nil {
			_ = t.reading.Close() // nothing was read
		}
		t.reading = nil
	}
	if j.queue != nil {
		j.queue.close()
	}
	j.spill.close()
	j.queue, j.spill = nil, spill{}
}

// settle drops the versions that no row can need, and spills what memory has no room for.
func (j *Join) settle() error {
	bytes := j.queue.bytes
	for _, t := range j.tables {
		if err := t.cleanUp(j.watermark, j.stream.clock.Digits(), false); err != nil {
			return err
		}
		bytes += t.held.bytes()
	}
	// Pebble's own buffers, the sort of what is due, reading and writing take the rest.
	if j.options.State == "memory" || j.options.State == "auto" && bytes <= j.options.Memory.Limit()/6 {
		return nil
	}
	err := j.recordNew()
	if err == nil {
		err = j.queue.spillAll()
	}
	for _, t := range j.tables {
		if err == nil {
			err = t.spillAll()
		}
	}
	return err
}
