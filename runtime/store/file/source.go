// Package file is the store of files and datasets on this machine, and of the standard streams.
package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/setting"
)

// Source returns a table that is read from files of one format, less what the conditions rule out.
func Source(table *schema.Table, input format.Input, conditions ...Condition) flow.Source {
	return &source{table, input, conditions}
}

type source struct {
	table      *schema.Table
	input      format.Input
	conditions []Condition
}

// entry is a file to read.
type entry struct {
	path string
	// inside is the part of path below the dataset, if it is in one.
	inside string
	// staged is where it may still be, and recorded the size that its commit says.
	staged   string
	recorded int64
	// at is where it is, if that is not path. seen is how a dataset's listing found it.
	at      string
	seen    fs.FileInfo
	patches []entry
}

func (e entry) open() (disk.File, error) {
	if e.staged != "" {
		if file, err := disk.Local.OpenFile(e.staged, os.O_RDONLY); !disk.IsMissing(err) {
			return file, err
		}
	}
	file, err := disk.Local.OpenFile(cmp.Or(e.at, e.path), os.O_RDONLY)
	if disk.IsMissing(err) && e.recorded > 0 {
		err = fmt.Errorf("%s was committed and is gone: a job has just overwritten it, or it was removed by hand; a glob reads the files that are left", e.path)
	}
	return file, err
}

func (s *source) Table() *schema.Table { return s.table }

func (s *source) Settings() []*setting.Setting {
	return append([]*setting.Setting{setting.Path.Setting}, s.input.Settings()...)
}

func (s *source) path() string { return setting.Path.In(s.table.Settings) }

func (s *source) Pace() flow.Pace {
	if info, err := os.Stat(s.path()); s.path() == standardStream || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return flow.Piped
	} else if setting.Follow.In(s.table.Settings) {
		return flow.Endless
	}
	return flow.Bounded
}

// Files returns a dataset as its folder, and a glob that is followed as itself too.
func (s *source) Files() []string {
	paths := []string{s.path()}
	if setting.IsDataset(s.path()) {
		return paths
	}
	entries, _ := s.list() // Open reports it
	for _, e := range entries {
		paths = append(paths, e.path)
	}
	return slices.Compact(paths)
}

// errNothing wraps the error for a path that has no files yet.
type errNothing struct{ error }

// list returns the files in the order of their names. A name that exists is never taken for a glob.
func (s *source) list() ([]entry, error) {
	pattern := s.path()
	info, err := os.Stat(pattern)
	switch {
	case pattern == standardStream || err == nil && !info.IsDir():
		return checkPlain([]entry{{path: pattern}})
	case err == nil && setting.IsDataset(pattern):
		return listDataset(pattern)
	case err == nil:
		return nil, fmt.Errorf("%s is a folder; to read it as a dataset end the path in /, or name its files with a glob, such as '%[1]s/**/*'", pattern)
	case strings.ContainsAny(pattern, "*?[{") && !setting.IsDataset(pattern):
		return listGlob(pattern)
	case disk.IsMissing(err):
		return nil, errNothing{fmt.Errorf("cannot read %s: %w", pattern, errors.Unwrap(err))}
	}
	return nil, fmt.Errorf("cannot read %s: %w", pattern, errors.Unwrap(err))
}

func entryOf(root string, listed dataset.Entry) entry {
	e := entry{path: filepath.Join(root, listed.Logical()), at: filepath.Join(root, listed.Path), inside: listed.Logical(), recorded: listed.Bytes, seen: listed.Seen}
	if listed.Staged != "" {
		e.staged = filepath.Join(root, listed.Staged)
	}
	for _, patch := range listed.Patches {
		e.patches = append(e.patches, entryOf(root, dataset.Entry{File: patch}))
	}
	return e
}

// checkPlain refuses files that are named one by one, if their dataset has changes pending.
func checkPlain(entries []entry) ([]entry, error) {
	checked := map[string]bool{}
	for _, e := range entries {
		folder := filepath.Dir(e.path)
		for strings.Contains(filepath.Base(folder), "=") {
			folder = filepath.Dir(folder)
		}
		if !checked[folder] && e.path != standardStream {
			if err := dataset.CheckNothingPending(disk.Local, folder); err != nil {
				return nil, err
			}
		}
		checked[folder] = true
	}
	return entries, nil
}

func listDataset(root string) (entries []entry, err error) {
	files, err := dataset.List(disk.Local, root)
	for _, f := range files {
		entries = append(entries, entryOf(root, f))
	}
	if err == nil && strings.Contains(filepath.Base(root), "=") && !dataset.HasCommits(disk.Local, root) {
		err = dataset.CheckNothingPending(disk.Local, root)
	}
	if err == nil && entries == nil && !dataset.HasCommits(disk.Local, root) {
		err = errNothing{fmt.Errorf("%s holds no files", root)}
	}
	return entries, err
}

func listGlob(pattern string) (entries []entry, err error) {
	paths, err := doublestar.FilepathGlob(pattern, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors(), doublestar.WithNoHidden())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pattern, err)
	}
	slices.Sort(paths)
	base, _ := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(pattern)))
	for _, path := range paths {
		inside := strings.TrimPrefix(filepath.ToSlash(path), base+"/")
		// Spark's _SUCCESS and _temporary are left out, unless the pattern asks for such names.
		if strings.Contains("/"+pattern, "/_") || !slices.ContainsFunc(strings.Split(inside, "/"), func(name string) bool { return name != "" && name[0] == '_' && dataset.IsHidden(name) }) {
			entries = append(entries, entry{path: path})
		}
	}
	if entries == nil {
		return nil, errNothing{fmt.Errorf("no file matches %s", pattern)}
	}
	return checkPlain(entries)
}

func (s *source) Open(_ context.Context, options flow.Options) (flow.Reading, error) {
	r := &reading{source: s, open: map[*object]bool{}, ledger: newLedger()}
	if s.Pace() == flow.Endless {
		r.watcher = &watcher{source: s, ledger: r.ledger, warn: options.Warn}
		return r, nil
	}
	var err error
	r.waiting, err = s.list()
	r.measure()
	return r, err
}
