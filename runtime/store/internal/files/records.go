package files

import (
	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// records are what makes the files of a folder count. The Path of each file is its partition.
type records interface {
	// stage also returns the file's Staged. It is safe for concurrent use.
	stage(partition string) (disk.File, string, error)
	// wantsFile reports whether a commit without rows should add an empty one.
	wantsFile() bool
	spillFolder() string
	prepare(files []dataset.File) error
	// holdsRows reports whether the table has rows from before this run, and replaces whether a commit of files removes
	// some.
	holdsRows() bool
	replaces(files []dataset.File) bool
	commit(epoch uint64, files []dataset.File) error
	close()
}

type datasetRecords struct {
	*dataset.Writer
	isHere bool
}

func (r datasetRecords) stage(partition string) (disk.File, string, error) { return r.Stage(partition) }

// One file without rows tells outside readers the columns.
func (r datasetRecords) wantsFile() bool { return r.Shape.PartitionBy == nil && r.IsEmpty() }

func (r datasetRecords) spillFolder() string {
	if !r.isHere {
		return ""
	}
	return r.Folder()
}

func (datasetRecords) prepare([]dataset.File) error { return nil }

func (r datasetRecords) holdsRows() bool { return r.HoldsOthersRows() }

func (r datasetRecords) replaces(files []dataset.File) bool { return r.Replaces(files) }

func (r datasetRecords) commit(epoch uint64, files []dataset.File) error {
	return r.Commit(epoch, files)
}

func (r datasetRecords) close() { r.Close() }

type catalogRecords struct{ Catalog }

func (r catalogRecords) stage(partition string) (disk.File, string, error) {
	file, _, path, err := r.Stage(Added{Partition: partition})
	return file, path, err
}

func (catalogRecords) wantsFile() bool { return false }

func (catalogRecords) spillFolder() string { return "" }

func (r catalogRecords) prepare(files []dataset.File) error {
	var change Change
	for _, f := range files {
		change.Add = append(change.Add, Added{Path: f.Staged, Partition: f.Path})
	}
	return r.Prepare(change)
}

func (r catalogRecords) holdsRows() bool { return r.HoldsRows() }

func (r catalogRecords) replaces([]dataset.File) bool { return r.Replaces() }

func (r catalogRecords) commit(epoch uint64, _ []dataset.File) error { return r.Commit(epoch) }

func (catalogRecords) close() {}
