// Package temporal is the event-time join of a stream to tables whose versions are still arriving.
//
// The join is an ordered operator. One goroutine takes rows and versions from the inputs, in rounds (round.go). It
// applies the versions to their tables, and keeps the rows in one queue until the watermark has passed them. The rows
// that are then due (release.go) go to the executor's workers with a snapshot of each table (output.go). A worker puts
// them in order (split.go, arrange.go) and takes them through the job's whole pipeline, whose temporal joins read the
// snapshots. So a row sees exactly the versions that came before it was due, however far the operator has gone on.
package temporal

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/memory"
	"github.com/lookupgen/lookupgen/runtime/internal/state"
	"github.com/lookupgen/lookupgen/runtime/internal/table"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
)

// Rows is the constraint for a pointer to the generated struct S, with its row serializer.
type Rows[S any] interface {
	column.SetOf[S]
	table.Packer
}

// Filter is a generated function that appends to kept the rows that pass, of a table's first b.Len.
type Filter[S any] func(table *S, b *flow.Batch, kept []int32) []int32

// Join is the waiting joins of a job. It implements job.Operator.
type Join struct {
	stream *feed
	tables []*versioned
	// all has the partitions of the tables first, as they are read first on a tie.
	all     []*input
	options flow.Options
	// mayReject is set if the pipeline may reject a row, and keepsSources if rows wait with their text for that.
	mayReject, keepsSources bool

	// watermark is in the stream's ticks, as are the inputs' watermarks.
	watermark int64
	// due is the time up to which the rows have left. It is behind the watermark by lookAhead.
	due       int64
	lookAhead time.Duration
	// keepsOrder is set by InOrder. reach is then the most by which a waiting row's own time is before due.
	keepsOrder bool
	reach      int64
	queue      *queue
	// left is the arrival before which every row has left, whatever its time, as the stream was quiet.
	left int64
	// reservation is for the state: room bytes for the rows and versions in memory, and as many for the spill.
	reservation *memory.Reservation
	room        int
	// retired counts the bytes that the tables have left to snapshots since the workers were last waited for.
	retired int
	spill   *state.Spill
	// journal is nil without a checkpoint.
	journal *state.Journal
	// isJournalStale is set if it has rows that have left, and that a restart would take to be waiting.
	isJournalStale bool
	// output is nil unless the join is running.
	output *output

	mutex  sync.Mutex
	status status
}

// Wait returns the join of a stream, whose columns are S, to tables. where, the stream's own, may be nil.
func Wait[S any, P Rows[S]](where Filter[S], tables ...Table) *Join {
	j := &Join{status: status{watermark: ticks.Beginning}}
	j.stream = newFeed[S, P]()
	j.stream.newStages = func(rows column.Set, b *flow.Batch) []flow.Stage {
		var stages []flow.Stage
		if where != nil {
			filter := flow.Filter(func(kept []int32) []int32 { return where(rows.(P), b, kept) })
			stages = append(stages, flow.Named("the stream's own where", filter))
		}
		if j.keepsSources {
			stages = append(stages, keepSources)
		}
		return stages
	}
	for _, t := range tables {
		j.tables = append(j.tables, t.untyped())
	}
	slices.SortFunc(j.tables, func(a, b *versioned) int { return strings.Compare(a.name(), b.name()) })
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
func (j *Join) Open(ctx context.Context, options flow.Options, stream flow.Source, reader flow.Reader) error {
	j.options = options
	j.watermark, j.due = ticks.Beginning, ticks.Beginning
	j.all, j.left = nil, 0
	// The state reserves before the executor's buffers do. They need little, and spilling is many times slower.
	var bytes int
	j.reservation, bytes = options.Memory.Reserve(1, 0, math.MaxInt)
	j.room = bytes / 2 // The other half is for Pebble.
	j.spill = state.NewSpill(j.room)
	j.stream.source, j.stream.reader = stream, reader
	digits := ticks.ClockOf(stream.Table()).Digits()
	j.stream.configure(digits)
	j.extendReach(j.stream.lateness)
	j.queue = newQueue(j.stream, j.spill, options, j.room)

	assignment := options.Assignment
	for number, t := range j.tables {
		t.reset(digits, table.Storage{Number: byte(number), Spill: j.spill, AwaitSnapshots: j.awaitSnapshots})
		if err := t.open(ctx, j.tableOptions()); err != nil {
			return fmt.Errorf("table %s: %w", t.name(), err)
		}
	}
	if assignment != nil {
		return j.takeOver(assignment, options.Committed)
	}
	return nil
}

// tableOptions leaves out the row that is traced, which is the stream's.
func (j *Join) tableOptions() flow.Options {
	options := j.options
	options.Trace = nil
	return options
}

// Close implements job.Operator.
func (j *Join) Close() {
	for _, t := range j.tables {
		if t.reader != nil && t.inputs == nil {
			_ = t.reader.Close() // nothing was read
		}
		t.reader = nil
	}
	if j.queue == nil {
		return
	}
	j.queue.close()
	j.spill.Close()
	j.reservation.Release()
	j.queue = nil
}

// awaitSnapshots returns once no worker reads a table.
func (j *Join) awaitSnapshots() error {
	if j.output == nil {
		return nil
	}
	return j.output.drain()
}

// stateBytes returns about the memory that the rows and the versions take.
func (j *Join) stateBytes() int {
	bytes := j.queue.bytes
	for _, t := range j.tables {
		bytes += t.versions.Bytes()
	}
	return bytes
}

// pruneAndSpill drops the versions that no row can need, and spills the state if memory has no room for it.
func (j *Join) pruneAndSpill() error {
	isFull := j.options.State == "auto" && j.stateBytes() > j.room
	for _, t := range j.tables {
		if err := t.versions.PruneIfDue(t.passedBy(j.needed()), isFull); err != nil {
			return err
		}
		j.retired += t.versions.TakeRetired()
	}
	// The snapshots of splits under way keep the memory that pruning has replaced, and a split of few rows may span
	// many prunings. So the join waits for the workers before that memory adds up.
	if j.retired > j.room/4 {
		j.retired = 0
		if err := j.awaitSnapshots(); err != nil {
			return err
		}
	}
	if j.options.State == "memory" || j.options.State == "auto" && j.stateBytes() <= j.room {
		return nil
	}
	if err := j.journalNewRows(); err != nil {
		return err
	}
	if j.options.State == "auto" {
		// Pebble is left alone if that makes enough room, as each row would then have to look for its version there.
		if err := j.queue.shelveAll(); err != nil || j.stateBytes() <= j.room/2 {
			return err
		}
	}
	if err := j.queue.spillAll(); err != nil {
		return err
	}
	for _, t := range j.tables {
		if err := t.versions.SpillAll(); err != nil {
			return err
		}
	}
	return nil
}
