package tablelog

import (
	"crypto/rand"
	"errors"
	"os"
	"path"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// dryRun is a Writer that stages in a temporary folder, and cannot commit.
type dryRun struct {
	snapshot func() ([]*File, error)
	folder   string
}

// NewDryRun returns a writer with which an update does all of its work on a snapshot, and changes nothing.
func NewDryRun(snapshot func() ([]*File, error)) (Writer, error) {
	folder, err := os.MkdirTemp(disk.TempFolder(), "lookupgen-dry-run-")
	if err != nil {
		return nil, err
	}
	return dryRun{snapshot: snapshot, folder: folder}, nil
}

func (d dryRun) Snapshot() ([]*File, error) { return d.snapshot() }

func (dryRun) NewName(folder string) string { return path.Join(folder, "new.parquet") }

func (d dryRun) Stage(file *NewFile) (disk.File, error) {
	file.FS = disk.Local
	file.Location = disk.Join(d.folder, rand.Text())
	return disk.Create(disk.Private(disk.Local), file.Location)
}

func (dryRun) Prepare(Change) error { return nil }

func (dryRun) Replaces() bool { return false }

func (dryRun) Commit() error { return errors.New("a dry run cannot commit") }

func (d dryRun) Close() {
	_ = disk.RemoveFolder(disk.Local, d.folder) // what stays is only litter in a temporary folder
}
