package nested

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Groups has, for each of some consecutive outer rows, a list of the inner rows in a batch. A group may be empty.
//
// An aggregate is a chain of the functions in this file, which narrow or reorder each group, and then one that folds
// them. The result of such a function is valid until one is applied to the same Groups again.
type Groups struct {
	// The rows of group n end at rows[ends[n]].
	rows, ends []int32
	batch      *flow.Batch

	narrowed *Groups
	order    []int32
	// gathered has a scratch vector for each vector that results are appended to.
	gathered map[column.Vector]column.Vector
}

// split makes the groups of the outer rows in [from, to). The position of each row of the batch is one of those.
func (g *Groups) split(b *flow.Batch, from, to int) {
	g.batch = b
	g.rows = numbers(g.rows, 0, b.Len)
	g.ends = column.Resize(g.ends, to-from)
	clear(g.ends)
	for row, position := range b.Positions[:b.Len] {
		g.ends[int(position)-from] = int32(row + 1)
	}
	// An empty group ends where the one before it does.
	for n := 1; n < len(g.ends); n++ {
		g.ends[n] = max(g.ends[n], g.ends[n-1])
	}
}

// each yields the rows of every group in turn.
func (g *Groups) each(yield func(rows []int32) bool) {
	from := int32(0)
	for _, to := range g.ends {
		if !yield(g.rows[from:to]) {
			return
		}
		from = to
	}
}

// narrow returns empty groups, for the result of a function of g.
func (g *Groups) narrow() *Groups {
	if g.narrowed == nil {
		g.narrowed = new(Groups)
	}
	to := g.narrowed
	to.batch = g.batch
	to.rows, to.ends = to.rows[:0], to.ends[:0]
	return to
}

func (g *Groups) endGroup() { g.ends = append(g.ends, int32(len(g.rows))) }

// Where keeps the rows for which a condition is true.
func Where(g *Groups, condition *column.Fixed[bool]) *Groups {
	to := g.narrow()
	for rows := range g.each {
		for _, row := range rows {
			if condition.Values[row] && !condition.IsNull(int(row)) {
				to.rows = append(to.rows, row)
			}
		}
		to.endGroup()
	}
	return to
}

// Known keeps the rows whose value is not NULL.
func Known(g *Groups, values column.Vector) *Groups {
	nulls := values.NullMask()
	if !nulls.Any() {
		return g
	}
	to := g.narrow()
	// The loop has no branch on a row, as NULLs follow no pattern.
	known, count := column.Resize(to.rows, len(g.rows)), 0
	to.order = column.Resize(to.order, len(g.rows)+1)
	to.order[0] = 0
	for i, row := range g.rows {
		known[count] = row
		count += 1 - nulls.Bit(int(row))
		to.order[i+1] = int32(count)
	}
	to.rows = known[:count]
	for _, end := range g.ends {
		to.ends = append(to.ends, to.order[end])
	}
	return to
}

// Sorted orders each group by its rows' keys. Rows with one key stay in the order of the batch.
func Sorted(g *Groups, keys *column.Bytes) *Groups {
	to := g.narrow()
	to.rows = append(to.rows, g.rows...)
	to.ends = append(to.ends, g.ends...)
	for rows := range to.each {
		slices.SortFunc(rows, func(a, b int32) int {
			return cmp.Or(strings.Compare(keys.At(int(a)), keys.At(int(b))), cmp.Compare(a, b))
		})
	}
	return to
}

// Distinct keeps the first row of each key in a group.
func Distinct(g *Groups, keys *column.Bytes) *Groups {
	to := g.narrow()
	for rows := range g.each {
		keyOf := func(i int32) string { return keys.At(int(rows[i])) }
		to.order = numbers(to.order, 0, len(rows))
		slices.SortFunc(to.order, func(a, b int32) int {
			return cmp.Or(strings.Compare(keyOf(a), keyOf(b)), cmp.Compare(a, b))
		})
		firsts := slices.CompactFunc(to.order, func(a, b int32) bool { return keyOf(a) == keyOf(b) })
		slices.Sort(firsts)
		for _, i := range firsts {
			to.rows = append(to.rows, rows[i])
		}
		to.endGroup()
	}
	return to
}

// Limit keeps the first rows of each group.
func Limit(g *Groups, most int32) *Groups {
	to := g.narrow()
	for rows := range g.each {
		to.rows = append(to.rows, rows[:min(int(most), len(rows))]...)
		to.endGroup()
	}
	return to
}

// Extreme is the end of an order, as the sign of a comparison of a value at that end with any other.
type Extreme int

// The ends.
const (
	Least    Extreme = -1
	Greatest Extreme = 1
)

// BestNumber keeps the first row of each group that has its least or its greatest value. NaN is greater than any
// number.
func BestNumber[T value.Integer | value.Float](g *Groups, values *column.Fixed[T], end Extreme) *Groups {
	to, flip := g.narrow(), uint64(end>>1)
	for rows := range g.each {
		if len(rows) > 0 {
			// The loop has no branch on a value, as which is best follows no pattern.
			best, bestRank := rows[0], uint64(0)
			for _, row := range rows {
				rank := rankOf(values.Values[row]) ^ flip
				if rank > bestRank {
					best = row
				}
				bestRank = max(bestRank, rank)
			}
			to.rows = append(to.rows, best)
		}
		to.endGroup()
	}
	return to
}

// rankOf returns a number as a word of the same order.
func rankOf[T value.Integer | value.Float](number T) uint64 {
	if isFloat := T(1)/2 > 0; isFloat {
		return key.FloatWord(float64(number))
	} else if isSigned := T(0)-1 < 0; isSigned {
		return key.IntWord(int64(number))
	}
	return uint64(number)
}

// BestString is BestNumber for strings and bytes.
func BestString(g *Groups, values *column.Bytes, end Extreme) *Groups {
	return best(g, end, func(a, b int32) int { return strings.Compare(values.At(int(a)), values.At(int(b))) })
}

// BestValue is BestNumber for the values that compare orders.
func BestValue[T any](g *Groups, values *column.Fixed[T], end Extreme, compare func(a, b T) int) *Groups {
	return best(g, end, func(a, b int32) int { return compare(values.Values[a], values.Values[b]) })
}

func best(g *Groups, end Extreme, compare func(a, b int32) int) *Groups {
	to := g.narrow()
	for rows := range g.each {
		switch {
		case len(rows) == 0:
		case end == Least:
			to.rows = append(to.rows, slices.MinFunc(rows, compare))
		default:
			to.rows = append(to.rows, slices.MaxFunc(rows, compare))
		}
		to.endGroup()
	}
	return to
}
