package lookup

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"sort"

	"github.com/lookupgen/lookupgen/runtime/key"
)

// A bound is a pair of order-preserving keys, one of the table's row and one of
// the stream's, and holds where the table's is at most the stream's. An upper
// bound is a lower one in descending order, so an interval is two bounds.

// ranges finds, among the rows of a group, those for which one or two bounds hold.
type ranges struct {
	// groups has its rows in the order of the first bound, so the rows that pass it are a prefix.
	groups *groups
	first  sortedKeys
	// second has the second bound's keys in order. least is a binary tree over the
	// groups' rows, whose nodes hold the lowest position in second of a row under them.
	second sortedKeys
	least  []int32
}

// sortedKeys is the keys of some rows, with eight bytes of each at hand: those after the start that all share, which for IPv4 is long.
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
func sortRuns(keys *key.Batch, rows, ends []int32) sortedKeys {
	leads, shared := make([]uint64, keys.Len()), sharedStart(keys, rows)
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
	s := sortedKeys{keys, rows, shared, make([]uint64, len(rows))}
	for i, row := range rows {
		s.leads[i] = leads[row]
	}
	return s
}

func (s *sortedKeys) at(position int) []byte { return s.keys.Bytes(int(s.rows[position])) }

// after returns the first position from from up to to whose key is above k, or to.
func (s *sortedKeys) after(from, to int, k []byte) int {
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

func newRanges(g *groups, bounds []*key.Batch) *ranges {
	r := &ranges{groups: g, first: sortRuns(bounds[0], g.rows, g.ends)}
	if len(bounds) == 1 {
		return r
	}
	r.second = sortRuns(bounds[1], slices.Clone(g.rows), []int32{int32(len(g.rows))})
	positions := make([]int32, bounds[1].Len())
	for position, row := range r.second.rows {
		positions[row] = int32(position)
	}
	leaves := 1
	for leaves < len(g.rows) {
		leaves *= 2
	}
	r.least = slices.Repeat([]int32{math.MaxInt32}, 2*leaves)
	for i, row := range g.rows {
		r.least[leaves+i] = positions[row]
	}
	for node := leaves - 1; node > 0; node-- {
		r.least[node] = min(r.least[2*node], r.least[2*node+1])
	}
	return r
}

// walk yields a row's candidates, from the greatest key of the first bound down.
type walk struct {
	*ranges
	// The candidates left are among the positions from from up to to.
	from, to int
	limit    int32
}

func (r *ranges) walk(group int32, bounds []key.Batch, row int) walk {
	w := walk{ranges: r, to: int(r.groups.ends[group])}
	w.from = w.to - len(r.groups.rowsOf(group))
	if w.to = r.first.after(w.from, w.to, bounds[0].Bytes(row)); r.least != nil && w.to > w.from {
		w.limit = int32(r.second.after(0, len(r.second.rows), bounds[1].Bytes(row)))
	}
	return w
}

// next moves to to the next candidate, and reports whether there is one.
func (w *walk) next() bool {
	if w.to--; w.to < w.from || w.least == nil {
		return w.to >= w.from
	}
	leaves := len(w.least) / 2
	node := leaves + w.to
	// Up and to the left, to a subtree that holds a candidate; then down to its last.
	for w.least[node] >= w.limit {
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
		if node = 2*node + 1; w.least[node] >= w.limit {
			node--
		}
	}
	w.to = node - leaves
	return w.to >= w.from
}
