// Package read lists the files of a table, opens them and cuts them into splits. It keeps the progress through them in
// a checkpoint, and follows a path at which files keep arriving or growing.
package read

import (
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/internal/trace"
	"github.com/lookupgen/lookupgen/runtime/store/internal/filestore"
)

// Scanner finds and opens the files of a table, for a source or for an update.
type Scanner struct {
	filestore.Place
	Input      format.Input
	conditions []Condition
	// trace is nil unless a row of the table is traced. The conditions then rule nothing out, as it may fail them.
	trace *trace.Row
	// These are nil until a listing needs them. They are kept, as a followed path is listed again and again.
	log   tablelog.Log
	guard *dataset.TableGuard
}

// NewScanner takes conditions that may rule out files and row groups unread.
func NewScanner(place filestore.Place, input format.Input, conditions []Condition) *Scanner {
	return &Scanner{Place: place, Input: input, conditions: conditions}
}

// Attach is the place's, and also takes the row that is traced.
func (s *Scanner) Attach(options flow.Options) disk.FS {
	s.trace = options.Trace
	return s.Place.Attach(options)
}

// Paths returns the files that would be read now. A dataset is given as its folder, and a glob as itself too.
func (s *Scanner) Paths() []string {
	paths := []string{s.Path()}
	if s.HasLog() || !s.IsLocal() {
		return paths
	}
	if _, err := s.FS.Stat(s.Path()); err == nil || !strings.ContainsAny(s.Path(), "*?[{") {
		return paths
	}
	files, _ := s.matches(s.Path()) // Open reports it
	for _, f := range files {
		paths = append(paths, f.Path)
	}
	return slices.Compact(paths)
}

// Splits starts to read an open file as the table. Each call of next gives a split, or io.EOF.
func (s *Scanner) Splits(o *Object) (next func() (format.Split, error), err error) {
	o.findNullFolders(s.Table())
	return s.Input.Open(o, s.Table())
}
