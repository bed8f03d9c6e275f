package commit

import (
	"context"
	"maps"

	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
)

// Grouped is the input whose position a group keeps, in place of a checkpoint.
type Grouped struct {
	Membership group.Membership
	// Keeper is nil unless the output takes part in storing the positions.
	Keeper group.Keeper
	// Positions returns where a new owner of each assigned partition would have to start.
	Positions func() group.Positions

	committed, moved group.Positions
}

// Resume returns the committed positions, from wherever they are stored. It comes before the stream is opened.
func (g *Grouped) Resume(ctx context.Context) (group.Positions, error) {
	storage := group.InGroup
	var inOutput group.Positions
	if g.Keeper != nil {
		storage, inOutput = g.Keeper.Stored()
	}
	inGroup, err := g.Membership.Resume(ctx, storage)
	g.committed = group.Positions{}
	maps.Copy(g.committed, inOutput)
	maps.Copy(g.committed, inGroup)
	return maps.Clone(g.committed), err
}

// Name implements Participant.
func (*Grouped) Name() string { return "group" }

// Restore is never called, as a job in a group has no checkpoint.
func (*Grouped) Restore(*checkpoint.Checkpoint, []byte) error { return nil }

// Prepare finds the positions that have moved, and gives them to the output that stores them with its rows.
func (g *Grouped) Prepare(context.Context, uint64) (any, error) {
	g.moved = group.Positions{}
	for partition, next := range g.Positions() {
		if committed, isKnown := g.committed[partition]; !isKnown || committed != next {
			g.moved[partition] = next
		}
	}
	if g.Keeper != nil {
		g.Keeper.Stage(group.Move{From: maps.Clone(g.committed), To: g.moved})
	}
	return nil, nil
}

// Publish tells the group.
func (g *Grouped) Publish(ctx context.Context) error {
	maps.Copy(g.committed, g.moved)
	return g.Membership.Record(ctx, g.moved)
}
