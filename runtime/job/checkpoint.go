package job

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
)

// The names of a checkpoint's tokens.
const streamToken, rejectsName, stateToken, sourcesToken = "stream", "rejects", "state", "source_tables"

func cannotReplay(input flow.Source) bool {
	return !input.Caps().Replayable
}

// checkCheckpoint refuses one where a restart could not keep its promise.
func (j *Job) checkCheckpoint(f *flags) error {
	once := slices.IndexFunc(j.inputs(), cannotReplay)
	switch terms := j.Sink.Caps(); {
	case f.checkpoint == "":
	case f.dryRun:
		return setting.Misusef("--dry-run changes nothing, so it has no use for --checkpoint")
	case j.Stream.Table().Name == "":
		return setting.Misusef("--checkpoint keeps the place in a stream, and this update has none")
	case once >= 0:
		return setting.Misusef("--checkpoint needs a stream that can be replayed, such as files, and table %s cannot",
			j.inputs()[once].Table().Name)
	case terms.SingleCommit:
		return setting.Misusef(
			"--checkpoint commits again and again, and %s is a single file; write a dataset, whose path ends in /",
			j.Sink.Table().Name)
	case terms.Overwrites:
		return setting.Misusef(
			"--checkpoint adds to what earlier runs wrote, so %s cannot overwrite; set write to create or append",
			j.Sink.Table().Name)
	case f.limit != exec.NoLimit:
		return setting.Misusef("--limit is for trying a job out, and does not go with --checkpoint")
	}
	return nil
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
	if !r.Sink.Caps().NoEpoch {
		err = r.checkpoint.Settle(epoch)
	}
	tokens := r.checkpoint.Last().Tokens
	if err == nil && r.Waiting == nil && tokens[stateToken] != nil {
		err = errors.New("it holds the state of a temporal join that waits, and this job has none; " +
			"go back to the earlier spec, or start again with a new checkpoint")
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
		if !yield(sourcesToken, sourceTables(r.inputs())) {
			return
		}
		if r.Waiting == nil || yield(stateToken, r.Waiting) {
			yield(streamToken, r.reading.Caps().Resumable)
		}
	}
}

func (r *run) ofCheckpoint(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("checkpoint %s: %w", r.flags.checkpoint, err)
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

// sourceTables keeps which table each change log is of, so that another's changes are refused after a restart too.
type sourceTables []flow.Source

// Resume implements flow.Resumable.
func (inputs sourceTables) Resume(_ *checkpoint.Checkpoint, _ string, token []byte) error {
	if token == nil {
		return nil
	}
	var names map[string]string
	if err := json.Unmarshal(token, &names); err != nil {
		return err
	}
	for _, input := range inputs {
		if name, isKnown := names[input.Table().Name]; isKnown {
			input.Table().SourceTable.Store(name)
		}
	}
	return nil
}

// Save implements flow.Resumable.
func (inputs sourceTables) Save() (any, error) {
	names := map[string]any{}
	for _, input := range inputs {
		if name := input.Table().SourceTable.Load(); name != nil {
			names[input.Table().Name] = name
		}
	}
	return names, nil
}
