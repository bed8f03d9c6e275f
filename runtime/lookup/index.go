package lookup

import (
	"context"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/machine"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// index is a hash index of a scanned table.
type index struct {
	table  *scanned
	number int
	encode encoder
	bounds boundsEncoder // nil if there are none
	// orders has the order of each join whose first_by the index serves.
	orders []rowOrder
}

const unranked = -1

func (x *index) find(ctx context.Context, b *flow.Batch, keys *key.Batch, found *candidates) (column.Set, error) {
	return rankedIndex{x, unranked}.find(ctx, b, keys, found)
}

// rankedIndex is an index together with one of its orders.
type rankedIndex struct {
	*index
	order int
}

func (x rankedIndex) find(ctx context.Context, b *flow.Batch, keys *key.Batch, found *candidates) (column.Set, error) {
	seen, err := x.table.seenBy(ctx, b)
	if err != nil {
		return nil, err
	}
	found.seen, found.guard = nil, nil
	for len(found.layers) < len(seen.segments) {
		found.layers = append(found.layers, layer{})
	}
	for n, s := range seen.segments {
		built, l := &s.indexes[x.number], &found.layers[n]
		answers := built.keys.Find(keys, l.answers)
		*l = layer{answers: answers, groups: built.groups, ranges: built.ranges, numbers: s.numbers}
		if x.order != unranked && built.groups != nil {
			l.rankings = built.rankings[x.order]
		}
	}
	found.layer = found.layers[0]
	if seen.generation != nil {
		found.guard = seen.generation.guard.RLocker()
		if !found.flatten(seen) {
			found.seen = seen
		}
	}
	return seen.rows.columns, nil
}

// flatten makes one layer of all, if that leaves each row with at most one candidate, and none that is bad.
func (c *candidates) flatten(seen *snapshot) bool {
	layers := c.layers[:len(seen.segments)]
	for _, l := range layers {
		if l.groups != nil {
			return false
		}
	}
	c.lockTable()
	defer c.unlockTable()
	states, flat := seen.generation.states, append(c.flat[:0], layers[0].answers...)
	c.flat = flat
	ahead := machine.AheadIn(states, layers[0].answers)
	for row, answer := range flat {
		ahead.Of(row)
		if answer < 0 {
			continue
		}
		switch states[answer].kindIn(seen.sequence) {
		case hidden:
			flat[row] = key.Miss
		case bad:
			return false
		case shown:
		}
	}
	for _, l := range layers[1:] {
		for row, answer := range l.answers {
			if answer < 0 {
				continue
			}
			switch kind := states[l.numbers[answer]].kindIn(seen.sequence); {
			case kind == hidden:
			case kind == bad || flat[row] >= 0:
				return false
			default:
				flat[row] = l.numbers[answer]
			}
		}
	}
	c.layer = layer{answers: flat}
	return true
}

// forget lets go of a table's indexes, which may be replaced before the next batch comes.
func (c *candidates) forget() {
	for n := range c.layers {
		c.layers[n] = layer{answers: c.layers[n].answers}
	}
	c.layer, c.seen, c.guard = layer{answers: c.answers}, nil, nil
}
