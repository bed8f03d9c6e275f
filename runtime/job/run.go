package job

import (
	"context"
	"fmt"
	"time"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/engine"
)

// run is a job under way.
type run struct {
	*Job
	flags    *flags
	started  time.Time
	progress *progress
	rejects  *rejects
	tally    flow.Tally
	written  int64
	opened   []flow.Joined
}

func newRun(j *Job, flags *flags) *run {
	return &run{
		Job: j, flags: flags, started: time.Now(),
		progress: &progress{name: j.Name}, rejects: newRejects(j.Stream.Table().Name, j.Rejects),
	}
}

// do runs the stream to its end, as one commit.
func (r *run) do(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	err := r.process(ctx)
	r.progress.stop()
	if err == nil {
		r.tally.WarnOfAbsent(r.Stream.Table().Name, r.progress.warn)
		// Rejects go first: after a crash between the two, a rerun repeats some rather than having lost them.
		err = commit(ctx, r.rejects, r.Sink)
	}
	if err != nil {
		r.rejects.Abort()
		if r.Sink.Abort() {
			r.written = 0
		}
	}
	return err
}

func commit(ctx context.Context, participants ...flow.Participant) error {
	for _, participant := range participants {
		if err := participant.Prepare(ctx); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	for _, participant := range participants {
		if err := participant.Publish(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) process(ctx context.Context) error {
	options := flow.Options{
		Threads: r.flags.threads, Workers: r.flags.threads, BatchRows: r.flags.batchRows, Memory: r.flags.memory, Warn: r.progress.warn,
	}
	// What fails quickly goes before the tables, which may take long to load.
	reading, err := r.Stream.Open(ctx, options)
	if err != nil {
		return fmt.Errorf("table %s: %w", r.Stream.Table().Name, err)
	}
	defer r.closeTables()
	if err := r.open(ctx, &options); err != nil {
		_ = reading.Close() // nothing was read
		return err
	}
	if !r.flags.quiet {
		r.progress.start(reading)
	}
	pass := engine.Run{Options: options, Reading: reading, NewPipeline: r.NewPipeline, Limit: r.flags.limit}
	pass.Consume = func(piece engine.Piece) error { return r.consume(ctx, piece) }
	return pass.Do(ctx)
}

// open adds a worker for each that may be waiting for a store, so that the cores stay busy.
func (r *run) open(ctx context.Context, options *flow.Options) error {
	alone := *options
	if err := r.Sink.Open(ctx, alone); err != nil {
		return err
	}
	for _, table := range r.Tables {
		waiting, err := table.Open(ctx, alone)
		if err != nil {
			return err
		}
		r.opened, options.Workers = append(r.opened, table), options.Workers+waiting
	}
	return nil
}

func (r *run) closeTables() {
	for _, table := range r.opened {
		_ = table.Close() // they were only read
	}
}

func (r *run) consume(ctx context.Context, piece engine.Piece) error {
	r.tally.Add(&piece.Tally)
	r.progress.rows.Store(r.tally.Read)
	for _, reject := range piece.Tally.Rejects {
		if err := r.rejects.add(reject); err != nil {
			return err
		}
	}
	if piece.Rows == nil {
		return nil
	}
	r.written += int64(piece.Rows.Len)
	return r.Sink.Append(ctx, piece.Rows)
}
