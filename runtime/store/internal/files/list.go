package files

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// errNothing wraps the error for a path that has no files yet.
type errNothing struct{ error }

// list returns the files in the order of their names. A name that exists is never taken for a glob.
func (s *source) list() ([]entry, error) {
	if s.catalog != nil {
		return s.listCatalog()
	}
	if s.tables == nil {
		s.tables = dataset.NewTableGuard(s.on)
	}
	pattern := s.path()
	info, err := s.on.Stat(pattern)
	switch {
	case pattern == standardStream || err == nil && !info.IsDir():
		return s.checkPlain([]entry{{on: s.on, path: pattern}})
	case err == nil && connector.IsDataset(pattern):
		return s.listDataset(pattern)
	case err == nil:
		return nil, fmt.Errorf("%s is a folder; to read it as a dataset end the path in /, "+
			"or name its files with a glob, such as '%[1]s/**/*'", pattern)
	case !s.isHere() && !disk.IsMissing(err):
		return nil, err
	case strings.ContainsAny(pattern, "*?[{") && !connector.IsDataset(pattern):
		return s.listGlob(pattern)
	case disk.IsMissing(err):
		return nil, errNothing{fmt.Errorf("cannot read %s: %w", pattern, errors.Unwrap(err))}
	}
	return nil, fmt.Errorf("cannot read %s: %w", pattern, errors.Unwrap(err))
}

// checkPlain refuses files that are named one by one, if they are in another tool's table, or their dataset has changes
// pending.
func (s *source) checkPlain(entries []entry) ([]entry, error) {
	checked := map[string]bool{}
	for _, e := range entries {
		if e.path == standardStream {
			continue
		}
		if err := s.tables.CheckSibling(e.path); err != nil {
			return nil, err
		}
		folder := dataset.AbovePartitions(disk.Dir(e.path))
		if !checked[folder] {
			if err := dataset.CheckNothingPending(s.on, folder); err != nil {
				return nil, err
			}
		}
		checked[folder] = true
	}
	return entries, nil
}

func (s *source) listDataset(root string) (entries []entry, err error) {
	if err := s.tables.Check(root); err != nil {
		return nil, err
	}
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
	allowEmpty(entries, s.follows())
	return entries, err
}

func (s *source) listCatalog() (entries []entry, err error) {
	files, err := s.catalog.List()
	for _, file := range files {
		entries = append(entries, file.entry())
	}
	return entries, err
}

func (s *source) glob(pattern string) (paths []string, err error) {
	remote, is := s.on.(disk.Remote)
	if !is {
		return doublestar.FilepathGlob(pattern, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors(),
			doublestar.WithNoHidden())
	} else if !doublestar.ValidatePattern(pattern) {
		return nil, doublestar.ErrBadPattern
	}
	prefix := pattern[:strings.IndexAny(pattern, `*?[{\`)]
	names, err := remote.Walk(prefix)
	s.tables.Learn(prefix, names)
	for _, name := range names {
		isHidden := strings.Contains(prefix[len(prefix)-1:]+name, "/.") &&
			!strings.Contains(pattern[len(prefix):], "/.")
		if doublestar.MatchUnvalidated(pattern, prefix+name) && !isHidden {
			paths = append(paths, prefix+name)
		}
	}
	return paths, err
}

func (s *source) listGlob(pattern string) (entries []entry, err error) {
	paths, err := s.glob(pattern)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pattern, err)
	}
	paths = slices.DeleteFunc(paths, dataset.IsFolderMarker)
	slices.Sort(paths)
	base, wild := doublestar.SplitPattern(filepath.ToSlash(disk.Clean(pattern)))
	for _, path := range paths {
		inside := strings.TrimPrefix(filepath.ToSlash(path), base+"/")
		// Spark's _SUCCESS and _temporary are left out, unless the pattern asks for such names.
		if strings.Contains("/"+wild, "/_") || !slices.ContainsFunc(strings.Split(inside, "/"), func(name string) bool {
			return name != "" && name[0] == '_' && dataset.IsHidden(name)
		}) {
			entries = append(entries, entry{on: s.on, path: path})
		}
	}
	if entries == nil {
		return nil, errNothing{fmt.Errorf("no file matches %s", pattern)}
	}
	allowEmpty(entries, s.follows())
	return s.checkPlain(entries)
}
