package tablelog

import (
	"crypto/rand"
	"errors"
	"os"
	"path"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// ErrDryRun is the error of a Commit that a dry run should not have called.
var ErrDryRun = errors.New("a dry run cannot commit")

// dryRun is a Writer that stages in a temporary folder, and cannot commit.
type dryRun struct {
	snapshot func() ([]*File, error)
	layout   func() (Layout, error)
	folder   string
}

// NewDryRun returns a writer with which an update does all of its work on a snapshot, and changes nothing.
// layout may be nil.
func NewDryRun(snapshot func() ([]*File, error), layout func() (Layout, error)) (Writer, error) {
	folder, err := os.MkdirTemp(disk.TempFolder(), "lookupgen-dry-run-")
	if err != nil {
		return nil, err
	}
	return dryRun{snapshot: snapshot, layout: layout, folder: folder}, nil
}

func (d dryRun) Snapshot() ([]*File, error) { return d.snapshot() }

func (d dryRun) Layout() (Layout, error) {
	if d.layout == nil {
		return Layout{}, nil
	}
	return d.layout()
}

func (dryRun) NewName(folder string) string { return path.Join(folder, "new.parquet") }

func (d dryRun) Stage(file *NewFile) (disk.File, error) {
	file.FS = disk.Local
	file.Location = disk.Join(d.folder, rand.Text())
	return disk.Create(disk.Private(disk.Local), file.Location)
}

func (dryRun) Prepare(Change) error { return nil }

func (dryRun) Replaces() bool { return false }

func (dryRun) Commit() error { return ErrDryRun }

func (d dryRun) Close() {
	_ = disk.RemoveFolder(disk.Local, d.folder) // what stays is only litter in a temporary folder
}
