package temporal

import (
	"cmp"
	"container/heap"
	"context"
	"slices"
	"sort"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
)

// portion is the rows of a chunk that are due, in the order of arrival.
type portion struct {
	*chunk
	due []int32
}

func (p portion) firstArrival() int64 { return p.arrival(p.due[0]) }

// release gives the rows up to a watermark to the output, in the order of the steps at which they are due, and then of
// their arrival.
func (q *queue) release(ctx context.Context, watermark int64, steps *steps, to *output) error {
	q.findDue(watermark)
	isSorting, err := q.sortSpilled(watermark, steps)
	if err == nil && isSorting {
		err = q.releaseSorted(ctx, steps, to)
	} else if err == nil {
		err = q.releaseHeld(steps, to)
	}
	if err != nil {
		return err
	}
	for _, p := range q.due {
		q.rows -= int64(len(p.due))
		if len(p.left) == 0 {
			q.drop(p.chunk)
		} else if len(p.left) < p.size/8 {
			q.shrink(p.chunk)
		}
	}
	clear(q.due)
	return nil
}

// findDue takes the rows in memory up to a watermark out of their chunks.
func (q *queue) findDue(watermark int64) {
	q.due = q.due[:0]
	for len(q.chunks) > 0 && q.chunks[0].least <= watermark {
		c := q.chunks[0]
		q.due = append(q.due, portion{c, c.take(watermark)})
		if len(c.left) == 0 {
			heap.Pop(&q.chunks)
		} else {
			heap.Fix(&q.chunks, 0)
		}
	}
	slices.SortFunc(q.due, func(a, b portion) int { return cmp.Compare(a.firstArrival(), b.firstArrival()) })
}

// areInterleaved reports whether some rows of a portion arrived after the first of the next, as those of a topic's
// partitions do.
func areInterleaved(portions []portion) bool {
	for i := 1; i < len(portions); i++ {
		if before := portions[i-1]; before.arrival(before.due[len(before.due)-1]) > portions[i].firstArrival() {
			return true
		}
	}
	return false
}

// releaseHeld releases the rows that are due when all of them are in memory.
func (q *queue) releaseHeld(steps *steps, to *output) error {
	// Rows that are in order already, as all are at the end, are copied a batch at a time.
	isInOrder := len(steps.values) == 0 && !areInterleaved(q.due)
	for rest := q.due; len(rest) > 0; {
		count := len(rest)
		if isInOrder {
			count = countFitting(rest, to.batchRows)
		}
		q.staging.fill(rest[:count], steps)
		if err := to.emit(q.staging.vectors, q.staging.order, &q.staging); err != nil {
			return err
		}
		rest = rest[count:]
	}
	q.staging.empty()
	return nil
}

// countFitting returns how many portions have no more than some rows together. That is at least one.
func countFitting(portions []portion, rows int) int {
	for i, p := range portions {
		rows -= len(p.due)
		if rows < 0 {
			return max(i, 1)
		}
	}
	return len(portions)
}

// staging is the rows of some portions, one after another, and the order in which they leave.
type staging struct {
	vectors, scratch []column.Vector
	portions         []portion
	// ends has the number of rows up to the end of each portion.
	ends  []int32
	order []int32
	// ranks has each row's step, and counts is room for sorting by those.
	ranks, counts []int32
}

func (s *staging) fill(portions []portion, steps *steps) {
	s.portions, s.ends, s.ranks = portions, s.ends[:0], s.ranks[:0]
	for n, p := range portions {
		for i, v := range s.vectors {
			if n == 0 {
				v.Gather(p.rows.Vectors[i], p.due)
			} else {
				s.scratch[i].Gather(p.rows.Vectors[i], p.due)
				v.AppendRange(s.scratch[i], 0, len(p.due))
			}
		}
		for _, row := range p.due {
			s.ranks = append(s.ranks, steps.rank(p.times[row]))
		}
		s.ends = append(s.ends, int32(len(s.ranks)))
	}
	s.sort(len(steps.values) + 1)
}

// sort orders the rows by counting their ranks, which keeps those of one rank in the order of arrival.
func (s *staging) sort(ranks int) {
	s.counts = column.Resize(s.counts, ranks+1)
	clear(s.counts)
	for _, rank := range s.ranks {
		s.counts[rank+1]++
	}
	for rank := 1; rank < len(s.counts); rank++ {
		s.counts[rank] += s.counts[rank-1]
	}
	s.order = column.Resize(s.order, len(s.ranks))
	for row, rank := range s.ranks {
		s.order[s.counts[rank]] = int32(row)
		s.counts[rank]++
	}
	if areInterleaved(s.portions) {
		s.sortRanksByArrival()
	}
}

// sortRanksByArrival follows the counting, after which counts has where each rank ends.
func (s *staging) sortRanksByArrival() {
	arrivals := make([]int64, 0, len(s.order))
	for _, p := range s.portions {
		for _, row := range p.due {
			arrivals = append(arrivals, p.arrival(row))
		}
	}
	start := int32(0)
	for _, end := range s.counts {
		slices.SortFunc(s.order[start:end], func(a, b int32) int { return cmp.Compare(arrivals[a], arrivals[b]) })
		start = end
	}
}

// empty lets go of the portions, and of the memory that an unusually large release took.
func (s *staging) empty() {
	const usualRows = 1 << 16
	s.portions = nil
	if cap(s.order) <= usualRows {
		return
	}
	for _, v := range s.vectors {
		v.Swap(v.New())
	}
	s.order, s.ranks = nil, nil
}

// origin implements origins.
func (s *staging) origin(row int32) (flow.Place, string) {
	n := sort.Search(len(s.ends), func(n int) bool { return s.ends[n] > row })
	p := s.portions[n]
	return p.origin(p.due[len(p.due)-int(s.ends[n]-row)])
}
