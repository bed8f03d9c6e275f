// Package table is the keyed table that is fed by changes. Each key has versions, which are ordered by time.
//
// One goroutine applies changes to a Table and takes snapshots. Any number of Finders read those meanwhile. A snapshot
// has exactly the versions that were applied before it was taken, and costs nothing to take or to drop:
//
//   - Rows and versions are only ever added to the memory that snapshots share, and each version has a sequence number.
//   - Pruning and spilling build new memory, and leave the old to the snapshots that still use it.
//   - The spill has no such history, so a table waits for its snapshots to be done with before it writes there.
//
// A table that is read whole is built by the same rules, with Load, and never changes afterwards.
package table

import (
	"context"
	"errors"
	"sync"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/arena"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/intern"
	"github.com/lookupgen/lookupgen/runtime/internal/machine"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Definition is what generated code knows of a table.
type Definition struct {
	Schema *schema.Table
	NewSet func() column.Set
	// Keyings has exactly one if the table is a change log, or is read whole.
	Keyings []Keying
	// DeleteWhen, unless it is nil, appends to deleted the rows that are deletes.
	DeleteWhen func(rows column.Set, b *flow.Batch, deleted []int32) []int32
}

// Table is a keyed table. Only one goroutine may call its methods.
type Table struct {
	// Log is what the table knows of the whole snapshots of its change log. A checkpoint stores it.
	Log change.Log

	definition Definition
	clock      ticks.Clock
	// records is the position of the vector of change records, or -1 if the table is no change log.
	records int

	// mutex keeps Finders out of the memory while it is added to.
	mutex  sync.RWMutex
	memory *memory

	// arena is nil unless the table was read whole, and is too large for memory.
	arena *arena.Arena

	replay  replay
	storage storage
	expiry  expiry
	// retired counts the bytes of memory that the table has left to its snapshots.
	retired int

	// The rest is room that each Apply uses again.
	keys      column.Bytes
	codes     []int32
	isDeleted []bool
	tails     []int32
}

// New returns an empty table. With the zero Storage it keeps every version, in memory.
func New(definition Definition, storage Storage) *Table {
	t := newTable(definition)
	t.storage.Storage = storage
	t.memory = t.newMemory(new(intern.Strings))
	return t
}

func newTable(definition Definition) *Table {
	return &Table{
		definition: definition,
		clock:      ticks.ClockOf(definition.Schema),
		records:    change.Position(definition.Schema),
		replay:     replay{lastProvisional: ticks.Beginning},
	}
}

// Count returns about how many versions the table has, spilled ones included.
func (t *Table) Count() int { return t.memory.count + t.storage.spilled }

// Bytes returns about how much memory the table takes.
func (t *Table) Bytes() int { return t.memory.bytes() }

// TakeRetired returns how many bytes of memory the table has replaced since the last call. They stay in use as long as
// an earlier snapshot does.
func (t *Table) TakeRetired() int {
	retired := t.retired
	t.retired = 0
	return retired
}

// RecordsOf returns the change records of some of the table's rows, or nil if it is no change log.
func (t *Table) RecordsOf(rows *flow.Rows) *column.Bytes {
	if t.records < 0 {
		return nil
	}
	return rows.Vectors[t.records].(*column.Bytes)
}

// The key of a change, and the value of a stored entry, start with one of these bytes.
const isVersion, isDelete = 0, 1

// KeyStage returns the stage that readies rows for Apply, on any goroutine. It sets the batch's Keys.
func (d Definition) KeyStage(rows column.Set) flow.Stage {
	keys := make([]encodedKeys, len(d.Keyings))
	var deleted []int32
	scratch := new(flow.Batch)
	return func(_ context.Context, b *flow.Batch, next func() error) error {
		for number, keying := range d.Keyings {
			keys[number].encode(keying, rows, b)
		}
		deleted = d.FindDeletes(rows, b, scratch, deleted[:0])
		b.Keys.Reset()
		rest := deleted
		for row := range b.Len {
			kind := byte(isVersion)
			if len(rest) > 0 && int(rest[0]) == row {
				kind = isDelete
				rest = rest[1:]
			}
			b.Keys.Extend(appendKeys(append(b.Keys.Data, kind), keys, row))
		}
		return next()
	}
}

// FindDeletes appends the rows for which delete_when is true, and rejects the rows for which it fails. A change that
// lacks its unchanged values is not rejected, because it is evaluated again once they have been filled in.
func (d Definition) FindDeletes(rows column.Set, b, scratch *flow.Batch, deleted []int32) []int32 {
	if d.DeleteWhen == nil {
		return deleted
	}
	records := change.Position(d.Schema)
	if records < 0 {
		return d.DeleteWhen(rows, b, deleted)
	}
	scratch.Number(b.Len)
	deleted = d.DeleteWhen(rows, scratch, deleted)
	for _, reject := range scratch.Tally.Take().Rejects {
		row := int(reject.Position)
		if change.Parse(rows.Vectors()[records].(*column.Bytes).At(row)).Unchanged == "" {
			b.Reject(row, reject.Reason, errors.New(reject.Message))
		}
	}
	return deleted
}

// KeyOf returns the only key of a row that has passed a KeyStage. It is empty if a part of the key is NULL.
func KeyOf(rows *flow.Rows, row int) string { return rows.Keys.At(row)[1:] }

// Changes is a range of rows that have passed a KeyStage.
type Changes struct {
	Rows     *flow.Rows
	From, To int
	// Times has the time of every row of Rows.
	Times []int64
	// Partition is how far the rows' partition of a change log has come, and PartitionNumber is its number.
	Partition       *change.Partition
	PartitionNumber int32
}

// Apply adds changes to the table. It returns the time from which each holds, which a change log may have moved. The
// times are valid until the next call. passed is the latest time that Prune may have been given.
func (t *Table) Apply(c Changes, passed int64) (times []int64, err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	m := t.memory
	for i, vector := range m.vectors {
		if i != t.records {
			vector.AppendRange(c.Rows.Vectors[i], c.From, c.To)
		}
	}
	if t.records < 0 {
		return c.Times[c.From:c.To], t.putByEachKeying(c, m.grew(c.To-c.From))
	}
	added := t.codeKeys(c, 0)
	t.replay.start(t.RecordsOf(c.Rows), c.From)
	t.follow(c.Partition, c.PartitionNumber, c.To-c.From)
	added.first = m.grew(c.To - c.From)
	if failed, err := t.replayAll(added, passed); err != nil {
		return nil, flow.BadRow(c.Rows.Origin.At(c.Rows.Positions[c.From+failed]), err.Error())
	}
	return t.replay.times, nil
}

// addedRows is rows that have been appended to the memory, and are to become versions. Each slice has an element a row.
type addedRows struct {
	first int32
	// codes has the code of each row's key, or a negative number if it has no key.
	codes []int32
	times []int64
	// isDeleted has what delete_when says of each row.
	isDeleted []bool
}

// putByEachKeying makes versions of changes whose rows are in the memory from first on.
func (t *Table) putByEachKeying(c Changes, first int32) error {
	for keying := range t.definition.Keyings {
		added := t.codeKeys(c, keying)
		added.first = first
		if err := t.putAll(added); err != nil {
			return err
		}
	}
	return nil
}

// codeKeys describes some changes under one keying, but for where their rows are. That is valid until the next call.
func (t *Table) codeKeys(c Changes, keying int) addedRows {
	hasSeveral := len(t.definition.Keyings) > 1
	t.keys.Reset()
	t.isDeleted = t.isDeleted[:0]
	for row := c.From; row < c.To; row++ {
		marked := c.Rows.Keys.At(row)
		if hasSeveral {
			t.keys.Append(nthKey(marked[1:], keying))
		} else {
			t.keys.Append(marked[1:])
		}
		t.isDeleted = append(t.isDeleted, marked[0] == isDelete)
	}
	t.codes = column.Resize(t.codes, t.keys.Len())
	t.memory.keys.CodeAll(t.codes, &t.keys, nil, 0)
	t.memory.coverKeys()
	for n := range t.codes {
		if t.keys.At(n) == "" {
			t.codes[n] = key.NullKey
		}
	}
	return addedRows{codes: t.codes, times: c.Times[c.From:c.To], isDeleted: t.isDeleted}
}

// putAll makes a version of each row that has a key, for a table that is no change log.
func (t *Table) putAll(added addedRows) error {
	t.tails = t.memory.tailsOf(t.tails, added.codes)
	lists := machine.AheadIn(t.memory.versions, t.tails)
	heads := machine.AheadIn(t.memory.heads, added.codes)
	for n, code := range added.codes {
		lists.Of(n)
		heads.Of(n)
		if code < 0 {
			continue
		}
		v := version{time: added.times[n], row: added.first + int32(n)}
		if added.isDeleted[n] {
			v.row = key.Miss
		}
		if err := t.put(code, v); err != nil {
			return err
		}
	}
	return nil
}

// put adds a version, which replaces any of the same key and time.
func (t *Table) put(code int32, v version) error {
	t.memory.put(code, v)
	if t.storage.PackerOf == nil { // it is neither pruned nor stored
		return nil
	}
	t.expiry.add(v.time)
	if t.storage.journal == nil {
		return nil
	}
	return t.yieldEntry(code, v, t.storage.journal)
}

// isDeletedRow evaluates delete_when for one row in memory.
func (t *Table) isDeletedRow(row int32) (bool, error) {
	one := t.definition.NewSet()
	for i, vector := range one.Vectors() {
		vector.Gather(t.memory.vectors[i], []int32{row})
	}
	var b flow.Batch
	b.Number(1)
	deleted := t.definition.DeleteWhen(one, &b, nil)
	if rejects := b.Tally.Rejects; len(rejects) > 0 {
		return false, errors.New(rejects[0].Message)
	}
	return len(deleted) > 0, nil
}
