package store

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/internal/setting"
)

type pebble struct{}

func (pebble) plan(
	from *spec.Table, table *ir.Table, constructor string, takes []*setting.Setting, mistakes *diag.List,
) {
	table.Settings = Settings(from.Settings, append([]*setting.Setting{setting.Folder.Setting}, takes...), "pebble",
		from.Store.Pos, mistakes)
	table.About = "pebble table " + find(from, setting.Folder.Name).Value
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

var pebbleReading = append([]*setting.Setting{setting.Refresh.Setting}, setting.Lookup...)

func (p pebble) Source(from *spec.Table, table *ir.Table, mistakes *diag.List) {
	p.plan(from, table, "Source", pebbleReading, mistakes)
}

func (p pebble) Lookup(from *spec.Table, table *ir.Table, mistakes *diag.List) {
	p.plan(from, table, "Lookup", pebbleReading, mistakes)
}

func (p pebble) Sink(from *spec.Table, table *ir.Table, mistakes *diag.List) {
	p.plan(from, table, "Sink", []*setting.Setting{setting.PebbleWrite.Setting}, mistakes)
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
		p.plan(from, table, "Target", nil, mistakes)
		return
	}
	p.plan(from, table, "Source", nil, mistakes)
	table.Store.Name = "ScannedTarget"
}

func (pebble) Takes() []*setting.Setting {
	return append([]*setting.Setting{setting.Folder.Setting, setting.PebbleWrite.Setting}, pebbleReading...)
}
