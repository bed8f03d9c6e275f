package store

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

func planCustom(r *request) Plan {
	plan := Plan{Settings: r.settings(r.accepted(nil), "a custom store")}
	plan.Store = r.call(ir.UserReader{})
	plan.About = "the pipeline's own code"
	plan.IsCustom = true
	for _, c := range r.from.Columns {
		for option, at := range c.Options {
			if option != "type" && (option != "default" || slices.Contains(r.table.Key, c.Name)) {
				r.mistakes.Add(at.Pos, "a custom store gives Go values, so this column has no use for %s", option)
			}
		}
	}
	return plan
}

// selectCustom takes the whole key. For a table without a key, it takes one equality for each column that has any.
// The user's code does not fold case.
func selectCustom(table *schema.Table, offers []Offer) (selected []int, needs string) {
	if table.Key != nil {
		return selectWholeKey(table, offers)
	}
	var taken []string
	for i, o := range offers {
		if o.Operator == "=" && !o.Nocase && !o.Constant && !slices.Contains(taken, o.Column.Name) {
			selected = append(selected, i)
			taken = append(taken, o.Column.Name)
		}
	}
	return selected, "= between one of its columns and the stream, without nocase"
}
