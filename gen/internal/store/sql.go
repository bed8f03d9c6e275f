package store

import (
	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// sqlServer is PostgreSQL or MySQL.
type sqlServer struct {
	name       string
	descriptor *connector.Store
	dialect    *sqltext.Dialect
	networks   bool // it serves <<=
}

var (
	postgres = sqlServer{"postgres", connector.Postgres, sqltext.Postgres, true}
	mysql    = sqlServer{"mysql", connector.MySQL, sqltext.MySQL, false}
)

func (s sqlServer) plan(
	from *spec.Table, table *ir.Table, constructor string, mistakes *diag.List,
) {
	takes := accepted(s.descriptor, roleOf(constructor), nil)
	table.Settings = Settings(from.Settings, takes, s.name, from.Store.Pos, mistakes)
	table.About = s.name + " table " + find(from, connector.SQLTable.Name).Value
	table.Store = &ir.Call{Package: "store/" + s.name, Name: constructor, Args: []ir.Arg{ir.TableSchema{}}}
	table.Query = func() string { return s.dialect.Text(sqltext.Assume(&table.Table)) }
	checkFlatColumns(from, mistakes)
}

func (s sqlServer) Source(from *spec.Table, table *ir.Table, mistakes *diag.List) {
	s.plan(from, table, "Source", mistakes)
}

func (s sqlServer) Lookup(from *spec.Table, table *ir.Table, mistakes *diag.List) {
	s.plan(from, table, "Lookup", mistakes)
}

func (s sqlServer) Sink(from *spec.Table, table *ir.Table, mistakes *diag.List) {
	s.plan(from, table, "Sink", mistakes)
	table.Query = func() string { return s.dialect.CreateTable(&table.Table) }
	checkNoLayout(from, true, mistakes)
	if mode := find(from, connector.SQLWrite.Name); mode.Value == "upsert" && len(from.Key) == 0 {
		mistakes.Add(mode.Pos, "upsert replaces rows by their key, so %s needs one", from.Name.Value)
	}
}

func (sqlServer) Key(from *spec.Table) []spec.Text { return from.Key }

func (s sqlServer) Select(_ *ir.Table, offers []Offer) (selected []int, needs string) {
	for i, offer := range offers {
		isNetwork := offer.Column.Type.Kind == schema.IP || offer.Column.Type.Kind == schema.CIDR
		// PostgreSQL orders networks another way, and MySQL keeps them as text.
		serves := !isNetwork || offer.IsEquality() ||
			s.networks &&
				(offer.Column.Type.Kind == schema.IP || offer.Operator == schema.Within ||
					offer.Operator == schema.Contains)
		if serves && !offer.Constant && (offer.Column.Type.Kind != schema.UUID || offer.IsEquality() || s.networks) {
			selected = append(selected, i)
		}
	}
	return selected, "a comparison of one of its columns with an expression of the stream"
}

func (sqlServer) TakesFilters() bool { return true }

func (s sqlServer) Target(from *spec.Table, update *ir.Update, updated *ir.Table, mistakes *diag.List) {
	table := update.Match.Table
	s.plan(from, table, "Target", mistakes)
	byKey(from, update, mistakes)
	table.Query = func() string {
		q := sqltext.Assume(&table.Table)
		q.Locks = true
		return s.dialect.Text(q)
	}
	update.Statement = func() string {
		return s.dialect.Update(sqltext.Assume(sqltext.Narrowed(&table.Table, updated.Columns))).Apply
	}
}
