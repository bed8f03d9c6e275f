package param

import (
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Filter returns the filter that compares a column with a value. spell is a generated function of the table's, which
// reads none of its vectors.
func Filter[S any](column, operator string, spell func(*S, *flow.Batch, int) (string, bool)) schema.BoundFilter {
	return schema.BoundFilter{
		Predicate: schema.Predicate{Column: column, Operator: operator},
		Text: func() (string, bool) {
			b := new(flow.Batch)
			text, isKnown := spell(nil, b, 0)
			return text, isKnown && !b.Eval.Failed()
		},
	}
}

// Filtered adds filters to a table, and returns it.
func Filtered(table *schema.Table, filters ...schema.BoundFilter) *schema.Table {
	table.Bound = filters
	return table
}
