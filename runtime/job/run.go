package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
	"github.com/lookupgen/lookupgen/runtime/internal/memory"
	"github.com/lookupgen/lookupgen/runtime/internal/sorter"
)

// A batch is a request to a store, or a step of a watermark. Where it is neither, a smaller one stays in the cache.
const usualBatchRows, cachedBatchRows = 4096, 1024

// run is a job under way.
type run struct {
	*Job
	flags    *flags
	options  flow.Options
	started  time.Time
	progress *progress

	reading    flow.Reader
	handedOver bool // the engine closes the reading
	opened     []flow.Joined
	sink       flow.Sink // the job's, behind any sort
	rejects    *rejects
	checkpoint *checkpoint.Checkpoint // nil if there is none

	tally flow.Tally
	// written counts the rows that are committed, and appended those since.
	written, appended int64
	commits           int64
	// moved is set if anything was consumed since the last commit.
	moved bool
	// hasWarned is set once the stream's absent fields have been warned of.
	hasWarned bool

	membership flow.Membership // nil unless it is in a group
	hasOpened  bool            // the ends of a share
	// mutex is held to change what the metrics read.
	mutex      sync.Mutex
	isReady    bool
	shares     int64
	lastCommit time.Time
	commitTime time.Duration
}

func newRun(j *Job, flags *flags, on disk.FS) *run {
	r := &run{
		Job: j, flags: flags, started: time.Now(), sink: j.Sink,
		progress: newProgress(j, flags),
		rejects:  newRejects(cmp.Or(j.Stream.Table().Name, j.Sink.Table().Name), j.Rejects, on),
	}
	r.options = flow.Options{
		Threads: flags.threads, Workers: flags.threads, BatchRows: cmp.Or(flags.batchRows, usualBatchRows),
		Memory: memory.NewPool(flags.memory), Warn: r.progress.warn, Disk: on, State: flags.state,
	}
	r.options.DryRun = flags.dryRun
	r.options.Compact = flags.compact
	r.options.KeepsRejects = r.rejects.room() > 0
	r.options.Report = r.count
	r.options.RejectRoom = r.rejects.room
	r.options.IsTrial = flags.limit != exec.NoLimit && !flags.dryRun
	return r
}

// do runs the stream to its end. The end of interrupt fails a job that would have ended, and stops one that would not.
func (r *run) do(interrupt context.Context) error {
	ctx, cancel := context.WithCancel(context.WithoutCancel(interrupt))
	defer cancel()
	defer r.close()
	endless, giveWay := r.pace() == flow.Endless && !r.flags.compact, context.AfterFunc(interrupt, cancel)
	err := r.open(ctx)
	if endless && !giveWay() {
		return nil // it had not begun
	}
	if err == nil && r.isGrouped() {
		err = r.serve(ctx, interrupt)
	} else if err == nil {
		err = r.runAlone(ctx, interrupt)
	}
	if finish := r.Sink.Caps().Finish; finish != nil && err == nil {
		err = finish()
	}
	if r.Sink.Caps().Unstaged {
		r.written += r.appended
	}
	switch {
	case err == nil || ctx.Err() == nil || errors.As(err, new(flow.Committed)):
		return err
	case r.commits == 0:
		return errors.New("interrupted before the end; nothing was committed")
	}
	return fmt.Errorf("interrupted before the end, after committing %s", counted(r.written, "row", "rows"))
}

func (r *run) isGrouped() bool { return r.group() != nil && !r.flags.compact }

func (r *run) runAlone(ctx, interrupt context.Context) (err error) {
	if r.pace() != flow.Endless {
		interrupt = nil
	}
	if !r.flags.compact {
		err = r.process(ctx, interrupt)
	}
	if err != nil {
		return err
	}
	commit := r.commit
	if interrupt != nil && interrupt.Err() != nil {
		commit = r.commitAtStop
	}
	if err := commit(ctx); err != nil {
		return err
	}
	return r.checkNothingWaits()
}

// open takes first what fails quickly, and last the tables, which may take long to load.
func (r *run) open(ctx context.Context) (err error) {
	if r.flags.compact {
		return r.openOutput(ctx)
	}
	r.applyPace()
	if r.isGrouped() { // whose ends are opened for each share
		r.markEssential()
		return r.openTables(ctx)
	}
	if err := r.claimOutput(ctx); err != nil {
		return err
	}
	r.markEssential()
	if err := r.openInputs(ctx); err != nil {
		return err
	}
	if err := r.openOutput(ctx); err != nil {
		return err
	}
	if err := r.checkTrial(); err != nil {
		return err
	}
	if r.Sink.Table().Sorted {
		r.sink = sorter.Sink(r.Sink, r.options)
	}
	return r.openTables(ctx)
}

func (r *run) openInputs(ctx context.Context) error {
	reading, err := r.Stream.Open(ctx, r.options)
	if err != nil {
		return fmt.Errorf("table %s: %w", r.Stream.Table().Name, err)
	}
	r.observe(func() { r.reading, r.handedOver = reading, false })
	if r.Waiting == nil {
		return nil
	}
	return r.Waiting.Open(ctx, r.options, r.Stream, reading)
}

func (r *run) openTables(ctx context.Context) error {
	alone := r.options
	for _, table := range r.Tables {
		waiting, err := table.Open(ctx, alone)
		if err != nil {
			return err
		}
		// A worker for each that may be waiting for a store keeps the cores busy.
		r.observe(func() { r.opened, r.options.Workers = append(r.opened, table), r.options.Workers+waiting })
	}
	if r.flags.batchRows == 0 && r.options.Workers == r.options.Threads && r.Waiting == nil {
		r.options.BatchRows = cachedBatchRows
	}
	return nil
}

// process runs the stream until it ends, or stop does, which may be nil.
func (r *run) process(ctx, stop context.Context) error {
	if r.reading.Caps().NeedsInitialCommit && (r.checkpoint != nil || r.isGrouped()) {
		r.moved = true
		if err := r.commit(ctx); err != nil {
			return err
		}
	}
	r.observe(func() { r.isReady = true })
	if !r.flags.quiet && r.flags.log == "" {
		r.progress.start(r.reading, r.stall)
		defer r.progress.stop()
	}
	config := exec.Config{
		Options: r.options, NewPipeline: r.NewPipeline, Limit: r.flags.limit, KeepOrigins: r.updates(),
		NewScreen: r.Sink.Caps().NewScreen, Stop: stop,
	}
	operator := exec.Read(r.reading)
	if r.Waiting != nil {
		operator = r.Waiting
	}
	r.handedOver = true
	consume := func(piece exec.Piece) error { return r.consume(ctx, piece) }
	return exec.Run(ctx, config, operator, consume, func() error { return r.commitMidway(ctx) })
}

// count takes what became of some rows.
func (r *run) count(tally flow.Tally, written int64) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.tally.Add(&tally)
	r.progress.rows.Store(r.tally.Read)
	r.appended += written
	for _, reject := range tally.Rejects {
		if err := r.rejects.add(reject); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) consume(ctx context.Context, piece exec.Piece) error {
	r.moved = true
	if err := r.count(piece.Tally, 0); err != nil || piece.Rows == nil {
		return err
	} else if !r.updates() {
		r.appended += int64(piece.Rows.Len)
	}
	return r.sink.Append(ctx, piece.Rows)
}

// closeEnds drops errors: what was written is committed or unwanted, and the rest was only read.
func (r *run) closeEnds() {
	if r.reading != nil && !r.handedOver {
		_ = r.reading.Close()
	}
	r.observe(func() { r.reading = nil })
	if r.Waiting != nil {
		r.Waiting.Close()
	}
	r.rejects.close()
	r.sink.Close()
}

func (r *run) close() {
	if !r.isGrouped() {
		r.closeEnds()
	}
	for _, table := range r.opened {
		_ = table.Close()
	}
	if r.checkpoint != nil {
		_ = r.checkpoint.Close()
	}
}
