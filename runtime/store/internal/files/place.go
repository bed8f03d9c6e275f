// Package files reads, writes and updates tables that are made of files: on this machine, in a bucket, or under a
// catalog.
package files

import (
	"io/fs"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/update"
)

// Place is a table, and where its files are.
type Place struct {
	table *schema.Table
	store *connector.Store
	path  func() string
	// on is nil under a catalog, which says for each file.
	on      disk.FS
	catalog Catalog
}

// Here returns a table of this machine.
func Here(table *schema.Table) Place { return At(table, connector.File, disk.Local, connector.Path) }

// At returns a table at a path.
func At(table *schema.Table, store *connector.Store, on disk.FS, path setting.Typed[string]) Place {
	return Place{
		table: table, store: store,
		path: func() string { return path.In(table.Settings) }, on: on,
	}
}

// Under returns a table that has a catalog.
func Under(table *schema.Table, store *connector.Store, catalog Catalog) Place {
	return Place{table: table, store: store, path: catalog.Path, catalog: catalog}
}

// Source reads the table, less what the conditions rule out.
func (p Place) Source(input format.Input, conditions []Condition) flow.Source {
	return &source{Place: p, input: input, conditions: conditions}
}

// Sink writes it.
func (p Place) Sink(output format.Output) flow.Sink {
	if p.catalog != nil {
		return &catalogSink{sink: &sink{Place: p, output: output}}
	}
	return &sink{Place: p, output: output}
}

// Target updates it. input is a format.Patcher or a format.Rewriter.
func (p Place) Target(input format.Input, conditions []Condition) update.Target {
	return &updated{source: &source{Place: p, input: input, conditions: conditions}}
}

// Table implements flow.Store.
func (p Place) Table() *schema.Table { return p.table }

func (p Place) isHere() bool { return p.on == disk.Local }

// enter returns where commits are made, and gives a store that may have to wait its way to say so.
func (p Place) enter(options flow.Options) disk.FS {
	for _, part := range []any{p.on, p.catalog} {
		if waits, can := part.(interface{ WarnBy(func(string, ...any)) }); can {
			waits.WarnBy(options.Warn)
		}
	}
	if p.isHere() {
		return options.Disk
	}
	return p.on
}

// isPipe reports whether the path is a standard stream, a pipe or a device.
func (p Place) isPipe() bool {
	if !p.isHere() {
		return false
	}
	if p.path() == standardStream || disk.IsStream(p.path()) {
		return true
	}
	info, err := p.on.Stat(p.path())
	return err == nil && info.Mode()&fs.ModeType&^fs.ModeDir != 0
}
