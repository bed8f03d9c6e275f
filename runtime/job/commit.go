package job

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/engine"
	"github.com/lookupgen/lookupgen/runtime/setting"
)

// A commit to a pipe costs nothing, while one to a dataset ends a file in each partition.
const usualInterval, directInterval = 30 * time.Second, time.Second

// The names of a checkpoint's tokens.
const streamToken, rejectsName, stateToken = "stream", "rejects", "state"

// pace returns the least bounded of the inputs'.
func (j *Job) pace() (pace flow.Pace) {
	for _, input := range j.inputs() {
		pace = max(pace, flow.PaceOf(input))
	}
	return pace
}

func cannotReplay(input flow.Source) bool {
	_, isPaced := input.(flow.Paced)
	return !isPaced || flow.PaceOf(input) == flow.Piped
}

// checkCheckpoint refuses one where a restart could not keep its promise.
func (j *Job) checkCheckpoint(f *flags) error {
	once := slices.IndexFunc(j.inputs(), cannotReplay)
	switch terms := j.Sink.Terms(); {
	case f.checkpoint == "":
	case f.dryRun:
		return setting.Misusef("--dry-run changes nothing, so it has no use for --checkpoint")
	case j.Stream.Table().Name == "":
		return setting.Misusef("--checkpoint keeps the place in a stream, and this update has none")
	case once >= 0:
		return setting.Misusef("--checkpoint needs a stream that can be replayed, such as files, and table %s cannot", j.inputs()[once].Table().Name)
	case terms.Once:
		return setting.Misusef("--checkpoint commits again and again, and %s is a single file; write a dataset, whose path ends in /", j.Sink.Table().Name)
	case terms.Overwrites:
		return setting.Misusef("--checkpoint adds to what earlier runs wrote, so %s cannot overwrite; set write to create or append", j.Sink.Table().Name)
	case f.limit != engine.NoLimit:
		return setting.Misusef("--limit is for trying a job out, and does not go with --checkpoint")
	}
	return nil
}

// interval returns the time between commits, or 0 if the job is one.
func (r *run) interval() time.Duration {
	terms, given, keeps := r.Sink.Terms(), r.flags.commitInterval, r.flags.checkpoint != "" || r.isGrouped()
	switch {
	case terms.Once || r.flags.dryRun:
	case !keeps && r.pace() == flow.Bounded:
	case terms.Prompt || terms.Direct && (given > 0 || !r.Sink.Table().Sorted || r.pace() != flow.Piped):
		return cmp.Or(given, directInterval)
	case keeps || r.pace() == flow.Endless || given > 0:
		return cmp.Or(given, usualInterval)
	}
	if given > 0 && r.pace() == flow.Bounded {
		r.progress.warn("without --checkpoint the job is one commit, whatever --commit-interval says")
	}
	return 0
}

// openOutput opens the sink, and brings it, the checkpoint, the rejects and the stream to the same commit.
func (r *run) openOutput(ctx context.Context) (err error) {
	if r.flags.checkpoint == "" {
		_, err = r.Sink.Open(ctx, r.options)
		return err
	}
	if r.checkpoint, err = checkpoint.Open(r.options.Disk, r.flags.checkpoint); err != nil {
		return r.ofCheckpoint(err)
	}
	r.options.CheckpointID, r.rejects.checkpoint = r.checkpoint.ID(), r.checkpoint
	epoch, err := r.Sink.Open(ctx, r.options)
	if err != nil {
		return err
	}
	if !r.Sink.Terms().Forgets {
		err = r.checkpoint.Settle(epoch)
	}
	tokens := r.checkpoint.Last().Tokens
	if err == nil && r.Waiting == nil && tokens[stateToken] != nil {
		err = errors.New("it holds the state of a temporal join that waits, and this job has none; go back to the earlier spec, or start again with a new checkpoint")
	}
	var rejected *rejectsToken
	if err == nil && tokens[rejectsName] != nil {
		err = json.Unmarshal(tokens[rejectsName], &rejected)
	}
	if err == nil {
		err = r.rejects.restore(rejected)
	}
	for name, part := range r.resumables() {
		if err == nil {
			err = part.Resume(r.checkpoint, name, tokens[name])
		}
	}
	return r.ofCheckpoint(err)
}

// resumables yields the parts that keep a token, by its name.
func (r *run) resumables() iter.Seq2[string, flow.Resumable] {
	return func(yield func(string, flow.Resumable) bool) {
		if r.Waiting == nil || yield(stateToken, r.Waiting) {
			yield(streamToken, r.reading.(flow.Resumable))
		}
	}
}

func (r *run) ofCheckpoint(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("checkpoint %s: %w", r.flags.checkpoint, err)
}

func ofRejects(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("writing the rejects: %w", err)
}

// commit stages everything, and then takes the steps that a crash may come between, in the order that loses nothing.
func (r *run) commit(ctx context.Context) error {
	// The first commit makes the table even without rows, but a job that is still waiting for any does not empty one.
	isFirst := r.commits == 0 && (r.checkpoint == nil || r.checkpoint.Last().Number == 0)
	if !r.moved && (!isFirst || r.pace() == flow.Endless && r.Sink.Terms().Overwrites) {
		return nil
	}
	epoch, started := checkpoint.NewEpoch(), time.Now()
	if r.options.Share != nil {
		r.stagePositions(r.options.Share)
	}
	if err := r.sink.Prepare(ctx, epoch); err != nil {
		return err
	} else if r.flags.dryRun {
		r.written = r.appended
		return nil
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
	} else if r.Sink.Terms().Forgets {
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

func (r *run) record(epoch uint64, rejected *rejectsToken) (err error) {
	tokens := map[string]json.RawMessage{}
	if tokens[rejectsName], err = json.Marshal(rejected); err != nil {
		return err
	}
	for name, part := range r.resumables() {
		token, err := part.Save()
		if err == nil {
			tokens[name], err = json.Marshal(token)
		}
		if err != nil {
			return err
		}
	}
	return r.checkpoint.Record(epoch, tokens)
}
