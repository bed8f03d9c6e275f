package keyset

import (
	"fmt"
	"slices"
)

// Of a set's room, the filters may take five eighths and the indexes of blocks one. The table has what they leave.

func (s *Set) filterRoom() int { return s.config.Room / 8 * 5 }

func (s *Set) blockIndexRoom() int { return s.config.Room / 8 }

func (s *Set) tableRoom() int { return max(s.config.Room-s.indexBytes(), s.config.Room/4, leastRoom) }

func (s *Set) indexBytes() (bytes int) {
	for _, r := range s.runs {
		bytes += r.filter.bytes() + blockIndexBytes*cap(r.firsts)
	}
	return bytes
}

// extent is the size of some entries.
type extent struct{ entries, bytes int64 }

func extentOf(runs []*run) (sum extent) {
	for _, r := range runs {
		sum.entries += r.Entries
		sum.bytes += r.Size
	}
	return sum
}

// Tidy brings the set back within its room, and drops expired keys when that is worth its time. After an error the set
// can only be closed.
func (s *Set) Tidy() error {
	t := &s.recent
	t.changes, t.keepsChanges = t.changes[:0], false
	s.dropExpiredRuns()
	if s.config.IsTimed && (t.entries >= s.nextSweep || !t.fits(s.tableRoom())) {
		s.sweep()
	}
	if !t.fits(s.tableRoom()) {
		if err := s.spill(); err != nil {
			return fmt.Errorf("moving keys to disk: %w", err)
		}
	}
	t.tidied = t.end()
	return nil
}

func (s *Set) dropExpiredRuns() {
	s.runs = slices.DeleteFunc(s.runs, func(r *run) bool {
		for scope, latest := range r.latest {
			if latest >= s.floors[scope] {
				return false
			}
		}
		s.discard(r)
		return true
	})
}

// sweep makes the table again without its expired entries, if those are half of it.
func (s *Set) sweep() {
	live := 0
	for e := range s.recent.entriesFrom(cursor{}) {
		if s.isLive(e) {
			live++
		}
	}
	if old := s.recent; 2*live <= old.entries && old.entries > 0 {
		old.slots = nil
		s.startTable(live)
		for e := range old.entriesFrom(cursor{}) {
			if s.isLive(e) {
				s.Add(e.key, s.Hash(e.key), e.time)
			}
		}
	}
	const fewEntries = 256
	s.nextSweep = 2*s.recent.entries + fewEntries
}

// startTable replaces the table with an empty one that has room for some keys.
func (s *Set) startTable(keys int) {
	s.recent = newTable(s.config.IsTimed, keys)
	s.nextSweep = 0
	if s.stored != nil {
		s.stored.startJournal()
	}
}

// spill makes a run of the table.
func (s *Set) spill() error {
	t := &s.recent
	own, total := extent{int64(t.used), int64(t.logBytes)}, extentOf(s.runs)
	total = extent{total.entries + own.entries, total.bytes + own.bytes}
	err := s.writeRun(own, total, func(add func(entry, uint64)) error {
		for _, slot := range t.sortSlots() {
			e := t.entryOf(slot)
			add(e, s.Hash(e.key))
		}
		return nil
	})
	if err != nil {
		return err
	}
	s.startTable(0)
	if err := s.mergeNewest(); err != nil {
		return err
	}
	s.shrinkFilters()
	return nil
}

// mergeNewest merges the runs from the oldest one that the newer ones have outgrown by far. So about four of a size
// become one, and both the number of runs and the times that a key is written grow with the logarithm of the keys.
func (s *Set) mergeNewest() error {
	first, newer := len(s.runs), int64(0)
	for n, r := range slices.Backward(s.runs) {
		if newer > 0 && 5*r.Size <= 2*newer {
			first = n
		}
		newer += r.Size
	}
	if first == len(s.runs) {
		return nil
	}
	total, merged := extentOf(s.runs), slices.Clone(s.runs[first:])
	s.runs = slices.Delete(s.runs, first, len(s.runs))
	for _, r := range merged {
		r.filter, r.firsts, r.starts = nil, nil, nil // The new run needs their memory.
		defer s.discard(r)
	}
	return s.writeRun(extentOf(merged), total, func(add func(entry, uint64)) error { return s.mergeRuns(merged, add) })
}

// shrinkFilters halves the filters that have the most bits for each key, until all fit their room.
func (s *Set) shrinkFilters() {
	bytesOfKey := func(r *run) float64 { return float64(r.filter.bytes()) / float64(max(r.Entries, 1)) }
	for {
		var richest *run
		bytes := 0
		for _, r := range s.runs {
			bytes += r.filter.bytes()
			if r.filter.canHalve() && (richest == nil || bytesOfKey(r) > bytesOfKey(richest)) {
				richest = r
			}
		}
		if bytes <= s.filterRoom() || richest == nil {
			return
		}
		richest.filter = richest.filter.halved()
	}
}
