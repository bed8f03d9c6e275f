package checkpoint

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// OpenCopy opens a copy of a checkpoint in a temporary folder, which Close removes. So a dry run resumes as any other
// run would, and leaves the checkpoint alone. If there is none, the copy is a new one.
func OpenCopy(folder string) (*Checkpoint, error) {
	scratch, err := os.MkdirTemp(disk.TempFolder(), "lookupgen-checkpoint-")
	if err != nil {
		return nil, err
	}
	var c *Checkpoint
	if err = copyFolder(scratch, folder); err == nil {
		c, err = Open(disk.Local, scratch)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(scratch))
	}
	c.Name, c.isCopy = folder, true
	return c, nil
}

// copyFolder holds the checkpoint's lock meanwhile, so that no job changes it.
func copyFolder(to, from string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return disk.UnlessMissing(err)
	}
	if slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return entry.Name() == lockName }) {
		lock, err := takeLock(disk.Local, from)
		if err != nil {
			return err
		}
		defer func() { _ = lock.Close() }() // Nothing was written under it.
	}
	for _, entry := range entries {
		source, copied := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		switch {
		case belongsToSystem(entry.Name()) || entry.Name() == lockName:
		case entry.IsDir():
			err = os.CopyFS(copied, os.DirFS(source))
		default:
			err = copyFile(copied, source)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func copyFile(to, from string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }() // It was only read.
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}
