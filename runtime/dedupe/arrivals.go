package dedupe

import (
	"context"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/keyset"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
)

// arrivals is the rows of a decoded batch, before any step has dropped or repeated one.
type arrivals struct {
	positions []int64
	// times has noTime for NULL. greatest has the greatest time of each row's scope in the split, up to that row.
	times, greatest []int64
	scopes          []int32
}

const noTime = keyset.Absent

// unreached stands for a time past max_ahead. Like infinity, it moves no greatest time, and counts as that.
const unreached = ticks.End

// Clock returns one worker's stage that reads the time of every row of the stream, whose vectors are given. It comes
// before the joins, as a row that one of them drops still moves the stream's greatest time.
func (d *Steps) Clock(stream column.Set) flow.Stage {
	a, vectors := new(arrivals), stream.Vectors()
	return func(_ context.Context, b *flow.Batch, next func() error) error {
		t := d.turnOf(b)
		t.arrivals = a
		a.read(t, b, vectors)
		return next()
	}
}

func (a *arrivals) read(t *turn, b *flow.Batch, vectors []column.Vector) {
	clock := t.session.clock
	times, nulls := clock.Read(vectors)
	a.positions = append(a.positions[:0], b.Positions...)
	a.times = column.Resize(a.times, b.Len)
	ceiling := clock.Ceiling(t.session.stream.Settings, t.session.options.IsEndless)
	for row, time := range times {
		a.times[row] = max(time, earliest)
		if time > ceiling {
			a.times[row] = unreached
		}
	}
	for row := range nulls.Between(0, b.Len) {
		a.times[row] = noTime
	}
	a.scopes = t.session.scopesOf(b, a.scopes)
	a.greatest = column.Resize(a.greatest, b.Len)
	for row, scope := range a.scopes {
		if a.times[row] != unreached {
			t.greatest[scope] = clock.Advance(t.greatest[scope], a.times[row])
		}
		a.greatest[row] = t.greatest[scope]
	}
}

// find sets times and greatest to those of the rows at some positions, which are in ascending order.
func (a *arrivals) find(positions, times, greatest []int64) {
	at := 0
	if len(positions) > 0 {
		at, _ = slices.BinarySearch(a.positions, positions[0])
	}
	for row, position := range positions {
		for a.positions[at] != position {
			at++
		}
		times[row], greatest[row] = a.times[at], a.greatest[at]
	}
}

// copyRows makes a the rows of other at some positions. It leaves out their scopes.
func (a *arrivals) copyRows(other *arrivals, positions []int64) {
	a.positions = append(a.positions[:0], positions...)
	a.times, a.greatest = column.Resize(a.times, len(positions)), column.Resize(a.greatest, len(positions))
	other.find(positions, a.times, a.greatest)
}
