package dataset

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/lookupgen/lookupgen/internal/evolution"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// The names of pending files end in these, so that no glob for Parquet finds them.
const patchExtension, rowsExtension = ".patch", ".rows"

func (w *writer) Snapshot() ([]*tablelog.File, error) {
	entries, meanwhile, err := w.list(record.rewrites)
	if err != nil {
		return nil, err
	}
	w.unlisted = meanwhile
	if err := w.finishLast(); err != nil {
		return nil, err
	}
	w.snapshot = map[*tablelog.File]entry{}
	var files []*tablelog.File
	for _, e := range entries {
		f := e.describe(w.disk, w.root)
		w.snapshot[f] = e
		files = append(files, f)
	}
	w.noteSnapshot(files)
	return files, w.markSnapshot(files)
}

// checkOneRun refuses a dataset that several runs may have written, as a checkpoint or a group lets them.
func (w *writer) checkOneRun() error {
	if len(w.Epochs) > 0 || len(w.Groups) > 0 {
		return errors.New("one_run is set, and it was written under a checkpoint or a group; " +
			"if all of those runs had the same parameters, remove that setting")
	}
	return nil
}

func (w *writer) NewName(folder string) string {
	return path.Join(folder, w.looseName())
}

// takesPlace reports whether a new file is published over the file that it was made from.
func takesPlace(f *tablelog.NewFile) bool {
	return f.Kind == tablelog.Rows && f.Source != nil && f.Name == f.Source.Name
}

// commitUpdate treats an append that came between as if it had come after, unless the update inserts rows or
// adds columns to every file. Any other commit conflicts.
func (w *writer) commitUpdate(change tablelog.Change) error {
	if err := w.checkUnchanged(change); err != nil {
		return w.run.Conflict(err)
	}
	var added []file
	for _, f := range change.Add {
		added = append(added, w.recordOfCopy(f))
	}
	removed := append(w.removedPaths(change.Remove, added), foldedPaths(change.Folded)...)
	makesDataset := w.shape.Format != "" && w.Last.Number == 0
	evens := change.Evens && w.Last.Shape.UnevenSince > 0
	if added == nil && removed == nil && !makesDataset && !evens && !w.run.HasProgress() {
		if w.run.Mode == tablelog.ModeCompact { // An earlier release compacts without removing them.
			return w.dropRetired()
		}
		return nil
	}
	stored := w.Last.Shape.fields()
	addsColumns := slices.ContainsFunc(change.NewColumns, func(c *schema.Column) bool {
		return evolution.Find(stored, c.Path()[0]) < 0
	})
	return w.commit(change.Epoch, func(r *record, others []record) (err error) {
		for _, other := range others {
			if other.rewrites() || change.Inserts || addsColumns {
				return w.conflict(other)
			}
		}
		r.Add, r.Remove = added, removed
		r.Shape, err = w.updatedShape(change)
		return err
	})
}

// checkUnchanged refuses a change to a file that another tool, which makes no record, has written since the snapshot.
func (w *writer) checkUnchanged(change tablelog.Change) error {
	touched := slices.Clone(change.Remove)
	for _, f := range change.Add {
		touched = append(touched, f.Source)
	}
	checked := map[*tablelog.File]bool{nil: true}
	for _, f := range touched {
		if checked[f] {
			continue
		}
		checked[f] = true
		if err := f.CheckUnchanged(); err != nil {
			return err
		}
	}
	if change.Inserts {
		return w.checkNothingAdded()
	}
	return nil
}

// recordOfCopy describes a file that an update made. A pending one gets a name in the pending folder, where later
// patches sort after earlier ones.
func (w *writer) recordOfCopy(f *tablelog.NewFile) file {
	if f.Kind == tablelog.Rows {
		plain := w.recordOf(f, f.Name)
		plain.Foreign = takesPlace(f) && w.snapshot[f.Source].Foreign
		plain.Adopted = takesPlace(f) && w.snapshot[f.Source].Adopted
		return plain
	}
	extension := rowsExtension
	if f.Kind == tablelog.Patch {
		extension = patchExtension
	}
	extension = foldedSuffix(f.Folded) + extension
	name := fmt.Sprintf("%s/%010d-%09d-%s%s", pendingFolder, w.Last.Number+1, w.counter.Add(1), w.id, extension)
	pending := w.recordOf(f, name)
	pending.As = f.Name
	return pending
}

// removedPaths returns the paths of some files of the snapshot, and of their patches and checksums. It leaves out a
// path that an added file is published over.
func (w *writer) removedPaths(files []*tablelog.File, added []file) (paths []string) {
	isAdded := map[string]bool{}
	for _, f := range added {
		isAdded[f.Path] = true
	}
	for _, f := range files {
		e := w.snapshot[f]
		for _, patch := range e.Patches {
			paths = append(paths, patch.Path)
		}
		if checksum := ChecksumPath(e.Path); exists(w.disk, w.path(checksum)) {
			paths = append(paths, filepath.ToSlash(checksum))
		}
		if !isAdded[e.Path] {
			paths = append(paths, e.Path)
		}
	}
	return paths
}

// ChecksumPath returns where Hadoop keeps a file's checksum. Spark refuses a file that does not match it.
func ChecksumPath(file string) string {
	return disk.Join(disk.Dir(file), "."+filepath.Base(file)+".crc")
}
