package commit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
)

// grouped is the progress that a group keeps, in place of a checkpoint.
//
// The decider and each follower store the positions. Those of a follower lag while it gets no rows, so the committed
// position of a partition is the latest that any of them has.
type grouped struct {
	membership group.Membership
	// current returns where a new owner of each assigned partition would have to start.
	current func() group.Positions
	// isShared is set if several outputs store the positions.
	isShared bool
	// next has the position of each assigned partition after the commit under way, and moved those that it changes.
	committed, next, moved group.Positions
}

// Resume returns a group's committed positions, from wherever they are stored, and completes the commits that stored
// those of the assigned partitions. It comes before the stream is opened. current returns where a new owner of each
// assigned partition would have to start.
func (c *Coordinator) Resume(
	ctx context.Context, membership group.Membership, current func() group.Positions,
) (group.Positions, error) {
	g := &grouped{membership: membership, current: current, isShared: c.spools != nil, committed: group.Positions{}}
	c.group = g
	if c.spools != nil {
		if err := c.spools.Check(ctx); err != nil {
			return nil, err
		}
	}
	if err := c.findPositions(ctx); err != nil {
		return nil, err
	}
	isComplete := map[group.Spool]bool{}
	for _, partition := range c.assignment.Partitions {
		spool := g.committed[partition].Spool
		if spool.Place == "" || isComplete[spool] {
			continue
		}
		isComplete[spool] = true
		if err := c.completeAt(ctx, partition); err != nil {
			return nil, err
		}
	}
	c.warnOfAdded()
	return maps.Clone(g.committed), nil
}

// warnOfAdded tells of each output that has no positions, if the group has committed some of the assigned partitions.
func (c *Coordinator) warnOfAdded() {
	hasBegun := slices.ContainsFunc(c.assignment.Partitions, func(partition int32) bool {
		return c.group.committed[partition].Offset > 0
	})
	for _, o := range c.outputs {
		if hasBegun && o.Guarantee == Atomic && len(o.stored) == 0 {
			c.Warn("%s is new to the group, so it does not get the rows before the group's offsets", o.Name)
		}
	}
}

func (c *Coordinator) findPositions(ctx context.Context) error {
	g, storage := c.group, group.InGroup
	if c.deciders != nil {
		storage, _ = c.deciders[0].Keeper.Stored()
	}
	for _, o := range c.outputs {
		o.stored = group.Positions{}
		if o.Guarantee == Atomic {
			_, stored := o.Keeper.Stored()
			maps.Copy(o.stored, stored)
			g.takeLater(stored)
		}
	}
	// An output that stores no positions may have been the job's only one, whose positions the group kept.
	isUnknown := func(partition int32) bool { _, isKnown := g.committed[partition]; return !isKnown }
	if storage == group.InOutput && c.atLeastOnce != nil && slices.ContainsFunc(c.assignment.Partitions, isUnknown) {
		earlier, err := g.membership.Resume(ctx, group.InGroup)
		if err != nil {
			return err
		}
		maps.DeleteFunc(earlier, func(partition int32, _ group.Position) bool { return !isUnknown(partition) })
		g.takeLater(earlier)
	}
	inGroup, err := g.membership.Resume(ctx, storage)
	g.takeLater(inGroup)
	for _, o := range c.deciders {
		maps.Copy(o.stored, inGroup)
	}
	return err
}

func (g *grouped) takeLater(stored group.Positions) {
	for partition, position := range stored {
		if !holds(g.committed, partition, position) {
			g.committed[partition] = position
		}
	}
}

// holds reports whether positions have a partition at a position, or after it.
func holds(positions group.Positions, partition int32, position group.Position) bool {
	held, isKnown := positions[partition]
	return isKnown && !position.IsAfter(held)
}

// completeAt gives each output what it has missed of the commit that stored a partition's position. That commit may
// cover other copies' partitions too. Those copies then try the same, and the output takes it from only one.
func (c *Coordinator) completeAt(ctx context.Context, partition int32) error {
	position := c.group.committed[partition]
	var names []string
	if json.Unmarshal([]byte(position.Spool.Outputs), &names) != nil {
		return fmt.Errorf("the outputs of the group's spool are damaged: %q", position.Spool.Outputs)
	}
	var replayed []*Output
	for _, name := range names {
		var err error
		switch at := slices.IndexFunc(c.outputs, func(o *Output) bool { return o.Name == name }); {
		case at < 0 || c.outputs[at].Guarantee != Atomic:
			c.warnOfRemoved(ctx, position.Spool.Place, name)
		case !holds(c.outputs[at].stored, partition, position):
			err = replayInGroup(ctx, c.assignment.Spools, position.Spool, c.outputs[at])
			replayed = append(replayed, c.outputs[at])
		}
		if err != nil {
			return err
		}
	}
	return commitReplayed(ctx, replayed)
}

// warnOfRemoved tells of an output that the job no longer has, if a spool of its rows was never dropped. That proves no
// loss, as a job may lack the right to drop one.
func (c *Coordinator) warnOfRemoved(ctx context.Context, place, name string) {
	content, err := c.assignment.Spools.Open(ctx, place)
	if err != nil {
		return
	}
	_ = content.Close() // nothing was read
	c.Warn("%s may lack rows of the group's last commit, and this job does not write it", name)
}

func replayInGroup(ctx context.Context, spools group.Spools, spool group.Spool, o *Output) error {
	positions, err := replay(ctx, spools, spool.Place, o.Name, o)
	if errors.Is(err, group.ErrGone) {
		return group.Lost{Place: spool.Place, Message: o.Name + " does not hold the group's last commit, whose rows " +
			"are no longer kept, so it was replaced or the group's spool was; to start again, take a new group, " +
			"and to go on without those rows, give the table another name in the spec"}
	} else if err != nil {
		return err
	}
	for partition, position := range positions {
		position.Spool = spool
		positions[partition] = position
	}
	o.stage(positions)
	o.nextEpoch = checkpoint.NewEpoch()
	return nil
}

// advance finds the positions of the next commit. One that has a spool moves them all, so that no two copies can decide
// commits that have a partition in common, and so that each new owner finds the spool.
func (g *grouped) advance(hasSpool bool) {
	g.next, g.moved = group.Positions{}, group.Positions{}
	for partition, next := range g.current() {
		committed, isKnown := g.committed[partition]
		next.Shared = committed.Shared
		if hasSpool || !isKnown || next != committed {
			next.Shared = group.Shared{}
			if g.isShared || committed.IsShared() {
				next.Sequence = committed.Sequence + 1
			}
			g.moved[partition] = next
		}
		g.next[partition] = next
	}
}

// stage gives the next positions to the outputs that store them with their rows. spool may be zero.
func (g *grouped) stage(spool group.Spool, outputs []*Output) {
	for partition, position := range g.moved {
		position.Spool = spool
		g.moved[partition], g.next[partition] = position, position
	}
	for _, o := range outputs {
		if o.Keeper != nil {
			o.stage(g.next)
		}
	}
}

func (o *Output) stage(positions group.Positions) {
	o.moved = group.Positions{}
	for partition, position := range positions {
		// A position that is not shared may change in what it holds beside its offset.
		if stored, isKnown := o.stored[partition]; !isKnown || stored != position && !stored.IsAfter(position) {
			o.moved[partition] = position
		}
	}
	o.Keeper.Stage(group.Move{From: maps.Clone(o.stored), To: o.moved})
}

// record tells the group, once every output has committed.
func (g *grouped) record(ctx context.Context) error {
	maps.Copy(g.committed, g.moved)
	return g.membership.Record(ctx, g.moved)
}
