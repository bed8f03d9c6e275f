package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lookupgen/lookupgen/runtime/internal/group"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
)

// serveGroup runs a session for one assignment after another, until the job is stopped or its partitions end. A session
// that fails for a passing reason is followed by another from the last commit, so there is one way to recover.
func (r *run) serveGroup(ctx, stop context.Context) error {
	// The tables are loaded before joining, or the group would wait for this copy's partitions meanwhile.
	_, release, err := openUnlessStopped(ctx, stop, r.openTables)
	defer release()
	if err != nil {
		return unlessStopped(err)
	}
	if r.membership, err = r.Stream.Caps().JoinGroup(ctx, r.options); err != nil {
		return fmt.Errorf("table %s: %w", r.Stream.Table().Name, err)
	}
	defer r.membership.Close()
	patience := setting.RetryFor.In(r.Stream.Table().Settings)
	var failingSince time.Time
	wasFailing := false
	for {
		commits := r.totals.commits
		assignment, err := r.membership.Next(stop)
		if err == nil {
			err = r.serveAssignment(ctx, stop, assignment)
		}
		err = r.doubtLoss(err)
		if !wasFailing || r.totals.commits > commits {
			failingSince = time.Now()
		}
		wasFailing = err != nil
		isStopped := stop.Err() != nil && r.options.IsEndless
		switch {
		case isStopped && r.mayRetry(err):
			r.console.Warn("stopped without a last commit, so the next owner goes on from the one before: %v", err)
			return nil
		case isStopped && (err == nil || assignment == nil || errors.Is(err, context.Canceled)):
			return nil
		case err == nil && ctx.Err() == nil && assignment.Revoked.Err() == nil:
			return nil // the partitions have ended
		case err == nil && ctx.Err() == nil:
			continue
		case !r.mayRetry(err) || time.Since(failingSince) > patience:
			return cmp.Or(err, ctx.Err())
		}
		r.console.Warn("going on from the last commit: %v", err)
		time.Sleep(200 * time.Millisecond)
	}
}

// doubtLoss gives a session that has missed something a second one, which finds the positions afresh.
func (r *run) doubtLoss(err error) error {
	lost, isLost := errors.AsType[group.Lost](err)
	if !isLost || lost == r.lost {
		return err
	}
	r.lost = lost
	return group.Aborted{Err: errors.New("messages that the group's offsets name are gone, " +
		"perhaps because another copy has moved on")}
}

// mayRetry reports whether another session may succeed. An output that was never reached is not waited for.
func (r *run) mayRetry(err error) bool {
	return errors.As(err, new(group.Aborted)) || errors.As(err, new(retry.Transient)) && r.hasOpened
}

// serveAssignment runs a session that also stops when the group wants its partitions back.
func (r *run) serveAssignment(ctx, stop context.Context, assignment *group.Assignment) error {
	r.console.Log.Info("assigned",
		"topic", assignment.Topic, "partitions", assignment.Partitions, "generation", assignment.Generation)
	isIdle := len(assignment.Partitions) == 0
	r.observe(func() {
		r.totals.assignments++
		r.status = status{partitions: len(assignment.Partitions), isReady: isIdle}
	})
	held, cancel := context.WithCancel(assignment.Revoked)
	defer cancel()
	defer context.AfterFunc(stop, cancel)()
	if !isIdle {
		return r.runSession(ctx, held, assignment)
	}
	if r.options.IsEndless {
		<-held.Done()
	}
	r.observe(func() { r.status = status{} })
	return nil
}
