// Package dataset is the table log of a folder of plain files.
//
// A commit stages its files, creates the next numbered record if nobody else has, and then publishes:
// it moves the files into place and removes those that it replaces. Whoever writes a record first
// finishes publishing the one before it, so only the last can be unpublished.
package dataset

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
)

// dataset implements tablelog.Log.
type dataset struct {
	disk disk.FS
	root string
	// These are kept, as a dataset that is followed is listed again and again.
	guard  *TableGuard
	listed *log
}

// New returns the log of the dataset in a folder, which need not exist yet.
func New(on disk.FS, root string) tablelog.Log {
	return &dataset{disk: on, root: root, guard: NewTableGuard(on), listed: &log{disk: on, root: root}}
}

func (*dataset) KeepsPatches() bool { return true }

// Files also returns the files that other tools have put in the folder.
func (d *dataset) Files() ([]*tablelog.File, error) {
	if err := d.guard.Check(d.root); err != nil {
		return nil, err
	}
	entries, _, err := d.listed.list(record.disturbsReaders)
	if err != nil {
		return nil, err
	}
	var files []*tablelog.File
	for _, e := range entries {
		files = append(files, e.describe(d.disk, d.root))
	}
	d.listed.Last.Shape.markUneven(files)
	if isPartition(d.root) && !hasCommits(d.disk, d.root) {
		if err := PrepareParts(d.disk, d.root, files); err != nil {
			return nil, err
		}
	}
	if entries == nil && !hasCommits(d.disk, d.root) {
		return nil, tablelog.NoFiles{Err: fmt.Errorf("%s holds no files", d.root)}
	}
	return files, nil
}

func (d *dataset) OpenWrite(run *tablelog.Run, write tablelog.Write) (tablelog.Writer, tablelog.Layout, error) {
	open := d.openWriter
	if run.IsDryRun {
		open = d.inspectWrite
	}
	w, err := open(run, shapeOf(write), write.Extension)
	if err != nil {
		return nil, tablelog.Layout{}, err
	}
	layout := tablelog.Layout{NeedsFile: write.Table.PartitionBy == nil && w.startsEmpty()}
	next, _ := w.nextShape() // It has been checked.
	layout.Table = next.nullableWhereSparse(write.Table)
	if !disk.IsRemote(d.disk) {
		layout.SpillFolder = w.stagingPath()
	}
	return w, layout, nil
}

func (d *dataset) OpenUpdate(run *tablelog.Run, update tablelog.Update) (tablelog.Writer, error) {
	if isPartition(d.root) {
		if err := CheckNotInside(d.disk, d.root); err != nil {
			return nil, err
		}
	}
	for _, summary := range []string{"_metadata", "_common_metadata"} {
		if exists(d.disk, disk.Join(d.root, summary)) {
			return nil, fmt.Errorf(
				"its %s describes the files as they are, and would mislead its readers afterwards; remove that first",
				summary)
		}
	}
	if run.IsDryRun {
		return d.openDryRun(run, update)
	}
	w, err := d.openWriter(run, shape{}, ".parquet")
	if err != nil {
		return nil, err
	}
	if err := w.startInserting(update); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// isPartition reports whether a folder is named as Hive names a partition.
func isPartition(folder string) bool { return strings.Contains(filepath.Base(folder), "=") }

func exists(on disk.FS, path string) bool {
	_, err := on.Stat(path)
	return err == nil
}
