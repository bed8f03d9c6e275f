package table

import (
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// A search with a direction or a tolerance needs the time of each version that it finds. It finds each row's neighbour
// on one side or on both (neighbours.go), and then chooses.

// Direction is where a row's version is looked for, seen from the row's time.
type Direction uint8

// The directions. A tie between the two sides of Nearest goes backward.
const (
	Backward Direction = iota
	Forward
	Nearest
)

// nearby is a Finder's room for such searches.
type nearby struct {
	// keyed lists the rows that have a key, and again the ones whose search must be repeated.
	keyed, again []int32
	// earlier and later have the neighbours that the rows choose from. passed has the version that holds where later
	// starts, which matters only if a whole snapshot ends it.
	earlier, later, passed side
	// scratch has rows on their way from the memory to the Finder's copies, and copied counts the rows of those.
	scratch column.Set
	copied  int32
}

// findNearby is Find for any direction and tolerance.
func (f *Finder) findNearby(s *Snapshot, keys *key.Batch, times []int64) error {
	f.findCodes(s, keys)
	f.keyed = f.keyed[:0]
	for row, answer := range f.hasKey {
		if answer >= 0 {
			f.keyed = append(f.keyed, int32(row))
		}
	}
	if s.hasSpill {
		f.resetCopies(s)
	} else if s.index == nil {
		f.found.Guard = s.table.mutex.RLocker()
	}
	if f.Direction != Forward {
		if err := f.findEarlier(s, times); err != nil {
			return err
		}
	}
	if f.Direction != Backward {
		if err := f.findLater(s, times); err != nil {
			return err
		}
	}
	f.choose(times, s.table.clock.Digits())
	return nil
}

// findCodes sets the code of each row's key, and unless the table was read whole, its stored form.
func (f *Finder) findCodes(s *Snapshot, keys *key.Batch) {
	if s.index != nil {
		f.codes = s.index.Find(keys, f.codes)
		return
	}
	f.texts = f.storedKeys(s, keys)
	s.table.mutex.RLock()
	defer s.table.mutex.RUnlock()
	f.codes = f.keys.FindAll(s.memory.keys, f.codes, f.texts)
}

// findEarlier finds each row's last version at or before its time.
func (f *Finder) findEarlier(s *Snapshot, times []int64) error {
	f.earlier.start(times, f.Digits, s.table.clock.Digits(), f.Strict)
	if err := f.seek(s, &f.earlier, Backward, f.keyed); err != nil || s.table.records < 0 {
		return err
	}
	s.table.mutex.RLock()
	defer s.table.mutex.RUnlock()
	log := f.logOf(s)
	for _, row := range f.keyed {
		n := &f.earlier.neighbours[row]
		if log.isEcho(n) {
			n.time = s.table.clock.At(log.vectors, int(n.row))
		}
		if end, isEnded := log.endOf(n); isEnded && end <= f.earlier.limits[row] {
			*n = deleteAt(end)
		}
	}
	return nil
}

// findLater finds each row's first version at or after its time.
func (f *Finder) findLater(s *Snapshot, times []int64) error {
	digits := s.table.clock.Digits()
	f.later.start(times, f.Digits, digits, !f.Strict)
	for rows := f.keyed; len(rows) > 0; rows = f.passEchoes(s, rows) {
		if err := f.seek(s, &f.later, Forward, rows); err != nil {
			return err
		}
	}
	if len(s.endings) == 0 {
		return nil
	}
	f.passed.start(times, f.Digits, digits, !f.Strict)
	if err := f.seek(s, &f.passed, Backward, f.keyed); err != nil {
		return err
	}
	s.table.mutex.RLock()
	defer s.table.mutex.RUnlock()
	log := f.logOf(s)
	for _, row := range f.keyed {
		n := &f.later.neighbours[row]
		if end, isEnded := log.endOf(n); isEnded && end == n.time {
			*n = deleteAt(end)
		}
		end, isEnded := log.endOf(&f.passed.neighbours[row])
		if isEnded && end > f.passed.limits[row] && (!n.exists || end < n.time) {
			*n = deleteAt(end)
		}
	}
	return nil
}

// passEchoes returns those of some rows whose later neighbour is an echo, and has their next search start after it.
func (f *Finder) passEchoes(s *Snapshot, rows []int32) []int32 {
	if s.table.records < 0 {
		return nil
	}
	s.table.mutex.RLock()
	defer s.table.mutex.RUnlock()
	log := f.logOf(s)
	f.again = f.again[:0]
	for _, row := range rows {
		if n := &f.later.neighbours[row]; log.isEcho(n) {
			f.later.limits[row] = n.time
			f.again = append(f.again, row)
		}
	}
	return f.again
}

// choose answers each row that has a key with its nearest neighbour, if that is within the tolerance.
func (f *Finder) choose(times []int64, digits int) {
	tolerance := ticks.Endless
	if f.Tolerance != nil {
		tolerance = ticks.GapOf(*f.Tolerance)
	}
	for _, row := range f.keyed {
		var best neighbour
		var gap ticks.Gap
		if f.Direction != Forward && f.earlier.neighbours[row].exists {
			best = f.earlier.neighbours[row]
			gap = ticks.Between(best.time, digits, times[row], f.Digits)
		}
		if f.Direction != Backward && f.later.neighbours[row].exists {
			later := f.later.neighbours[row]
			if ahead := ticks.Between(times[row], f.Digits, later.time, digits); !best.exists || gap.Exceeds(ahead) {
				best, gap = later, ahead
			}
		}
		f.found.Rows[row] = key.Miss
		if !best.exists || gap.Exceeds(tolerance) {
			continue
		}
		f.found.EntriesRead++
		if !best.isDelete {
			f.found.Rows[row] = best.row
		}
	}
}

// foundLog reads the change records of a Finder's neighbours.
type foundLog struct {
	vectors []column.Vector
	records *column.Bytes
	endings change.Endings
	digits  int
}

// logOf returns the foundLog of a change log. It may be used only while the table is locked for reading.
func (f *Finder) logOf(s *Snapshot) foundLog {
	vectors := f.found.Columns.Vectors()
	return foundLog{
		vectors: vectors, records: vectors[s.table.records].(*column.Bytes),
		endings: s.endings, digits: s.table.clock.Digits(),
	}
}

func (l *foundLog) isEcho(n *neighbour) bool {
	return n.exists && n.row >= 0 && change.Parse(l.records.At(int(n.row))).Flags&change.Echo != 0
}

// endOf returns the time of the delete that a whole snapshot implies, if one ends a neighbour.
func (l *foundLog) endOf(n *neighbour) (end int64, isEnded bool) {
	if len(l.endings) == 0 || !n.exists || n.isDelete {
		return 0, false
	}
	record := change.Parse(l.records.At(int(n.row)))
	gone := l.endings.Gone(&record)
	return max(ticks.Latest(gone, millisecondDigits, l.digits, false), n.time), gone != change.Never
}
