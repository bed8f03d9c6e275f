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

// sessionOutput is one of the job's outputs as a participant. It applies the guards of a commit.
type sessionOutput struct {
	session *session
	output  flow.Output
	// index is its place among the job's outputs.
	index     int
	lastEpoch uint64
	// uncommitted counts the rows that were written since its last commit.
	uncommitted int64
	// hasPublished is set once the commit under way has taken effect, whatever fails after that.
	hasPublished bool
}

func (o *sessionOutput) open(ctx context.Context) (err error) {
	o.lastEpoch, err = o.output.Open(ctx, o.session.storeOptions())
	return err
}

func (o *sessionOutput) write(ctx context.Context, rows *flow.Rows) error {
	outcome, err := o.output.Write(ctx, rows, o.session.rejects.Room())
	return cmp.Or(o.count(outcome), err)
}

func (o *sessionOutput) count(outcome flow.Outcome) error {
	o.uncommitted += outcome.Written
	return o.session.count(&outcome.Tally)
}

func (*sessionOutput) Name() string { return "output" }

func (o *sessionOutput) Guarantee() commit.Guarantee {
	if o.output.Caps().NoEpoch {
		return commit.AtLeastOnce
	}
	return commit.Atomic
}

func (o *sessionOutput) LastEpoch() uint64 { return o.lastEpoch }

// Restore has nothing to do, as the output's Open has finished what a crashed run left.
func (*sessionOutput) Restore(*checkpoint.Checkpoint, []byte) error { return nil }

func (o *sessionOutput) Prepare(ctx context.Context, epoch uint64) (any, error) {
	if err := o.stage(ctx, epoch); err != nil {
		return nil, err
	}
	return nil, cmp.Or(o.session.checkTrial(o.output), o.session.checkSomeRowPassed(o.output))
}

func (o *sessionOutput) Publish(ctx context.Context) error {
	err := o.output.Commit(ctx)
	o.hasPublished = err == nil || errors.As(err, new(flow.Committed))
	return err
}

func (o *sessionOutput) stage(ctx context.Context, epoch uint64) error {
	outcome, err := o.output.Flush(ctx, o.session.rejects.Room())
	if err := cmp.Or(o.count(outcome), err); err != nil {
		return err
	}
	return o.output.Prepare(ctx, epoch)
}

// rehearseCommit is the commit of a dry run, which prepares the outputs, counts their rows, and publishes nothing.
func (s *session) rehearseCommit(ctx context.Context) error {
	for _, o := range s.outputs {
		if err := o.stage(ctx, checkpoint.NewEpoch()); err != nil {
			return err
		}
		s.observe(func() { s.totals.written[o.index] = o.uncommitted })
	}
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
