package lookup

import (
	"bytes"
	"math"
	"slices"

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
	// reaches has an element for each of the groups' rows, if there is a second bound.
	reaches []reach
	// failed has the groups with a row whose bound failed.
	failed map[int32]bool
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
	r.first.addDirectory(in)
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
	r.findReaches(in)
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
