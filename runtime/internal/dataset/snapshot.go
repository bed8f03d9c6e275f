package dataset

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
)

// entry is a file of rows, and the patches that are pending for it, the oldest first.
type entry struct {
	file
	Patches []file
	// Seen is the file as the listing found it, or nil if it is gone. An update replaces a file under its name.
	Seen fs.FileInfo
}

func (e entry) describe(on disk.FS, root string) *tablelog.File {
	f := &tablelog.File{
		FS:       on,
		Path:     disk.Join(root, e.Logical()),
		Name:     e.Logical(),
		Location: disk.Join(root, e.Path),
		Bytes:    e.Bytes,
		Seen:     e.Seen,
		IsOwn:    e.Bytes > 0 && !e.Foreign,
		IsHidden: e.As != "",
	}
	if e.Staged != "" {
		f.Staged = disk.Join(root, e.Staged)
	}
	for _, patch := range e.Patches {
		f.Patches = append(f.Patches, entry{file: patch}.describe(on, root))
	}
	return f
}

// list returns a dataset's log and its files, in the order of their paths. The files that other tools put there are
// among them. A file that has Staged may still be there, and not at its Path.
func list(on disk.FS, root string) (*log, []entry, error) {
	for {
		l, unrecorded, err := open(on, root)
		if err != nil {
			return nil, nil, err
		}
		entries, err := l.entries(unrecorded)
		if err != nil {
			return nil, nil, err
		}
		// A commit that has changed files meanwhile may have been seen by half.
		meanwhile, err := l.catchUp()
		if err != nil || !slices.ContainsFunc(meanwhile, record.rewrites) {
			return l, entries, err
		}
	}
}

// rewrites reports whether a commit does more than add rows.
func (r record) rewrites() bool {
	return r.Mode != tablelog.ModeAppend && r.Mode != tablelog.ModeCreate
}

func (l *log) entries(unrecorded []string) (entries []entry, err error) {
	files := maps.Clone(l.Files)
	for _, name := range unrecorded {
		files[name] = file{Path: name, Rows: tablelog.UnknownRows, Foreign: true}
	}
	for _, f := range l.Last.Add {
		files[f.Path] = f
	}
	patches := map[string][]file{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if f := files[name]; f.As != "" && path.Ext(name) == patchExtension {
			patches[f.As] = append(patches[f.As], f)
		} else {
			entries = append(entries, entry{file: f})
		}
	}
	var looking errgroup.Group
	looking.SetLimit(1)
	if disk.IsRemote(l.disk) {
		looking.SetLimit(16)
	}
	for i := range entries {
		e := &entries[i]
		e.Patches = patches[e.Logical()]
		delete(patches, e.Logical())
		looking.Go(func() error { return l.see(e) })
	}
	if err := looking.Wait(); err != nil {
		return nil, err
	}
	for base := range patches {
		return nil, fmt.Errorf("%s has changes pending, and is gone; put it back as it was", l.path(base))
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.Logical(), b.Logical()) })
	return entries, nil
}

func (l *log) see(e *entry) error {
	seen, err := l.disk.Stat(l.path(cmp.Or(e.Staged, e.Path)))
	if disk.IsMissing(err) {
		seen, err = l.disk.Stat(l.path(e.Path))
	}
	if err == nil {
		e.Seen = seen
	}
	return disk.UnlessMissing(err)
}

// open returns a dataset's log, and the data files that no record names.
func open(on disk.FS, root string) (l *log, unrecorded []string, err error) {
	// The files are listed first: one that a commit publishes meanwhile is then in the log, and one that it removes is
	// gone or in its record.
	found, err := NewTableGuard(on).walk(root, "", 0)
	if err == nil {
		l, err = readLog(on, root)
	}
	if err != nil {
		return nil, nil, err
	}
	removed := slices.Sorted(slices.Values(l.Last.Remove))
	for _, name := range found {
		_, isLive := l.Files[name]
		if _, isRemoved := slices.BinarySearch(removed, name); isLive || isRemoved || l.hasComeBack(name) {
			continue
		}
		if _, err := on.Stat(l.path(name)); err == nil {
			unrecorded = append(unrecorded, name)
		} else if !disk.IsMissing(err) {
			return nil, nil, err
		}
	}
	return l, unrecorded, nil
}

// hasComeBack reports whether a file that is not live is one that a commit added. In a bucket, a slow publisher may put
// it there again after it was removed.
func (l *log) hasComeBack(name string) bool {
	var added record
	if _, err := fmt.Sscanf(path.Base(name), "part-%d-", &added.Number); err != nil || !disk.IsRemote(l.disk) {
		return false
	}
	return disk.ReadSealed(l.disk, l.recordPath(added.Number), formatVersion, &added) == nil &&
		slices.ContainsFunc(added.Add, func(f file) bool { return f.Path == name && !f.Foreign })
}
