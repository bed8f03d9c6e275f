package file

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/setting"
	"github.com/lookupgen/lookupgen/runtime/store/internal/durable"
)

// staged is an output file. It is written under a hidden name beside its own,
// so that it appears whole or not at all. A pipe or a device is written directly.
type staged struct {
	*os.File
	path    string // empty if written directly
	replace bool
}

func stage(path string, replace bool) (*staged, error) {
	if path == standardStream {
		return &staged{File: os.Stdout}, nil
	}
	info, err := os.Stat(path)
	exists := err == nil
	switch {
	case exists && info.IsDir():
		return nil, fmt.Errorf("%s is a folder, and the output is one file", path)
	case strings.Contains(path, "*"):
		return nil, setting.Misusef("%s is a glob, and the output is one file", path)
	case exists && !info.Mode().IsRegular():
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		return &staged{File: file}, err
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
	hidden := filepath.Join(filepath.Dir(path), fmt.Sprintf(".%.100s.%.8s.tmp", filepath.Base(path), rand.Text()))
	file, err := os.OpenFile(hidden, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	if exists {
		_ = file.Chmod(info.Mode().Perm()) // some file systems have no modes
	}
	return &staged{file, path, replace}, nil
}

func errExists(path string) error {
	return fmt.Errorf("%s exists, and write is create; remove it, or set write to overwrite", path)
}

func (s *staged) direct() bool { return s.path == "" }

// prepare makes the file durable.
func (s *staged) prepare() error {
	if s.direct() {
		return nil
	}
	return errors.Join(s.Sync(), s.Close())
}

func (s *staged) publish() error {
	if s.direct() {
		return nil
	}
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
	}
	return durable.SyncFolder(filepath.Dir(s.path))
}

func (s *staged) discard() {
	if !s.direct() {
		_, _ = s.Close(), os.Remove(s.Name()) // the job has failed already
	}
}
