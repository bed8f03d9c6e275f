package pebble

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Claim serves flow.SinkCaps. In every mode it takes the writer's lock before the job reads the same table, so
// that no other job commits between the reading and the writing.
func (s *sink) Claim(_ context.Context, options flow.Options, read []flow.Store) (isRead bool, err error) {
	s.configure(options)
	if !slices.ContainsFunc(read, s.isSameTable) {
		return false, nil
	}
	if err := s.lockFolder(); err != nil {
		return false, s.failed(err)
	}
	if s.mode != "overwrite" || s.stored == nil {
		return false, nil
	}
	var stored, kept []string
	for _, c := range s.stored.Columns {
		stored = append(stored, c.Name)
	}
	for _, c := range s.manifest.Columns {
		if at, _ := schema.Find(c.Name, stored); at >= 0 {
			kept = append(kept, stored[at])
		}
	}
	for _, name := range stored {
		if !slices.Contains(kept, name) {
			return true, s.failed(fmt.Errorf("this job reads it too, and overwriting it would lose its column %s; "+
				"write that column too, use an update, or write to another table", name))
		}
	}
	return true, nil
}

// isSameTable compares the folders themselves, however their paths are spelled.
func (s *sink) isSameTable(other flow.Store) bool {
	if !slices.Contains(other.Settings(), connector.PebbleFolder.Setting) {
		return false
	}
	own, ownErr := os.Stat(s.folder)
	others, othersErr := os.Stat(connector.PebbleFolder.In(other.Table().Settings))
	return ownErr == nil && othersErr == nil && os.SameFile(own, others)
}

func (s *sink) Replaces() bool {
	if s.mode == "overwrite" && s.current == nil {
		return s.stored != nil && s.mayHaveRows()
	}
	return s.hitsStoredKey
}

// mayHaveRows reports false only for a stored table that can be read, and is empty.
func (s *sink) mayHaveRows() bool {
	g, err := openGeneration(s.folder, 0)
	if err != nil {
		return true
	}
	defer func() { _ = g.close() }() // It was only read.
	iterator, err := g.db.NewIter(nil)
	if err != nil {
		return true
	}
	hasRows := iterator.First()
	return iterator.Close() != nil || hasRows
}

// watchStoredKeys opens the table as the run found it, if the run is a trial that may replace some of its rows.
func (s *sink) watchStoredKeys() (err error) {
	if s.options.IsTrial && s.mode == "upsert" && s.stored != nil {
		s.beforeTrial, err = openGeneration(s.folder, s.options.Memory.Limit())
	}
	return err
}

// noteIfStored finds out whether a trial's row replaces one.
func (s *sink) noteIfStored(key []byte) error {
	if s.beforeTrial == nil || s.hitsStoredKey {
		return nil
	}
	_, closer, err := s.beforeTrial.db.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	s.hitsStoredKey = true
	return closer.Close()
}
