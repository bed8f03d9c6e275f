package files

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

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// staged is an output file. It is written under a hidden name beside its own, so that it appears whole or not at all.
type staged struct {
	*os.File
	path    string
	replace bool
	// access is that of the file that it replaces, if any, and isTaken is set if that is not empty.
	access  *disk.Access
	isTaken bool
	lock    io.Closer
}

func stage(path string, replace bool) (outlet, error) {
	info, err := os.Stat(path)
	exists := err == nil
	if err := checkOneFile(path, info); err != nil {
		return nil, err
	}
	switch {
	case exists && !replace:
		return nil, errExists(path)
	case exists:
		// A link keeps pointing at the output.
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return nil, err
		}
	}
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
	s := &staged{File: file, path: path, replace: replace, access: access, isTaken: exists && info.Size() > 0}
	if runtime.GOOS != "windows" { // where a lock would keep out this run's own writes
		s.lock, _ = disk.Local.TryLock(file.Name()) // where there are no locks, nothing is found abandoned
	}
	return s, nil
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

// checkOneFile takes a nil info if there is nothing at path.
func checkOneFile(path string, info fs.FileInfo) error {
	if info != nil && info.IsDir() {
		return fmt.Errorf("%s is a folder, and the output is one file; for a dataset, end the path in /", path)
	} else if strings.Contains(path, "*") {
		return setting.Misusef("%s is a glob, and the output is one file", path)
	}
	return nil
}

func errExists(path string) error {
	return fmt.Errorf("%s exists, and write is create; remove it, or set write to overwrite", path)
}

func (*staged) direct() bool { return false }

func (s *staged) replaces() bool { return s.isTaken }

func (s *staged) spillFolder() string { return filepath.Dir(s.path) }

// prepare makes the file durable. One that replaces another gets its owner, group and mode.
func (s *staged) prepare() error {
	if err := s.access.GiveTo(s.Name()); err != nil {
		return err
	}
	return errors.Join(s.Sync(), s.Close())
}

func (s *staged) publish() error {
	var err error
	if s.replace {
		err = os.Rename(s.Name(), s.path)
	} else if err = os.Link(s.Name(), s.path); err == nil { // unlike a rename, it fails if the name is taken
		err = os.Remove(s.Name())
	} else if errors.Is(err, fs.ErrExist) {
		err = errExists(s.path)
	}
	if err != nil {
		return err
	} else if err := disk.Local.SyncFolder(filepath.Dir(s.path)); err != nil {
		return flow.Committed{Err: err}
	}
	return nil
}

// discard removes the file, unless it was published.
func (s *staged) discard() {
	_, _ = s.Close(), os.Remove(s.Name())
	if s.lock != nil {
		_ = s.lock.Close()
	}
}
