package table

import (
	"bytes"
	"sync"
	"time"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/intern"
	"github.com/lookupgen/lookupgen/runtime/internal/machine"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Snapshot is a table as it was at one moment. It is safe for concurrent use.
type Snapshot struct {
	// Of the table, a Finder uses only the mutex and what never changes.
	table  *Table
	memory *memory
	// visible is the first sequence number that came too late.
	visible  int32
	endings  change.Endings
	hasSpill bool
	// index finds the keys of a table that was read whole, and is nil for any other.
	index *key.Index
}

// Snapshot returns the table as it is. Later changes do not show in it.
func (t *Table) Snapshot() *Snapshot {
	t.mergeStrays()
	return &Snapshot{
		table: t, memory: t.memory, visible: t.memory.puts, endings: t.Log.Endings(), hasSpill: t.storage.spilled > 0,
	}
}

// IsWhole reports whether the table was read whole, and so has every version.
func (s *Snapshot) IsWhole() bool { return s.index != nil }

func (t *Table) mergeStrays() {
	if len(t.memory.strays) > 0 {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		t.memory.mergeStrays()
	}
}

// Found is the versions that some rows meet.
type Found struct {
	// Columns has the versions' values. If Guard is not nil, they may be read only while it is locked.
	Columns column.Set
	Guard   sync.Locker
	// Rows has the row of Columns that each meets, or key.Miss or key.NullKey.
	Rows []int32
	// EntriesRead counts the rows that have met a version, even a delete. It does not depend on what is spilled.
	EntriesRead int64
}

// Finder finds versions for one goroutine. It writes only to its own memory.
type Finder struct {
	// Digits is how many digits of a second the times have that it is given.
	Digits int
	// Strict passes over a version of exactly such a time.
	Strict    bool
	Direction Direction
	// Tolerance, unless it is nil, is how far from such a time a version may be.
	Tolerance *time.Duration
	// Keying is the number of the table's keying that made the keys.
	Keying int

	found Found
	// hasKey is negative for the rows that have no key.
	hasKey []int32
	times  []int64
	// open lists the rows that have no answer yet.
	open []int32
	// hasVersion tells which rows have met a version so far, and versionTimes has the times of those in memory.
	versionTimes []int64
	hasVersion   []bool

	keys      intern.Finder
	spareKeys key.Batch
	// texts has the keys as the table stores them, and numbered is room for that.
	texts    *column.Bytes
	numbered column.Bytes
	codes    []int32
	searches []search
	// middles has the version that each search reads next, for prefetching.
	middles []int32

	probes probes
	// copies has the rows that were found, if some may be in the spill.
	copies   column.Set
	gathered []int32

	nearby
}

// Find finds the version that each of some keys meets at its time. The result is valid until the next call.
func (f *Finder) Find(s *Snapshot, keys *key.Batch, times []int64) (*Found, error) {
	f.hasKey = keys.Keyed(f.hasKey)
	f.found = Found{Columns: s.memory.columns, Rows: append(f.found.Rows[:0], f.hasKey...)}
	if f.Direction != Backward || f.Tolerance != nil {
		return &f.found, f.findNearby(s, keys, times)
	}
	f.setTimes(times, s.table.clock.Digits())
	if s.index != nil {
		f.codes = s.index.Find(keys, f.codes)
		f.findInMemory(s)
		f.dropEnded(s)
		return &f.found, nil
	}

	texts := f.storedKeys(s, keys)
	guard := s.table.mutex.RLocker()
	guard.Lock()
	f.codes = f.keys.FindAll(s.memory.keys, f.codes, texts)
	f.findInMemory(s)
	if !s.hasSpill {
		f.dropEnded(s)
		guard.Unlock()
		f.found.Guard = guard
		return &f.found, nil
	}
	f.copyFound(s)
	guard.Unlock()

	err := f.findSpilled(s, texts)
	f.dropEnded(s)
	return &f.found, err
}

// setTimes sets, for each row, the latest time that its version may have, in the table's ticks.
func (f *Finder) setTimes(times []int64, digits int) {
	f.times = append(f.times[:0], times...)
	if f.Strict || f.Digits != digits {
		for row, t := range times {
			f.times[row] = ticks.AsOf(t, f.Digits, digits, f.Strict)
		}
	}
}

// findInMemory answers each row that has a key with what the memory has.
func (f *Finder) findInMemory(s *Snapshot) {
	f.open = column.Resize(f.open, len(f.codes))
	if s.memory.heads != nil && !s.hasSpill {
		f.findInHeads(s)
	} else {
		for row := range f.open {
			f.open[row] = int32(row)
		}
	}
	f.findInLists(s)
}

// findInHeads answers the rows that meet one of their key's last two versions, and leaves the others open.
func (f *Finder) findInHeads(s *Snapshot) {
	codes, heads, visible := f.codes, s.memory.heads, s.visible
	rows, times, open := f.found.Rows[:len(codes)], f.times[:len(codes)], f.open
	opened := 0
	ahead := machine.AheadIn(heads, codes)
	for row, code := range codes {
		ahead.Of(row)
		if uint(code) >= uint(len(heads)) || rows[row] < 0 {
			open[opened] = int32(row)
			opened++
			continue
		}
		// Which of the two it meets follows no pattern, so choosing takes no branch.
		h := &heads[code]
		v := &h[h[0].isTooLate(times[row], visible)&1]
		if v.isTooLate(times[row], visible) != 0 {
			open[opened] = int32(row)
			opened++
			continue
		}
		rows[row] = max(v.row, key.Miss)
	}
	f.open = open[:opened]
	f.found.EntriesRead = int64(len(codes) - opened)
}

// search is a binary search for a row, which has come down to a range of the versions.
type search struct {
	time        int64
	start       int
	length, row int32
}

// findInLists answers the rows that are open.
func (f *Finder) findInLists(s *Snapshot) {
	m, rows := s.memory, f.found.Rows
	f.versionTimes = column.Resize(f.versionTimes, len(rows))
	f.hasVersion = column.Resize(f.hasVersion, len(rows))
	clear(f.hasVersion)
	f.narrowSearches(m, f.startSearches(m))
	versions := m.versions
	for _, c := range f.searches {
		at, first := c.start, m.spans[f.codes[c.row]].start
		for at >= first && versions[at].isTooLate(c.time, s.visible) != 0 {
			at--
		}
		if at >= first {
			rows[c.row] = max(versions[at].row, key.Miss)
			f.hasVersion[c.row], f.versionTimes[c.row] = true, versions[at].time
			f.found.EntriesRead++
		}
	}
}

// narrowSearches moves each search to the last version up to its time, or else to the first of its list. The searches
// take each step together, and without a branch, so that their cache misses can be prefetched.
func (f *Finder) narrowSearches(m *memory, longest int32) {
	searches, versions := f.searches, m.versions
	f.middles = column.Resize(f.middles, len(searches))
	middles := f.middles
	for n, c := range searches {
		middles[n] = int32(c.start) + c.length/2
	}
	for ; longest > 1; longest -= longest / 2 {
		ahead := machine.AheadIn(versions, middles)
		for n := range searches {
			ahead.Of(n)
			c := &searches[n]
			half := c.length / 2
			isReached := value.IntFromBool(versions[c.start+int(half)].time <= c.time)
			c.start += int(half) & -int(isReached)
			c.length -= half
			middles[n] = int32(c.start) + c.length/2
		}
	}
}

// startSearches makes a miss of each open row that has a key, and starts a search if that key has versions. It returns
// the length of the longest search.
func (f *Finder) startSearches(m *memory) (longest int32) {
	rows, spans := f.found.Rows, m.spans
	searches := f.searches[:0]
	for _, row := range f.open {
		if rows[row] < 0 {
			continue
		}
		rows[row] = key.Miss
		// The keys may have outgrown a memory that the table has left.
		if code := f.codes[row]; uint(code) < uint(len(spans)) && spans[code].length > 0 {
			list := spans[code]
			searches = append(searches, search{time: f.times[row], start: list.start, length: list.length, row: row})
			longest = max(longest, list.length)
		}
	}
	f.searches = searches
	return longest
}

// copyFound moves the result to the finder's own columns, to which it may add rows.
func (f *Finder) copyFound(s *Snapshot) {
	if f.copies == nil {
		f.copies = s.table.definition.NewSet()
	}
	f.gathered = f.gathered[:0]
	for row, found := range f.found.Rows {
		if found >= 0 {
			f.found.Rows[row] = int32(len(f.gathered))
			f.gathered = append(f.gathered, found)
		}
	}
	for i, vector := range f.copies.Vectors() {
		vector.Gather(s.memory.vectors[i], f.gathered)
	}
	f.found.Columns = f.copies
}

// findSpilled replaces the answers for which the spill has a newer version.
func (f *Finder) findSpilled(s *Snapshot, keys *column.Bytes) error {
	storage := &s.table.storage.Storage
	f.probes.reset()
	for row := range f.found.Rows {
		if f.hasKey[row] >= 0 {
			asked := probe{row: int32(row), inMemory: f.hasVersion[row], memoryTime: f.versionTimes[row]}
			f.probes.add(storage.Number, keys.At(row), f.times[row], asked)
		}
	}
	last := int32(len(f.gathered)) - 1
	var lastKey []byte
	packer := storage.PackerOf(f.copies)
	return f.probes.ask(storage.Spill, func(row int32, k, v []byte) {
		if !f.hasVersion[row] {
			f.found.EntriesRead++
		}
		if len(v) == 1 || v[0] == isDelete {
			f.found.Rows[row] = key.Miss
			return
		}
		if !bytes.Equal(k, lastKey) {
			packer.Unpack(v[1:])
			lastKey = append(lastKey[:0], k...)
			last++
		}
		f.found.Rows[row] = last
	})
}

// millisecondDigits are the digits of the times in a change.Log.
const millisecondDigits = 3

// dropEnded turns into misses the versions that a whole snapshot of the change log had ended by the rows' times.
func (f *Finder) dropEnded(s *Snapshot) {
	if len(s.endings) == 0 {
		return
	}
	digits := s.table.clock.Digits()
	records := f.found.Columns.Vectors()[s.table.records].(*column.Bytes)
	for row, found := range f.found.Rows {
		if found < 0 {
			continue
		}
		record := change.Parse(records.At(int(found)))
		gone := s.endings.Gone(&record)
		if gone != change.Never && f.times[row] >= ticks.Latest(gone, millisecondDigits, digits, false) {
			f.found.Rows[row] = key.Miss
		}
	}
}
