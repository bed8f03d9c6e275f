package job

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
)

// commitMidway is the commit at an interval. A job that will end puts it off while an essential field is still to be
// seen, so that whether the job stops depends on its data and not on its speed.
func (r *run) commitMidway(ctx context.Context) error {
	if r.wouldOverwriteEarly() || r.isFirstInputSettling() {
		return nil
	}
	if r.pace() == flow.Endless || r.checkEssential() == nil {
		return r.commit(ctx)
	}
	return nil
}

// commitAtStop is the last commit of a job that was stopped before its stream ended.
func (r *run) commitAtStop(ctx context.Context) error {
	if !r.wouldOverwriteEarly() {
		return r.commit(ctx)
	}
	r.progress.warn("stopped before there was a row to write, so %s is left as it was", r.Sink.Table().Name)
	return nil
}

// wouldOverwriteEarly reports whether a commit would overwrite the table with nothing, only because the stream's rows
// have yet to arrive or to be joined. It is for a stream that has not ended.
func (r *run) wouldOverwriteEarly() bool {
	if !r.isFirstCommit() || r.appended > 0 {
		return false
	}
	hasArrived := r.tally.Read > 0 || r.tally.FilesSkipped > 0 || r.tally.GroupsSkipped > 0
	isEarly := !hasArrived || r.waitingRows() > 0
	return isEarly && (r.Sink.Caps().Overwrites || r.replacesRows())
}

// isFirstInputSettling reports whether a first commit would publish an empty table while the followed stream may have
// rows.
func (r *run) isFirstInputSettling() bool {
	isAtEnd := r.reading.Caps().IsAtEnd
	isFollowed := isAtEnd != nil && r.Stream.Caps().Pace == flow.Endless
	return isFollowed && r.isFirstCommit() && r.tally.Read == 0 && !isAtEnd()
}

func (r *run) isFirstCommit() bool {
	return r.commits == 0 && (r.checkpoint == nil || r.checkpoint.Last().Number == 0)
}

// commit stages everything, and then takes the steps that a crash may come between, in the order that loses nothing.
func (r *run) commit(ctx context.Context) error {
	// The first commit makes the table even without rows.
	if !r.moved && !r.isFirstCommit() {
		return nil
	}
	if err := r.checkFields(); err != nil {
		return err
	}
	epoch, started := checkpoint.NewEpoch(), time.Now()
	if r.options.Assignment != nil {
		r.stagePositions(r.options.Assignment)
	}
	if err := r.sink.Prepare(ctx, epoch); err != nil {
		return err
	} else if r.flags.dryRun {
		r.written = r.appended
		return nil
	}
	if err := cmp.Or(r.checkTrial(), r.checkSomeRowPassed()); err != nil {
		return err
	}
	rejected, err := r.rejects.prepare()
	if err = cmp.Or(ofRejects(err), ctx.Err()); err != nil {
		return err
	}
	write := func() error { return r.commitSink(context.WithoutCancel(ctx), started) }
	record := func() error { return r.ofCheckpoint(r.record(epoch, rejected)) }
	reject := func() error { return ofRejects(r.rejects.publish()) }
	// The sink's own commit decides, and a restart asks it.
	steps := []func() error{record, write, reject}
	if r.checkpoint == nil {
		steps = []func() error{reject, write} // a rerun may repeat rejects
	} else if r.Sink.Caps().NoEpoch {
		steps = []func() error{write, record, reject} // a restart may repeat rows
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	if r.Waiting != nil {
		r.Waiting.Committed()
	}
	return nil
}

func (r *run) commitSink(ctx context.Context, started time.Time) error {
	err := r.sink.Commit(ctx)
	if err != nil && !errors.As(err, new(flow.Committed)) {
		return err
	}
	r.progress.log.Debug("committed", "rows", r.appended, "took", time.Since(started))
	r.observe(func() {
		r.written, r.appended, r.commits, r.moved = r.written+r.appended, 0, r.commits+1, false
		r.rejects.settled = r.rejects.count
		r.lastCommit, r.commitTime = time.Now(), r.commitTime+time.Since(started)
	})
	return cmp.Or(err, r.recordPositions(ctx))
}
