package table

import (
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/arena"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/machine"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// Whole is all the rows of a table, in the order in which they were read.
type Whole struct {
	Definition
	Columns column.Set
	// Keys has the key of each row, and IsDeleted what delete_when says of it.
	Keys      *key.Batch
	IsDeleted []bool
	// Partitions has how many rows each partition of a change log has. They were read one after another.
	Partitions []int
	// Locate names the place where a row was read.
	Locate func(row int64) string
	// Arena is where the columns are, and where the versions go. It may be nil.
	Arena *arena.Arena
}

// Load returns the versions that the rows are. It keeps the columns, and may append to them. A key's code is its first
// row.
func Load(w Whole) (*Snapshot, error) {
	t := newTable(w.Definition)
	t.arena = w.Arena
	scratch := w.Arena.Like()
	defer scratch.Close()
	rows, index := w.Keys.Len(), &key.Index{Arena: w.Arena}
	t.memory = &memory{columns: w.Columns, vectors: w.Columns.Vectors(), rows: rows}
	times, missing := t.clock.ReadIn(scratch, t.memory.vectors)
	for row := range missing.Between(0, rows) {
		return nil, flow.BadRow(w.Locate(int64(row)), change.NoTime)
	}
	codes := index.Build(w.Keys, arena.Make[int32](scratch, rows))
	added := addedRows{codes: codes, times: times, isDeleted: w.IsDeleted}
	t.memory.makeLists(added.codes, w.Arena)
	if err := t.putWhole(w, added, scratch); err != nil {
		return nil, err
	}
	s := t.Snapshot()
	s.index = index
	t.replay, t.tails = replay{}, nil
	return s, nil
}

func (t *Table) putWhole(w Whole, added addedRows, scratch *arena.Arena) error {
	t.replay.whole = new(wholeLog)
	if t.records < 0 && w.Arena != nil {
		t.memory.fillLists(added)
		return nil
	} else if t.records < 0 {
		return t.putAll(added)
	}
	rows := len(added.codes)
	t.replay.whole = newWholeLog(rows, scratch)
	t.replay.isPastFirstSnapshot = arena.Make[bool](scratch, rows)
	records := new(column.Bytes)
	records.Swap(t.memory.vectors[t.records])
	t.replay.start(records, 0)
	for number, rows := range w.Partitions {
		t.follow(new(change.Partition), int32(number), rows)
	}
	if failed, err := t.replayAll(added, ticks.Beginning); err != nil {
		return flow.BadRow(w.Locate(int64(failed)), err.Error())
	}
	return nil
}

// fillLists is putAll for lists that have exactly the room they need. It sorts them afterwards, which unlike put takes
// no memory for the versions that are out of order.
func (m *memory) fillLists(added addedRows) {
	for row, code := range added.codes {
		if code < 0 {
			continue
		}
		v := version{time: added.times[row], row: int32(row), sequence: m.puts}
		if added.isDeleted[row] {
			v.row = key.Miss
		}
		list := m.lengthen(code, 1)
		list[len(list)-1] = v
		m.puts++
	}
	for code := range m.spans {
		slices.SortFunc(m.list(int32(code)), compareVersions)
	}
}

// makeLists gives each key room for exactly its rows.
func (m *memory) makeLists(codes []int32, in *arena.Arena) {
	m.spans = arena.Make[span](in, len(codes))
	for _, code := range codes {
		if code >= 0 {
			m.spans[code].room++
		}
	}
	total := 0
	for code := range m.spans {
		m.spans[code].start = total
		total += int(m.spans[code].room)
	}
	m.versions = arena.Make[version](in, total)
	if in == nil {
		machine.ExpectRandomReads(column.Reinterpret[byte](m.versions))
	}
}

// removeProvisional removes a key's versions after a time if all of them are provisional. Only a table that has neither
// snapshots nor a journal can do that.
func (t *Table) removeProvisional(code int32, time int64) {
	list := t.memory.merged(code)
	kept := after(list, time)
	if !slices.ContainsFunc(list[kept:], func(v version) bool { return !t.isProvisional(v) }) {
		t.memory.spans[code].length = int32(kept)
	}
}

// wholeLog is what only a change log that is read whole can know: the order in which a key's rows came. So it finds a
// row's unchanged values even where the times of the rows go backwards.
type wholeLog struct {
	// last has, by code, the number of a key's last row so far, or key.Miss.
	last []int32
	// rows has, by a row's number, the row of its version.
	rows []int32
	// repeats has the row of the last version with each key and time at which a change left values out.
	repeats map[moment]int32
}

type moment struct {
	code int32
	time int64
}

func newWholeLog(rows int, in *arena.Arena) *wholeLog {
	return &wholeLog{
		last: arena.Repeat(in, key.Miss, rows), rows: arena.Make[int32](in, rows), repeats: map[moment]int32{},
	}
}

// lastOf returns the version of a key's last row so far, without its time.
func (l *wholeLog) lastOf(code int32) (v version, exists bool) {
	if l.last[code] < 0 {
		return noVersion, false
	}
	return version{row: l.rows[l.last[code]]}, true
}

// repeated returns the version that a change had when it was first delivered, if it is a repeat, or else previous.
func (l *wholeLog) repeated(code int32, time int64, previous version) (v version, isRepeat bool) {
	if row, isRepeat := l.repeats[moment{code, time}]; isRepeat {
		return version{row: row}, true
	}
	return previous, false
}

// note records a row that has been replayed. original has its number, and the time in its column.
func (l *wholeLog) note(c *logged, original version) {
	l.last[c.code] = original.row
	l.rows[original.row] = c.row
	if c.Kind == change.Delete {
		return
	}
	at := moment{c.code, original.time}
	if _, isRepeat := l.repeats[at]; isRepeat || c.Unchanged != "" {
		l.repeats[at] = c.row
	}
}
