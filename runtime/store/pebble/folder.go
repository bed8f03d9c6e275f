// Package pebble is the store of embedded keyed tables, which one job writes and any number of others read at once.
//
// A table is a folder with a manifest, which names the current generation: a
// Pebble database that never changes. A write makes a new one and swaps the manifest.
package pebble

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

const (
	// formatVersion rises with any change to the manifest, or to how keys or rows are encoded.
	formatVersion    = 1
	manifestName     = "lookupgen.json"
	writerLock       = "writer.lock"
	generationPrefix = "generation-"
	// readersLock is held shared by each reader of a generation, which keeps it from being removed.
	readersLock = "readers.lock"
)

// lockFolder makes this job the folder's one writer, and reads the manifest if there is one. A second call does
// nothing.
func (s *sink) lockFolder() error {
	if s.lock != nil {
		return nil
	}
	if err := os.MkdirAll(s.folder, 0o777); err != nil {
		return err
	}
	entries, err := os.ReadDir(s.folder)
	for _, entry := range entries {
		if name := entry.Name(); name != writerLock && !strings.HasPrefix(name, manifestName) &&
			!strings.HasPrefix(name, generationPrefix) && name[0] != '.' {
			err = fmt.Errorf("it holds %s, which is no part of a pebble table", name)
		}
	}
	if err != nil {
		return err
	}
	s.lock = flock.New(filepath.Join(s.folder, writerLock))
	if free, err := s.lock.TryLock(); !free {
		return errors.Join(errors.New("another job is writing it"), err)
	}
	s.stored, err = readManifest(s.folder)
	return disk.UnlessMissing(err)
}

// removeUnused removes, as far as it can, the generations that are not current and have no reader. Only the writer may
// call it.
func removeUnused(folder, current string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), generationPrefix) || entry.Name() == current {
			continue
		}
		lock := flock.New(filepath.Join(folder, entry.Name(), readersLock))
		if free, _ := lock.TryLock(); free {
			_ = os.RemoveAll(filepath.Join(folder, entry.Name()))
		}
		_ = lock.Close()
	}
}
