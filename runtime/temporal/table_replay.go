package temporal

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// replaying is what a table knows of its change log. Package lookup applies the same rules to a log that is read whole.
type replaying struct {
	// changes is the position of the vector of records, or -1 if the table is no change log.
	changes int
	log     change.Log
	// lastProvisional is at least the time of every provisional version, so that a later change need not look for any.
	lastProvisional int64
	// beforeDelete is the version that the last delete ended, for a Moved row that follows it.
	beforeDelete version
	// keyStays is set if that delete was of filler, so that the Moved row is a plain version.
	keyStays bool
}

// noVersion is what a key has before its first.
var noVersion = version{ticks.Beginning, key.Miss}

// replay puts what a pending row of a change log stands for, and returns the time from which that holds. passed is the
// join's watermark.
func (t *table) replay(in *input, row int, passed int64) (from int64, err error) {
	rows, at := in.pending.Rows, in.pending.times[row]
	record := change.Parse(rows.Vectors[t.changes].(*column.Bytes).At(row))
	if err := t.log.Follow(&in.Partition, in.partition.Number, &record); err != nil {
		return 0, fmt.Errorf("%s: %w", rows.Origin.At(rows.Positions[row]), err)
	}
	if record.Kind == change.Moved && t.keyStays {
		record.Kind = change.Version
	}
	t.keyStays = false
	flagged := rows.Keys.At(row)
	k, newest, exists := flagged[1:], noVersion, false
	if k == "" {
		return record.From(at, t.clock, &in.Partition, new(change.Newest)), nil
	}
	if t.dependsOnNewest(&record, at) {
		if newest, exists, err = t.versionAt(k, ticks.End); err != nil {
			return 0, err
		}
	}
	prior := change.Newest{Exists: exists, Time: newest.time, Record: t.recordOf(newest)}
	if record.Is(change.Doubtful) && (!exists || !record.IsConfirmedBy(&prior.Record)) {
		if !record.Is(change.OldKey) {
			return 0, change.ErrFiller
		}
		t.keyStays = true // filler is no sign that the update changed its key
		return at, nil
	}
	at = record.From(at, t.clock, &in.Partition, &prior)
	earlier := noVersion
	if record.Kind == change.Delete {
		t.beforeDelete = newest
	} else if record.Unchanged != "" {
		var isNeeded bool
		if earlier, isNeeded, err = t.earlierVersion(k, &record, at, newest, passed); err != nil || !isNeeded {
			return at, err
		}
	}
	v := version{time: at}
	if v.row, err = t.hold(rows.Vectors, row, record, earlier, flagged[0] == isDelete); err != nil {
		return 0, err
	}
	if record.Is(change.Provisional) {
		t.lastProvisional = max(t.lastProvisional, at)
	}
	if err := t.overrule(k, v, newest, passed); err != nil {
		return 0, err
	}
	return at, t.put(k, v)
}

// dependsOnNewest reports whether replaying a row takes its key's newest version, which may have to be read from the
// spill.
func (t *table) dependsOnNewest(record *change.Record, at int64) bool {
	isLoggedDelete := record.Kind == change.Delete && record.Is(change.Logged)
	return isLoggedDelete || record.Is(change.Provisional) || record.Unchanged != "" || at < t.lastProvisional
}

// recordOf returns that of a version. One without a row is a delete.
func (t *table) recordOf(v version) change.Record {
	if v.stored() < 0 {
		return change.Record{Kind: change.Delete}
	}
	return change.Parse(t.held.vectors[t.changes].(*column.Bytes).At(int(v.stored())))
}

func (t *table) isProvisional(v version) bool {
	record := t.recordOf(v)
	return record.Is(change.Provisional)
}

var errPlaceholderBehind = errors.New("it holds the placeholder of an unchanged TOAST value, " +
	"and its time is before that of an earlier change of its key; " +
	"give the table a time with meta: change_time, or set the source table's REPLICA IDENTITY to FULL")

// earlierVersion returns the version whose values a change keeps where it left any out.
// It reports false for a repeat of a change that no row can meet any more.
func (t *table) earlierVersion(
	k string, record *change.Record, at int64, newest version, passed int64,
) (earlier version, isNeeded bool, err error) {
	earlier = newest
	if newest.time > at {
		// Only this version, and no older one, is sure to have outlasted the clean-ups.
		found, _, err := t.versionAt(k, max(at, passed))
		switch {
		case err != nil:
			return earlier, false, err
		case found.time == at: // it is delivered again
			earlier = found
		case t.isProvisional(newest):
		case found.time > at:
			return earlier, false, nil
		default:
			return earlier, false, errPlaceholderBehind
		}
	}
	if record.Kind == change.Moved && (earlier.time != at || t.recordOf(earlier).Kind == change.Delete) {
		earlier = t.beforeDelete
	}
	return earlier, true, nil
}

// hold appends a row of a log to the held vectors, with the values of an earlier version where it has none, and returns
// it as a version's row. isDeleted is what delete_when said of it before that.
func (t *table) hold(
	from []column.Vector, row int, record change.Record, earlier version, isDeleted bool,
) (held int32, err error) {
	if record.Kind == change.Delete && !record.Is(change.Logged) {
		return key.Miss, nil
	}
	unchanged := slices.Collect(record.UnchangedVectors())
	if len(unchanged) > 0 && t.recordOf(earlier).Kind == change.Delete {
		return 0, errors.New(change.NoEarlierValue(t.source.Table().Read()[unchanged[0]]))
	}
	record.Unchanged = ""
	for i, vector := range t.held.vectors {
		switch {
		case i == t.changes:
			appendRecord(vector, &record)
		case slices.Contains(unchanged, i):
			appendOwn(vector, earlier.stored())
		default:
			vector.AppendRange(from[i], row, row+1)
		}
	}
	held = t.held.grew(1)
	if len(unchanged) > 0 && t.deletes != nil {
		isDeleted, err = t.deletes(held)
	}
	if isDeleted || record.Kind == change.Delete {
		held = hide(held)
	}
	return held, err
}

func appendRecord(vector column.Vector, record *change.Record) {
	records := vector.(*column.Bytes)
	records.Extend(record.Append(records.Data))
}

// appendOwn appends to a vector one of its own rows.
func appendOwn(vector column.Vector, row int32) {
	one := vector.New()
	one.Gather(vector, []int32{row})
	vector.AppendRange(one, 0, 1)
}

// overrule keeps a key's provisional versions from outliving a change that came after them with an earlier time.
// The state has no way to remove a version, so each is replaced by a provisional copy of the change.
func (t *table) overrule(k string, v, newest version, passed int64) error {
	var outliving []int64
	for other := newest; other.time > v.time; {
		if !t.isProvisional(other) {
			return nil // the change is an old one, and is delivered again
		}
		outliving = append(outliving, other.time)
		if other.time <= passed { // no row can meet those before it
			break
		}
		var err error
		if other, _, err = t.versionAt(k, other.time-1); err != nil {
			return err
		}
	}
	if len(outliving) == 0 {
		return nil
	}
	row := t.copyAsProvisional(v)
	for _, at := range outliving {
		if err := t.put(k, version{at, row}); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) copyAsProvisional(v version) (row int32) {
	if v.stored() < 0 {
		return key.Miss
	}
	record := t.recordOf(v)
	record.Flags |= change.Provisional
	for i, vector := range t.held.vectors {
		if i == t.changes {
			appendRecord(vector, &record)
		} else {
			appendOwn(vector, v.stored())
		}
	}
	if v.row < 0 {
		return hide(t.held.grew(1))
	}
	return t.held.grew(1)
}

// versionAt returns a key's version at a time, or noVersion.
func (t *table) versionAt(k string, at int64) (v version, found bool, err error) {
	v, found = t.held.find(t.held.keys.Find(k), at)
	if !found {
		v = noVersion
	}
	t.probes.reset()
	t.probes.add(t.number, k, at, 0, v.time, found)
	err = t.findSpilled(func(_ int, spilled version) { v, found = spilled, true }, new(flow.AsOfCounts))
	return v, found, err
}

// dropEnded turns into misses the answers whose versions a whole snapshot had ended by the rows' times.
func (t *table) dropEnded(times []int64, answers []int32) {
	if !t.log.EndsRows() {
		return
	}
	for row, answer := range answers {
		if answer < 0 {
			continue
		}
		record := t.recordOf(version{row: answer})
		if gone := t.log.Gone(&record); gone != change.Never &&
			times[row] >= ticks.Latest(gone, 3, t.clock.Digits(), false) {
			answers[row] = key.Miss
		}
	}
}
