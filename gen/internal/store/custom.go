package store

import (
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/internal/connector"
)

type custom struct{}

func (c custom) Lookup(from *spec.Table, table *ir.Table, mistakes *diag.List) {
	table.Settings = Settings(from.Settings, accepted(connector.Custom, connector.Lookup, nil), "a custom store",
		from.Store.Pos, mistakes)
	table.About, table.IsCustom = "the pipeline's own code", true
	table.Store = &ir.Call{Package: "store/custom", Name: "Lookup", Args: []ir.Arg{ir.TableSchema{}, ir.UserReader{}}}
	for _, c := range from.Columns {
		for option, at := range c.Options {
			if option != "type" && (option != "default" || slices.Contains(table.Key, c.Name)) {
				mistakes.Add(at.Pos, "a custom store gives Go values, so this column has no use for %s", option)
			}
		}
	}
}

// Select takes a whole key, or of a table without one, an equality for each column that has any. Go's code does not
// fold case.
func (custom) Select(table *ir.Table, offers []Offer) (selected []int, needs string) {
	if table.Key != nil {
		return wholeKey(table, offers)
	}
	var taken []string
	for i, o := range offers {
		if o.Operator == "=" && !o.Nocase && !o.Constant && !slices.Contains(taken, o.Column.Name) {
			selected, taken = append(selected, i), append(taken, o.Column.Name)
		}
	}
	return selected, "= between one of its columns and the stream, without nocase"
}

func (custom) TakesFilters() bool { return false }

// wholeKey selects an equality for each column of the key, or nothing.
func wholeKey(table *ir.Table, offers []Offer) (selected []int, needs string) {
	needs = "= on each of " + strings.Join(table.Key, ", ") + ", without nocase"
	for _, name := range table.Key {
		at := slices.IndexFunc(offers, func(o Offer) bool {
			return o.Column.Name == name && o.Operator == "=" && !o.Nocase
		})
		if at < 0 {
			return nil, needs
		}
		selected = append(selected, at)
	}
	return selected, needs
}
