// Package pebble is the store of embedded keyed tables, which one job writes and any number of others read at once.
//
// A table is a folder with a manifest, which names the current generation: a
// Pebble database that never changes. A write makes a new one and swaps the manifest.
package pebble

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/gofrs/flock"

	"github.com/lookupgen/lookupgen/runtime/internal/pebbles"
	"github.com/lookupgen/lookupgen/runtime/schema"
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

type manifest struct {
	Version    int            `json:"version"`
	Generation string         `json:"generation"`
	Columns    []storedColumn `json:"columns"`
	Key        []string       `json:"key"`
	// Epochs has the last commit of each checkpoint that has written the table.
	Epochs map[string]uint64 `json:"epochs,omitempty"`
}

// storedColumn has its type as a spec spells it.
type storedColumn struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

func (m *manifest) shape() string {
	var columns []string
	for _, c := range m.Columns {
		columns = append(columns, c.Name+" "+c.Type)
	}
	return fmt.Sprintf("(%s) with the key (%s)", strings.Join(columns, ", "), strings.Join(m.Key, ", "))
}

func describe(table *schema.Table) (m manifest) {
	m.Version = formatVersion
	for _, c := range table.Columns {
		m.Columns = append(m.Columns, storedColumn{c.Path()[0], c.Type.String()})
	}
	for _, name := range table.Key {
		m.Key = append(m.Key, table.Column(name).Path()[0])
	}
	return m
}

// readManifest returns an error that is fs.ErrNotExist if the folder holds no table.
func readManifest(folder string) (*manifest, error) {
	encoded, err := os.ReadFile(filepath.Join(folder, manifestName))
	if err != nil {
		return nil, err
	}
	var header struct{ Version int }
	if json.Unmarshal(encoded, &header) == nil && header.Version > formatVersion {
		return nil, fmt.Errorf("%s has format version %d, and this job reads up to %d; build it with a newer lookupgen", folder, header.Version, formatVersion)
	}
	m := new(manifest)
	if err := json.Unmarshal(encoded, m); err != nil || m.Version < 1 || !strings.HasPrefix(m.Generation, generationPrefix) || filepath.Base(m.Generation) != m.Generation {
		return nil, fmt.Errorf("%s is damaged", filepath.Join(folder, manifestName))
	}
	return m, nil
}

// unlocked lets several processes open a database. Pebble's own lock admits one, even to read.
type unlocked struct{ vfs.FS }

func (unlocked) Lock(string) (io.Closer, error) { return io.NopCloser(nil), nil }

// generation is a table as it was when it was opened.
type generation struct {
	*manifest
	db   *pebble.DB
	lock *flock.Flock
}

func openGeneration(folder string, memory int) (*generation, error) {
	for last := ""; ; {
		m, err := readManifest(folder)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s holds no pebble table; a job writes one with into", folder)
		} else if err != nil {
			return nil, err
		}
		g := &generation{manifest: m, lock: flock.New(filepath.Join(folder, m.Generation, readersLock), flock.SetFlag(os.O_RDONLY))}
		options := pebbles.Options(memory)
		options.ReadOnly, options.ErrorIfNotExists, options.FS = true, true, unlocked{vfs.Default}
		if err = g.lock.RLock(); err == nil {
			if g.db, err = pebble.Open(filepath.Join(folder, m.Generation), options); err == nil {
				return g, nil
			}
		}
		// A writer may have replaced and removed it since the manifest was read.
		if err = errors.Join(err, g.lock.Close()); m.Generation == last {
			return nil, fmt.Errorf("%s is damaged: %w", folder, err)
		}
		last = m.Generation
	}
}

func (g *generation) close() error { return errors.Join(g.db.Close(), g.lock.Close()) }

// removeUnused removes, as far as it can, the generations that are not current and have no reader. Only the writer may call it.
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
