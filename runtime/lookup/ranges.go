package lookup

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"sort"

	"github.com/lookupgen/lookupgen/runtime/internal/arena"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// Bounds has, for some rows, their side of one or two range conditions. Second is empty if there is one.
//
// A bound is a pair of order-preserving keys, and holds where the indexed row's key is at most the
// probing row's key. An upper bound is a lower one in descending order, so an interval is two bounds.
// A row whose expression failed has no key. The bound then holds against every row, which leaves it to
// the whole condition to raise the error, or to be false before it comes to that expression.
type Bounds struct{ First, Second key.Batch }

// Reset empties the bounds and keeps their memory.
func (b *Bounds) Reset() {
	b.First.Reset()
	b.Second.Reset()
}

func (b *Bounds) failed(row int) bool {
	return len(b.First.Bytes(row)) == 0 || b.Second.Len() > 0 && len(b.Second.Bytes(row)) == 0
}

// Ranges finds, among the rows of a group, those for which one or two bounds hold. It is safe for concurrent use.
type Ranges struct {
	// groups has its rows in the order of the first bound, so the rows that pass it are a prefix.
	groups groups
	first  sortedKeys
	// second has the second bound's keys in order. least is a binary tree over the
	// groups' rows, whose nodes hold the lowest position in second of a row under them.
	second sortedKeys
	least  []int32
	// failed has the groups with a row whose bound failed.
	failed map[int32]bool
}

// sortedKeys is the keys of some rows, with eight bytes of each at hand: the bytes after the prefix that all
// share, which for IPv4 is long.
type sortedKeys struct {
	keys   *key.Batch
	rows   []int32
	shared []byte
	leads  []uint64
}

func sharedStart(keys *key.Batch, rows []int32) (shared []byte) {
	for i, row := range rows {
		if i == 0 {
			shared = keys.Bytes(int(row))
		}
		for !bytes.HasPrefix(keys.Bytes(int(row)), shared) {
			shared = shared[:len(shared)-1]
		}
	}
	return shared
}

func leadOf(k []byte) uint64 {
	var lead [8]byte
	copy(lead[:], k)
	return binary.BigEndian.Uint64(lead[:])
}

// sortRuns sorts each run of rows, given by its end, in place.
func sortRuns(keys *key.Batch, rows, ends []int32, in, scratch *arena.Arena) sortedKeys {
	leads, shared := arena.Make[uint64](scratch, keys.Len()), sharedStart(keys, rows)
	for _, row := range rows {
		leads[row] = leadOf(keys.Bytes(int(row))[len(shared):])
	}
	var start int32
	for _, end := range ends {
		slices.SortFunc(rows[start:end], func(a, b int32) int {
			if leads[a] != leads[b] {
				return cmp.Compare(leads[a], leads[b])
			}
			return cmp.Or(bytes.Compare(keys.Bytes(int(a)), keys.Bytes(int(b))), cmp.Compare(a, b))
		})
		start = end
	}
	s := sortedKeys{keys, rows, shared, arena.Make[uint64](in, len(rows))}
	for i, row := range rows {
		s.leads[i] = leads[row]
	}
	return s
}

func (s *sortedKeys) at(position int) []byte { return s.keys.Bytes(int(s.rows[position])) }

func (s *sortedKeys) same(a, b int) bool {
	return s.leads[a] == s.leads[b] && bytes.Equal(s.at(a), s.at(b))
}

// after returns the first position from from up to to whose key is above k, or to. No key is above one that failed.
func (s *sortedKeys) after(from, to int, k []byte) int {
	if len(k) == 0 {
		return to
	}
	rest, sharesStart := bytes.CutPrefix(k, s.shared)
	if !sharesStart && bytes.Compare(k, s.shared) < 0 {
		return from
	} else if !sharesStart {
		return to
	}
	lead := leadOf(rest)
	return from + sort.Search(to-from, func(i int) bool {
		if s.leads[from+i] != lead {
			return s.leads[from+i] > lead
		}
		return bytes.Compare(s.at(from+i), k) > 0
	})
}

// NewRanges indexes rows by their bounds, which it keeps. firsts has the group of each row, as key.Index.Build gives
// it.
func NewRanges(firsts []int32, bounds *Bounds) *Ranges { return newRanges(firsts, bounds, nil) }

func newRanges(firsts []int32, bounds *Bounds, in *arena.Arena) *Ranges {
	scratch := in.Like()
	defer scratch.Close()
	r := &Ranges{groups: groups{arena: in}, failed: map[int32]bool{}}
	for row, group := range firsts {
		if group >= 0 && bounds.failed(row) {
			r.failed[group] = true
		}
	}
	g := &r.groups
	g.build(firsts, len(firsts))
	r.first = sortRuns(&bounds.First, g.rows, g.ends, in, scratch)
	if bounds.Second.Len() == 0 {
		return r
	}
	r.second = sortRuns(&bounds.Second, arena.Append(in, nil, g.rows...), []int32{int32(len(g.rows))}, in, scratch)
	positions := arena.Make[int32](scratch, bounds.Second.Len())
	for position, row := range r.second.rows {
		positions[row] = int32(position)
	}
	leaves := 1
	for leaves < len(g.rows) {
		leaves *= 2
	}
	r.least = arena.Repeat[int32](in, math.MaxInt32, 2*leaves)
	for i, row := range g.rows {
		r.least[leaves+i] = positions[row]
	}
	for node := leaves - 1; node > 0; node-- {
		r.least[node] = min(r.least[2*node], r.least[2*node+1])
	}
	return r
}

// Append appends, in ascending order, the rows of a group whose bounds hold against one row of probes.
func (r *Ranges) Append(rows []int32, group int32, probes *Bounds, row int) []int32 {
	rows, _ = r.AppendFew(rows, math.MaxInt, group, probes, row)
	return rows
}

// AppendFew is Append, unless there are more than most such rows. It then appends none, and reports false.
func (r *Ranges) AppendFew(rows []int32, most int, group int32, probes *Bounds, row int) (_ []int32, areFew bool) {
	start := len(rows)
	for w := r.walk(group, probes, row); w.next(); {
		if len(rows)-start == most {
			return rows[:start], false
		}
		rows = append(rows, r.groups.rows[w.to])
	}
	slices.Sort(rows[start:])
	return rows, true
}

// Holds reports whether the bounds of an indexed row hold against one row of probes.
func (r *Ranges) Holds(indexed int32, probes *Bounds, row int) bool {
	holds := func(own, probing *key.Batch) bool {
		return len(probing.Bytes(row)) == 0 || bytes.Compare(own.Bytes(int(indexed)), probing.Bytes(row)) <= 0
	}
	return holds(r.first.keys, &probes.First) && (r.least == nil || holds(r.second.keys, &probes.Second))
}

// hasFailure reports whether a bound failed for a row of a group, or for the row that probes it.
func (r *Ranges) hasFailure(group int32, probes *Bounds, row int) bool {
	return len(r.failed) > 0 && r.failed[group] || probes.failed(row)
}

// secondOf returns where the row at a position of the groups is in the order of the second bound, or 0 if there is
// none.
func (r *Ranges) secondOf(position int) int32 {
	if r.least == nil {
		return 0
	}
	return r.least[len(r.least)/2+position]
}

// limits are a probe's bounds as positions. A row passes if it comes before each in that bound's order.
type limits struct{ first, second int32 }

var noLimits = limits{math.MaxInt32, math.MaxInt32}

// walk yields a row's candidates, from the greatest key of the first bound down.
type walk struct {
	ranges *Ranges
	limits limits
	// The candidates left are among the positions from from up to to.
	from, to int
}

func (r *Ranges) walk(group int32, probes *Bounds, row int) walk {
	from, to := r.groups.span(group)
	to = r.first.after(from, to, probes.First.Bytes(row))
	w := walk{ranges: r, limits: limits{int32(to), noLimits.second}, from: from, to: to}
	if r.least != nil && to > from {
		w.limits.second = int32(r.second.after(0, len(r.second.rows), probes.Second.Bytes(row)))
	}
	return w
}

// next moves to to the next candidate, and reports whether there is one.
func (w *walk) next() bool {
	least, limit := w.ranges.least, w.limits.second
	w.to--
	if w.to < w.from || least == nil {
		return w.to >= w.from
	}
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
