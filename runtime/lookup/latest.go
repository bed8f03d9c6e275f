package lookup

import (
	"errors"
	"slices"
	"time"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/arena"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// A change log's latest state has, for each key and each partition, the last change. Of those the latest is the key's
// row. The others stay hidden, since a later message of the winner's partition may have an earlier timestamp.
//
// One replay serves the first load and every later change: it takes the rows that a table has for some keys, followed
// by changes of those keys, and leaves the rows that the table has afterwards.

// replay reduces the rows of an intake to their latest state.
type replay struct {
	*indexing
	history
	settled int
	records *column.Bytes
	// firsts has, for each row, the first with its key.
	firsts []int32
	// The last row of a key in each partition is on a list. heads has its start, by the key's first row, and next has
	// the rest. A row that has been replaced is on none.
	heads, next []int32
	// sources has what rowset.keep takes, for the rows whose log left values out, or that have turned out bad.
	sources map[int32][]int32
	// emptiedAt has the last truncate among the rows of each partition.
	emptiedAt map[int32]int32

	// beforeDelete has the values that the last delete ended, for a Moved row that follows it.
	beforeDelete []int32
	// keyStays is set if that delete was of filler, so that the Moved row is a plain version.
	keyStays bool
}

// The values of replay.next that are no rows.
const endOfList, replaced int32 = -1, -2

// keepLatest leaves the latest state of the rows, and sets their states. The first of them are settled already.
func (x *indexing) keepLatest(settled int, h history, scratch *arena.Arena) error {
	keys, err := x.encodeKeys(0, scratch)
	if err != nil {
		return err
	}
	rows := x.rows.length
	r := &replay{
		indexing: x, history: h, settled: settled,
		records: x.rows.vectors[change.Position(x.Table())].(*column.Bytes),
		firsts:  (&key.Index{Arena: scratch}).Build(keys, nil),
		heads:   arena.Repeat(scratch, endOfList, rows), next: arena.Repeat(scratch, replaced, rows),
		sources: map[int32][]int32{}, emptiedAt: map[int32]int32{},
	}
	for row := range int32(rows) {
		if err := r.take(row); err != nil {
			return err
		}
	}
	kept, states := arena.Make[int32](scratch, rows)[:0], arena.Make[state](scratch, rows)[:0]
	for row := range int32(rows) {
		if kind, isKept := r.outcome(row); isKept {
			kept, states = append(kept, row), append(states, current(kind))
		}
	}
	x.keep(kept, r.sources)
	x.states = states
	return nil
}

func (r *replay) recordOf(row int32) change.Record {
	if from := r.sources[row]; from != nil {
		row = from[change.Position(r.Table())]
	}
	return change.Parse(r.records.At(int(row)))
}

// take makes a row the last of its key in its partition.
func (r *replay) take(row int32) error {
	record, first, partition := r.recordOf(row), r.firsts[row], r.rows.notes.At(int(row)).partition
	isNew := int(row) >= r.settled
	switch {
	case record.Kind == change.Truncate:
		r.emptiedAt[partition] = row
		return nil
	case first < 0 && record.Kind == change.Delete && record.Is(change.Exact) && !r.bad.canMark:
		return retry.Transient{Err: errors.New("a row whose key is NULL has changed, and nothing says which")}
	case first < 0:
		// No join that equates the key can find such a row, and no later change can end it.
		if record.Kind != change.Delete && !r.bad.canMark {
			r.next[row] = endOfList
		}
		r.beforeDelete, r.keyStays = nil, false
		return nil
	}
	link := &r.heads[first]
	for *link != endOfList && r.rows.notes.At(int(*link)).partition != partition {
		link = &r.next[*link]
	}
	if isNew {
		previous := *link
		if previous == endOfList {
			previous = r.latestOf(first)
		}
		if hasEffect, err := r.complete(row, record, previous); err != nil || !hasEffect {
			return err
		}
	}
	r.next[row] = endOfList
	if old := *link; old != endOfList {
		r.next[row], r.next[old] = r.next[old], replaced
		delete(r.sources, old)
	}
	*link = row
	return nil
}

// complete checks a change against the previous row of its key, if there is one, and takes from that what the log has
// left out.
func (r *replay) complete(row int32, record change.Record, previous int32) (hasEffect bool, err error) {
	isMoved := record.Kind == change.Moved && !r.keyStays
	r.keyStays = false
	switch {
	case record.Is(change.Doubtful) && (previous == endOfList || !r.confirms(previous, &record)):
		if record.Is(change.OldKey) {
			r.keyStays = true // filler is no sign that the update changed its key
			return false, nil
		}
		return false, r.bad.skip(r.locate(int64(row)), change.ErrFiller.Error())
	case record.Kind == change.Delete:
		r.beforeDelete = r.valuesOf(previous)
	case record.Is(change.Exact) && r.valuesOf(previous) != nil && !r.isGone(previous):
		// Within a transaction a key may pass from one row to another, which a new load sorts out.
		return false, retry.Transient{Err: errors.New(r.describeRepeat(int(previous), int(row)) +
			"; a table that is followed needs a key that is unique")}
	}
	if record.Unchanged == "" {
		return true, nil
	}
	earlier := r.valuesOf(previous)
	if isMoved {
		earlier = r.beforeDelete
	}
	sources := slices.Repeat([]int32{row}, len(r.rows.vectors))
	for vector := range record.UnchangedVectors() {
		if earlier == nil {
			return r.takeBad(row, record, change.NoEarlierValue(r.Table().Read()[vector]))
		}
		sources[vector] = earlier[vector]
	}
	r.sources[row] = sources
	return true, nil
}

func (r *replay) confirms(previous int32, deletion *change.Record) bool {
	earlier := r.recordOf(previous)
	if earlier.Kind == change.Bad {
		earlier.Fields = ""
	}
	return deletion.IsConfirmedBy(&earlier)
}

// valuesOf returns the row that has each vector's value for a row, or nil if that has no values.
func (r *replay) valuesOf(row int32) []int32 {
	if row == endOfList {
		return nil
	}
	if kind := r.recordOf(row).Kind; kind == change.Delete || kind == change.Bad {
		return nil
	}
	if from := r.sources[row]; from != nil {
		return from
	}
	return slices.Repeat([]int32{row}, len(r.rows.vectors))
}

// takeBad deals with a change that was read, and cannot be completed.
func (r *replay) takeBad(row int32, record change.Record, message string) (hasEffect bool, err error) {
	at := r.locate(int64(row))
	if !r.keepsBadRows() {
		return false, r.bad.skip(at, message)
	}
	r.markBad(&record, at, message, r.keyOf(r.rows.vectors, int(row)))
	sources := slices.Repeat([]int32{row}, len(r.rows.vectors))
	sources[change.Position(r.Table())] = int32(r.records.Len())
	r.sources[row] = sources
	var added column.Bytes
	added.Extend(record.Append(nil))
	column.AppendIn(r.rows.arena, []column.Vector{r.records}, []column.Vector{&added}, 0, 1)
	return true, nil
}

// isGone reports whether a truncate or a whole snapshot has ended a row.
func (r *replay) isGone(row int32) bool {
	if len(r.truncates) > 0 {
		own := r.rows.notes.At(int(row))
		if at, isEmptied := r.emptiedAt[own.partition]; isEmptied && row < at {
			return true
		}
		for partition, truncate := range r.truncates {
			if partition != own.partition && truncate.ends(own, r.recordOf(row)) {
				return true
			}
		}
	}
	return len(r.endings) > 0 && r.endings.Gone(new(r.recordOf(row))) != change.Never
}

// latestOf returns the row that a key has so far, or endOfList.
func (r *replay) latestOf(first int32) int32 {
	latest := endOfList
	for row := r.heads[first]; row != endOfList; row = r.next[row] {
		if !r.isGone(row) && (latest == endOfList || r.rows.notes.At(int(row)).isAfter(r.rows.notes.At(int(latest)))) {
			latest = row
		}
	}
	return latest
}

// tombstoneLife is how long a topic's delete is kept against an older message of another partition. It is Kafka's
// default for delete.retention.ms, after which a new load would not see the delete either.
const tombstoneLife = 24 * time.Hour

// outcome says what a row is in the latest state.
func (r *replay) outcome(row int32) (_ kind, isKept bool) {
	if r.next[row] == replaced || r.isGone(row) {
		return hidden, false
	}
	latest := row
	if first := r.firsts[row]; first >= 0 {
		latest = r.latestOf(first)
	}
	switch kind := r.recordOf(latest).Kind; {
	case kind == change.Delete:
		arrived := time.Unix(int64(r.rows.notes.At(int(latest)).arrived), 0)
		return hidden, r.partitions > 1 && time.Since(arrived) < tombstoneLife
	case row != latest:
		return hidden, true
	case kind == change.Bad:
		return bad, true
	}
	return shown, true
}

// hideUnwanted hides the rows that delete_when deletes, or that where leaves out. They stay for the values that later
// changes leave out. It returns what is wrong with the rows on which either has failed, which are then bad.
func (x *indexing) hideUnwanted() (faults map[int32]string) {
	faults = map[int32]string{}
	apply := func(condition filter, isWanted bool) {
		_ = x.rows.inBatches(func(columns column.Set, b *flow.Batch, first int) error {
			passing, states := condition(columns, b, nil), x.states[first:]
			for _, reject := range b.Tally.Rejects {
				if row := int32(reject.Position); states[row].kind() == shown {
					states[row] = current(bad)
					faults[int32(first)+row] = x.locate(int64(first)+reject.Position) + faultSeparator + reject.Message
				}
			}
			for row := range int32(b.Len) {
				passes := len(passing) > 0 && passing[0] == row
				if passes {
					passing = passing[1:]
				}
				if passes != isWanted && states[row].kind() == shown {
					states[row] = current(hidden)
				}
			}
			return nil
		})
	}
	if x.deletes != nil {
		apply(x.deletes, false)
	}
	if x.where != nil {
		apply(x.where, true)
	}
	return faults
}
