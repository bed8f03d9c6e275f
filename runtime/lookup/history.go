package lookup

import (
	"context"
	"sort"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// history is the versions of a table that was read whole. Each key's group is in the order of time, and then of
// arrival. Its rows have key.Miss for a delete, and times is in step with them.
type history struct {
	groups
	times []int64
	// gone, unless it is nil, is in step too. It has the time from which a whole snapshot has ended a row.
	gone []int64
}

// asOf finds the version at each row's time.
type asOf struct {
	table    *scanned
	fill     func(*column.Fixed[int64])
	times    column.Fixed[int64]
	from, to int
	strict   bool
}

func (a *asOf) find(_ context.Context, b *flow.Batch, keys *key.Batch, found *candidates) (column.Set, error) { //nolint:unparam // a lookup's can fail
	loaded := a.table.seenBy(b)
	h, counts := &loaded.history, found.counts.AsOf()
	a.times.Reset()
	a.fill(&a.times)
	found.answers = loaded.indexes[0].keys.Find(keys, found.answers)
	for row, group := range found.answers {
		if group < 0 {
			continue
		}
		end, t := int(h.ends[group]), ticks.AsOf(a.times.At(row), a.from, a.to, a.strict)
		start := end - len(h.rowsOf(group))
		found.answers[row] = key.Miss
		if start == end || h.times[start] > t { // a key that was only ever filler has no versions
			continue
		}
		at := start + sort.Search(end-start, func(i int) bool { return h.times[start+i] > t }) - 1
		if h.gone == nil || h.gone[at] == ticks.End || t < h.gone[at] {
			found.answers[row] = h.rows[at]
		}
		counts.StateEntriesRead++
	}
	return loaded.columns, nil
}
