package table

import (
	"bytes"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// neighbour is the version of a key that is next to some time, on one side of it.
type neighbour struct {
	time int64
	// row is where the Finder's result has its values. It is key.Miss for a delete that has none.
	row              int32
	exists, isDelete bool
}

func neighbourOf(v version) neighbour {
	return neighbour{time: v.time, row: v.stored(), exists: true, isDelete: v.row < 0}
}

func deleteAt(time int64) neighbour { return neighbourOf(version{time: time, row: key.Miss}) }

// side is one search for each row of a batch.
type side struct {
	// limits are in the table's ticks. A search backward finds the last version up to the limit, and a search forward
	// the first one after it.
	limits     []int64
	neighbours []neighbour
}

// start sets each limit to the latest time with to digits that is at or before the row's, or if strict, before it.
func (side *side) start(times []int64, from, to int, strict bool) {
	side.neighbours = column.Resize(side.neighbours, len(times))
	side.limits = append(side.limits[:0], times...)
	if strict || from != to {
		for row, t := range times {
			side.limits[row] = ticks.AsOf(t, from, to, strict)
		}
	}
}

// seek sets the neighbours of some rows, which have keys. direction is Backward or Forward.
func (f *Finder) seek(s *Snapshot, side *side, direction Direction, rows []int32) error {
	s.table.mutex.RLock()
	f.seekInMemory(s, side, direction, rows)
	if !s.hasSpill {
		s.table.mutex.RUnlock()
		return nil
	}
	f.copyNeighbours(s, side, rows)
	s.table.mutex.RUnlock()
	return f.seekSpilled(s, side, direction, rows)
}

func (f *Finder) seekInMemory(s *Snapshot, side *side, direction Direction, rows []int32) {
	m := s.memory
	var longest int32
	f.searches = f.searches[:0]
	for _, row := range rows {
		side.neighbours[row] = neighbour{}
		// The keys may have outgrown a memory that the table has left.
		if code := f.codes[row]; uint(code) < uint(len(m.spans)) && m.spans[code].length > 0 {
			list := m.spans[code]
			f.searches = append(f.searches,
				search{time: side.limits[row], start: list.start, length: list.length, row: row})
			longest = max(longest, list.length)
		}
	}
	f.narrowSearches(m, longest)
	for _, c := range f.searches {
		code := f.codes[c.row]
		list, past := m.list(code), c.start-m.spans[code].start
		if list[past].time <= c.time {
			past++
		}
		if direction == Backward {
			side.neighbours[c.row] = lastSeen(list[:past], s.visible)
		} else {
			side.neighbours[c.row] = firstSeen(list[past:], s.visible)
		}
	}
}

// lastSeen returns the last of some versions that a snapshot sees.
func lastSeen(list []version, visible int32) neighbour {
	for at := len(list) - 1; at >= 0; at-- {
		if list[at].sequence < visible {
			return neighbourOf(list[at])
		}
	}
	return neighbour{}
}

// firstSeen returns, of the earliest time at which a snapshot sees one of some versions, the last that it sees.
func firstSeen(list []version, visible int32) neighbour {
	for at, v := range list {
		if v.sequence >= visible {
			continue
		}
		if !isReplaced(list, at) {
			return neighbourOf(v)
		}
		return lastSeen(list[:after(list, v.time)], visible)
	}
	return neighbour{}
}

// resetCopies makes the finder's own columns the result, as rows of the spill may be added to it.
func (f *Finder) resetCopies(s *Snapshot) {
	if f.scratch == nil {
		f.copies, f.scratch = s.table.definition.NewSet(), s.table.definition.NewSet()
	}
	column.ResetAll(f.copies.Vectors())
	f.copied = 0
	f.found.Columns = f.copies
}

// copyNeighbours moves the values of some rows' neighbours from the memory to the finder's own columns.
func (f *Finder) copyNeighbours(s *Snapshot, side *side, rows []int32) {
	f.gathered = f.gathered[:0]
	for _, row := range rows {
		if n := &side.neighbours[row]; n.exists && n.row >= 0 {
			f.gathered = append(f.gathered, n.row)
			n.row = f.copied
			f.copied++
		}
	}
	scratch := f.scratch.Vectors()
	for i, vector := range scratch {
		vector.Gather(s.memory.vectors[i], f.gathered)
	}
	column.AppendRanges(f.copies.Vectors(), scratch, 0, len(f.gathered))
}

// seekSpilled replaces the neighbours for which the spill has a nearer version.
func (f *Finder) seekSpilled(s *Snapshot, side *side, direction Direction, rows []int32) error {
	storage := &s.table.storage.Storage
	f.probes.reset()
	for _, row := range rows {
		limit, n := side.limits[row], side.neighbours[row]
		if direction == Forward && limit == ticks.End {
			continue
		} else if direction == Forward {
			limit++
		}
		asked := probe{row: row, inMemory: n.exists, memoryTime: n.time}
		f.probes.add(storage.Number, f.texts.At(int(row)), limit, asked)
	}
	var lastKey []byte
	packer := storage.PackerOf(f.copies)
	take := func(row int32, k, v []byte) {
		side.neighbours[row] = deleteAt(timeOf(k))
		if len(v) == 1 {
			return
		}
		if !bytes.Equal(k, lastKey) {
			packer.Unpack(v[1:])
			lastKey = append(lastKey[:0], k...)
			f.copied++
		}
		side.neighbours[row].row, side.neighbours[row].isDelete = f.copied-1, v[0] == isDelete
	}
	if direction == Forward {
		return f.probes.askForward(storage.Spill, take)
	}
	return f.probes.ask(storage.Spill, take)
}
