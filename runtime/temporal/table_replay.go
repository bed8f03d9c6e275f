package temporal

import (
	"errors"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// replay returns the version that a row of a change log stands for. flagged is its key in its piece, and passed the join's watermark.
func (t *table) replay(in *input, flagged, what string, v version, passed int64) (_ version, err error) {
	if in.Changed = in.Changed || what[0] != change.Snapshot; !in.Changed && t.clock.Meta == schema.ChangeTime {
		v.time = ticks.Beginning
	}
	isDeleted := flagged[0] == isDelete
	switch k := flagged[1:]; {
	case k == "":
	case what[0] == change.Delete:
		t.beforeDelete, err = t.versionAt(k, ticks.End)
		return version{v.time, key.Miss}, err
	case len(what) > 1:
		if v.row, err = t.mend(k, what, v, passed); err != nil || v.row < 0 {
			return v, err
		} else if t.deletes != nil {
			isDeleted, err = t.deletes(v.row)
		}
	}
	if isDeleted {
		v.row = hide(v.row)
	}
	return v, err
}

// mend returns a row that has a version's values, and the earlier ones where the log left any out.
// It returns key.Miss for a repeat of a change that no row can meet any more.
func (t *table) mend(k, what string, v version, passed int64) (row int32, err error) {
	earlier, err := t.versionAt(k, ticks.End)
	if isBehind := earlier.time > v.time; err == nil && isBehind && earlier.time <= passed {
		return key.Miss, nil
	} else if err == nil && isBehind {
		if earlier, err = t.versionAt(k, v.time); err == nil && earlier.time != v.time {
			err = errors.New("it holds the placeholder of an unchanged TOAST value, and its time is before that of an earlier change of its key; " +
				"give the table a time with meta: change_time, or set the source table's REPLICA IDENTITY to FULL")
		}
	}
	if err != nil {
		return 0, err
	} else if what[0] == change.Moved && (earlier.time != v.time || earlier.stored() < 0) {
		earlier = t.beforeDelete
	}
	sources := slices.Repeat([]int32{v.row}, len(t.held.vectors))
	for i := range change.Unchanged(what) {
		if sources[i] = earlier.stored(); sources[i] < 0 {
			return 0, errors.New(change.NoEarlierValue(t.source.Table().Read()[i]))
		}
	}
	for i, vector := range t.held.vectors {
		one := vector.New()
		one.Gather(vector, sources[i:i+1])
		vector.AppendRange(one, 0, 1)
	}
	return t.held.grew(1), nil
}

// versionAt returns a key's version at a time. If there is none it is a delete at the beginning of time.
func (t *table) versionAt(k string, at int64) (version, error) {
	v, found := t.held.find(t.held.keys.Find(k), at)
	if !found {
		v = version{ticks.Beginning, key.Miss}
	}
	t.probes.reset()
	t.probes.add(t.number, k, at, 0, v.time, found)
	err := t.findSpilled(func(_ int, spilled version) { v = spilled }, new(flow.AsOfCounts))
	return v, err
}
