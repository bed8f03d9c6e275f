package lookup

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/lookupgen/lookupgen/runtime/internal/radix"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/arena"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// fewCandidates is how many candidates first_by ranks one by one. A row that has more searches a ranking.
const fewCandidates = 16

// rowOrder is the start of a first_by, as far as it names only the table. ties is nil unless that is all of it.
type rowOrder struct{ rank, ties rowEncoder }

// rankings has a ranking for each group of more than fewCandidates rows. Each is built when it is first
// searched, so that a join whose ranges seldom overlap pays for none. It is safe for concurrent use.
type rankings struct {
	table  column.Set
	groups *groups
	ranges *Ranges // nil if the index has no bounds
	order  rowOrder
	// slots has a group's ranking at its start divided by fewCandidates, which no other large group shares.
	slots []rankingSlot
}

type rankingSlot struct {
	once    sync.Once
	ranking ranking
}

// newRankings builds every ranking at once if they go in an arena, which workers cannot share.
func newRankings(table column.Set, index *builtIndex, order rowOrder, in *arena.Arena) *rankings {
	slots := make([]rankingSlot, len(index.groups.rows)/fewCandidates)
	r := &rankings{table: table, groups: index.groups, ranges: index.ranges, order: order, slots: slots}
	if in == nil {
		return r
	}
	nodes := arena.Make[node](in, len(r.groups.rows))
	for group := range int32(len(r.groups.ends)) {
		if from, to := r.groups.span(group); to-from > fewCandidates {
			slot := &slots[from/fewCandidates]
			slot.once.Do(func() { slot.ranking = r.build(from, nodes[from:to], in) })
		}
	}
	return r
}

// of returns the ranking of a group of more than fewCandidates rows.
func (r *rankings) of(group int32) ranking {
	from, to := r.groups.span(group)
	slot := &r.slots[from/fewCandidates]
	slot.once.Do(func() { slot.ranking = r.build(from, make(ranking, to-from), nil) })
	return slot.ranking
}

// build fills nodes with the ranking of the group that starts at a position.
func (r *rankings) build(from int, nodes ranking, in *arena.Arena) ranking {
	const mostOnHeap = 1 << 16
	var scratch *arena.Arena
	if len(nodes) > mostOnHeap {
		scratch = in.Like()
		defer scratch.Close()
	}
	keys := r.sortKeys(r.groups.rows[from:from+len(nodes)], scratch)
	order := (&radix.Sorter{Arena: scratch}).Sort(nil, keys)
	var rank int32
	for i, n := range order {
		// Rows that the whole of first_by and its ties cannot tell apart are the same, so any one will do.
		if i > 0 && (r.order.ties != nil || keys.At(int(n)) != keys.At(int(order[i-1]))) {
			rank++
		}
		nodes[i] = node{rank: rank, position: int32(from) + n}
		if r.ranges != nil {
			nodes[i].second = r.ranges.secondOf(from + int(n))
		}
	}
	nodes.arrange(false, r.ranges != nil && r.ranges.least != nil)
	return nodes
}

// sortKeys returns the key of each of some rows. A row whose rank fails comes first, so that the error is met if the
// row matches.
func (r *rankings) sortKeys(rows []int32, in *arena.Arena) *column.Bytes {
	keys := column.Bytes{Ends: arena.Make[int](in, len(rows))[:0]}
	var b flow.Batch
	var k []byte
	for _, row := range rows {
		k = r.order.rank(r.table, &b, int(row), append(k[:0], key.Known))
		if b.Finish() != nil {
			k = append(k[:0], key.NullFirst)
		} else if r.order.ties != nil {
			k = appendTie(k, r.order.ties, r.table, &b, int(row))
		}
		keys.Extend(arena.Append(in, keys.Data, k...))
	}
	return &keys
}

// ranking is the rows of a group as a priority search k-d tree, which yields the rows within some limits, best rank
// first. Finding the first of n rows takes O(log n) steps with one bound, and at worst O(√n) with two.
//
// The first node is the root, and has the best rank. The others are two such trees, which halve them by one of the
// bounds.
type ranking []node

// node is a row. position and second are its places in the orders of the two bounds, and least has the lowest of each
// in its tree.
type node struct {
	rank, position, second int32
	least                  limits
}

func (n *node) place(bySecond bool) int32 {
	if bySecond {
		return n.second
	}
	return n.position
}

func (t ranking) subtrees() (low, high ranking) {
	middle := 1 + len(t)/2
	return t[1:middle], t[middle:]
}

// arrange makes a tree of nodes in any order. If alternates is set, its levels take turns between the two bounds.
func (t ranking) arrange(bySecond, alternates bool) {
	if len(t) == 0 {
		return
	}
	best, least := 0, noLimits
	for i := range t {
		if t[i].rank < t[best].rank {
			best = i
		}
		least = limits{min(least.first, t[i].position), min(least.second, t[i].second)}
	}
	t[0], t[best] = t[best], t[0]
	t[0].least = least
	low, high := t.subtrees()
	partition(t[1:], len(low), bySecond)
	low.arrange(alternates && !bySecond, alternates)
	high.arrange(alternates && !bySecond, alternates)
}

// partition is a quickselect: it moves the n nodes that come first in a bound's order to the front.
func partition(nodes []node, n int, bySecond bool) {
	const short = 8
	for len(nodes) > short {
		pivot, below := nodes[rand.IntN(len(nodes))].place(bySecond), 0
		for i := range nodes {
			if nodes[i].place(bySecond) < pivot {
				nodes[i], nodes[below] = nodes[below], nodes[i]
				below++
			}
		}
		if n < below {
			nodes = nodes[:below]
		} else {
			nodes, n = nodes[below:], n-below
		}
	}
	slices.SortFunc(nodes, func(a, b node) int { return cmp.Compare(a.place(bySecond), b.place(bySecond)) })
}

// search yields the rows of a ranking that are within limits, best rank first. It keeps its memory from row to row.
type search struct {
	limits limits
	// heap has the trees that may hold more such rows, by the ranks of their roots.
	heap  []ranking
	found node
}

func (s *search) start(tree ranking, within limits) {
	s.stop()
	s.limits = within
	s.push(tree)
}

func (s *search) stop() { s.heap = s.heap[:0] }

func (s *search) hasMore() bool { return len(s.heap) > 0 }

// next sets found to the next row, and reports whether there is one.
func (s *search) next() bool {
	for s.hasMore() {
		tree := s.pop()
		low, high := tree.subtrees()
		s.push(low)
		s.push(high)
		if root := tree[0]; root.position < s.limits.first && root.second < s.limits.second {
			s.found = root
			return true
		}
	}
	return false
}

// push adds a tree to the heap, unless all of it is beyond a limit. container/heap would allocate for each.
func (s *search) push(tree ranking) {
	if len(tree) == 0 || tree[0].least.first >= s.limits.first || tree[0].least.second >= s.limits.second {
		return
	}
	s.heap = append(s.heap, tree)
	for at := len(s.heap) - 1; at > 0; {
		parent := (at - 1) / 2
		if !s.before(at, parent) {
			break
		}
		s.heap[at], s.heap[parent] = s.heap[parent], s.heap[at]
		at = parent
	}
}

func (s *search) pop() ranking {
	top, last := s.heap[0], len(s.heap)-1
	s.heap[0] = s.heap[last]
	s.heap = s.heap[:last]
	for at := 0; ; {
		child := 2*at + 1
		if child+1 < last && s.before(child+1, child) {
			child++
		}
		if child >= last || !s.before(child, at) {
			return top
		}
		s.heap[at], s.heap[child] = s.heap[child], s.heap[at]
		at = child
	}
}

func (s *search) before(a, b int) bool { return s.heap[a][0].rank < s.heap[b][0].rank }
