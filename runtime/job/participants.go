package job

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/commit"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
)

// sessionOutput is one of the job's outputs, or its table of rejects, in a session. It implements commit.Table, and
// applies the guards of a commit.
type sessionOutput struct {
	session *session
	output  flow.Output
	// index is its place among the session's outputs.
	index int
	// committing is nil until it is open.
	committing *commit.Output
	// uncommitted counts the rows that were written since its last commit.
	uncommitted int64
	// block is the room in which its rows are put for a spool.
	block []byte
}

func (o *sessionOutput) isForRejects() bool { return o.index == len(o.session.Outputs) }

func (o *sessionOutput) open(ctx context.Context, options flow.Options) error {
	epoch, err := o.output.Open(ctx, options)
	if err != nil {
		return err
	}
	table, caps := o.output.Table(), o.output.Caps()
	o.committing = &commit.Output{Name: table.Name, Table: o, Shape: shapeOf(o.output), Epoch: epoch}
	if options.Assignment != nil && caps.Keeper != nil {
		o.committing.Keeper = caps.Keeper()
	}
	o.committing.Guarantee = guaranteeOf(caps, o.committing.Keeper, options.Assignment != nil)
	switch {
	case slices.Contains(o.session.overwrittenInputs, o.output):
		o.committing.Turn = commit.OverInput
	case caps.Files != nil:
		o.committing.Turn = commit.InFiles
	}
	return nil
}

func guaranteeOf(caps flow.SinkCaps, keeper group.Keeper, isGrouped bool) commit.Guarantee {
	storage := group.InGroup
	if keeper != nil {
		storage, _ = keeper.Stored()
	}
	// A single file needs no epoch, as it is never written with a checkpoint.
	isSingleFile := caps.SingleCommit && !caps.Unstaged
	switch {
	case storage == group.InTransaction:
		return commit.WithPositions
	case storage == group.InOutput || !isGrouped && (!caps.NoEpoch || isSingleFile):
		return commit.Atomic
	}
	return commit.AtLeastOnce
}

func (o *sessionOutput) write(ctx context.Context, rows *flow.Rows) error {
	if err := o.note(ctx, func(block []byte) []byte { return appendRowsBlock(block, rows) }); err != nil {
		return err
	}
	o.session.noteUpserts(o.output.Table(), rows)
	outcome, err := o.output.Write(ctx, rows, o.session.rejectRoom())
	return cmp.Or(o.count(ctx, outcome), err)
}

func (o *sessionOutput) flush(ctx context.Context) error {
	outcome, err := o.output.Flush(ctx, o.session.rejectRoom())
	return cmp.Or(o.count(ctx, outcome), err)
}

// note tells the coordinator of rows, which may then want them as a block.
func (o *sessionOutput) note(ctx context.Context, appendBlock func([]byte) []byte) error {
	if o.session.flags.DryRun {
		return nil
	}
	return o.session.coordinator.Note(ctx, o.committing, func() []byte {
		o.block = appendBlock(o.block[:0])
		return o.block
	})
}

func (o *sessionOutput) count(ctx context.Context, outcome flow.Outcome) error {
	if err := o.session.checkClaims(outcome.Tally.Rejects); err != nil {
		return err
	}
	o.uncommitted += outcome.Written
	if err := o.session.count(&outcome.Tally); err != nil || outcome.Tally.Rejects == nil {
		return err
	}
	return o.note(ctx, func(block []byte) []byte { return appendRejectsBlock(block, outcome.Tally.Rejects) })
}

// Prepare implements commit.Table.
func (o *sessionOutput) Prepare(ctx context.Context, epoch uint64) error {
	if err := o.output.Prepare(ctx, epoch); err != nil {
		return err
	}
	if err := o.session.checkTrial(o.output); err != nil || o.isForRejects() {
		return err
	}
	return o.session.checkSomeRowPassed(o.output)
}

// Publish implements commit.Table.
func (o *sessionOutput) Publish(ctx context.Context) error { return o.output.Commit(ctx) }

// absentPart stands in a commit for a kind of state that the job does not have. It refuses a checkpoint that has some.
type absentPart struct{ name, refusal string }

func (a absentPart) Name() string { return a.name }

func (a absentPart) Restore(_ *checkpoint.Checkpoint, token []byte) error {
	if token == nil {
		return nil
	}
	return errors.New(a.refusal)
}

func (absentPart) Prepare(context.Context, uint64) (any, error) { return nil, nil }
func (absentPart) Publish(context.Context) error                { return nil }
