package commit

import (
	"context"
	"maps"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
)

// Checkpointed returns the input that keeps a position or state in the checkpoint. committed, which may be nil, is
// called after each commit.
func Checkpointed(name string, part flow.Resumable, committed func()) Participant {
	return checkpointed{name, part, committed}
}

type checkpointed struct {
	name      string
	part      flow.Resumable
	committed func()
}

func (c checkpointed) Name() string { return c.name }

func (c checkpointed) Restore(from *checkpoint.Checkpoint, token []byte) error {
	return c.part.Resume(from, c.name, token)
}

func (c checkpointed) Prepare(context.Context, uint64) (any, error) { return c.part.Save() }

func (c checkpointed) Publish(context.Context) error {
	if c.committed != nil {
		c.committed()
	}
	return nil
}

// Grouped returns the input whose position a group keeps, in place of a checkpoint. positions returns where a new owner
// of each assigned partition would have to start.
func Grouped(
	membership flow.Membership, assignment *flow.Assignment, positions func() map[int32]flow.Position,
) Participant {
	return grouped{membership, assignment, positions}
}

type grouped struct {
	membership flow.Membership
	assignment *flow.Assignment
	positions  func() map[int32]flow.Position
}

func (grouped) Name() string { return "group" }

func (grouped) Restore(*checkpoint.Checkpoint, []byte) error { return nil }

// Prepare notes the positions that have moved, for the output that stores them with its rows.
func (g grouped) Prepare(context.Context, uint64) (any, error) {
	a := g.assignment
	a.Next = map[int32]flow.Position{}
	for partition, next := range g.positions() {
		next.TopicInfo = a.TopicInfo
		if committed, isKnown := a.Committed[partition]; !isKnown || committed != next {
			a.Next[partition] = next
		}
	}
	return nil, nil
}

func (g grouped) Publish(ctx context.Context) error {
	maps.Copy(g.assignment.Committed, g.assignment.Next)
	return g.membership.Record(ctx, g.assignment)
}
