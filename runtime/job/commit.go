package job

import (
	"context"
	"time"

	"github.com/lookupgen/lookupgen/runtime/flow"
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
	s.output.hasPublished = false
	err := s.coordinator.Commit(ctx)
	if s.output.hasPublished {
		s.countCommit(time.Since(began))
	}
	return err
}

func (s *session) countCommit(took time.Duration) {
	s.console.Log.Debug("committed", "rows", s.uncommitted, "took", took)
	s.observe(func() {
		s.totals.written += s.uncommitted
		s.totals.commits++
		s.totals.lastCommit = time.Now()
		s.totals.commitTime += took
	})
	s.rejects.KeepCount()
	s.uncommitted = 0
	s.hasProgress = false
}

// commitMidway is the commit at an interval. A job that will end puts it off while an essential field is still to be
// seen, so that whether the job stops depends on its data and not on its speed.
func (s *session) commitMidway(ctx context.Context) error {
	if s.wouldOverwriteEarly() || s.isAwaitingFirstRow() {
		return nil
	}
	if !s.options.IsEndless && s.checkEssential() != nil {
		return nil //nolint:nilerr // the last commit reports it
	}
	return s.commit(ctx)
}

// commitLast is the commit at the end of the stream, or after a stop before that end.
func (s *session) commitLast(ctx context.Context, isStopped bool) error {
	if isStopped && s.wouldOverwriteEarly() {
		s.console.Warn("stopped before there was a row to write, so %s is left as it was", s.Output.Table().Name)
		return nil
	}
	return s.commit(ctx)
}

// wouldOverwriteEarly reports whether a commit would overwrite the table with nothing, only because the stream's rows
// have yet to arrive or to be joined. It is for a stream that has not ended.
func (s *session) wouldOverwriteEarly() bool {
	if !s.isFirstCommit() || s.uncommitted > 0 {
		return false
	}
	hasArrived := s.totals.Read > 0 || s.totals.FilesSkipped > 0 || s.totals.GroupsSkipped > 0
	isEarly := !hasArrived || s.backlog().Rows > 0
	return isEarly && (s.Output.Caps().Overwrites || s.replacesRows())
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
