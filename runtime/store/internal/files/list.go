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
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
)

// list returns the files in the order in which they are read.
func (s *source) list() ([]entry, error) {
	files, err := s.listFiles()
	entries := entriesOf(files)
	if s.isMany(files) {
		allowEmpty(entries, s.follows())
	}
	return entries, err
}

// isMany reports whether files were found in a dataset or by a glob, and not named alone.
func (s *source) isMany(files []*tablelog.File) bool {
	return len(files) != 1 || files[0].Path != s.path()
}

// listFiles never takes a name that exists for a glob.
func (s *source) listFiles() ([]*tablelog.File, error) {
	if s.catalog != nil {
		return s.listLog()
	}
	if s.tables == nil {
		s.tables = dataset.NewTableGuard(s.on)
	}
	pattern := s.path()
	info, err := s.on.Stat(pattern)
	switch {
	case pattern == standardStream || err == nil && !info.IsDir():
		return s.checkPlain([]*tablelog.File{{FS: s.on, Path: pattern}})
	case err == nil && connector.IsDataset(pattern):
		return s.listLog()
	case err == nil:
		return nil, fmt.Errorf("%s is a folder; to read it as a dataset end the path in /, "+
			"or name its files with a glob, such as '%[1]s/**/*'", pattern)
	case !s.isHere() && !disk.IsMissing(err):
		return nil, err
	case strings.ContainsAny(pattern, "*?[{") && !connector.IsDataset(pattern):
		return s.listGlob(pattern)
	case disk.IsMissing(err):
		return nil, tablelog.NoFiles{Err: fmt.Errorf("cannot read %s: %w", pattern, errors.Unwrap(err))}
	}
	return nil, fmt.Errorf("cannot read %s: %w", pattern, errors.Unwrap(err))
}

// checkPlain refuses files that are named one by one, if they are in another tool's table, or their dataset has changes
// pending.
func (s *source) checkPlain(files []*tablelog.File) ([]*tablelog.File, error) {
	checked := map[string]bool{}
	for _, f := range files {
		if f.Path == standardStream {
			continue
		}
		if err := s.tables.CheckSibling(f.Path); err != nil {
			return nil, err
		}
		folder := dataset.AbovePartitions(disk.Dir(f.Path))
		if !checked[folder] {
			if err := dataset.CheckNothingPending(s.on, folder); err != nil {
				return nil, err
			}
		}
		checked[folder] = true
	}
	return files, nil
}

func (s *source) listLog() ([]*tablelog.File, error) {
	if s.log == nil {
		s.log = s.newLog(s.on)
	}
	return s.log.Files()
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

func (s *source) listGlob(pattern string) (files []*tablelog.File, err error) {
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
			files = append(files, &tablelog.File{FS: s.on, Path: path})
		}
	}
	if files == nil {
		return nil, tablelog.NoFiles{Err: fmt.Errorf("no file matches %s", pattern)}
	}
	return s.checkPlain(files)
}
