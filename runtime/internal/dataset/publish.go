package dataset

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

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

const lockExtension, noCheckpoint = ".lock", "run"

// claimStaging makes the run's folder, which it holds by a lock, and clears those of dead runs.
func (w *Writer) claimStaging() (err error) {
	if err := disk.MakeFolder(w.disk, w.path(commitsFolder)); err != nil {
		return err
	}
	owner := cmp.Or(w.Checkpoint, noCheckpoint)
	w.staging = stagingFolder + "/" + owner + "-" + w.run
	if err = w.disk.MkdirAll(w.path(stagingFolder)); err == nil {
		w.lock, err = w.disk.TryLock(w.Folder() + lockExtension)
	}
	if err == nil {
		err = disk.MakeFolder(w.disk, w.Folder())
	}
	if err != nil {
		return err
	}
	names, err := w.disk.List(w.path(stagingFolder))
	for _, name := range names {
		name, isLock := strings.CutSuffix(name, lockExtension)
		if other, run, _ := strings.Cut(name, "-"); isLock && run != w.run && (other == owner || other == noCheckpoint) && err == nil {
			err = w.clear(w.path(stagingFolder + "/" + name))
		}
	}
	return err
}

// clear removes the staging of another run, if that is dead.
func (w *Writer) clear(folder string) error {
	// A run locks before it makes its folder, so without one it may be about to lock. A lease is taken as it is made.
	if _, err := w.disk.Stat(folder); err != nil && !disk.IsRemote(w.disk) {
		return disk.UnlessMissing(err)
	}
	lock, err := w.disk.TryLock(folder + lockExtension)
	if errors.Is(err, disk.ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}
	// It may have committed since the log was read. Its files are then left for the next run to clear.
	if _, err = w.disk.Stat(w.recordPath(w.Last.Number + 1)); !disk.IsMissing(err) {
		return errors.Join(err, lock.Close())
	}
	if err = errors.Join(disk.RemoveFolder(w.disk, folder), lock.Close()); err != nil {
		return err
	}
	return disk.UnlessMissing(w.disk.Remove(folder + lockExtension))
}

// Close removes what is staged and not committed. If that fails, the next run does.
func (w *Writer) Close() {
	if w.lock == nil {
		return
	}
	cleared := !w.owed && disk.RemoveFolder(w.disk, w.Folder()) == nil
	if _ = w.lock.Close(); cleared {
		_ = w.disk.Remove(w.Folder() + lockExtension)
	}
	w.lock = nil
}
