// Package file is the store of files on this machine, and of the standard streams.
package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/setting"
)

// Source returns a table that is read from files of one format.
func Source(table *schema.Table, input format.Input) flow.Source { return &source{table, input} }

type source struct {
	table *schema.Table
	input format.Input
}

func (s *source) Table() *schema.Table { return s.table }

func (s *source) Settings() []*setting.Setting {
	return append([]*setting.Setting{setting.Path.Setting}, s.input.Settings()...)
}

func (s *source) Files() []string {
	paths, _ := s.list() // Open reports it
	return paths
}

// list returns the files in the order of their names. A name that exists is never taken for a glob.
func (s *source) list() ([]string, error) {
	pattern := setting.Path.In(s.table.Settings)
	info, err := os.Stat(pattern)
	switch {
	case pattern == standardStream || err == nil && !info.IsDir():
		return []string{pattern}, nil
	case err == nil:
		return nil, fmt.Errorf("%s is a folder; name its files with a glob, such as '%[1]s/**/*'", pattern)
	case !strings.ContainsAny(pattern, "*?[{"):
		return nil, fmt.Errorf("cannot read %s: %w", pattern, errors.Unwrap(err))
	}
	paths, err := doublestar.FilepathGlob(pattern, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors(), doublestar.WithNoHidden())
	if !strings.Contains("/"+pattern, "/_") { // such as Spark's _SUCCESS and _temporary
		base, _ := doublestar.SplitPattern(filepath.ToSlash(pattern))
		paths = slices.DeleteFunc(paths, func(path string) bool {
			return strings.Contains("/"+strings.TrimPrefix(filepath.ToSlash(path), base), "/_")
		})
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pattern, err)
	} else if len(paths) == 0 {
		return nil, fmt.Errorf("no file matches %s", pattern)
	}
	slices.Sort(paths)
	return paths, nil
}

func (s *source) Open(context.Context, flow.Options) (flow.Reading, error) {
	paths, err := s.list()
	r := &reading{source: s, paths: paths, open: map[*object]bool{}}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			r.total += info.Size()
		}
	}
	return r, err
}

type reading struct {
	*source
	paths   []string
	current *object
	next    func() (flow.Split, error)

	done  atomic.Int64
	total int64

	mutex sync.Mutex
	open  map[*object]bool
}

func (r *reading) Next(context.Context) (_ flow.Split, err error) {
	if r.current == nil {
		if len(r.paths) == 0 {
			return nil, io.EOF
		}
		if r.current, err = openObject(r.paths[0], &r.done); err != nil {
			return nil, err
		}
		r.mutex.Lock()
		r.paths, r.open[r.current] = r.paths[1:], true
		r.mutex.Unlock()
		if r.next, err = r.input.Open(r.current, r.table); err != nil {
			return nil, err
		}
	}
	split, err := r.next()
	if err == io.EOF {
		split, err, r.current = endOfFile{r, r.current}, nil, nil
	}
	return split, err
}

func (r *reading) Progress() (done, total int64) { return r.done.Load(), r.total }

func (r *reading) Close() (err error) {
	for o := range r.open {
		err = errors.Join(err, o.close())
	}
	return err
}

// endOfFile is a split without rows. Its release closes a file whose other splits are done with.
type endOfFile struct {
	reading *reading
	object  *object
}

func (endOfFile) Count() int64 { return 0 }

func (endOfFile) Read(*flow.Batch, column.Set, int64, func() error) error { return nil }

func (e endOfFile) Release() {
	e.reading.mutex.Lock()
	defer e.reading.mutex.Unlock()
	delete(e.reading.open, e.object)
	_ = e.object.close() // it was only read
}
