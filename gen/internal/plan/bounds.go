package plan

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
)

// bound is a range condition as two sort keys. It holds where the table's is at most the stream's.
type bound struct {
	table, stream expr.SortKey
	// closed is set if a NULL on either side fails it.
	closed bool
	sql    string
}

func boundsOf(join *ir.Join, residual []*expr.Expr) (bounds []bound) {
	for _, part := range residual {
		for _, b := range part.Bounds() {
			table, stream, descending := b.Low, b.High, false
			if sideOf(table, join.Alias) != tableSide {
				table, stream, descending = stream, table, true
			}
			if sideOf(table, join.Alias) != tableSide || sideOf(stream, join.Alias) != streamSide || table.CanFail() || stream.CanFail() {
				continue
			}
			// NULL sorts to where it passes everything if its side is open, and otherwise to where it passes nothing.
			bounds = append(bounds, bound{
				table:  expr.SortKey{Expr: table, Descending: descending, NullsFirst: b.Open == table},
				stream: expr.SortKey{Expr: stream, Descending: descending, NullsFirst: b.Open != stream},
				closed: b.Open == nil, sql: part.SQL,
			})
		}
	}
	return bounds
}

// addBounds makes index an interval index, if the rest of on has ranges. They are still tested on each candidate.
func addBounds(join *ir.Join, index *ir.Index, residual []*expr.Expr) {
	bounds := boundsOf(join, residual)
	if bounds == nil {
		return
	}
	first := max(slices.IndexFunc(bounds, func(b bound) bool { return leads(join, b) }), 0)
	chosen := []bound{bounds[first]}
	if join.Order = ir.TableOrder; leads(join, bounds[first]) {
		join.Order = ir.BoundOrder
	} else if join.FirstBy != nil || join.Kind == "semi" || join.Kind == "anti" {
		join.Order = ir.AnyOrder
	}
	// A bound from the other side narrows the most.
	if bounds = slices.Delete(bounds, first, first+1); len(bounds) > 0 {
		opposite := slices.IndexFunc(bounds, func(b bound) bool { return b.table.Descending != chosen[0].table.Descending })
		chosen = append(chosen, bounds[max(opposite, 0)])
	}
	for _, b := range chosen {
		index.Bounds, join.Bounds = append(index.Bounds, b.table), append(join.Bounds, b.stream)
		if join.Ranges = slices.Compact(append(join.Ranges, b.sql)); b.closed {
			join.Needs = append(join.Needs, b.stream.Expr)
		}
	}
}

// leads reports whether first_by prefers the rows that lie nearest to a bound.
func leads(join *ir.Join, b bound) bool {
	if join.FirstBy == nil || !b.closed {
		return false
	}
	first := join.FirstBy[0]
	return sideOf(first.Expr, join.Alias) == tableSide && first.Descending != b.table.Descending && first.Expr.Shape() == b.table.Expr.Unwidened().Shape()
}
