package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
	"github.com/lookupgen/lookupgen/runtime/internal/sorter"
	"github.com/lookupgen/lookupgen/runtime/lookup"
)

// group returns nil unless copies of the job share its stream.
func (j *Job) group() func(context.Context, flow.Options) (flow.Membership, error) {
	return j.Stream.Caps().JoinGroup
}

// checkGroup refuses one where a copy could not take over from another.
func (j *Job) checkGroup(f *flags) error {
	if j.group() == nil || f.compact {
		return nil
	}
	switch terms, stream := j.Sink.Caps(), j.Stream.Table().Name; {
	case f.checkpoint != "":
		return setting.Misusef("a group keeps the job's progress, so it takes no --checkpoint; "+
			"for a checkpoint in its place, pass --%s.group ''", stream)
	case f.dryRun || f.limit != exec.NoLimit:
		return setting.Misusef("--limit and --dry-run are for trying a job out, which would take partitions from its "+
			"group; pass --%s.group ''", stream)
	case terms.SingleCommit:
		return setting.Misusef("a group commits again and again, and %s is a single file; write a dataset, "+
			"whose path ends in /, or pass --%s.group ''", j.Sink.Table().Name, stream)
	case terms.SingleWriter:
		return setting.Misusef("%s takes one writer, so a group cannot share it; pass --%s.group '' and a --checkpoint",
			j.Sink.Table().Name, stream)
	case terms.Overwrites:
		return setting.Misusef(
			"a group adds to what it has written, so %s cannot overwrite; set write to create or append",
			j.Sink.Table().Name)
	}
	return nil
}

// serve works on one share after another, until the job is stopped or its partitions end.
func (r *run) serve(ctx, interrupt context.Context) error {
	membership, err := r.group()(ctx, r.options)
	if err != nil {
		return fmt.Errorf("table %s: %w", r.Stream.Table().Name, err)
	}
	defer membership.Close()
	r.membership = membership
	var failingSince time.Time
	for wasFailing := false; ; {
		share, err := membership.Next(interrupt)
		commits := r.commits
		if err == nil {
			err = r.work(ctx, interrupt, share)
		}
		if !wasFailing || r.commits > commits {
			failingSince = time.Now()
		}
		wasFailing = err != nil
		// What fails for a passing reason is done again from the last commit. A sink that was never reached is not
		// waited for.
		canGoOn := errors.As(err, new(flow.Lost)) || errors.As(err, new(lookup.Transient)) && r.hasOpened
		switch {
		case interrupt.Err() != nil && r.pace() == flow.Endless &&
			(err == nil || canGoOn || share == nil || errors.Is(err, context.Canceled)):
			return nil
		case err == nil && share.Revoked.Err() == nil && interrupt.Err() == nil:
			return nil
		case err == nil && ctx.Err() == nil:
		case !canGoOn || time.Since(failingSince) > setting.RetryFor.In(r.Stream.Table().Settings):
			return cmp.Or(err, ctx.Err())
		default:
			r.progress.warn("going on from the last commit: %v", err)
			time.Sleep(200 * time.Millisecond)
		}
	}
}

// work runs the job on a share until that is revoked, and commits. After an error, what was not committed is dropped.
func (r *run) work(ctx, interrupt context.Context, share *flow.Assignment) error {
	r.progress.log.Info("assigned", "topic", share.Topic, "partitions", share.Partitions, "generation",
		share.Generation)
	r.observe(func() { r.options.Assignment, r.shares = share, r.shares+1 })
	defer r.endShare()
	stop, cancel := context.WithCancel(share.Revoked)
	defer cancel()
	defer context.AfterFunc(interrupt, cancel)()
	if len(share.Partitions) == 0 {
		r.observe(func() { r.isReady = true })
		if r.pace() == flow.Endless {
			<-stop.Done()
		}
		return nil
	}
	// Nothing is lost by giving up before the first row.
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	hasBegun := context.AfterFunc(stop, giveUp)
	_, err := r.Sink.Open(ctx, r.options)
	if err == nil {
		err = r.openInputs(ctx)
	}
	if !hasBegun() {
		return nil
	} else if err != nil {
		return err
	}
	r.hasOpened = true
	if r.Sink.Table().Sorted {
		r.sink = sorter.Sink(r.Sink, r.options)
	}
	if err = r.checkPositions(share); err == nil {
		err = r.process(ctx, stop)
	}
	if err == nil {
		err = r.commit(ctx)
	}
	return err
}

func (r *run) checkPositions(share *flow.Assignment) error {
	for _, partition := range share.Partitions {
		if r.Waiting == nil && share.Committed[partition].Waiting != "" {
			return fmt.Errorf("the group %s has rows that wait for a temporal join, and this job has none; "+
				"go back to the earlier spec, or start again with a new group", share.Group)
		}
	}
	return nil
}

func (r *run) endShare() {
	r.closeEnds()
	r.rejects.forgetUncommitted()
	r.observe(func() { r.sink, r.appended, r.moved, r.isReady, r.options.Assignment = r.Sink, 0, false, false, nil })
}

// stagePositions notes in the share those that the next commit moves.
func (r *run) stagePositions(share *flow.Assignment) {
	positions := r.reading.Caps().Positions
	if r.Waiting != nil {
		positions = r.Waiting.Positions
	}
	share.Next = map[int32]flow.Position{}
	for partition, next := range positions() {
		next.TopicInfo = share.TopicInfo
		if committed, isKnown := share.Committed[partition]; !isKnown || committed != next {
			share.Next[partition] = next
		}
	}
}

func (r *run) recordPositions(ctx context.Context) error {
	share := r.options.Assignment
	if share == nil {
		return nil
	}
	maps.Copy(share.Committed, share.Next)
	return r.membership.Record(ctx, share)
}
