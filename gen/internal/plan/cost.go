package plan

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
)

// The reasons why a join's time grows as the product of its two sides.
const (
	noIndex   = "on has no equality or range between the table and the stream that an index can serve"
	noRanking = "first_by starts with an expression of both sides, which no index can serve; " +
		"bound the matches on both sides, as between does"
	openRange    = "its range is open at one end, and no index can serve the rest of on"
	rangeNotSent = "the range is not sent to its store; put a column that the store can search alone on one side, " +
		"or use strategy: scan"
)

// warnOfCost records and warns that some rows of a join's table are all tested for each row of the stream.
func (p *planner) warnOfCost(at spec.Text, join *ir.Join, rows, reason string) {
	join.Exhaustive = rows
	p.mistakes.Warn(at.Pos, "%s is tested for each row of the stream, which is slow if both are many: %s", rows, reason)
}

// checkScanCost warns where the index leaves a row many candidates that do not become rows of the result.
//
// A condition beside an equality draws no warning: a key mostly has few rows, and a spec cannot say otherwise.
func (p *planner) checkScanCost(from *spec.Join, join *ir.Join, bounds []bound, residual []*expr.Expr) {
	if len(bounds) == 2 && bounds[0].tableIsLow() != bounds[1].tableIsLow() {
		return
	}
	rows := candidatesOf(join, join.Parts != nil, bounds != nil)
	isUnindexed := func(part *expr.Expr) bool {
		return sideOf(part, join.Alias) == both &&
			!slices.ContainsFunc(bounds, func(b bound) bool { return b.part == part })
	}
	switch {
	case join.Parts == nil && bounds == nil && slices.ContainsFunc(residual, isUnindexed):
		p.warnOfCost(from.On, join, rows, noIndex)
	case join.FirstBy != nil && join.Ranking == nil:
		p.warnOfCost(from.FirstBy[0], join, rows, noRanking)
	case join.Parts == nil && join.Order == ir.TableOrder && slices.ContainsFunc(residual, isUnindexed):
		p.warnOfCost(from.On, join, rows, openRange)
	}
}

// checkLookupCost warns where a store returns rows that a range would have ruled out, or the same rows for every row of
// the stream.
func (p *planner) checkLookupCost(from *spec.Join, join *ir.Join, residual []*expr.Expr) {
	var hasKey, hasRange bool
	for i, parameter := range join.Lookup.Parameters {
		if sideOf(parameter.Expr, join.Alias) == streamSide {
			isEquality := join.Table.Predicates[i].IsEquality()
			hasKey, hasRange = hasKey || isEquality, hasRange || !isEquality
		}
	}
	if hasRange {
		return
	}
	rows := candidatesOf(join, hasKey, false)
	bounds := chooseBounds(join, residual)
	switch {
	case len(bounds) == 2 && isWindow(bounds[0], bounds[1]) && bounds[0].Open == nil && bounds[1].Open == nil:
		p.warnOfCost(from.On, join, rows, rangeNotSent)
	case !hasKey &&
		slices.ContainsFunc(residual, func(part *expr.Expr) bool { return sideOf(part, join.Alias) == both }):
		p.warnOfCost(from.On, join, rows, "its store is asked for nothing that depends on the stream")
	case join.FirstBy != nil && rankingOf(join) == nil:
		p.warnOfCost(from.FirstBy[0], join, rows, noRanking)
	}
}

// candidatesOf describes the rows that an index or a store gives one row of the stream.
func candidatesOf(join *ir.Join, hasKey, hasRange bool) string {
	rows := "every row of " + join.Name
	if hasKey {
		rows += " with the same key"
	}
	if hasRange {
		rows += " in the range"
	}
	return rows
}
