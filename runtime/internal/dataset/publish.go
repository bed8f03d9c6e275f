package dataset

import (
	"maps"
	"os"
	"path"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// checkPaths refuses files whose paths are too long for their file system. Once a record named one, no run could
// publish it.
func (w *Writer) checkPaths(files []File) error {
	const alwaysFits = 1000
	for _, f := range files {
		name := w.path(f.Logical())
		if len(name) <= alwaysFits {
			continue
		}
		opened, err := w.disk.OpenFile(name, os.O_RDONLY)
		if err == nil {
			err = opened.Close()
		}
		if disk.UnlessMissing(err) != nil {
			return err
		}
	}
	return nil
}

// finishLast publishes the last record. Any number of runs may do so, again and at once.
func (w *Writer) finishLast() error {
	if w.published == w.Last.Number {
		return nil
	}
	// No file may be seen before its record would survive a loss of power.
	err := w.disk.SyncFolder(w.path(commitsFolder))
	changed := map[string]bool{}
	for i := 0; i < len(w.Last.Add) && err == nil; i++ {
		f := w.Last.Add[i]
		err = w.move(f)
		for folder := f.Path; folder != "."; changed[folder] = true {
			folder = path.Dir(folder)
		}
	}
	for i := 0; i < len(w.Last.Remove) && err == nil; i++ {
		err, changed[path.Dir(w.Last.Remove[i])] = disk.UnlessMissing(w.disk.Remove(w.path(w.Last.Remove[i]))), true
	}
	for _, folder := range slices.Sorted(maps.Keys(changed)) {
		if err == nil {
			err = disk.UnlessMissing(w.disk.SyncFolder(w.path(folder)))
		}
	}
	if err == nil && w.Last.isUpdate() && len(changed) > 0 {
		if err = disk.WriteFile(w.disk, w.publishedPath(), nil); err == nil {
			err = w.disk.SyncFolder(w.path(commitsFolder))
		}
	}
	if err != nil {
		return err
	}
	for folder := range changed {
		for len(w.Last.Remove) > 0 && folder != "." && folder != ownFolder && w.removeIfEmpty(folder) {
			folder = path.Dir(folder)
		}
	}
	w.published = w.Last.Number
	return nil
}

// removeIfEmpty looks first, as a link to a folder would be removed whatever that holds.
func (w *Writer) removeIfEmpty(folder string) bool {
	names, err := w.disk.List(w.path(folder))
	return err == nil && len(names) == 0 && w.disk.Remove(w.path(folder)) == nil
}

// move does nothing if the file has been moved. It tries again if another run removes its folder meanwhile.
func (w *Writer) move(f File) (err error) {
	for range 3 {
		if _, err = w.disk.Stat(w.path(f.Staged)); err != nil {
			return disk.UnlessMissing(err)
		}
		if err = w.disk.MkdirAll(w.path(path.Dir(f.Path))); err == nil {
			err = w.disk.Rename(w.path(f.Staged), w.path(f.Path))
		}
		if !disk.IsMissing(err) {
			break
		}
	}
	return err
}
