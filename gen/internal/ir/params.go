package ir

import (
	"slices"
	"strconv"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
)

// BoundValue is the value of one of a table's bound filters.
type BoundValue struct {
	// Text spells the value, which has the type of the filter's column.
	Text *expr.Expr
	// Condition is the SQL that the filter stands for.
	Condition string
}

// MayNotEnd reports whether the job reads a stream that need not end.
func (j *Job) MayNotEnd() bool {
	return slices.ContainsFunc(j.Sources(), func(t *Table) bool {
		return (t.Follows || t.IsTopic) && (t == j.Input || t.Waits)
	})
}

// params says what a run is given.
func (e *explainer) params(params []*expr.Param) {
	for _, p := range params {
		switch {
		case p.IsUnused:
			e.heading("param %s: %s, unused", p.Name, p.Type)
		case p.Default == nil:
			e.heading("param %s: %s", p.Name, p.Type)
		default:
			e.heading("param %s: %s, by default %s", p.Name, p.Type, strconv.Quote(*p.Default))
		}
	}
}
