package dataset

import (
	"fmt"
	"path"
	"slices"
)

// The names of pending files end in these, so that no glob for Parquet finds them.
const patchExtension, rowsExtension = ".patch", ".rows"

// Entries returns the dataset as it is now, which the next commit is then to change.
func (w *Writer) Entries() ([]Entry, error) {
	l, entries, err := list(w.disk, w.root)
	if err != nil {
		return nil, err
	}
	w.log = l
	if err := w.finishLast(); err != nil {
		return nil, err
	}
	return entries, nil
}

// NewName returns one for a file of rows in a folder.
func (w *Writer) NewName(folder string) string {
	return path.Join(folder, w.name(w.Last.Number+1, w.staged.Add(1), w.Extension))
}

// Hide makes a staged file a pending one. Later patches get later names.
func (w *Writer) Hide(f File, as string, isPatch bool) File {
	extension := rowsExtension
	if isPatch {
		extension = patchExtension
	}
	f.As, f.Path = as, fmt.Sprintf("%s/%010d-%09d-%s%s", pendingFolder, w.Last.Number+1, w.staged.Add(1),
		w.run, extension)
	return f
}

// Change commits an update. Each file that it adds has its whole Path, and replaces any that is there. columns are
// those that it adds to every file. An append that came between is as if it had come after, unless there are such
// columns; any other commit conflicts.
func (w *Writer) Change(epoch uint64, add []File, remove, columns []string) error {
	return w.commit(epoch, func(r *record, news []record) error {
		r.Shape, r.Add, r.Remove = w.Last.Shape, add, remove
		if r.Shape.Format != "" {
			r.Shape.Columns = slices.Concat(r.Shape.Columns, columns)
		}
		for _, other := range news {
			if other.rewrites() || len(columns) > 0 || w.isOwn(other) {
				return w.conflict(other)
			}
		}
		return nil
	})
}
