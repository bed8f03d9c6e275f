package dataset

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lookupgen/lookupgen/internal/evolution"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

var errOtherLayout = errors.New("its format or its partitions differ")

// compare refuses what no setting allows.
func compare(stored, written shape) (evolution.Difference, error) {
	if stored.Format != written.Format || !slices.Equal(stored.PartitionBy, written.PartitionBy) {
		return evolution.Difference{}, errOtherLayout
	}
	return evolution.Compare(stored.fields(), written.fields(), stored.PartitionBy)
}

// nextShape returns the dataset's shape after the commit under way, or refuses the columns that the run writes.
func (w *writer) nextShape() (shape, error) {
	stored := w.storedShape()
	switch {
	case w.shape.Format == "": // an update
		return w.Last.Shape, nil
	case stored.Format == "":
		return w.shape, nil
	}
	d, err := compare(stored, w.shape)
	if w.run.Mode.Updates() { // An upsert keeps the other columns, and writes files like the dataset's.
		d.Lacked = nil
		d.IsReordered = false
	}
	if err == nil && !w.shape.addsColumns {
		err = d.Refusal()
	}
	if err == nil {
		err = w.checkNullable(d.Lacked)
	}
	if err != nil {
		return shape{}, w.otherShape(err)
	}
	stored.Columns = spellFields(d.Merged)
	stored.makeUneven(w.Last.Number+1, slices.Concat(d.Added, d.Lacked), d.IsReordered)
	return stored, nil
}

// otherShape adds both shapes to the cause of a refusal. It proposes an overwrite, which loses the stored rows, only
// where the cause has no remedy of its own.
func (w *writer) otherShape(cause error) error {
	if !errors.Is(cause, errOtherLayout) {
		return fmt.Errorf("%w\n  it holds        %s\n  this job writes %s", cause, w.storedShape(), w.shape)
	}
	wayOut := "set write to overwrite"
	if w.run.Selection != nil {
		wayOut = "overwrite without replace_where"
	}
	return fmt.Errorf("it holds %s, and this job writes %s; write elsewhere, or to replace all of its rows, %s",
		w.storedShape(), w.shape, wayOut)
}

// checkNullable refuses to leave out a column in which no file of the dataset allows NULL.
func (w *writer) checkNullable(lacked []string) error {
	lacked = slices.DeleteFunc(slices.Clone(lacked), func(name string) bool {
		return slices.Contains(w.storedShape().Sparse, name)
	})
	if len(lacked) == 0 || w.shape.required == nil {
		return nil
	}
	entries, err := w.entries(w.unrecorded)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if e.Seen == nil || e.Seen.Size() == 0 {
			continue
		}
		required, err := w.shape.required(e.describe(w.disk, w.root))
		if err != nil {
			return err
		}
		lacked = slices.DeleteFunc(lacked, func(name string) bool { return !slices.Contains(required, name) })
		if len(lacked) == 0 {
			return nil
		}
	}
	return fmt.Errorf("the job lacks the column %q, which is not null", lacked[0])
}

// checkGains refuses an upsert that would give a column to another tool's files without new_columns.
func (w *writer) checkGains(change tablelog.Change) error {
	upsert := w.update.Upsert
	if upsert == nil || w.shape.Format != "" || len(change.NewColumns) == 0 || shapeOf(*upsert).addsColumns {
		return nil
	}
	return evolution.Difference{Added: change.NewColumns[0].Path()}.Refusal()
}

// markSnapshot tells the files of a snapshot which columns they may lack, with those that an upsert is about to add.
func (w *writer) markSnapshot(files []*tablelog.File) error {
	w.listedAt = w.Last.Number
	if len(w.unlisted) > 0 {
		w.listedAt = w.unlisted[0].Number - 1
	}
	next, err := w.nextShape()
	next.markUneven(files)
	return err
}

// updatedShape returns the dataset's shape after the commit of an update.
func (w *writer) updatedShape(change tablelog.Change) (shape, error) {
	next, err := w.nextShape()
	if err != nil || next.Format == "" {
		return next, err
	}
	for _, c := range change.NewColumns {
		if evolution.Find(next.fields(), c.Path()[0]) < 0 {
			next.Columns = append(slices.Clip(next.Columns), spell(c))
		}
	}
	if change.Evens && next.UnevenSince <= w.listedAt {
		next.Sparse = nil
		next.UnevenSince = 0
	}
	return next, nil
}

// nullableWhereSparse returns a table whose sparse columns may be NULL. A reader that takes the schema of one file for
// that of all must not be told otherwise.
func (s shape) nullableWhereSparse(table *schema.Table) *schema.Table {
	if s.Sparse == nil {
		return table
	}
	nullable := *table
	nullable.Columns = slices.Clone(table.Columns)
	for i, c := range nullable.Columns {
		nullable.Columns[i].NotNull = c.NotNull && !slices.Contains(s.Sparse, c.Path()[0])
	}
	return &nullable
}

// Uneven reports whether the files of a dataset differ in their columns, and returns those that some may lack.
func Uneven(on disk.FS, root string) (sparse []string, isUneven bool, err error) {
	l, err := readLog(on, root)
	return l.Last.Shape.Sparse, l.Last.Shape.UnevenSince > 0, err
}
