package job

import (
	"context"
	"time"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/cli"
)

// Clock is the time that a job's expressions see, in microseconds since 1970. The job sets it before it reads a row.
type Clock struct {
	// LoadedTable names a table whose own expressions ask for the time, if there is one. Those are not evaluated again
	// for each batch, so the time must not move.
	LoadedTable string

	start int64
	// moves is set if each batch has a time of its own.
	moves bool
}

// Start returns the start of the run.
func (c *Clock) Start() int64 { return c.start }

// set starts the clock, which may be nil. In a job that does not end it moves, unless --now holds it.
func (c *Clock) set(flags *cli.Flags, started time.Time, isEndless bool) error {
	switch {
	case c == nil:
	case flags.Now != nil:
		c.start = *flags.Now
	case isEndless && c.LoadedTable != "":
		return setting.Misusef("table %q asks for the time only as it is read, so its rows would go stale in a job "+
			"that does not end; move that condition to the join's on, or hold the time with --now", c.LoadedTable)
	default:
		c.start, c.moves = started.UnixMicro(), isEndless
	}
	return nil
}

// BatchClock is the time of one worker's batch.
type BatchClock struct {
	clock *Clock
	now   int64
}

// ForWorker returns the clock of a new worker.
func (c *Clock) ForWorker() BatchClock { return BatchClock{clock: c, now: time.Now().UnixMicro()} }

// Now returns the start of the run, or if the job does not end, of the batch.
func (b *BatchClock) Now() int64 {
	if b.clock.moves {
		return b.now
	}
	return b.clock.start
}

// StartBatch takes the time of a new batch.
func (b *BatchClock) StartBatch() { b.now = time.Now().UnixMicro() }

// Stage is StartBatch as the first stage of a pipeline.
func (b *BatchClock) Stage(_ context.Context, _ *flow.Batch, next func() error) error {
	b.StartBatch()
	return next()
}
