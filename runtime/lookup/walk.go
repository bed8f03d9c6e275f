package lookup

import (
	"bytes"
	"math"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/arena"
	"github.com/lookupgen/lookupgen/runtime/internal/machine"
)

// limits are a probe's bounds as positions. A row passes if it comes before each in that bound's order.
type limits struct{ first, second int32 }

var noLimits = limits{math.MaxInt32, math.MaxInt32}

// reach flattens the second bound for a position of the groups. Where the bounds are intervals, the row that comes last
// by its start usually holds the probe, or else one that encloses that row does. So a walk seldom has to search.
type reach struct {
	// lead is that of the row's key.
	lead uint64
	// wider is the last position before this one whose key comes earlier, and so holds for more probes, or -1.
	wider int32
}

func (r *Ranges) findReaches(in *arena.Arena) {
	r.reaches = arena.Make[reach](in, len(r.groups.rows))
	for position := range r.reaches {
		own, wider := r.secondOf(position), int32(position-1)
		for wider >= 0 && r.secondOf(int(wider)) > own {
			wider = r.reaches[wider].wider
		}
		r.reaches[position] = reach{r.second.leads[own], wider}
	}
}

// starts has, for each row of a batch, the position at which its walk starts.
type starts struct {
	probes    []probe
	positions []int32
	// likely has the row of the table that each walk comes to first.
	likely []int32
}

// find searches the first bound for all rows at once. groups has the group of each.
func (s *starts) find(r *Ranges, groups []int32, bounds *Bounds) {
	const notAlike = -1
	s.probes, s.positions = column.Resize(s.probes, len(groups)), column.Resize(s.positions, len(groups))
	for row, group := range groups {
		s.probes[row], s.positions[row] = probe{}, notAlike
		if lead, isAlike := r.first.leadIn(bounds.First.Bytes(row)); isAlike && group >= 0 {
			from, to := r.groups.span(group)
			s.probes[row], s.positions[row] = probe{lead, int32(from), int32(to - from)}, int32(from)
		}
	}
	s.likely = column.Resize(s.likely, len(groups))
	r.first.searchAll(s.probes, s.likely)
	for row, group := range groups {
		from, p := s.positions[row], s.probes[row]
		isTied := p.from > from && from != notAlike && r.first.leads[p.from-1] == p.lead
		s.positions[row] = p.from
		if group >= 0 && (from == notAlike || isTied) {
			from, to := r.groups.span(group)
			s.positions[row] = int32(r.first.after(from, to, bounds.First.Bytes(row)))
		}
	}
	for row, position := range s.positions {
		s.likely[row] = max(position-1, 0)
	}
	machine.Prefetch(r.reaches, s.likely)
	for row := 0; row < len(groups) && len(r.groups.rows) > 0; row++ {
		s.likely[row] = r.groups.rows[s.likely[row]]
	}
}

// walk yields a row's candidates, from the greatest key of the first bound down.
type walk struct {
	ranges *Ranges
	// second is the probe's key of the second bound, and lead is its lead if isAlike is set.
	second  []byte
	lead    uint64
	isAlike bool
	// bounds is only complete once isSearched is set.
	bounds     limits
	isSearched bool
	// The candidates left are among the positions from from up to to.
	from, to int
}

func (r *Ranges) walk(group int32, probes *Bounds, row int) (w walk) {
	from, to := r.groups.span(group)
	w.start(r, from, r.first.after(from, to, probes.First.Bytes(row)), probes, row)
	return w
}

// start begins a walk of the positions from from up to to, which pass the first bound.
func (w *walk) start(r *Ranges, from, to int, probes *Bounds, row int) {
	w.ranges, w.from, w.to = r, from, to
	w.bounds, w.isSearched = limits{int32(to), noLimits.second}, r.least == nil
	if !w.isSearched {
		w.second = probes.Second.Bytes(row)
		w.lead, w.isAlike = r.second.leadIn(w.second)
	}
}

// limits returns the probe's bounds as positions.
func (w *walk) limits() limits {
	if !w.isSearched {
		second := &w.ranges.second
		w.bounds.second, w.isSearched = int32(second.after(0, len(second.rows), w.second)), true
	}
	return w.bounds
}

// next moves to to the next candidate, and reports whether there is one.
func (w *walk) next() bool {
	w.to--
	if w.ranges.least == nil {
		return w.to >= w.from
	}
	// Intervals may nest to any depth, and the tree then finds the candidate in fewer steps.
	const mostJumps = 8
	for jumps := 0; jumps < mostJumps && w.isAlike && w.to >= w.from; jumps++ {
		at := w.ranges.reaches[w.to]
		if at.lead < w.lead || at.lead == w.lead && w.holdsAt(w.to) {
			return true
		}
		w.to = int(at.wider)
	}
	return w.to >= w.from && w.climb()
}

func (w *walk) holdsAt(position int) bool {
	return bytes.Compare(w.ranges.second.keys.Bytes(int(w.ranges.groups.rows[position])), w.second) <= 0
}

// climb moves to to the last candidate that is not after it, and reports whether there is one.
func (w *walk) climb() bool {
	least, limit := w.ranges.least, w.limits().second
	leaves := len(least) / 2
	node := leaves + w.to
	// Up and to the left, to a subtree that holds a candidate; then down to its last.
	for least[node] >= limit {
		for node%2 == 0 {
			node /= 2
		}
		if node == 1 {
			w.to = -1
			return false
		}
		node--
	}
	for node < leaves {
		node = 2*node + 1
		if least[node] >= limit {
			node--
		}
	}
	w.to = node - leaves
	return w.to >= w.from
}
