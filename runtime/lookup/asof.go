package lookup

import (
	"context"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/table"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// RowTimes gives a temporal join the time of each row of a batch.
type RowTimes struct {
	// Append appends the times, which have Digits digits of a second.
	Append func(*column.Fixed[int64])
	Digits int
	// Strict passes over a version of exactly the row's time.
	Strict bool
}

// snapshotFunc returns the versions that a batch sees, whose rows have these keys.
type snapshotFunc = func(b *flow.Batch, keys *key.Batch) (*table.Snapshot, error)

// asOf finds the version at each row's time, whether the table was read whole or is still arriving.
type asOf struct {
	snapshotOf  snapshotFunc
	appendTimes func(*column.Fixed[int64])
	times       column.Fixed[int64]
	finder      table.Finder
}

func newAsOf(times RowTimes, snapshotOf snapshotFunc) *asOf {
	return &asOf{
		snapshotOf: snapshotOf, appendTimes: times.Append,
		finder: table.Finder{Digits: times.Digits, Strict: times.Strict},
	}
}

func (a *asOf) find(_ context.Context, b *flow.Batch, keys *key.Batch, found *candidates) (column.Set, error) {
	a.times.Reset()
	a.appendTimes(&a.times)
	snapshot, err := a.snapshotOf(b, keys)
	if err != nil {
		return nil, err
	}
	versions, err := a.finder.Find(snapshot, keys, a.times.Values)
	if err != nil {
		return nil, err
	}
	found.answers, found.guard = versions.Rows, versions.Guard
	found.counts.AsOf().StateEntriesRead += versions.EntriesRead
	return versions.Columns, nil
}
