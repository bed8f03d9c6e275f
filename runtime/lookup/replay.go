package lookup

import (
	"cmp"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// replay turns the rows of a change log or a versioned table into its history, or else its latest state.
func (l *loading) replay() error {
	firsts, err := l.buildKeys(0)
	if err == nil && l.changes >= 0 {
		err = l.keepUnchanged(firsts)
	}
	if err != nil {
		return err
	}
	deleted := make([]bool, l.batch.Len)
	for row := range deleted {
		deleted[row] = l.kind(row) == change.Delete
	}
	if l.deletes != nil {
		for _, row := range l.deletes(l.snapshot.columns, &l.batch, nil) {
			deleted[row] = true
		}
	}
	if err := l.firstReject(); err != nil {
		return err
	} else if l.versioned {
		return l.order(firsts, deleted)
	}
	l.batch.Keep(slices.DeleteFunc(survivors(firsts, KeepLast), func(row int32) bool { return deleted[row] }))
	if l.where != nil { // only now, or it would bring older rows back
		l.batch.Keep(l.where(l.snapshot.columns, &l.batch, nil))
	}
	return l.firstReject()
}

func (l *loading) kind(row int) byte {
	if l.changes < 0 {
		return change.Version
	}
	return l.vectors[l.changes].(*column.Bytes).At(row)[0]
}

// keepUnchanged gives each value that the log left out that of the key's row before. Package temporal has the same rule, a row at a time.
func (l *loading) keepUnchanged(firsts []int32) error {
	changes, sources := l.vectors[l.changes].(*column.Bytes), map[int][]int32{}
	// latest has the last row of each key plus one, or 0 if that is a delete.
	latest, beforeDelete := make([]int32, len(firsts)), int32(0)
	repeated := l.repeats(firsts, changes)
	for row, first := range firsts {
		if first < 0 {
			continue
		}
		earlier := latest[first]
		if latest[first] = int32(row) + 1; l.kind(row) == change.Delete {
			latest[first], beforeDelete = 0, earlier
		} else if l.kind(row) == change.Moved {
			earlier = beforeDelete
		}
		earlier = cmp.Or(repeated[row], earlier)
		for i := range change.Unchanged(changes.At(row)) {
			if earlier == 0 {
				return flow.BadRow(l.locate(int64(row)), change.NoEarlierValue(l.Table().Read()[i]))
			}
			for len(sources[i]) < len(firsts) {
				sources[i] = append(sources[i], int32(len(sources[i])))
			}
			sources[i][row] = sources[i][earlier-1]
		}
	}
	for i, rows := range sources {
		mended := l.vectors[i].New()
		mended.Gather(l.vectors[i], rows)
		l.vectors[i].Swap(mended)
	}
	return nil
}

// repeats has, for a change that leaves values out and comes again, as after a connector's restart, the row of its key and time before it, plus one.
func (l *loading) repeats(firsts []int32, changes *column.Bytes) map[int]int32 {
	if !l.versioned {
		return nil
	}
	type moment struct{ key, time int64 }
	times, _ := ticks.ClockOf(l.Table()).Read(l.vectors)
	repeated, last := map[int]int32{}, map[moment]int32{}
	for row, first := range firsts {
		at := moment{int64(first), times[row]}
		if before, isKnown := last[at]; len(changes.At(row)) > 1 {
			repeated[row], last[at] = before, int32(row)+1
		} else if isKnown && l.kind(row) != change.Delete {
			last[at] = int32(row) + 1
		}
	}
	return repeated
}

func (l *loading) order(firsts []int32, deleted []bool) error {
	clock, h := ticks.ClockOf(l.Table()), &l.snapshot.history
	times, missing := clock.Read(l.vectors)
	for row := range missing.Between(0, len(times)) {
		return flow.BadRow(l.locate(int64(row)), change.NoTime)
	}
	times = slices.Clone(times)
	if clock.Meta == schema.ChangeTime {
		l.backdateSnapshot(times)
	}
	h.build(firsts, len(firsts))
	for group := range firsts {
		if rows := h.rowsOf(int32(group)); len(rows) > 1 {
			slices.SortFunc(rows, func(a, b int32) int { return cmp.Or(cmp.Compare(times[a], times[b]), int(a-b)) })
		}
	}
	h.times = make([]int64, len(h.rows))
	for i, row := range h.rows {
		if h.times[i] = times[row]; deleted[row] {
			h.rows[i] = key.Miss
		}
	}
	return nil
}

// backdateSnapshot puts the rows before each partition's first change at the beginning of time. All files are one partition.
func (l *loading) backdateSnapshot(times []int64) {
	row, hasChanged := 0, false
	for i, p := range l.pieces {
		if l.isPartitioned && i > 0 && p.origin.Prefix != l.pieces[i-1].origin.Prefix {
			hasChanged = false
		}
		for range p.positions {
			if hasChanged = hasChanged || l.kind(row) != change.Snapshot; !hasChanged {
				times[row] = ticks.Beginning
			}
			row++
		}
	}
}
