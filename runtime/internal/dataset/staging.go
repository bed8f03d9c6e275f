package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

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
		if other, run, _ := strings.Cut(name, "-"); isLock && run != w.run &&
			(other == owner || other == noCheckpoint) && err == nil {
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
	_ = w.lock.Close()
	if cleared {
		_ = w.disk.Remove(w.Folder() + lockExtension)
	}
	w.lock = nil
}

// Folder returns the run's own folder, where nothing is visible.
func (w *Writer) Folder() string { return w.path(w.staging) }

// Stage creates a file that a later commit is to add to a folder, and returns its Staged. It is safe for concurrent
// use.
func (w *Writer) Stage(folder string) (disk.File, string, error) {
	on, err := w.creator(path.Clean(folder))
	if err != nil {
		return nil, "", err
	}
	return w.stageIn(on)
}

// StageCopy is Stage for a file that an update makes from one of the dataset's.
func (w *Writer) StageCopy(original string) (disk.File, string, error) {
	on, err := disk.Replacing(w.disk, w.path(original))
	if err != nil {
		return nil, "", err
	}
	return w.stageIn(on)
}

func (w *Writer) stageIn(on disk.FS) (disk.File, string, error) {
	staged := fmt.Sprintf("%s/%d.tmp", w.staging, w.staged.Add(1))
	file, err := disk.Create(on, w.path(staged))
	return file, staged, err
}

// Unstage removes a staged file that no commit will name.
func (w *Writer) Unstage(staged string) error {
	return disk.UnlessMissing(w.disk.Remove(w.path(staged)))
}
