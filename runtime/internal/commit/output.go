package commit

import (
	"context"
	"errors"
	"maps"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
)

// Output is an open output, as its coordinator knows it.
type Output struct {
	Name      string
	Table     Table
	Guarantee Guarantee
	// Shape describes what the table takes in a block. A spool is replayed only to a table of the same shape.
	Shape string
	Turn  Turn
	// Epoch is the epoch of the last commit that it holds. An Atomic output starts with what it has of the checkpoint.
	Epoch uint64
	// Keeper is nil unless the output takes part in storing a group's positions.
	Keeper group.Keeper
	// IsCommitted is set once the rows of the commit under way will reach it, whatever fails after that.
	IsCommitted bool

	nextEpoch uint64
	// hasRows is set if it has rows for the next commit, and hasCommitted once it has made a commit in this session.
	hasRows, hasCommitted bool
	// stored has the positions that its keeper stores, and moved those that its next commit changes.
	stored, moved group.Positions
}

// Table is the part of an output that holds rows. Calls are sequential.
type Table interface {
	// Prepare stages the rows that it was given.
	Prepare(ctx context.Context, epoch uint64) error
	// Publish commits them. Its error may be flow.Committed.
	Publish(ctx context.Context) error
	// Replay takes again the blocks that were spooled for one commit, and holds none of their rows back. A block is
	// valid until the next one.
	Replay(ctx context.Context, blocks Blocks) error
}

// Blocks gives take each of some blocks, in order, and stops at the first error.
type Blocks func(take func(block []byte) error) error

// Guarantee is how an output gets through a crash.
type Guarantee uint8

// The guarantees.
const (
	// Atomic outputs store the epoch, or a group's positions, in the same step as the rows.
	Atomic Guarantee = iota
	// WithPositions outputs are all written in the transaction that gives the group itself its positions. The first
	// of them commits that.
	WithPositions
	// AtLeastOnce outputs can do neither, so a restart may repeat their rows.
	AtLeastOnce
)

// Turn orders the atomic outputs of a job that has neither a checkpoint nor a group, so that nothing would complete a
// commit which fails between two of them.
type Turn uint8

// The turns.
const (
	// OnServer outputs go first, as a server may yet refuse what is prepared.
	OnServer Turn = iota
	// InFiles outputs have only a step left that seldom fails.
	InFiles
	// OverInput outputs replace a table that the job reads, whose rows are lost unless the others have committed.
	OverInput
)

func (o *Output) publish(ctx context.Context) error {
	err := o.Table.Publish(ctx)
	if err != nil && !errors.As(err, new(flow.Committed)) {
		return err
	}
	o.IsCommitted = true
	o.hasCommitted = true
	o.hasRows = false
	o.Epoch = o.nextEpoch
	maps.Copy(o.stored, o.moved)
	return err
}
