package lookup

import (
	"fmt"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/key"
)

const noRow = -1

// following is one pass over a change log, in its order. A key is known by its first row.
type following struct {
	*replaying
	clock ticks.Clock
	log   change.Log
	// records has those of the rows so far, with their places in the log.
	records column.Bytes
	// last has by key its last row in the log, and newest its row with the greatest time.
	last, newest []int32
	// older has by row the newest of its key before it.
	older []int32
	// beforeDelete is the row that the last delete ended, whose values a Moved row keeps.
	beforeDelete int32
	// repeats has the last row of each key and time at which a change left values out.
	repeats map[moment]int32
	// sources has, by vector, the row that each row's value comes from, if any comes from another.
	sources map[int][]int32
}

type moment struct {
	key  int32
	time int64
}

// followLog settles from when and until when each row of a change log holds, and fills in the values that it left out.
func (r *replaying) followLog() error {
	none := slices.Repeat([]int32{noRow}, len(r.firsts))
	f := &following{
		replaying: r, last: none, beforeDelete: noRow, repeats: map[moment]int32{}, sources: map[int][]int32{},
	}
	if r.versioned {
		f.clock, f.newest, f.older = ticks.ClockOf(r.Table()), slices.Clone(none), slices.Clone(none)
	}
	var partition change.Partition
	row, number := int32(0), int32(0)
	for i, p := range r.pieces {
		if r.isPartitioned && i > 0 && p.origin.Prefix != r.pieces[i-1].origin.Prefix {
			partition, number = change.Partition{}, number+1
		}
		for range p.positions {
			if err := f.follow(row, &partition, number); err != nil {
				return err
			}
			row++
		}
	}
	for i, rows := range f.sources {
		mended := r.vectors[i].New()
		mended.Gather(r.vectors[i], rows)
		r.vectors[i].Swap(mended)
	}
	if f.log.EndsRows() {
		r.gone = make([]int64, len(r.firsts))
		for row := range r.gone {
			record := change.Parse(f.records.At(row))
			r.gone[row] = f.log.Gone(&record)
		}
	}
	return nil
}

func (f *following) follow(row int32, p *change.Partition, partition int32) error {
	record := change.Parse(f.vectors[f.changes].(*column.Bytes).At(int(row)))
	if err := f.log.Follow(p, partition, &record); err != nil {
		return fmt.Errorf("%s: %w", f.locate(int64(row)), err)
	}
	f.records.Extend(record.Append(f.records.Data))
	k := f.firsts[row]
	if k < 0 {
		return nil
	}
	if record.Is(change.Doubtful) && !f.confirms(k, &record) {
		if !record.Is(change.OldKey) {
			return flow.BadRow(f.locate(int64(row)), change.ErrFiller.Error())
		}
		// Filler is no sign that the update changed its key.
		f.firsts[row], f.beforeDelete = key.Miss, noRow
		if next := f.firsts[row+1]; next >= 0 {
			f.beforeDelete = f.valuesOf(next)
		}
		return nil
	}
	err := f.keepUnchanged(row, &record)
	if f.versioned {
		f.place(row, &record, p)
	}
	f.last[k] = row
	return err
}

func (f *following) record(row int32) change.Record { return change.Parse(f.records.At(int(row))) }

func (f *following) confirms(k int32, doubtful *change.Record) bool {
	if f.last[k] == noRow {
		return false
	}
	last := f.record(f.last[k])
	return doubtful.IsConfirmedBy(&last)
}

// valuesOf returns the last row of a key, unless that is a delete.
func (f *following) valuesOf(k int32) int32 {
	if f.last[k] == noRow || f.records.At(int(f.last[k]))[0] == change.Delete {
		return noRow
	}
	return f.last[k]
}

// keepUnchanged gives each value that the log left out that of the key's row before.
// A change that is delivered again, as after a connector's restart, gets those that it had the first time.
func (f *following) keepUnchanged(row int32, record *change.Record) error {
	earlier := f.valuesOf(f.firsts[row])
	switch record.Kind {
	case change.Delete:
		f.beforeDelete = earlier
		return nil
	case change.Moved:
		earlier = f.beforeDelete
	}
	if f.versioned {
		at := moment{f.firsts[row], f.times[row]}
		first, isRepeat := f.repeats[at]
		if isRepeat {
			earlier = first
		}
		if isRepeat || record.Unchanged != "" {
			f.repeats[at] = row
		}
	}
	for i := range record.UnchangedVectors() {
		if earlier == noRow {
			return flow.BadRow(f.locate(int64(row)), change.NoEarlierValue(f.Table().Read()[i]))
		}
		for len(f.sources[i]) < len(f.firsts) {
			f.sources[i] = append(f.sources[i], int32(len(f.sources[i])))
		}
		f.sources[i][row] = f.sources[i][earlier]
	}
	return nil
}

// place settles a row's time. The provisional rows of its key that would outlive it are moved back to that time, where
// the later row wins.
func (f *following) place(row int32, record *change.Record, p *change.Partition) {
	k := f.firsts[row]
	top := f.newest[k]
	var newest change.Newest
	if top != noRow && record.Is(change.Provisional) {
		newest = change.Newest{Exists: true, Time: f.times[top], Record: f.record(top)}
	}
	at := record.From(f.times[row], f.clock, p, &newest)
	f.times[row] = at
	older := top
	for ; older != noRow && f.times[older] > at; older = f.older[older] {
		if later := f.record(older); !later.Is(change.Provisional) {
			return // the change is an old one, and is delivered again
		}
	}
	for ; top != older; top = f.older[top] {
		f.times[top] = at
	}
	f.newest[k], f.older[row] = row, older
}
