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
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
)

// claim takes the writer's lock, in every mode, before the job reads the same table. No other job can then commit
// between this job's reading and its writing.
func (s *sink) claim(_ context.Context, options flow.Options, read []flow.Store) (isRead bool, err error) {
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
	if err := rawrows.CheckKeepsColumns(s.table, s.stored.columnNames()); err != nil {
		return true, s.failed(fmt.Errorf("this job reads it too, and %w", err))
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

func (s *sink) replacesRows() bool {
	if s.mode == "overwrite" && s.current == nil {
		return s.stored != nil && s.mayHaveRows()
	}
	return s.hitsStoredKey
}

// mayHaveRows reports false only for a stored table that can be read, and is empty.
func (s *sink) mayHaveRows() bool {
	g, err := openGeneration(s.folder, s.options.Memory)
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

// openBeforeTrial opens the table as the run found it, if the run is a trial that may replace some of its rows.
func (s *sink) openBeforeTrial() (err error) {
	if s.options.IsTrial && s.mode == "upsert" && s.stored != nil {
		s.beforeTrial, err = openGeneration(s.folder, s.options.Memory)
	}
	return err
}

// noteIfReplacing finds out whether a trial's row replaces one.
func (s *sink) noteIfReplacing(key []byte) error {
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
