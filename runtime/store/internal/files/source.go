package files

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
	"github.com/lookupgen/lookupgen/runtime/internal/catalog"
	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/setting"
)

type source struct {
	Place
	input      format.Input
	conditions []Condition
}

// entry is a file to read.
type entry struct {
	on   disk.FS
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
	// numbered is nil, and deletes 0, unless it is under a catalog.
	numbered catalog.Object
	deletes  int
}

// changes counts the files beside it that change its rows.
func (e entry) changes() int { return len(e.patches) + e.deletes }

func (e entry) open() (disk.File, error) {
	if e.staged != "" {
		if file, err := e.on.OpenFile(e.staged, os.O_RDONLY); !disk.IsMissing(err) {
			if follower, must := file.(disk.Follower); must {
				follower.Follow(cmp.Or(e.at, e.path))
			}
			return file, err
		}
	}
	file, err := e.on.OpenFile(cmp.Or(e.at, e.path), os.O_RDONLY)
	if disk.IsMissing(err) && e.recorded > 0 {
		err = fmt.Errorf("%s was committed and is gone: a job has just overwritten it, or it was removed by hand; a glob reads the files that are left", e.path)
	}
	return file, err
}

func (s *source) Settings() []*setting.Setting { return s.settings(s.input.Settings()) }

func (s *source) Pace() flow.Pace {
	if s.isPipe() {
		return flow.Piped
	} else if setting.Follow.In(s.table.Settings) {
		return flow.Endless
	}
	return flow.Bounded
}

// Files returns a dataset as its folder, and a glob that is followed as itself too.
func (s *source) Files() []string {
	paths := []string{s.path()}
	if setting.IsDataset(s.path()) || !s.isHere() {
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
	if s.catalog != nil {
		return s.listCatalog()
	}
	pattern := s.path()
	info, err := s.on.Stat(pattern)
	switch {
	case pattern == standardStream || err == nil && !info.IsDir():
		return s.checkPlain([]entry{{on: s.on, path: pattern}})
	case err == nil && setting.IsDataset(pattern):
		return s.listDataset(pattern)
	case err == nil:
		return nil, fmt.Errorf("%s is a folder; to read it as a dataset end the path in /, or name its files with a glob, such as '%[1]s/**/*'", pattern)
	case !s.isHere() && !disk.IsMissing(err):
		return nil, err
	case strings.ContainsAny(pattern, "*?[{") && !setting.IsDataset(pattern):
		return s.listGlob(pattern)
	case disk.IsMissing(err):
		return nil, errNothing{fmt.Errorf("cannot read %s: %w", pattern, errors.Unwrap(err))}
	}
	return nil, fmt.Errorf("cannot read %s: %w", pattern, errors.Unwrap(err))
}

func entryOf(on disk.FS, root string, listed dataset.Entry) entry {
	e := entry{on: on, path: disk.Join(root, listed.Logical()), at: disk.Join(root, listed.Path), inside: listed.Logical(), recorded: listed.Bytes, seen: listed.Seen}
	if listed.Staged != "" {
		e.staged = disk.Join(root, listed.Staged)
	}
	for _, patch := range listed.Patches {
		e.patches = append(e.patches, entryOf(on, root, dataset.Entry{File: patch}))
	}
	return e
}

// checkPlain refuses files that are named one by one, if their dataset has changes pending.
func (s *source) checkPlain(entries []entry) ([]entry, error) {
	checked := map[string]bool{}
	for _, e := range entries {
		folder := disk.Dir(e.path)
		for strings.Contains(filepath.Base(folder), "=") {
			folder = disk.Dir(folder)
		}
		if !checked[folder] && e.path != standardStream {
			if err := dataset.CheckNothingPending(s.on, folder); err != nil {
				return nil, err
			}
		}
		checked[folder] = true
	}
	return entries, nil
}

func (s *source) listDataset(root string) (entries []entry, err error) {
	files, err := dataset.List(s.on, root)
	for _, f := range files {
		entries = append(entries, entryOf(s.on, root, f))
	}
	if err == nil && strings.Contains(filepath.Base(root), "=") && !dataset.HasCommits(s.on, root) {
		err = dataset.CheckNothingPending(s.on, root)
	}
	if err == nil && entries == nil && !dataset.HasCommits(s.on, root) {
		err = errNothing{fmt.Errorf("%s holds no files", root)}
	}
	return entries, err
}

func (s *source) listCatalog() (entries []entry, err error) {
	files, err := s.catalog.List()
	for _, file := range files {
		entries = append(entries, file.entry())
	}
	return entries, err
}

func glob(on disk.FS, pattern string) (paths []string, err error) {
	remote, is := on.(disk.Remote)
	if !is {
		return doublestar.FilepathGlob(pattern, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors(), doublestar.WithNoHidden())
	} else if !doublestar.ValidatePattern(pattern) {
		return nil, doublestar.ErrBadPattern
	}
	prefix := pattern[:strings.IndexAny(pattern, `*?[{\`)]
	names, err := remote.Walk(prefix)
	for _, name := range names {
		isHidden := strings.Contains(prefix[len(prefix)-1:]+name, "/.") && !strings.Contains(pattern[len(prefix):], "/.")
		if doublestar.MatchUnvalidated(pattern, prefix+name) && !isHidden {
			paths = append(paths, prefix+name)
		}
	}
	return paths, err
}

func (s *source) listGlob(pattern string) (entries []entry, err error) {
	paths, err := glob(s.on, pattern)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pattern, err)
	}
	slices.Sort(paths)
	base, _ := doublestar.SplitPattern(filepath.ToSlash(disk.Clean(pattern)))
	for _, path := range paths {
		inside := strings.TrimPrefix(filepath.ToSlash(path), base+"/")
		// Spark's _SUCCESS and _temporary are left out, unless the pattern asks for such names.
		if strings.Contains("/"+pattern, "/_") || !slices.ContainsFunc(strings.Split(inside, "/"), func(name string) bool { return name != "" && name[0] == '_' && dataset.IsHidden(name) }) {
			entries = append(entries, entry{on: s.on, path: path})
		}
	}
	if entries == nil {
		return nil, errNothing{fmt.Errorf("no file matches %s", pattern)}
	}
	return s.checkPlain(entries)
}

func (s *source) Open(_ context.Context, options flow.Options) (flow.Reading, error) {
	s.enter(options)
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
