package job

import (
	"context"
	"slices"
	"time"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
)

// commit commits all that was consumed. The first commit makes the table even without rows. A session decides only
// when to commit, and its coordinator knows how.
func (s *session) commit(ctx context.Context) error {
	if !s.hasProgress && !s.isFirstCommit() {
		return nil
	}
	if err := s.checkFields(); err != nil {
		return err
	}
	if s.flags.DryRun {
		return s.rehearseCommit(ctx)
	}
	began := time.Now()
	if err := s.flush(ctx); err != nil {
		return err
	}
	err := s.coordinator.Commit(ctx)
	if slices.ContainsFunc(s.outputs, func(o *sessionOutput) bool { return o.committing.IsCommitted }) {
		s.countCommit(time.Since(began))
	}
	return err
}

// flush has every output finish the rows that it holds back. That may reject some, so the table of rejects comes last.
func (s *session) flush(ctx context.Context) error {
	for _, o := range s.outputs {
		if o.isForRejects() {
			if err := s.writeRejects(ctx); err != nil {
				return err
			}
		}
		if err := o.flush(ctx); err != nil {
			return err
		}
	}
	// An update knows only now whether it has done more than delete.
	return s.checkFields()
}

// rehearseCommit is the commit of a dry run, which prepares the outputs, counts their rows, and publishes nothing.
func (s *session) rehearseCommit(ctx context.Context) error {
	if err := s.flush(ctx); err != nil {
		return err
	}
	for _, o := range s.outputs {
		if err := o.Prepare(ctx, checkpoint.NewEpoch()); err != nil {
			return err
		}
		s.observe(func() { s.totals.written[o.index] = o.uncommitted })
	}
	return nil
}

func (s *session) countCommit(took time.Duration) {
	var rows int64
	s.observe(func() {
		for _, o := range s.outputs {
			if !o.committing.IsCommitted {
				continue
			}
			if !o.isForRejects() {
				rows += o.uncommitted
				s.totals.written[o.index] += o.uncommitted
			}
			o.uncommitted = 0
		}
		s.totals.commits++
		s.totals.lastCommit = time.Now()
		s.totals.commitTime += took
	})
	s.console.Log.Debug("committed", "rows", rows, "took", took)
	s.rejects.KeepCount()
	s.hasProgress = false
}

// commitMidway is the commit at an interval. A job that will end puts it off while an essential field is still to be
// seen, so that whether the job stops depends on its data and not on its speed.
func (s *session) commitMidway(ctx context.Context) error {
	if s.holdsCommits || slices.ContainsFunc(s.outputs, s.wouldOverwriteEarly) || s.isAwaitingFirstRow() {
		return nil
	}
	if !s.options.IsEndless && s.checkEssential(s.Stream.Table()) != nil {
		return nil //nolint:nilerr // the last commit reports it
	}
	return s.commit(ctx)
}

// commitLast is the commit at the end of the stream, or after a stop before that end.
func (s *session) commitLast(ctx context.Context, isStopped bool) error {
	if early := slices.IndexFunc(s.outputs, s.wouldOverwriteEarly); isStopped && early >= 0 {
		s.console.Warn("stopped before there was a row to write, so %s is left as it was",
			s.outputs[early].output.Table().Name)
		return nil
	}
	return s.commit(ctx)
}

// wouldOverwriteEarly reports whether a commit would overwrite the table with nothing, only because the stream's rows
// have yet to arrive or to be joined. It is for a stream that has not ended. A row for any output shows that they are
// being joined, or an output that seldom gets one would hold back the commits of all.
func (s *session) wouldOverwriteEarly(o *sessionOutput) bool {
	hasRows := func(each *sessionOutput) bool { return each.uncommitted > 0 && !each.isForRejects() }
	if !s.isFirstCommit() || slices.ContainsFunc(s.outputs, hasRows) {
		return false
	}
	hasArrived := s.totals.Read > 0 || s.totals.FilesSkipped > 0 || s.totals.GroupsSkipped > 0
	isEarly := !hasArrived || s.backlog().HasRows()
	return isEarly && (o.output.Caps().Overwrites || replacesRows(o.output))
}

// isAwaitingFirstRow reports whether a first commit would publish an empty table while the followed stream may already
// have rows.
func (s *session) isAwaitingFirstRow() bool {
	isAtEnd := s.reader.Caps().IsAtEnd
	isFollowed := isAtEnd != nil && s.Stream.Caps().Pace == flow.Endless
	return isFollowed && s.isFirstCommit() && s.totals.Read == 0 && !isAtEnd()
}

func (r *run) isFirstCommit() bool {
	return r.totals.commits == 0 && (r.checkpoint == nil || r.checkpoint.Last().Number == 0)
}
