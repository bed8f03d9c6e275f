package plan

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
)

// bound is a range condition that compares an expression of the table with an expression of the stream.
type bound struct {
	expr.Bound
	table, stream *expr.Expr
	// part is the conjunct of on that the bound comes from.
	part *expr.Expr
}

// tableIsLow reports whether the table's value must be the lesser.
func (b bound) tableIsLow() bool { return b.table == b.Low }

func (b bound) canFail() bool { return b.Low.CanFail() || b.High.CanFail() }

// keys returns the two sides as sort keys, such that the condition holds where the indexed key is at most the probing
// key. On an open side NULL sorts so that it passes every test, and otherwise so that it passes none.
func (b bound) keys(indexed, probing *expr.Expr) (ir.Bound, ir.Bound) {
	descending := indexed == b.High
	indexedKey := expr.SortKey{Expr: indexed, Descending: descending, NullsFirst: b.Open == indexed}
	probingKey := expr.SortKey{Expr: probing, Descending: descending, NullsFirst: b.Open != probing}
	return ir.Bound{SortKey: indexedKey, Strict: b.Strict, CanFail: b.canFail()}, ir.Bound{
		SortKey: probingKey, CanFail: b.canFail(),
	}
}

func boundsOf(join *ir.Join, residual []*expr.Expr) (bounds []bound) {
	for _, part := range residual {
		for _, b := range part.Bounds(join.Alias) {
			table, stream := b.Low, b.High
			if sideOf(table, join.Alias) != tableSide {
				table, stream = stream, table
			}
			if sideOf(table, join.Alias) == tableSide && sideOf(stream, join.Alias) == streamSide {
				bounds = append(bounds, bound{b, table, stream, part})
			}
		}
	}
	return bounds
}

// chooseBounds returns the one or two bounds that an index should serve. A bound in the order of first_by comes first.
func chooseBounds(join *ir.Join, residual []*expr.Expr) (chosen []bound) {
	const maxConsidered = 32
	bounds := boundsOf(join, residual)
	bounds = bounds[:min(len(bounds), maxConsidered)]
	if len(bounds) < 2 {
		return bounds
	}
	var best []int
	for i, first := range bounds {
		for j, second := range bounds {
			score := pairScore(join, first, second)
			if i != j && slices.Compare(score, best) > 0 {
				best, chosen = score, []bound{first, second}
			}
		}
	}
	return chosen
}

// pairScore rates two bounds for use in an index. Scores compare lexicographically.
func pairScore(join *ir.Join, first, second bound) (score []int) {
	areOpposite := first.tableIsLow() != second.tableIsLow()
	for _, merit := range []bool{
		isWindow(first, second), followsFirstBy(join, first), areOpposite, !first.canFail(), !second.canFail(),
	} {
		if merit {
			score = append(score, 1)
		} else {
			score = append(score, 0)
		}
	}
	return score
}

// isWindow reports whether two bounds enclose one value from both directions, as between does.
func isWindow(a, b bound) bool {
	return a.tableIsLow() != b.tableIsLow() && (shareColumn(a.table, b.table) || shareColumn(a.stream, b.stream))
}

func shareColumn(a, b *expr.Expr) bool {
	inB := refsOf(b)
	return slices.ContainsFunc(refsOf(a), func(ref expr.Ref) bool { return slices.Contains(inB, ref) })
}

// followsFirstBy reports whether first_by prefers the rows that lie nearest to a bound.
func followsFirstBy(join *ir.Join, b bound) bool {
	if join.FirstBy == nil || b.Open != nil {
		return false
	}
	first := join.FirstBy[0]
	return sideOf(first.Expr, join.Alias) == tableSide && first.Descending == b.tableIsLow() &&
		b.table.RisesWith(first.Expr)
}

// addBounds makes index an interval index if the rest of on has ranges, and returns the bounds that it chose. Those
// conditions are still tested on each candidate, which is also where an expression that fails raises its error.
func addBounds(join *ir.Join, index *ir.Index, residual []*expr.Expr) []bound {
	chosen := chooseBounds(join, residual)
	switch {
	case chosen == nil:
	case followsFirstBy(join, chosen[0]):
		join.Order = ir.BoundOrder
	case join.FirstBy != nil || join.Kind == "semi" || join.Kind == "anti":
		join.Order = ir.AnyOrder
	}
	for _, b := range chosen {
		ofTable, ofStream := b.keys(b.table, b.stream)
		index.Bounds = append(index.Bounds, ofTable)
		join.Bounds = append(join.Bounds, ofStream)
		join.Ranges = slices.Compact(append(join.Ranges, b.part.SQL))
		// The key is evaluated for every row, so it can include only a value that cannot fail.
		if b.Open == nil && !b.canFail() {
			join.NotNull = append(join.NotNull, b.stream)
		}
	}
	return chosen
}

// indexChanges plans the on of an update, where the changes are indexed and the table's rows probe them.
// It returns the parts that are left to test on each pair.
func (p *planner) indexChanges(from *spec.Update, join *ir.Join, on *expr.Expr) (residual []*expr.Expr) {
	join.Index, residual = splitKeys(join, on)
	for _, b := range chooseBounds(join, residual) {
		ofChanges, ofTable := b.keys(b.stream, b.table)
		join.Bounds = append(join.Bounds, ofChanges)
		join.Index.Bounds = append(join.Index.Bounds, ofTable)
		join.Ranges = slices.Compact(append(join.Ranges, b.part.SQL))
	}
	if join.Parts == nil && join.Bounds == nil {
		p.warnOfCost(from.On, join, "every row of "+join.Alias, noIndex)
	}
	return residual
}
