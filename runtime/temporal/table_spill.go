package temporal

import (
	"bytes"

	"github.com/cockroachdb/pebble/v2"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// A version's entry has as its key the table's number, its own key and its time. Its value is isVersion or isDelete,
// and then any columns.
const timeBytes = 8

func (t *table) entry(k string, v version, yield entryFunc) error {
	t.k, t.v = key.AppendInt(append(append(t.k[:0], t.number), k...), v.time), append(t.v[:0], isVersion)
	if v.row < 0 {
		t.v[0] = isDelete
	}
	if v.stored() >= 0 {
		t.v = t.packer.Pack(t.v, int(v.stored()))
	}
	return yield(t.k, t.v)
}

// unpack returns the row of an entry's value, which it appends to the held vectors.
func (t *table) unpack(v []byte) int32 {
	if len(v) == 1 {
		return key.Miss
	}
	t.packer.Unpack(v[1:])
	if v[0] == isDelete {
		return hide(t.held.grew(1))
	}
	return t.held.grew(1)
}

func (t *table) heldEntries(yield entryFunc) error {
	for code := range t.held.versions {
		for _, v := range t.held.of(int32(code)) {
			if err := t.entry(t.held.keys.Values.At(code), v, yield); err != nil {
				return err
			}
		}
	}
	return nil
}

// entries yields every version. Of two with one key and time, the second counts.
func (t *table) entries(yield entryFunc) error {
	if t.spilled > 0 {
		if err := t.spill.scan([]byte{t.number}, []byte{t.number + 1}, yield); err != nil {
			return err
		}
	}
	return t.heldEntries(yield)
}

func (t *table) spillAll() error {
	if t.held.rows+t.held.count == 0 {
		return nil
	}
	t.spilled += t.held.count
	err := t.heldEntries(t.spill.put)
	t.held.clear()
	if err != nil {
		return err
	}
	return t.spill.flush()
}

// probes are the rows of a batch that must look in the spill.
type probes struct {
	// keys are those of the entries that they would meet exactly.
	keys   column.Bytes
	rivals []rival
	sorter key.Sorter
	order  []int32
}

// rival is the version in memory that a spilled one must be newer than.
type rival struct {
	row    int
	time   int64
	exists bool
}

func (p *probes) reset() {
	p.keys.Reset()
	p.rivals = p.rivals[:0]
}

func (p *probes) add(table byte, k string, t int64, row int, heldTime int64, isHeld bool) {
	p.keys.Extend(key.AppendInt(append(append(p.keys.Data, table), k...), t))
	p.rivals = append(p.rivals, rival{row, heldTime, isHeld})
}

// findSpilled answers the probes, in the order of their keys.
func (t *table) findSpilled(answer func(row int, v version), counts *flow.AsOfCounts) error {
	p := &t.probes
	if t.spilled == 0 || p.keys.Len() == 0 {
		return nil
	}
	p.order = p.sorter.Sort(p.order, &p.keys)
	return t.spill.iterate([]byte{t.number}, []byte{t.number + 1}, func(iterator *pebble.Iterator) error {
		var past, last []byte
		var lastRow int32
		for _, probe := range p.order {
			wanted, r := value.Raw(p.keys.At(int(probe))), p.rivals[probe]
			past = append(append(past[:0], wanted...), 0)
			if !iterator.SeekLT(past) {
				if err := iterator.Error(); err != nil {
					return failed(err)
				}
				continue
			}
			counts.StateEntriesRead++
			k, start := iterator.Key(), wanted[:len(wanted)-timeBytes]
			if !bytes.HasPrefix(k, start) || r.exists && r.time >= timeAt(k[len(start):]) {
				continue
			}
			if !bytes.Equal(k, last) {
				v, err := iterator.ValueAndErr()
				if err != nil {
					return failed(err)
				}
				last, lastRow = append(last[:0], k...), t.unpack(v)
				t.held.fetched += len(v)
			}
			answer(r.row, version{timeAt(k[len(start):]), lastRow})
		}
		return nil
	})
}

// dropFetched frees the rows that were read back from the spill, once they take much room. It keeps every version.
func (t *table) dropFetched() {
	if t.held.fetched > t.spill.memory/16 {
		t.held.compact(ticks.Beginning)
	}
}
