package store

import (
	"cmp"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/internal/connector"
)

type iceberg struct{}

const catalogName = "catalog"

func (iceberg) plan(
	from *spec.Table, table *ir.Table, constructor string, mistakes *diag.List,
) {
	kind, valid := shaping(from, catalogName, []string{"filesystem", "rest"}, mistakes)
	if !valid {
		return
	}
	place, maker := connector.Iceberg, "Filesystem"
	if kind == "rest" {
		place, maker = connector.IcebergREST, "REST"
	}
	takes := accepted(place, roleOf(constructor), connector.Parquet)
	table.Settings = Settings(from.Settings, takes, "iceberg with a "+cmp.Or(kind, "filesystem")+" catalog",
		from.Store.Pos, mistakes)
	table.About, table.IsColumnar = "iceberg table "+find(from, connector.IcebergTable.Name).Value, true
	table.Store = &ir.Call{
		Package: "store/iceberg", Name: constructor,
		Args: []ir.Arg{ir.TableSchema{}, &ir.Call{Package: "store/iceberg", Name: maker}},
	}
	if constructor != "Sink" {
		table.Skips, table.Store.Args = true, append(table.Store.Args, ir.Conditions{})
	}
	checkNoMeta(from, mistakes)
	checkNotWritten(from, mistakes, connector.Token.Name, connector.Credential.Name)
	for _, name := range []string{connector.TokenURL.Name, connector.Scope.Name} {
		if given := find(from, name); given.Given() && !find(from, connector.Credential.Name).Given() {
			mistakes.Warn(given.Pos, "%s has no effect without credential", name)
		}
	}
}

func (i iceberg) Source(from *spec.Table, table *ir.Table, mistakes *diag.List) {
	i.plan(from, table, "Source", mistakes)
}

func (i iceberg) Sink(from *spec.Table, table *ir.Table, mistakes *diag.List) {
	i.plan(from, table, "Sink", mistakes)
	checkNoKey(from, mistakes)
	for _, c := range table.Columns {
		if err := connector.Iceberg.CheckColumn(c.Name, c.Type); err != nil {
			mistakes.Add(from.Name.Pos, "%v", err)
		}
	}
}

func (iceberg) Key(*spec.Table) []spec.Text { return nil }

func (i iceberg) Target(from *spec.Table, update *ir.Update, _ *ir.Table, mistakes *diag.List) {
	i.plan(from, update.Match.Table, "Target", mistakes)
	update.Patches = true
	if update.Mode == "merge_on_read" {
		mistakes.Add(from.Name.Pos, "Iceberg has no column files yet, so it cannot take merge_on_read; "+
			"use copy_on_write, or delete_insert, which writes its own deletes")
	}
}

// HasFolders reports whether the partitions of a table are folders, whose names the generated code spells.
func HasFolders(table *spec.Table) bool { return Of(table) != iceberg{} }
