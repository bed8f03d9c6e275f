package table

import (
	"bytes"
	"encoding/binary"

	"github.com/lookupgen/lookupgen/runtime/internal/radix"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/intern"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// A spill and a journal store each version as an entry. Its key is the table's number, the version's key and its time.
// Its value is isVersion or isDelete, and then the version's row if it has one. Checkpoints hold these bytes.
const timeBytes = 8

// EntryFunc is given an entry, which is valid until it returns.
type EntryFunc = func(k, v []byte) error

// Spill is a sorted store of entries on disk. It is an interface so that only the jobs that can spill link Pebble.
type Spill interface {
	// Put takes effect by Flush at the latest. Of entries with one key, the last wins.
	Put(k, v []byte) error
	Flush() error
	Remove(keys *column.Bytes) error
	// Scan yields the entries with keys from one up to another, in order.
	Scan(from, to []byte, yield EntryFunc) error
	// Floors yields, for each of the keys in the order given, the last entry of the same table that is not after that
	// key, if there is one. It may be called from any goroutine.
	Floors(keys *column.Bytes, order []int32, yield func(n int32, k, v []byte)) error
	// Ceilings is Floors for the first entry that is not before each key.
	Ceilings(keys *column.Bytes, order []int32, yield func(n int32, k, v []byte)) error
}

// Packer is the row serializer of a generated struct. It packs the columns in the order of their names, so that a spec
// may list them in any order.
type Packer interface {
	Pack(dst []byte, row int) []byte
	// Unpack appends the row that src starts with. It panics if the row is cut short.
	Unpack(src []byte) (rest []byte)
}

// Storage is how a table keeps versions outside memory.
type Storage struct {
	// Number tells the table's entries from the others in the spill and the journal.
	Number byte
	// PackerOf returns the Packer of a set that the table's definition has made.
	PackerOf func(column.Set) Packer
	Spill    Spill
	// AwaitSnapshots returns once no snapshot that was taken so far is in use.
	AwaitSnapshots func() error
}

type storage struct {
	Storage
	// spilled counts the table's entries in the spill, or more.
	spilled int
	journal EntryFunc
	probes  probes
	k, v    []byte
}

// IsEntryKey reports whether some bytes are long enough to be the key of an entry.
func IsEntryKey(k []byte) bool { return len(k) > timeBytes }

func timeOf(entryKey []byte) int64 {
	return int64(binary.BigEndian.Uint64(entryKey[len(entryKey)-timeBytes:]) ^ 1<<63)
}

func appendEntryKey(dst []byte, number byte, k string, time int64) []byte {
	dst = append(dst, number)
	dst = append(dst, k...)
	return key.AppendInt(dst, time)
}

// isOfSameKey reports whether an entry's key has the same table and key as another's.
func isOfSameKey(entryKey, other []byte) bool {
	return bytes.HasPrefix(entryKey, other[:len(other)-timeBytes])
}

func (t *Table) yieldEntry(code int32, v version, yield EntryFunc) error {
	s := &t.storage
	s.k = appendEntryKey(s.k[:0], s.Number, t.memory.keys.Values.At(int(code)), v.time)
	s.v = append(s.v[:0], isVersion)
	if v.row < 0 {
		s.v[0] = isDelete
	}
	if v.stored() >= 0 {
		s.v = t.memory.packer.Pack(s.v, int(v.stored()))
	}
	return yield(s.k, s.v)
}

// unpack returns the version of an entry, after appending its row to the memory.
func (t *Table) unpack(k, v []byte) version {
	unpacked := version{time: timeOf(k), row: key.Miss}
	if len(v) > 1 {
		t.memory.packer.Unpack(v[1:])
		unpacked.row = t.memory.grew(1)
	}
	if v[0] == isDelete {
		unpacked.row = hide(unpacked.row)
	}
	return unpacked
}

// JournalTo has the table yield the entry of every version that it is given from here on.
func (t *Table) JournalTo(journal EntryFunc) { t.storage.journal = journal }

// Restore adds the version of an entry, before any snapshot is taken. It panics if the entry is cut short.
func (t *Table) Restore(k, v []byte) {
	code := t.memory.keys.Add(value.View(k[1 : len(k)-timeBytes]))
	t.memory.coverKeys()
	restored := t.unpack(k, v)
	t.memory.put(code, restored)
	t.expiry.add(restored.time)
	if t.records >= 0 && t.isProvisional(restored) {
		t.replay.lastProvisional = max(t.replay.lastProvisional, restored.time)
	}
}

// Entries yields the entry of every version. Of two with one key, the second counts.
func (t *Table) Entries(yield EntryFunc) error {
	if t.storage.spilled > 0 {
		if err := t.storage.scan(yield); err != nil {
			return err
		}
	}
	return t.memoryEntries(yield)
}

func (s *Storage) scan(yield EntryFunc) error {
	return s.Spill.Scan([]byte{s.Number}, []byte{s.Number + 1}, yield)
}

func (t *Table) memoryEntries(yield EntryFunc) error {
	t.mergeStrays()
	for code := range int32(len(t.memory.spans)) {
		list := t.memory.list(code)
		for at, v := range list {
			if isReplaced(list, at) {
				continue
			}
			if err := t.yieldEntry(code, v, yield); err != nil {
				return err
			}
		}
	}
	return nil
}

// SpillAll moves every version from memory to the spill.
func (t *Table) SpillAll() error {
	s := &t.storage
	if t.memory.rows+t.memory.count == 0 {
		return nil
	}
	if err := s.AwaitSnapshots(); err != nil {
		return err
	}
	if err := t.memoryEntries(s.Spill.Put); err != nil {
		return err
	}
	s.spilled += t.memory.count
	t.memory = t.newMemory(new(intern.Strings))
	return s.Spill.Flush()
}

func (t *Table) pruneSpilled(passed int64) error {
	s := &t.storage
	if s.spilled == 0 {
		return nil
	}
	if err := s.AwaitSnapshots(); err != nil {
		return err
	}
	const removedAtOnce = 4096
	var expired column.Bytes
	var last []byte
	s.spilled = 0
	err := s.scan(func(k, _ []byte) error {
		if isOfSameKey(last, k) && timeOf(k) <= passed {
			expired.Append(value.View(last))
		} else {
			s.spilled++
		}
		last = append(last[:0], k...)
		if expired.Len() < removedAtOnce {
			return nil
		}
		defer expired.Reset()
		return s.Spill.Remove(&expired)
	})
	if err != nil {
		return err
	}
	return s.Spill.Remove(&expired)
}

// probes are questions for the spill: which version a key has at a time.
type probes struct {
	// keys has, for each, the key of the entry that would have exactly its time.
	keys   column.Bytes
	probes []probe
	sorter radix.Sorter
	order  []int32
}

type probe struct {
	// row is whatever tells the caller which question it is.
	row int32
	// inMemory is set if the memory has an answer, and memoryTime is its time. A spilled version must be nearer.
	inMemory   bool
	memoryTime int64
}

func (p *probes) reset() {
	p.keys.Reset()
	p.probes = p.probes[:0]
}

func (p *probes) add(number byte, k string, time int64, added probe) {
	p.keys.Extend(appendEntryKey(p.keys.Data, number, k, time))
	p.probes = append(p.probes, added)
}

// ask yields the entries that answer probes better than the memory, in the order of their keys.
func (p *probes) ask(spill Spill, yield func(row int32, k, v []byte)) error {
	if len(p.probes) == 0 {
		return nil
	}
	p.order = p.sorter.Sort(p.order, &p.keys)
	return spill.Floors(&p.keys, p.order, func(n int32, k, v []byte) {
		asked := p.probes[n]
		if isOfSameKey(k, value.Raw(p.keys.At(int(n)))) && (!asked.inMemory || timeOf(k) > asked.memoryTime) {
			yield(asked.row, k, v)
		}
	})
}

// askForward is ask for the first version that each key has from a time on.
func (p *probes) askForward(spill Spill, yield func(row int32, k, v []byte)) error {
	if len(p.probes) == 0 {
		return nil
	}
	p.order = p.sorter.Sort(p.order, &p.keys)
	return spill.Ceilings(&p.keys, p.order, func(n int32, k, v []byte) {
		asked := p.probes[n]
		if isOfSameKey(k, value.Raw(p.keys.At(int(n)))) && (!asked.inMemory || timeOf(k) < asked.memoryTime) {
			yield(asked.row, k, v)
		}
	})
}

// versionAt returns the version that a key has at a time, or noVersion. It reads a spilled one back into the memory.
func (t *Table) versionAt(code int32, time int64) (v version, found bool, err error) {
	m, s := t.memory, &t.storage
	list := m.list(code)
	if len(list) > 0 && time < list[len(list)-1].time { // the newest is never a stray
		list = m.merged(code)
	}
	v = noVersion
	if at := after(list, time); at > 0 {
		v, found = list[at-1], true
	}
	if s.spilled == 0 {
		return v, found, nil
	}
	s.probes.reset()
	s.probes.add(s.Number, m.keys.Values.At(int(code)), time, probe{inMemory: found, memoryTime: v.time})
	err = s.probes.ask(s.Spill, func(_ int32, k, packed []byte) { v, found = t.unpack(k, packed), true })
	return v, found, err
}
