// Package nested has the steps that change the grain of a stream. Unnest makes a row of each element of a list, and
// Collect fans each row out and folds the result back with aggregates.
//
// Neither copies a column that later steps do not use, nor one that holds a list: a copy of a list for each of its own
// elements would take quadratic time. Such a vector stays as it is, and generated code reads it at the row that the
// step's Source gives.
package nested

import (
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
)

// view is spare rows for a batch that have columns and an origin of their own.
type view struct {
	flow.Spare
	// These belong to whichever rows the batch does not have.
	columns []column.Vector
	origin  flow.Origin
}

// fill makes the view of these rows of the batch. Its columns are the batch's vectors that it carries, and then added.
func (v *view) fill(b *flow.Batch, carried []column.Vector, rows []int32, added ...column.Vector) {
	v.Fill(b, carried, rows)
	v.columns = append(append(v.columns[:0], carried...), added...)
	v.origin = b.Origin
}

// show calls next while the batch has the view's rows.
func (v *view) show(b *flow.Batch, next func() error) error {
	v.exchange(b)
	err := b.Aside(next)
	v.exchange(b)
	v.Poison()
	return err
}

func (v *view) exchange(b *flow.Batch) {
	v.Exchange(b)
	b.Columns, v.columns = v.columns, b.Columns
	b.Origin, v.origin = v.origin, b.Origin
}

// text is the Text of an origin while the view is shown. The source may spell a row from the vectors that it decoded,
// so they are put back for the moment.
func (v *view) text(position int64, _ int) string {
	row, _ := slices.BinarySearch(v.Positions, position)
	v.ExchangeVectors()
	defer v.ExchangeVectors()
	return v.origin.Text(position, row)
}

// numbers returns buffer with the numbers in [from, to).
func numbers(buffer []int32, from, to int) []int32 {
	buffer = column.Resize(buffer, to-from)
	for i := range buffer {
		buffer[i] = int32(from + i)
	}
	return buffer
}

// sizeOf returns the bytes that all the rows of vectors take.
func sizeOf(vectors []column.Vector) (size int) {
	for _, vector := range vectors {
		size += vector.Size(0, vector.Len())
	}
	return size
}
