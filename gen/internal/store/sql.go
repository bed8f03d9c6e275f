package store

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/setting"
)

// sqlServer is PostgreSQL or MySQL.
type sqlServer struct {
	name     string
	url      *setting.Setting
	dialect  *sqltext.Dialect
	networks bool // it serves <<=
}

var (
	postgres = sqlServer{"postgres", setting.PostgresURL.Setting, sqltext.Postgres, true}
	mysql    = sqlServer{"mysql", setting.MySQLURL.Setting, sqltext.MySQL, false}
)

func (s sqlServer) plan(from *spec.Table, table *ir.Table, constructor string, mistakes *diag.List) {
	takes := slices.Concat([]*setting.Setting{s.url, setting.Refresh.Setting}, setting.SQLTable, setting.ServerLookup)
	table.Settings = Settings(from.Settings, takes, s.name, from.Store.Pos, mistakes)
	table.About = s.name + " table " + find(from, setting.Table.Name).Value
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

func (s sqlServer) Select(_ *ir.Table, offers []Offer) (selected []int, needs string) {
	for i, offer := range offers {
		isNetwork := offer.Column.Type.Kind == schema.IP || offer.Column.Type.Kind == schema.CIDR
		// PostgreSQL orders networks another way, and MySQL keeps them as text.
		serves := !isNetwork || offer.IsEquality() || s.networks && (offer.Column.Type.Kind == schema.IP || offer.Operator == schema.Within || offer.Operator == schema.Contains)
		if serves && !offer.Constant && (offer.Column.Type.Kind != schema.UUID || offer.IsEquality() || s.networks) {
			selected = append(selected, i)
		}
	}
	return selected, "a comparison of one of its columns with an expression of the stream"
}

func (sqlServer) TakesFilters() bool { return true }
