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

// view is other rows for a batch, made from the batch's own. Generated code knows each vector by its address, so a view
// is shown by exchanging its contents with the batch's, and hidden by exchanging them again.
type view struct {
	// carried are the batch's vectors that have a value for each row of the view, and held has their other contents.
	carried, held []column.Vector

	length    int
	columns   []column.Vector
	positions []int64
	origin    flow.Origin
}

// fill makes the view of these rows of the batch. Its columns are the carried vectors and then added.
func (v *view) fill(b *flow.Batch, rows []int32, added ...column.Vector) {
	for len(v.held) < len(v.carried) {
		v.held = append(v.held, v.carried[len(v.held)].New())
	}
	for i, vector := range v.carried {
		v.held[i].Reset()
		if vector.Len() > 0 {
			v.held[i].Gather(vector, rows)
		}
	}
	v.length = len(rows)
	v.columns = append(append(v.columns[:0], v.carried...), added...)
	v.positions = column.Resize(v.positions, len(rows))
	for i, row := range rows {
		v.positions[i] = b.Positions[row]
	}
	v.origin = b.Origin
}

// show calls next while the batch has the view's rows.
func (v *view) show(b *flow.Batch, next func() error) error {
	v.exchange(b)
	err := b.Aside(next)
	v.exchange(b)
	column.Poison(v.held...)
	return err
}

func (v *view) exchange(b *flow.Batch) {
	v.exchangeVectors()
	b.Len, v.length = v.length, b.Len
	b.Columns, v.columns = v.columns, b.Columns
	b.Positions, v.positions = v.positions, b.Positions
	b.Origin, v.origin = v.origin, b.Origin
}

func (v *view) exchangeVectors() {
	for i, vector := range v.carried {
		vector.Swap(v.held[i])
	}
}

// text is the Text of an origin while the view is shown. The source may spell a row from the vectors that it decoded,
// so they are put back for the moment.
func (v *view) text(position int64, _ int) string {
	row, _ := slices.BinarySearch(v.positions, position)
	v.exchangeVectors()
	defer v.exchangeVectors()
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

// endOfOrigin returns the first row after from that has another position.
func endOfOrigin(positions []int64, from int) int {
	to := from + 1
	for to < len(positions) && positions[to] == positions[from] {
		to++
	}
	return to
}

// sizeOf returns the bytes that all the rows of vectors take.
func sizeOf(vectors []column.Vector) (size int) {
	for _, vector := range vectors {
		size += vector.Size(0, vector.Len())
	}
	return size
}
