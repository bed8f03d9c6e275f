package table

import (
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/machine"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// Whole is all the rows of a table, in the order in which they were read.
type Whole struct {
	Definition
	Columns column.Set
	// Batch has the vectors of Columns. Each row's position is its number.
	Batch *flow.Batch
	// Partitions has how many rows each partition of a change log has. They were read one after another.
	Partitions []int
	// Locate names the place where a row was read.
	Locate func(row int64) string
}

// Load returns the versions that the rows are. It keeps the columns, and may append to them.
func Load(w Whole) (*Snapshot, error) {
	t := newTable(w.Definition)
	t.clock = ticks.ClockOf(w.Schema)
	index := new(key.Index)
	if _, err := t.load(w, index); err != nil {
		return nil, err
	}
	s := t.Snapshot()
	s.index = index
	t.replay, t.tails = replay{}, nil
	return s, nil
}

// Latest reduces the rows of a change log to its latest state: the last row of each key unless that is a delete, and
// the rows without a key. They keep their order and their positions.
func Latest(w Whole) error {
	t := newTable(w.Definition)
	added, err := t.load(w, new(key.Index))
	if err != nil {
		return err
	}
	log, endings := t.replay.whole, t.Log.Endings()
	var rows []int32
	w.Batch.Positions = w.Batch.Positions[:0]
	for n, code := range added.codes {
		v := version{row: int32(n)}
		switch {
		case code >= 0 && log.last[code] == int32(n):
			v.row = log.rows[n]
		case code >= 0 || added.isDeleted[n] || t.recordOf(v).Kind == change.Delete:
			continue
		}
		if v.row >= 0 && (len(endings) == 0 || endings.Gone(new(t.recordOf(v))) == change.Never) {
			rows = append(rows, v.row)
			w.Batch.Positions = append(w.Batch.Positions, int64(n))
		}
	}
	for _, vector := range t.memory.vectors {
		kept := vector.New()
		kept.Gather(vector, rows)
		vector.Swap(kept)
	}
	w.Batch.Len = len(rows)
	return nil
}

// load applies all the rows, whose vectors become the table's memory. A key's code is its first row.
func (t *Table) load(w Whole, index *key.Index) (addedRows, error) {
	added, err := t.describe(w, index)
	if err != nil {
		return added, err
	}
	m := &memory{columns: w.Columns, vectors: w.Columns.Vectors(), rows: w.Batch.Len}
	t.memory = m
	t.replay.whole = new(wholeLog)
	if t.hasTime() {
		m.makeLists(added.codes)
	}
	if t.records < 0 {
		return added, t.putAll(added)
	}

	t.replay.whole = newWholeLog(w.Batch.Len, t.hasTime())
	records := new(column.Bytes)
	records.Swap(m.vectors[t.records])
	t.replay.start(records, 0)
	for number, rows := range w.Partitions {
		t.follow(new(change.Partition), int32(number), rows)
	}
	if failed, err := t.replayAll(added, ticks.Beginning); err != nil {
		return added, flow.BadRow(w.Locate(int64(failed)), err.Error())
	}
	return added, nil
}

// describe evaluates the key, the time and delete_when of every row, and builds the index of the keys.
func (t *Table) describe(w Whole, index *key.Index) (added addedRows, err error) {
	keys := new(key.Batch)
	keys.Grow(w.Batch.Len)
	w.Keyings[0](w.Columns, w.Batch, keys)
	if err := FirstReject(w.Batch, w.Locate); err != nil {
		return added, err
	}
	added.codes = index.Build(keys, nil)
	if t.hasTime() {
		var missing *column.Nulls
		added.times, missing = t.clock.Read(w.Batch.Columns)
		for row := range missing.Between(0, w.Batch.Len) {
			return added, flow.BadRow(w.Locate(int64(row)), change.NoTime)
		}
	}
	added.isDeleted = make([]bool, w.Batch.Len)
	for _, row := range w.findDeletes(w.Columns, w.Batch, new(flow.Batch), nil) {
		added.isDeleted[row] = true
	}
	return added, FirstReject(w.Batch, w.Locate)
}

// FirstReject returns the error for the first row of a whole table on which an expression has failed, or nil.
func FirstReject(b *flow.Batch, locate func(row int64) string) error {
	if rejects := b.Tally.Rejects; len(rejects) > 0 {
		return flow.BadRow(locate(rejects[0].Position), rejects[0].Message)
	}
	return nil
}

// makeLists gives each key room for exactly its rows.
func (m *memory) makeLists(codes []int32) {
	m.spans = make([]span, len(codes))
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
	m.versions = make([]version, total)
	machine.ExpectRandomReads(column.Reinterpret[byte](m.versions))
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
	// repeats has the row of the last version with each key and time at which a change left values out. It is nil if
	// the table has no time.
	repeats map[moment]int32
}

type moment struct {
	code int32
	time int64
}

func newWholeLog(rows int, hasTime bool) *wholeLog {
	log := &wholeLog{last: slices.Repeat([]int32{key.Miss}, rows), rows: make([]int32, rows)}
	if hasTime {
		log.repeats = map[moment]int32{}
	}
	return log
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
	if l.repeats == nil || c.Kind == change.Delete {
		return
	}
	at := moment{c.code, original.time}
	if _, isRepeat := l.repeats[at]; isRepeat || c.Unchanged != "" {
		l.repeats[at] = c.row
	}
}
