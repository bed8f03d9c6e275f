package temporal

import (
	"cmp"
	"slices"
	"sort"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
)

// arranger brings the rows of some portions together, and finds the order in which they leave.
type arranger struct {
	// vectors has the rows of the portions, one after another, unless there is only one. parts says where each is.
	vectors, scratch []column.Vector
	parts            []part

	ranker ranker
	// rows has the due rows in the order of the portions, ranks the step of each, and order the same rows as they
	// leave.
	rows, ranks, order []int32
	// ends is room for sorting by rank.
	ends    []int32
	numbers []int64
}

// part is a portion whose rows are in the arranger's vectors from start on.
type part struct {
	portion
	start int32
	// isRange is set if it has all the batch's rows from first on, and not only the ones that are due.
	isRange bool
	first   int32
}

// arrange returns vectors that have the rows of the portions, and those rows in the order in which they leave.
func (a *arranger) arrange(portions []portion, steps []int64) (vectors []column.Vector, order []int32) {
	a.parts, a.rows = a.parts[:0], a.rows[:0]
	switch len(portions) {
	case 0:
		return nil, nil
	case 1:
		vectors = portions[0].rows.Vectors
		a.parts = append(a.parts, part{portion: portions[0], isRange: true})
		a.rows = append(a.rows, portions[0].due...)
	default:
		vectors = a.concat(portions)
	}
	isInterleaved := areInterleaved(portions)
	if len(steps) == 0 && !isInterleaved {
		return vectors, a.rows
	}
	a.ranker.reset(steps)
	a.ranks = a.ranks[:0]
	for _, p := range portions {
		a.ranks = a.ranker.appendRanks(a.ranks, p.times, p.due)
	}
	a.sortByRank(len(steps) + 1)
	if isInterleaved {
		a.sortRanksByArrival(vectors[0].Len())
	}
	return vectors, a.order
}

func (a *arranger) concat(portions []portion) []column.Vector {
	for _, vector := range portions[0].rows.Vectors[len(a.vectors):] {
		a.vectors = append(a.vectors, vector.New())
		a.scratch = append(a.scratch, vector.New())
	}
	column.ResetAll(a.vectors)
	var start int32
	for _, p := range portions {
		first, last := p.due[0], p.due[len(p.due)-1]
		// Copying a range is so much faster than gathering that it pays even if only some of the rows are due.
		const mostWaste = 3
		isRange := int(last-first) < mostWaste*len(p.due)
		a.parts = append(a.parts, part{portion: p, start: start, isRange: isRange, first: first})
		if isRange {
			column.AppendRanges(a.vectors, p.rows.Vectors, int(first), int(last)+1)
			a.rows = appendShifted(a.rows, p.due, start-first)
			start += last + 1 - first
			continue
		}
		for i, vector := range a.scratch {
			vector.Gather(p.rows.Vectors[i], p.due)
		}
		column.AppendRanges(a.vectors, a.scratch, 0, len(p.due))
		for range p.due {
			a.rows = append(a.rows, start)
			start++
		}
	}
	return a.vectors
}

func appendShifted(dst, rows []int32, by int32) []int32 {
	dst = append(dst, rows...)
	added := dst[len(dst)-len(rows):]
	for i := range added {
		added[i] += by
	}
	return dst
}

// sortByRank is a counting sort, which keeps the rows of one rank in their order. It leaves in ends where each ends.
func (a *arranger) sortByRank(ranks int) {
	ends := column.Resize(a.ends, ranks+1)
	clear(ends)
	for _, rank := range a.ranks {
		ends[rank+1]++
	}
	for rank := 1; rank < len(ends); rank++ {
		ends[rank] += ends[rank-1]
	}
	rows, order := a.rows, column.Resize(a.order, len(a.rows))
	for n, rank := range a.ranks {
		order[ends[rank]] = rows[n]
		ends[rank]++
	}
	a.ends, a.order = ends, order
}

// sortRanksByArrival follows sortByRank. length is how many rows the vectors have.
func (a *arranger) sortRanksByArrival(length int) {
	arrivals := make([]int64, length)
	rows := a.rows
	for _, p := range a.parts {
		for n, row := range p.due {
			arrivals[rows[n]] = p.arrival(row)
		}
		rows = rows[len(p.due):]
	}
	var start int32
	for _, end := range a.ends {
		slices.SortFunc(a.order[start:end], func(x, y int32) int { return cmp.Compare(arrivals[x], arrivals[y]) })
		start = end
	}
}

// origin returns where one of the arranged rows was read, and its text if that was kept.
func (a *arranger) origin(row int32) (at flow.Place, source string) {
	b, own := a.source(row)
	return b.origin(own)
}

// source returns the batch in which one of the arranged rows has waited, and its row there.
func (a *arranger) source(row int32) (*batch, int32) {
	p := &a.parts[sort.Search(len(a.parts), func(n int) bool { return a.parts[n].start > row })-1]
	if p.isRange {
		return p.batch, p.first + row - p.start
	}
	return p.batch, p.due[row-p.start]
}

// positions returns the numbers from 0 up to n.
func (a *arranger) positions(n int) []int64 {
	for len(a.numbers) < n {
		a.numbers = append(a.numbers, int64(len(a.numbers)))
	}
	return a.numbers[:n]
}

// empty lets go of the portions, and of the memory that an unusually large release took.
func (a *arranger) empty() {
	const usualRows = 1 << 16
	clear(a.parts[:cap(a.parts)])
	if cap(a.rows) > usualRows {
		*a = arranger{}
	}
}
