// Package files reads, writes and updates tables that are made of files: on this machine, in a bucket, or under a
// catalog.
package files

import (
	"io/fs"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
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
	catalog tablelog.Log
	// warnBy gives a bucket or a catalog, which may have to wait, its way to say so. It is nil on this machine.
	warnBy func(warn func(format string, args ...any))
}

// Catalog is a log that finds its own table and files, as Iceberg's does.
type Catalog interface {
	tablelog.Log
	// Path names the table like a dataset.
	Path() string
	// WarnBy says how to tell the user of a wait.
	WarnBy(warn func(format string, args ...any))
}

// Here returns a table of this machine.
func Here(table *schema.Table) Place {
	return Place{
		table: table,
		store: connector.File,
		path:  func() string { return connector.Path.In(table.Settings) },
		on:    disk.Local,
	}
}

// InBucket returns a table in S3.
func InBucket(table *schema.Table, on disk.Remote) Place {
	return Place{
		table:  table,
		store:  connector.S3,
		path:   func() string { return connector.ObjectPath.In(table.Settings) },
		on:     on,
		warnBy: on.WarnBy,
	}
}

// Under returns a table that has a catalog.
func Under(table *schema.Table, store *connector.Store, catalog Catalog) Place {
	return Place{table: table, store: store, path: catalog.Path, catalog: catalog, warnBy: catalog.WarnBy}
}

// Source reads the table, less what the conditions rule out.
func (p Place) Source(input format.Input, conditions []Condition) flow.Source {
	return &source{Place: p, input: input, conditions: conditions}
}

// Sink writes it.
func (p Place) Sink(output format.Output) flow.Sink {
	return &sink{Place: p, output: output}
}

// Target updates it. input is a format.Patcher or a format.Rewriter.
func (p Place) Target(input format.Input, conditions []Condition) update.Target {
	return &updater{source: &source{Place: p, input: input, conditions: conditions}}
}

// Table implements flow.Store.
func (p Place) Table() *schema.Table { return p.table }

func (p Place) isHere() bool { return p.on == disk.Local }

// enter returns where commits are made, and gives a store that may have to wait its way to say so.
func (p Place) enter(options flow.Options) disk.FS {
	if p.warnBy != nil {
		p.warnBy(options.Warn)
	}
	if p.isHere() {
		return options.Disk
	}
	return p.on
}

// newLog returns the log of a table whose path ends in a slash. on is where a dataset is reached.
func (p Place) newLog(on disk.FS) tablelog.Log {
	if p.catalog != nil {
		return p.catalog
	}
	return dataset.New(on, p.path())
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
