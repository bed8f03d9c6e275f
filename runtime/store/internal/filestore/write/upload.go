package write

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/store/internal/filestore"
)

// stream implements disk.Upload for a standard stream, a pipe or a device. Its rows leave as they are written.
type stream struct{ io.Writer }

func openStream(path string) (disk.Upload, error) {
	if path == filestore.StandardStream {
		return stream{os.Stdout}, nil
	}
	opened, err := disk.OpenStream(path)
	if err != nil {
		return nil, err
	}
	return stream{opened}, nil
}

func (stream) Flush() error       { return nil }
func (stream) Publish(bool) error { return nil }
func (stream) Discard()           {}

// localFile implements disk.Upload on this machine. It is written under a hidden name beside its own.
type localFile struct {
	*os.File
	path string
	// access is nil unless it replaces a file.
	access *disk.Access
	lock   io.Closer
}

func beginLocal(path string) (disk.Upload, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	prefix := filepath.Join(filepath.Dir(path), fmt.Sprintf(".%.100s.", filepath.Base(path)))
	removeAbandoned(prefix)
	access, err := disk.ReadAccess(disk.Local, path)
	if err != nil {
		return nil, err
	}
	mode := fs.FileMode(0o666)
	if access != nil {
		mode = 0o600 // until it gets the original's
	}
	file, err := os.OpenFile(prefix+rand.Text()[:randomLetters]+hiddenExtension,
		os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	f := &localFile{File: file, path: path, access: access}
	if runtime.GOOS != "windows" { // where a lock would keep out this run's own writes
		f.lock, _ = disk.Local.TryLock(file.Name()) // where there are no locks, nothing is found abandoned
	}
	return f, nil
}

const randomLetters, hiddenExtension = 8, ".tmp"

// removeAbandoned removes, as far as it can, what killed runs left under a hidden name. One that is still empty may be
// about to be locked.
func removeAbandoned(prefix string) {
	entries, _ := os.ReadDir(filepath.Dir(prefix))
	for _, entry := range entries {
		path := filepath.Join(filepath.Dir(prefix), entry.Name())
		if !strings.HasPrefix(path, prefix) || !strings.HasSuffix(path, hiddenExtension) ||
			len(path) != len(prefix)+randomLetters+len(hiddenExtension) {
			continue
		}
		if info, err := entry.Info(); err != nil || info.Size() == 0 {
			continue
		}
		if lock, err := disk.Local.TryLock(path); err == nil {
			_, _ = os.Remove(path), lock.Close()
		}
	}
}

// Flush makes the file durable. A file that replaces another gets its owner, group and mode.
func (f *localFile) Flush() error {
	if err := f.access.GiveTo(f.Name()); err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

func (f *localFile) Publish(replace bool) error {
	if err := f.rename(replace); err != nil {
		return err
	}
	if err := disk.Local.SyncFolder(filepath.Dir(f.path)); err != nil {
		return flow.Committed{Err: err}
	}
	return nil
}

func (f *localFile) rename(replace bool) error {
	if replace {
		return os.Rename(f.Name(), f.path)
	}
	// Unlike a rename, a link fails if the name is taken.
	if err := os.Link(f.Name(), f.path); err != nil {
		return err
	}
	return os.Remove(f.Name())
}

// Discard removes the file, unless it was published.
func (f *localFile) Discard() {
	_, _ = f.Close(), os.Remove(f.Name())
	if f.lock != nil {
		_ = f.lock.Close()
	}
}
