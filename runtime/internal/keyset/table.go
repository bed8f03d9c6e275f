package keyset

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"
)

// table is the keys in memory: a log of entries in the order in which they were added, and a hash table that finds the
// last entry of each key.
type table struct {
	isTimed bool
	// chunks are the log, which grows without being copied. An entry lies within one.
	chunks   [][]byte
	logBytes int
	entries  int
	// tidied is where the log ended at the last Tidy.
	tidied cursor

	// A slot is 0, or has the top half of a hash over the place of its entry plus one. A key's home is the top bits of
	// its hash, and probing goes on past the last home rather than wrap, so the slots are nearly in the order of their
	// hashes. The last slot is always 0.
	slots []uint64
	shift uint
	used  int

	// changes lets additions be undone. They are kept only while keepsChanges is set.
	changes      []change
	keepsChanges bool
}

// cursor is a place in the log.
type cursor struct{ chunk, offset int }

// change is what an addition did to a slot.
type change struct{ before, after uint64 }

const (
	chunkBits  = 16
	chunkBytes = 1 << chunkBits
	// mostLogBytes leaves the 32 bits of a place room for what is added between two calls of Tidy.
	mostLogBytes = 1 << 30
	slotBytes    = 8
)

// newTable returns a table with room for some keys.
func newTable(isTimed bool, keys int) table {
	t := table{isTimed: isTimed}
	t.makeSlots(max(bits.Len(uint(keys+keys/2)), 10))
	return t
}

func (t *table) makeSlots(homeBits int) {
	const tail = 512
	t.slots = make([]uint64, 1<<homeBits+1, 1<<homeBits+tail)
	t.shift = uint(64 - homeBits)
}

func (t *table) homes() int { return 1 << (64 - t.shift) }

// home takes a hash or a slot.
func (t *table) home(hash uint64) int { return int(hash >> t.shift) }

func (t *table) bytes() int { return t.logBytes + slotBytes*len(t.slots) }

// fits reports whether the table can take some more keys within a room. While it grows it has both sets of slots.
func (t *table) fits(room int) bool {
	if willGrow := 10*t.used > 7*t.homes(); willGrow {
		room -= 2 * slotBytes * len(t.slots)
	}
	return t.bytes() <= room && t.logBytes < mostLogBytes
}

func (t *table) entryOf(slot uint64) entry {
	place := uint32(slot) - 1
	return firstEntry(t.chunks[place>>chunkBits][place%chunkBytes:], t.isTimed)
}

// search returns the slot that has a key, or the empty one where it belongs.
func (t *table) search(key []byte, hash uint64) int {
	for at := t.home(hash); ; at++ {
		slot := t.slots[at]
		if slot == 0 || slot>>32 == hash>>32 && string(t.entryOf(slot).key) == string(key) {
			return at
		}
	}
}

func (t *table) find(key []byte, hash uint64) int64 {
	slot := t.slots[t.search(key, hash)]
	if slot == 0 {
		return Absent
	}
	return t.entryOf(slot).time
}

func (t *table) add(key []byte, hash uint64, time int64) {
	if 4*t.used > 3*t.homes() {
		t.grow()
	}
	at := t.search(key, hash)
	slot := hash>>32<<32 | uint64(t.log(key, time)+1)
	if t.keepsChanges {
		t.changes = append(t.changes, change{t.slots[at], slot})
	}
	if t.slots[at] == 0 {
		t.used++
	}
	t.set(at, slot)
}

func (t *table) set(at int, slot uint64) {
	t.slots[at] = slot
	if at == len(t.slots)-1 {
		t.slots = append(t.slots, 0)
	}
}

// log appends an entry, and returns its place.
func (t *table) log(key []byte, time int64) uint32 {
	size := binary.MaxVarintLen64 + len(key) + timeBytes
	last := len(t.chunks) - 1
	if last < 0 || len(t.chunks[last])+size > chunkBytes {
		t.chunks = append(t.chunks, make([]byte, 0, max(size, chunkBytes)))
		t.logBytes += max(size, chunkBytes)
		last++
	}
	place := last<<chunkBits | len(t.chunks[last])
	t.chunks[last] = appendEntry(t.chunks[last], key, time, t.isTimed)
	t.entries++
	return uint32(place)
}

func (t *table) grow() {
	old := t.slots
	t.makeSlots(64 - int(t.shift) + 1)
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		at := t.home(slot)
		for t.slots[at] != 0 {
			at++
		}
		t.set(at, slot)
	}
}

func (t *table) end() cursor {
	if len(t.chunks) == 0 {
		return cursor{}
	}
	last := len(t.chunks) - 1
	return cursor{last, len(t.chunks[last])}
}

// piecesFrom yields the log's bytes from a place on.
func (t *table) piecesFrom(from cursor) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for at := from; at.chunk < len(t.chunks); at = (cursor{chunk: at.chunk + 1}) {
			if !yield(t.chunks[at.chunk][at.offset:]) {
				return
			}
		}
	}
}

// entriesFrom yields the log's entries from a place on.
func (t *table) entriesFrom(from cursor) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		for piece := range t.piecesFrom(from) {
			for len(piece) > 0 {
				e := firstEntry(piece, t.isTimed)
				if !yield(e) {
					return
				}
				piece = piece[len(e.encoded):]
			}
		}
	}
}

func (t *table) undo(to Mark) {
	for _, c := range slices.Backward(t.changes[to.changes:]) {
		home := t.home(c.after)
		at := home + slices.Index(t.slots[home:], c.after)
		t.slots[at] = c.before
		if c.before == 0 {
			t.closeGap(at)
			t.used--
		}
		t.entries--
	}
	t.changes = t.changes[:to.changes]
	for len(t.chunks) > to.end.chunk+1 || len(t.chunks) > 0 && to.end == (cursor{}) {
		last := len(t.chunks) - 1
		t.logBytes -= cap(t.chunks[last])
		t.chunks = slices.Delete(t.chunks, last, last+1)
	}
	if len(t.chunks) > 0 {
		t.chunks[to.end.chunk] = t.chunks[to.end.chunk][:to.end.offset]
	}
}

// closeGap moves back the slots that an emptied one has cut off from their homes.
func (t *table) closeGap(gap int) {
	for at := gap + 1; t.slots[at] != 0; at++ {
		if t.home(t.slots[at]) <= gap {
			t.slots[gap], t.slots[at] = t.slots[at], 0
			gap = at
		}
	}
}

// sortSlots returns the slots that are in use, in the order of their hashes. The table then finds nothing more.
func (t *table) sortSlots() []uint64 {
	sorted := t.slots[:0]
	// An insertion sort takes linear time, as each slot is near its place.
	for _, slot := range t.slots {
		if slot == 0 {
			continue
		}
		at := len(sorted)
		sorted = append(sorted, slot)
		for ; at > 0 && sorted[at-1] > slot; at-- {
			sorted[at] = sorted[at-1]
		}
		sorted[at] = slot
	}
	return sorted
}
