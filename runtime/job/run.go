package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/lookupgen/lookupgen/runtime/internal/group"
	"github.com/lookupgen/lookupgen/runtime/schema"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/cli"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
	"github.com/lookupgen/lookupgen/runtime/internal/memory"
	"github.com/lookupgen/lookupgen/runtime/internal/rejects"
)

// A batch is a request to a store, or a step of a watermark. Where it is neither, a smaller one stays in the cache.
const usualBatchRows, cachedBatchRows = 4096, 1024

// run is a job under way. It has what lasts from its start to its end: the joined tables, the checkpoint, the rejects
// and the counts. The work is done in sessions, of which a job has one, or in a group one for each assignment.
type run struct {
	*Job
	flags     *cli.Flags
	options   flow.Options
	console   *cli.Console
	started   time.Time
	isGrouped bool
	// checkpoint is nil if the job has none, and membership unless it is in a group.
	checkpoint *checkpoint.Checkpoint
	membership group.Membership
	// overwrittenInputs are the outputs that replace a table which the job reads.
	overwrittenInputs []flow.Output
	// maintained has the lines in which adopt or compact have said what they did.
	maintained []string
	// mayBeMissing are the joined tables that an output makes if they do not exist. holdsCommits is set if a joined
	// table would see the run's commits, so that it makes only its last.
	mayBeMissing []flow.Joined
	holdsCommits bool
	// lost is what a session has last missed.
	lost group.Lost
	// hasOpened is set once a session has opened all that it needs.
	hasOpened bool
	// hasWarnedOfFields is set once the stream's absent fields have been warned of.
	hasWarnedOfFields bool
	// streamOfDeletes describes the stream with the columns that are essential even if all of its rows are deletes.
	// hasUpserted is set once a table with delete_when has been given another row.
	streamOfDeletes *schema.Table
	hasUpserted     bool
	// stuck receives why the run has been abandoned, if it has then not ended in good time.
	stuck chan error

	// The metrics read what follows, so it changes only under the mutex.
	mutex   sync.Mutex
	tables  []flow.Joined // those that are open
	rejects *rejects.Log
	totals  totals
	status  status
}

// totals is what a run has done so far.
type totals struct {
	flow.Tally
	// written counts the rows that are committed, for each output.
	written              []int64
	commits, assignments int64
	lastCommit           time.Time
	commitTime           time.Duration
}

// status is what the metrics see of the session under way.
type status struct {
	// reader is nil unless the stream is open.
	reader     flow.Reader
	partitions int
	isReady    bool
}

func newRun(j *Job, flags *cli.Flags, on disk.FS) *run {
	if flags.Compact || flags.Adopt { // which read nothing but the outputs
		j = &Job{
			Name: j.Name, Stream: NoStream(j.Stream.Table()), Joins: j.Joins, AsOf: j.AsOf, Outputs: j.Outputs,
			Rejects: j.Rejects, NewPipeline: j.NewPipeline, Warn: j.Warn,
		}
	}
	if flags.Trace != nil {
		j = j.forTrace(flags.Trace)
	}
	r := &run{
		Job: j, flags: flags, started: time.Now(), isGrouped: j.Stream.Caps().JoinGroup != nil && !flags.DryRun,
		console: cli.NewConsole(j.Name, flags, j.Warn),
		rejects: rejects.NewLog(cmp.Or(j.Stream.Table().Name, j.Outputs[0].Table().Name),
			j.Stream.Caps().SupportsGroups,
			j.Rejects, on),
		totals: totals{written: make([]int64, len(j.Outputs))}, stuck: make(chan error, 1),
	}
	if flags.WritesRejectsTable || flags.DryRun && j.RejectsInto != nil && r.rejects.Place() == "" {
		r.rejects.Into(j.RejectsInto.Output.Table().Name)
	}
	if flags.Trace != nil {
		r.allowMissingOutputs()
	}
	r.options = flow.Options{
		Threads:      flags.Threads,
		Workers:      flags.Threads,
		BatchRows:    cmp.Or(flags.BatchRows, usualBatchRows),
		Memory:       memory.NewPool(flags.Memory),
		Outputs:      len(j.Outputs),
		Common:       map[string]any{},
		Warn:         r.console.Warn,
		State:        flags.State,
		DryRun:       flags.DryRun,
		Compact:      flags.Compact,
		KeepsRejects: r.rejectRoom() > 0,
		IsTrial:      flags.Limit != exec.NoLimit && !flags.DryRun,
		Disk:         on,
	}
	return r
}

// execute runs the job to its end. Cancelling interrupt fails a job that would have ended, and stops one that would
// not.
//
// From here down there are two contexts. Cancelling ctx abandons the work under way. Cancelling stop ends the input
// early, and what was read is still committed.
func (r *run) execute(interrupt context.Context) error {
	if r.flags.Maintained != nil {
		return r.maintain(interrupt)
	}
	if r.flags.DryRun {
		if err := r.rejects.OnlyCount(); err != nil {
			return fmt.Errorf("the rejects: %w", err)
		}
	}
	unended, end := context.WithCancel(context.WithoutCancel(interrupt))
	defer end()
	ctx, cancel := context.WithCancelCause(unended)
	defer cancel(nil)
	defer r.close()
	r.options.Fail = func(err error) { cancel(abandoned{err}) }
	r.applyPace()
	if err := r.Clock.set(r.flags, r.started, r.options.IsEndless); err != nil {
		return err
	}
	stop, stopNow := context.WithCancel(ctx)
	defer stopNow()
	defer context.AfterFunc(interrupt, func() {
		if !r.options.IsEndless {
			cancel(nil)
		}
		stopNow()
		r.boundStop(ctx, unended)
	})()
	if interrupt.Err() != nil && r.options.IsEndless { // which would otherwise show only after a moment
		stopNow()
	}
	err := r.runSessions(ctx, stop)
	cause, isAbandoned := errors.AsType[abandoned](context.Cause(ctx))
	switch {
	case errors.As(err, new(flow.Committed)):
		return err
	case isAbandoned && (err != nil || r.options.IsEndless && interrupt.Err() == nil):
		return cause.error
	case err == nil || ctx.Err() == nil:
		return err
	case r.totals.commits == 0:
		return errors.New("interrupted before the end; nothing was committed")
	}
	return fmt.Errorf("interrupted before the end, after committing %s", counted(r.rowsWritten(), "row", "rows"))
}

func (r *run) runSessions(ctx, stop context.Context) error {
	_, release, err := openUnlessStopped(ctx, stop, r.claimOutputs)
	defer release()
	if err != nil {
		r.closeOutputs()
		return unlessStopped(err)
	}
	if r.isGrouped {
		err = r.serveGroup(ctx, stop)
	} else {
		err = r.runSession(ctx, stop, nil)
	}
	for _, output := range r.written() {
		if finish := output.Caps().Finish; finish != nil && err == nil && r.hasOpened {
			err = finish()
		}
	}
	return err
}

func (r *run) closeOutputs() {
	for _, output := range r.written() {
		output.Close()
	}
}

// keepsProgress reports whether a later run would go on from this one's last commit.
func (r *run) keepsProgress() bool { return r.flags.Checkpoint != "" || r.isGrouped }

func (r *run) openCheckpoint() (err error) {
	if r.flags.Checkpoint == "" {
		return nil
	}
	if r.flags.DryRun {
		r.checkpoint, err = checkpoint.OpenCopy(r.flags.Checkpoint)
	} else {
		r.checkpoint, err = checkpoint.Open(r.options.Disk, r.flags.Checkpoint)
	}
	if err != nil {
		return fmt.Errorf("checkpoint %s: %w", r.flags.Checkpoint, err)
	}
	r.options.CheckpointID = r.checkpoint.ID()
	return nil
}

func (r *run) closeTables() (err error) {
	for _, table := range r.tables {
		err = errors.Join(err, table.Close())
	}
	return err
}

// close drops errors, as the tables were only read and the checkpoint's commits are synced.
func (r *run) close() {
	_ = r.closeTables()
	if r.checkpoint != nil {
		_ = r.checkpoint.Close()
	}
}

// openUnlessStopped calls open with a context that lasts until release, unless stop ends while open runs. Nothing is
// lost by giving up before the first row.
func openUnlessStopped(
	ctx, stop context.Context, open func(context.Context) error,
) (opened context.Context, release func(), err error) {
	opened, release = context.WithCancel(ctx)
	detach := context.AfterFunc(stop, release)
	err = open(opened)
	if !detach() {
		return opened, release, cmp.Or(ctx.Err(), errStopped)
	}
	return opened, release, err
}

// errStopped says that a job was stopped while it was opening, which is no failure.
var errStopped = errors.New("stopped before the first row")

func unlessStopped(err error) error {
	if errors.Is(err, errStopped) {
		return nil
	}
	return err
}
