// Package disk is the file operations that a commit is made of. They go through one
// interface, so that tests can fail any one of them and lose what was not synced.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"

	"github.com/gofrs/flock"
)

// FS is a file system.
type FS interface {
	// OpenFile takes the flags of os.OpenFile.
	OpenFile(path string, flags int) (File, error)
	Stat(path string) (fs.FileInfo, error)
	// List returns the names in a folder, in order.
	List(folder string) ([]string, error)
	MkdirAll(folder string) error
	// Link fails if to exists, and Rename replaces it.
	Link(from, to string) error
	Rename(from, to string) error
	// Remove takes a file or an empty folder.
	Remove(path string) error
	// SyncFolder makes the names in a folder durable.
	SyncFolder(folder string) error
	// TryLock locks a file, which it creates, until it is closed or the process ends. Its error may be ErrLocked.
	TryLock(path string) (Lock, error)
	// Remote returns nil unless it is an object store.
	Remote() Remote
}

// File is an open file.
type File interface {
	io.ReadWriteCloser
	io.WriterAt
	io.ReaderAt
	Stat() (fs.FileInfo, error)
	Truncate(size int64) error
	Sync() error
}

// Lock is held until it is closed.
type Lock interface {
	io.Closer
	// Renew fails if the lock was lost. In an object store, another may take a lock that has not been renewed for long.
	Renew() error
}

// ProcessLock is a Lock that lasts as long as its process.
type ProcessLock struct{ io.Closer }

// Renew implements Lock.
func (ProcessLock) Renew() error { return nil }

// ErrLocked is the error for a lock that another holds.
var ErrLocked = errors.New("it is locked")

// Local is the file system of this machine.
var Local FS = local{}

// local leaves the modes of new files to the umask, less the bits that are withheld.
type local struct{ withheld fs.FileMode }

func (l local) OpenFile(path string, flags int) (File, error) {
	file, err := os.OpenFile(path, flags, 0o666&^l.withheld)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (local) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }
func (l local) MkdirAll(folder string) error        { return os.MkdirAll(folder, 0o777&^l.withheld) }
func (local) Link(from, to string) error            { return os.Link(from, to) }
func (local) Rename(from, to string) error          { return os.Rename(from, to) }
func (local) Remote() Remote                        { return nil }
func (local) Remove(path string) error              { return os.Remove(path) }

func (local) List(folder string) (names []string, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

func (local) SyncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func (l local) TryLock(path string) (Lock, error) {
	lock := flock.New(path, flock.SetPermissions(0o666&^l.withheld))
	if free, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !free {
		return nil, ErrLocked
	}
	return ProcessLock{lock}, nil
}
