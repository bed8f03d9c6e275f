package temporal

import (
	"context"
	"math"
	"time"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
	"github.com/lookupgen/lookupgen/runtime/internal/memory"
	"github.com/lookupgen/lookupgen/runtime/internal/table"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
)

// feed is the stream or a versioned table.
type feed struct {
	source flow.Source
	reader flow.Reader
	newSet func() column.Set
	// packerOf returns the packer of a set that newSet has made.
	packerOf func(column.Set) table.Packer
	// newStages returns what a worker does to the rows that it has decoded.
	newStages func(rows column.Set, b *flow.Batch) []flow.Stage

	clock        ticks.Clock
	pace         flow.Pace
	streamDigits int
	lateness     int64 // in its own ticks
	idleAfter    time.Duration

	// progress is by partition.
	progress map[int32]*progress
	// inputs is nil until it is started.
	inputs []*input
	// reservation is for the buffers of its partitions. It is nil if it has none.
	reservation *memory.Reservation
}

// whole is the number of the one partition of a feed whose reader has no partitions.
const whole = -1

// input is one partition of a feed.
type input struct {
	*feed
	*progress
	partition flow.Partition
	pass      *exec.Pass
	pending   pending
	// consumed is the position after the rows that it has given in this round, or 0.
	consumed int64

	// finished is set once this run has read it to its end.
	finished bool
	idle     bool
	// isQuiet is set if it would be idle, were it not the last of the stream's partitions.
	isQuiet bool
	heardAt time.Time
}

// progress is what a checkpoint keeps of an input.
type progress struct {
	// Greatest is its greatest time so far.
	Greatest int64 `json:"greatest"`
	Ended    bool  `json:"ended,omitempty"`
	change.Partition

	// takeover is nil unless it is a partition of a group's stream.
	takeover *takeover
}

func newFeed[S any, P Rows[S]]() *feed {
	return &feed{
		newSet:   func() column.Set { return P(new(S)) },
		packerOf: func(rows column.Set) table.Packer { return rows.(P) },
	}
}

func (f *feed) newPipeline() *flow.Pipeline {
	rows, b := f.newSet(), new(flow.Batch)
	return flow.Passing(b, rows, f.newSet, f.newStages(rows, b)...)
}

func (f *feed) name() string { return f.source.Table().Name }

func (f *feed) configure(streamDigits int) {
	settings := f.source.Table().Settings
	f.clock = ticks.ClockOf(f.source.Table())
	f.streamDigits = streamDigits
	f.pace = f.source.Caps().Pace
	f.idleAfter = setting.Idle.In(settings)
	f.lateness = int64(setting.Lateness.In(settings) / f.tick())
	f.progress = map[int32]*progress{}
	f.inputs = nil
}

func (f *feed) tick() time.Duration { return time.Duration(math.Pow10(9 - f.clock.Digits())) }

func (f *feed) progressOf(partition int32) *progress {
	if f.progress[partition] == nil {
		f.progress[partition] = &progress{Greatest: ticks.Beginning}
	}
	return f.progress[partition]
}

func (f *feed) isPartitioned() bool { return f.reader.Caps().Partitions != nil }

// start starts to read each partition, up to limit rows of it.
func (f *feed) start(ctx context.Context, options flow.Options, limit int64) {
	partitions := []flow.Partition{{Reader: f.reader, Number: whole}}
	if f.isPartitioned() {
		partitions = f.reader.Caps().Partitions()
		options.Workers = max(options.Workers/max(len(partitions), 1), 1)
		// The partitions share one reservation, or many of them would leave no room for the state.
		const mebibyte, mostMebibytes = 1 << 20, 64
		reservation, mebibytes := options.Memory.Reserve(mebibyte, 1, mostMebibytes)
		f.reservation = reservation
		options.Memory = memory.NewPool(mebibytes * mebibyte)
	}
	for _, partition := range partitions {
		config := exec.Config{
			Options: options, NewPipeline: f.newPipeline, Limit: limit, KeepOrigins: true, PiecePerBatch: true,
			IsOnlyDecoding: true,
		}
		f.inputs = append(f.inputs, &input{
			feed: f, progress: f.progressOf(partition.Number), partition: partition,
			pass: exec.Start(ctx, config, exec.Read(partition.Reader)), heardAt: time.Now(),
		})
	}
}

// stop drops errors, as it only read.
func (f *feed) stop() {
	for _, in := range f.inputs {
		_ = in.pass.Close()
	}
	f.reservation.Release()
	if f.isPartitioned() {
		_ = f.reader.Close()
	}
}

// earliest returns the least time that is not late after a greatest one.
func earliest(greatest, lateness int64) int64 {
	if greatest < ticks.Beginning+lateness {
		return ticks.Beginning
	}
	return greatest - lateness
}

func (in *input) watermark() int64 {
	if in.Ended {
		return ticks.End
	}
	return in.watermarkAt(in.Greatest)
}

// watermarkAt returns the watermark that a greatest time gives. It stays below ticks.End, which is the watermark of an
// input that has ended.
func (in *input) watermarkAt(greatest int64) int64 {
	least := earliest(greatest, in.takeover.mostLateness(in.lateness))
	return min(ticks.Latest(least, in.clock.Digits(), in.streamDigits, true), ticks.End-1)
}

// isResting reports whether the join goes on without reading it.
func (in *input) isResting() bool { return in.idle || in.isQuiet }

// mayBeIdle reports whether it has been silent for long enough, with nothing left to hand out. Another copy's partition
// need not be silent.
func (in *input) mayBeIdle() bool {
	if !in.partition.IsUnassigned && (in.idleAfter == 0 || time.Since(in.heardAt) < in.idleAfter) {
		return false
	}
	isAtEnd := in.partition.Caps().IsAtEnd
	return in.pace == flow.Piped || isAtEnd != nil && isAtEnd()
}
