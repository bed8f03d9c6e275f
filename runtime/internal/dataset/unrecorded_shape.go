package dataset

import (
	"slices"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/evolution"
)

// No record has the columns of a folder that another tool has filled, or that only updates have written. A job must
// know them to tell which of its own are new, and to record which some files lack. So it reads them from the files, as
// an adoption does, but takes no file over.

// foundShape is a dataset's shape as its files tell it.
type foundShape struct {
	shape
	// instead is the recorded shape that it stands for, until a commit records another.
	instead string
}

// hasUnrecordedShape reports whether the dataset has files, and no record that is sure to describe them.
func (w *writer) hasUnrecordedShape() bool {
	if w.startsEmpty() {
		return len(w.unrecorded) > 0
	}
	return w.Last.Shape.Format == ""
}

// storedShape returns what the written columns are held to. It is empty if they may be any.
func (w *writer) storedShape() shape {
	recorded := w.Last.Shape
	isFound := w.found.Format != ""
	describesUnrecorded := len(w.unrecorded) > 0 && (isFound || recorded.UnevenSince > 0)
	switch {
	case isFound && recorded.String() == w.found.instead:
		return w.found.shape
	case w.startsEmpty() && !describesUnrecorded:
		return shape{}
	}
	return recorded
}

// findShape reads the columns of the dataset's files, if a job that writes this shape is held to them. Without
// new_columns, it is not held to another tool's.
func (w *writer) findShape(written shape) error {
	format := connector.FormatNamed(written.Format)
	isHeld := written.addsColumns || len(w.unrecorded) == 0
	if !isHeld || format == nil || format.RecordsNameFields || !w.hasUnrecordedShape() {
		return nil
	}
	entries, err := w.entries(w.unrecorded)
	if err != nil {
		return err
	}
	for i, e := range entries {
		if e.Foreign && e.Seen != nil {
			entries[i].Bytes = e.Seen.Size()
		}
	}
	a := &adopter{log: w.log, Adoption: Adoption{Format: format, Known: written.fields(), Inspect: written.inspect}}
	w.found.instead = w.Last.Shape.String()
	w.found.shape, err = a.shapeOf(entries)
	return err
}

// startUpsertOfUnrecorded lets an upsert record a shape only if files will differ in their columns. Like a merge, it
// stores its values in the types that those files have, whatever its own are.
func (w *writer) startUpsertOfUnrecorded(written shape) error {
	if err := w.findShape(written); err != nil || w.found.Format == "" {
		return err
	}
	fields := w.found.fields()
	for _, f := range written.fields() {
		if at := evolution.Find(fields, f.Name); at >= 0 && !slices.Contains(w.found.Sparse, fields[at].Name) {
			fields[at] = f
		}
	}
	w.found.Columns = spellFields(fields)
	w.shape = written
	w.shape.PartitionBy = w.found.PartitionBy
	next, err := w.nextShape()
	if next.UnevenSince == 0 {
		w.shape = shape{}
	}
	return err
}
