package table

import (
	"errors"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/arena"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Rows of a change log are replayed in two passes. The first, follow, notes where each row is in its log, and completes
// the rows in memory with their records. The second, replayAll, makes versions of them, and may append further rows.

// replay is the state of those passes.
type replay struct {
	// lastProvisional is at least the time of every provisional version, so that a later change need not look for any.
	lastProvisional int64
	// beforeDelete is the version that the last delete ended, for a Moved row that follows it.
	beforeDelete version
	// keyStays is set if that delete was of filler, so that the Moved row is a plain version.
	keyStays bool
	// whole is nil unless the table is read whole.
	whole *wholeLog

	// The rows being replayed have their records in source, from first on.
	source *column.Bytes
	first  int
	// isPastFirstSnapshot tells, for each of them, whether its partition was.
	isPastFirstSnapshot []bool
	// failure, unless it is nil, is why the row failedAt could not be followed.
	failure  error
	failedAt int
	// times gets the time from which each row holds.
	times   []int64
	encoded []byte
}

func (r *replay) start(source *column.Bytes, first int) {
	r.source, r.first = source, first
	r.isPastFirstSnapshot = r.isPastFirstSnapshot[:0]
	r.times = r.times[:0]
}

// follow takes the records of the next rows, which are of one partition.
func (t *Table) follow(p *change.Partition, partition int32, rows int) {
	r := &t.replay
	for range rows {
		n := len(r.isPastFirstSnapshot)
		record := change.Parse(r.source.At(r.first + n))
		if err := t.Log.Follow(p, partition, &record); err != nil && r.failure == nil {
			r.failure, r.failedAt = err, n
		}
		r.isPastFirstSnapshot = append(r.isPastFirstSnapshot, p.Changed)
		record.Unchanged = ""
		t.appendRecord(&record)
	}
}

func (t *Table) appendRecord(record *change.Record) {
	records := t.memory.vectors[t.records].(*column.Bytes)
	records.Flatten()
	t.replay.encoded = record.Append(t.replay.encoded[:0])
	records.Data = arena.Append(t.arena, records.Data, t.replay.encoded...)
	records.Ends = arena.Append(t.arena, records.Ends, len(records.Data))
}

// logged is one row of a change log on its way to become a version.
type logged struct {
	change.Record
	version
	code int32
	// isDeleted is what delete_when says of the row.
	isDeleted           bool
	isPastFirstSnapshot bool
}

// replayAll replays the rows that were followed. If it fails, it returns at which of them.
func (t *Table) replayAll(added addedRows, passed int64) (failedAt int, err error) {
	r := &t.replay
	for n, code := range added.codes {
		if r.failure != nil && n == r.failedAt {
			return n, r.failure
		}
		c := logged{
			Record:              change.Parse(r.source.At(r.first + n)),
			version:             version{time: added.times[n], row: added.first + int32(n)},
			code:                code,
			isDeleted:           added.isDeleted[n],
			isPastFirstSnapshot: r.isPastFirstSnapshot[n],
		}
		if err := t.replayOne(&c, passed); err != nil {
			return n, err
		}
		if r.whole == nil {
			r.times = append(r.times, c.time)
		}
	}
	return 0, nil
}

// replayOne puts the version that a row stands for, and sets the row's time to when that holds from.
func (t *Table) replayOne(c *logged, passed int64) (err error) {
	r := &t.replay
	if c.Kind == change.Moved && r.keyStays {
		c.Kind = change.Version
	}
	r.keyStays = false
	if c.code < 0 {
		c.time = t.startOf(c, noVersion, false)
		return nil
	}

	newest, hasNewest := noVersion, false
	if t.dependsOnNewest(c) {
		newest, hasNewest, err = t.versionAt(c.code, ticks.End)
		if err != nil {
			return err
		}
	}
	// previous is the key's row before this one. A checkpoint does not say which that was, so the newest stands for it.
	previous, hasPrevious := newest, hasNewest
	if r.whole != nil {
		previous, hasPrevious = r.whole.lastOf(c.code)
	}

	if c.Is(change.Doubtful) && (!hasPrevious || !c.IsConfirmedBy(new(t.recordOf(previous)))) {
		if !c.Is(change.OldKey) {
			return change.ErrFiller
		}
		r.keyStays = true // filler is no sign that the update changed its key
		return nil
	}

	original := c.version
	c.time = t.startOf(c, newest, hasNewest)
	if c.Kind == change.Delete {
		r.beforeDelete = previous
	} else if c.Unchanged != "" {
		isNeeded, err := t.fillUnchanged(c, original.time, previous, passed)
		if err != nil || !isNeeded {
			return err
		}
	}
	switch {
	case c.Kind == change.Delete && !c.Is(change.Logged):
		c.row = key.Miss
	case c.Kind == change.Delete || c.isDeleted:
		c.row = hide(c.row)
	}
	if r.whole != nil {
		r.whole.note(c, original)
	}

	if c.Is(change.Provisional) {
		r.lastProvisional = max(r.lastProvisional, c.time)
	}
	if err := t.overrule(c, newest, passed); err != nil {
		return err
	}
	return t.put(c.code, c.version)
}

// dependsOnNewest reports whether replaying a row takes its key's newest version, which may have to be read from the
// spill.
func (t *Table) dependsOnNewest(c *logged) bool {
	isLoggedDelete := c.Kind == change.Delete && c.Is(change.Logged)
	isSpecial := isLoggedDelete || c.Is(change.Provisional) || c.Unchanged != ""
	return isSpecial || c.time < t.replay.lastProvisional
}

// startOf returns the time from which a row holds. A provisional row is a later state than its key's newest version,
// whatever the clocks say, so it never starts before that version.
func (t *Table) startOf(c *logged, newest version, hasNewest bool) int64 {
	if c.Kind == change.Snapshot && t.clock.Meta == schema.ChangeTime && !c.isPastFirstSnapshot {
		// Most partitions of a topic see no mark between two snapshots, but a whole snapshot has each key once.
		isRepeated := hasNewest && c.Mark >= change.First
		if !isRepeated {
			return ticks.Beginning
		}
	}
	if !c.Is(change.Provisional) || !hasNewest {
		return c.time
	}
	if c.Kind == change.Delete && t.isProvisional(newest) {
		return c.time // which ends the newest, as any change does
	}
	return max(c.time, newest.time)
}

// recordOf returns the record of a version. A version without a row is a delete.
func (t *Table) recordOf(v version) change.Record {
	if v.stored() < 0 {
		return change.Record{Kind: change.Delete}
	}
	return change.Parse(t.memory.vectors[t.records].(*column.Bytes).At(int(v.stored())))
}

func (t *Table) isProvisional(v version) bool { return t.recordOf(v).Flags&change.Provisional != 0 }

// fillUnchanged gives a row the values that its log left out, from an earlier version. loggedTime is the time in the
// row's column. It reports false for a repeat of a change that no row of the stream can meet any more.
func (t *Table) fillUnchanged(c *logged, loggedTime int64, previous version, passed int64) (isNeeded bool, err error) {
	if len(t.definition.Schema.Key) == 0 {
		return false, errPlaceholderWithoutKey
	}
	earlier, isRepeat := previous, false
	if whole := t.replay.whole; whole != nil {
		earlier, isRepeat = whole.repeated(c.code, loggedTime, previous)
	} else {
		earlier, isNeeded, err = t.earlierVersion(c, previous, passed)
		if err != nil || !isNeeded {
			return false, err
		}
		isRepeat = earlier.time == c.time && t.recordOf(earlier).Kind != change.Delete
	}
	if c.Kind == change.Moved && !isRepeat {
		earlier = t.replay.beforeDelete
	}

	unchanged := slices.Collect(c.UnchangedVectors())
	if t.recordOf(earlier).Kind == change.Delete {
		return false, errors.New(change.NoEarlierValue(t.definition.Schema.Read()[unchanged[0]]))
	}
	c.row = t.copyRow(t.recordOf(c.version), func(vector int) int32 {
		if slices.Contains(unchanged, vector) {
			return earlier.stored()
		}
		return c.row
	})
	if t.definition.DeleteWhen != nil {
		c.isDeleted, err = t.isDeletedRow(c.row)
	}
	return true, err
}

var errPlaceholderWithoutKey = errors.New("it holds the placeholder of an unchanged TOAST value, " +
	"and without a key nothing says whose value that is; " +
	"give the table a key, or set the source table's REPLICA IDENTITY to FULL")

var errPlaceholderBehind = errors.New("it holds the placeholder of an unchanged TOAST value, " +
	"and its time is before that of an earlier change of its key; " +
	"give the table a time with meta: change_time, or set the source table's REPLICA IDENTITY to FULL")

// earlierVersion returns the version whose values a change keeps, in a table that may have been pruned. It reports
// false for a repeat of a change that no row of the stream can meet any more.
func (t *Table) earlierVersion(c *logged, newest version, passed int64) (earlier version, isNeeded bool, err error) {
	if newest.time <= c.time {
		return newest, true, nil
	}
	// Only this version, and no older one, is sure to have outlasted the pruning.
	found, _, err := t.versionAt(c.code, max(c.time, passed))
	switch {
	case err != nil:
		return noVersion, false, err
	case found.time == c.time: // the change is delivered again
		return found, true, nil
	case t.isProvisional(newest):
		return newest, true, nil
	case found.time > c.time:
		return noVersion, false, nil
	}
	return noVersion, false, errPlaceholderBehind
}

// copyRow appends a row to the memory and returns it. rowOf says from which row each of its values comes.
func (t *Table) copyRow(record change.Record, rowOf func(vector int) int32) int32 {
	for i, vector := range t.memory.vectors {
		if i == t.records {
			t.appendRecord(&record)
			continue
		}
		one := vector.New()
		one.Gather(vector, []int32{rowOf(i)})
		column.AppendIn(t.arena, []column.Vector{vector}, []column.Vector{one}, 0, 1)
	}
	return t.memory.grew(1)
}

// overrule keeps a key's provisional versions from outliving a change that came after them with an earlier time. If
// another kind of version is later than the change too, the change is an old one that is delivered again.
func (t *Table) overrule(c *logged, newest version, passed int64) (err error) {
	if newest.time <= c.time || !t.isProvisional(newest) {
		return nil
	}
	if t.replay.whole != nil {
		t.removeProvisional(c.code, c.time)
		return nil
	}
	// A journal has no way to remove a version, so each is replaced by a provisional copy of the change.
	var outliving []int64
	for other := newest; other.time > c.time; {
		if !t.isProvisional(other) {
			return nil
		}
		outliving = append(outliving, other.time)
		if other.time <= passed { // no row can meet the versions before it
			break
		}
		other, _, err = t.versionAt(c.code, other.time-1)
		if err != nil {
			return err
		}
	}
	row := c.row
	if c.stored() >= 0 {
		record := t.recordOf(c.version)
		record.Flags |= change.Provisional | change.Echo
		row = likeHidden(t.copyRow(record, func(int) int32 { return c.stored() }), c.row)
	}
	for _, time := range outliving {
		if err := t.put(c.code, version{time: time, row: row}); err != nil {
			return err
		}
	}
	return nil
}
