package store

import (
	"cmp"
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/internal/icebergtype"
	"github.com/lookupgen/lookupgen/internal/setting"
)

type iceberg struct{}

const catalogName = "catalog"

var icebergOutput = slices.Concat(setting.FileOutput, setting.ColumnarOutput)

func (iceberg) plan(
	from *spec.Table, table *ir.Table, constructor string, takes []*setting.Setting, mistakes *diag.List,
) {
	kind, valid := shaping(from, catalogName, []string{"filesystem", "rest"}, mistakes)
	if !valid {
		return
	}
	place, maker := setting.FilesystemCatalog, "Filesystem"
	if kind == "rest" {
		place, maker = setting.RESTCatalog, "REST"
	}
	takes = slices.Concat(place, []*setting.Setting{checkedElsewhere(catalogName)}, takes)
	table.Settings = Settings(from.Settings, takes, "iceberg with a "+cmp.Or(kind, "filesystem")+" catalog",
		from.Store.Pos, mistakes)
	table.About, table.IsColumnar = "iceberg table "+find(from, setting.IcebergTable.Name).Value, true
	table.Store = &ir.Call{
		Package: "store/iceberg", Name: constructor,
		Args: []ir.Arg{ir.TableSchema{}, &ir.Call{Package: "store/iceberg", Name: maker}},
	}
	if constructor != "Sink" {
		table.Skips, table.Store.Args = true, append(table.Store.Args, ir.Conditions{})
	}
	checkNoMeta(from, mistakes)
	checkNotWritten(from, mistakes, setting.Token.Name, setting.Credential.Name)
	for _, name := range []string{setting.TokenURL.Name, setting.Scope.Name} {
		if given := find(from, name); given.Given() && !find(from, setting.Credential.Name).Given() {
			mistakes.Warn(given.Pos, "%s has no effect without credential", name)
		}
	}
}

func (i iceberg) Source(from *spec.Table, table *ir.Table, mistakes *diag.List) {
	i.plan(from, table, "Source", []*setting.Setting{setting.Refresh.Setting}, mistakes)
}

func (i iceberg) Sink(from *spec.Table, table *ir.Table, mistakes *diag.List) {
	i.plan(from, table, "Sink", icebergOutput, mistakes)
	checkNoKey(from, mistakes)
	for _, c := range table.Columns {
		if err := icebergtype.Check(c.Name, c.Type); err != nil {
			mistakes.Add(from.Name.Pos, "%v", err)
		}
	}
}

func (iceberg) Key(*spec.Table) []spec.Text { return nil }

func (i iceberg) Target(from *spec.Table, update *ir.Update, _ *ir.Table, mistakes *diag.List) {
	i.plan(from, update.Match.Table, "Target", nil, mistakes)
	update.Patches = true
	if update.Mode == "merge_on_read" {
		mistakes.Add(from.Name.Pos, "Iceberg has no column files yet, so it cannot take merge_on_read; "+
			"use copy_on_write, or delete_insert, which writes its own deletes")
	}
}

func (iceberg) Takes() []*setting.Setting {
	kind := &setting.Setting{Name: catalogName, Help: "filesystem (the default) or rest"}
	url := &setting.Setting{
		Name: setting.CatalogURL.Name, Help: "the catalog's folder, here or in s3://, or its server",
	}
	return slices.Concat([]*setting.Setting{kind, url}, setting.RESTCatalog[1:], icebergOutput)
}

// HasFolders reports whether the partitions of a table are folders, whose names the generated code spells.
func HasFolders(table *spec.Table) bool { return Of(table) != iceberg{} }
