package job

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/commit"
)

// sessionOutput is the job's output as a participant. It applies the guards of a commit.
type sessionOutput struct {
	session   *session
	lastEpoch uint64
	// hasPublished is set once the commit under way has taken effect, whatever fails after that.
	hasPublished bool
}

// open opens the checkpoint first, as the output looks its last epoch up by the checkpoint's id.
func (o *sessionOutput) open(ctx context.Context) (err error) {
	if err := o.session.openCheckpoint(); err != nil {
		return err
	}
	o.lastEpoch, err = o.session.Output.Open(ctx, o.session.storeOptions())
	return err
}

func (*sessionOutput) Name() string { return "output" }

func (o *sessionOutput) Guarantee() commit.Guarantee {
	if o.session.Output.Caps().NoEpoch {
		return commit.AtLeastOnce
	}
	return commit.Atomic
}

func (o *sessionOutput) LastEpoch() uint64 { return o.lastEpoch }

// Restore has nothing to do, as the output's Open has finished what a crashed run left.
func (*sessionOutput) Restore(*checkpoint.Checkpoint, []byte) error { return nil }

func (o *sessionOutput) Prepare(ctx context.Context, epoch uint64) (any, error) {
	if err := o.session.prepareOutput(ctx, epoch); err != nil {
		return nil, err
	}
	return nil, cmp.Or(o.session.checkTrial(), o.session.checkSomeRowPassed())
}

func (o *sessionOutput) Publish(ctx context.Context) error {
	err := o.session.Output.Commit(ctx)
	o.hasPublished = err == nil || errors.As(err, new(flow.Committed))
	return err
}

func (s *session) prepareOutput(ctx context.Context, epoch uint64) error {
	outcome, err := s.Output.Flush(ctx, s.rejects.Room())
	if err := cmp.Or(s.count(outcome), err); err != nil {
		return err
	}
	return s.Output.Prepare(ctx, epoch)
}

// rehearseCommit is the commit of a dry run, which prepares the output, counts its rows, and publishes nothing.
func (s *session) rehearseCommit(ctx context.Context) error {
	if err := s.prepareOutput(ctx, checkpoint.NewEpoch()); err != nil {
		return err
	}
	s.observe(func() { s.totals.written = s.uncommitted })
	return nil
}

// sourceTables keeps which table each change log is of, so that another's changes are refused after a restart too.
type sourceTables []flow.Source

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

func (inputs sourceTables) Save() (any, error) {
	names := map[string]any{}
	for _, input := range inputs {
		if name := input.Table().SourceTable.Load(); name != nil {
			names[input.Table().Name] = name
		}
	}
	return names, nil
}
