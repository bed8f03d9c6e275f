package lookup

import (
	"context"
	"time"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/table"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// Direction is where a row's version is looked for, seen from the row's time.
type Direction = table.Direction

// The directions. A tie between the two sides of Nearest goes backward.
const (
	Backward = table.Backward
	Forward  = table.Forward
	Nearest  = table.Nearest
)

// RowTimes gives a temporal join the time of each row of a batch, and says which version meets it.
type RowTimes struct {
	// Append appends the times, which have Digits digits of a second.
	Append func(*column.Fixed[int64])
	Digits int
	// Strict passes over a version of exactly the row's time.
	Strict    bool
	Direction Direction
	// Tolerance, unless it is nil, is how far from the row's time the version may be.
	Tolerance *time.Duration
	// Keying says by which of the table's keys the join asks, if its joins key it in several ways.
	Keying int
}

// snapshotFunc returns the versions that a batch sees, whose rows have these keys.
type snapshotFunc = func(ctx context.Context, b *flow.Batch, keys *key.Batch) (*table.Snapshot, error)

// asOf finds the version at each row's time, whether the table was read whole or is still arriving.
type asOf struct {
	snapshotOf  snapshotFunc
	appendTimes func(*column.Fixed[int64])
	times       column.Fixed[int64]
	finder      table.Finder
	// snapshot and keys are those of the last batch, if a row is traced.
	snapshot *table.Snapshot
	keys     *key.Batch
}

func newAsOf(times RowTimes, snapshotOf snapshotFunc) *asOf {
	return &asOf{
		snapshotOf: snapshotOf, appendTimes: times.Append,
		finder: table.Finder{
			Digits: times.Digits, Strict: times.Strict, Direction: times.Direction, Tolerance: times.Tolerance,
			Keying: times.Keying,
		},
	}
}

func (a *asOf) find(ctx context.Context, b *flow.Batch, keys *key.Batch, found *candidates) (column.Set, error) {
	a.times.Reset()
	a.appendTimes(&a.times)
	snapshot, err := a.snapshotOf(ctx, b, keys)
	if err != nil {
		return nil, err
	}
	if b.Trace != nil {
		a.snapshot, a.keys = snapshot, keys
	}
	versions, err := a.finder.Find(snapshot, keys, a.times.Values)
	if err != nil {
		return nil, err
	}
	found.answers, found.guard = versions.Rows, versions.Guard
	found.counts.AsOf().StateEntriesRead += versions.EntriesRead
	return versions.Columns, nil
}
