package commit

import (
	"context"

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
