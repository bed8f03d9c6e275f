// Package temporal is the event-time join of a stream to tables whose versions are still arriving.
//
// Rows wait in one queue until the watermark has passed them, and then go through the job's whole
// pipeline, whose temporal joins find their versions in the state. All of that happens on one goroutine,
// so that a row sees exactly the versions that came before it was due. Decoding and writing go on beside it.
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

// Join is the waiting joins of a job. It implements job.Waiting.
type Join struct {
	stream *input
	tables []*table
	// all has the tables first, as they are read first on a tie.
	all     []*input
	options flow.Options

	// watermark is in the stream's ticks, as are those of the inputs.
	watermark int64
	queue     *queue
	spill     spill
	journal   journal
	tidied    int // the generation of the journal whose older files are gone

	mutex  sync.Mutex
	status flow.Backlog
	shown  int64 // the watermark of status
}

// Wait returns the join of a stream, whose columns are S, to tables. where, the stream's own, may be nil.
func Wait[S any, P Rows[S]](where Filter[S], tables ...Table) *Join {
	j := &Join{watermark: ticks.Beginning, shown: ticks.Beginning}
	j.stream = newInput[S, P](func(columns *S, b *flow.Batch) []flow.Stage {
		if where == nil {
			return nil
		}
		return []flow.Stage{flow.Filter(func(kept []int32) []int32 { return where(columns, b, kept) })}
	})
	for _, t := range tables {
		j.tables = append(j.tables, t.table())
	}
	slices.SortFunc(j.tables, func(a, b *table) int { return strings.Compare(a.name(), b.name()) })
	for number, t := range j.tables {
		t.number, t.spill = byte(number), &j.spill
		j.all = append(j.all, t.input)
	}
	j.all = append(j.all, j.stream)
	return j
}

// Inputs implements job.Waiting.
func (j *Join) Inputs() (sources []flow.Source) {
	for _, t := range j.tables {
		sources = append(sources, t.source)
	}
	return sources
}

// Open implements job.Waiting.
func (j *Join) Open(ctx context.Context, options flow.Options, stream flow.Source) (err error) {
	j.options, j.stream.source, j.spill.memory = options, stream, options.Memory
	for _, in := range j.all {
		in.configure(ticks.ClockOf(stream.Table()).Digits())
	}
	j.queue = newQueue(j.stream.newSet, &j.spill, options)
	for _, t := range j.tables {
		if t.reading, err = t.source.Open(ctx, options); err != nil {
			t.reading = nil
			return fmt.Errorf("table %s: %w", t.name(), err)
		}
	}
	return nil
}

// Status implements job.Waiting.
func (j *Join) Status() flow.Backlog {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	status := j.status
	if j.shown != ticks.Beginning && j.shown != ticks.End {
		status.Watermark = j.stream.clock.Spell(j.shown)
	}
	return status
}

func (j *Join) show(behind *input) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.status, j.shown = (flow.Backlog{Rows: j.queue.rows}), j.watermark; behind != nil {
		j.status.HeldBy = behind.name()
	}
}

// Close implements job.Waiting.
func (j *Join) Close() {
	for _, t := range j.tables {
		if t.reading != nil && t.pass == nil {
			_ = t.reading.Close() // nothing was read
		}
	}
	if j.queue != nil {
		j.queue.close()
	}
	j.spill.close()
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
	if j.options.State == "memory" || j.options.State == "auto" && bytes <= j.options.Memory/6 {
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
