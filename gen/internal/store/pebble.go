package store

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/internal/connector"
)

type pebble struct{}

func (pebble) plan(
	from *spec.Table, table *ir.Table, constructor string, role connector.Role, mistakes *diag.List,
) {
	table.Settings = Settings(from.Settings, accepted(connector.Pebble, role, nil), "pebble",
		from.Store.Pos, mistakes)
	table.About = "pebble table " + find(from, connector.PebbleFolder.Name).Value
	table.Store = &ir.Call{Package: "store/pebble", Name: constructor, Args: []ir.Arg{ir.TableSchema{}}}
	checkFlatColumns(from, mistakes)
	if constructor == "Source" {
		return
	}
	table.Store.Args = append(table.Store.Args, ir.KeySerializer{})
	if len(from.Key) == 0 {
		mistakes.Add(from.Name.Pos, "a pebble table is kept in the order of its key, so %s needs one", from.Name.Value)
	}
}

func (p pebble) Source(from *spec.Table, table *ir.Table, mistakes *diag.List) {
	p.plan(from, table, "Source", connector.Source, mistakes)
}

func (p pebble) Lookup(from *spec.Table, table *ir.Table, mistakes *diag.List) {
	p.plan(from, table, "Lookup", connector.Source, mistakes)
}

func (p pebble) Sink(from *spec.Table, table *ir.Table, mistakes *diag.List) {
	p.plan(from, table, "Sink", connector.Sink, mistakes)
	checkNoLayout(from, false, mistakes)
}

func (pebble) Key(from *spec.Table) []spec.Text { return from.Key }

// Select takes equalities on a prefix of the key, and then a bound on either side of its next column.
func (pebble) Select(table *ir.Table, offers []Offer) (selected []int, needs string) {
	for i, name := range table.Key {
		if i == 0 {
			needs = "= or a range on " + name + ", the first column of its key, in that column's collation"
		}
		take := func(operators ...string) bool {
			at := slices.IndexFunc(offers, func(o Offer) bool {
				return o.Column.Name == name && o.Nocase == o.Column.Type.Nocase &&
					slices.Contains(operators, o.Operator)
			})
			if at >= 0 {
				selected = append(selected, at)
			}
			return at >= 0
		}
		if !take("=") {
			take(">", ">=")
			take("<", "<=")
			break
		}
	}
	return selected, needs
}

func (pebble) TakesFilters() bool { return false }

func (p pebble) Target(from *spec.Table, update *ir.Update, _ *ir.Table, mistakes *diag.List) {
	table := update.Match.Table
	update.ByKey, update.WholeRows = true, true
	if update.HasStream {
		p.plan(from, table, "Target", connector.Target, mistakes)
		return
	}
	p.plan(from, table, "Source", connector.Target, mistakes)
	table.Store.Name = "ScannedTarget"
}
