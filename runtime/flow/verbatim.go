package flow

import (
	"slices"
	"sync/atomic"

	"github.com/lookupgen/lookupgen/runtime/column"
)

// PassThrough is a sink's offer to copy columns as the stream's file stores them, which spares it encoding them again.
// The job still decodes and checks every value, so passing through changes no row, and hides no fault.
type PassThrough struct {
	// Format is what the sink's format needs of the stored columns. Only a split of the same format understands it.
	Format any
	// Columns has the position of the output's vector for each of the stream's columns that is written unchanged. Of
	// a column that is written twice, only one copy passes.
	Columns map[string]int
	// A split passes only if it makes a good row group or record batch by itself.
	LeastRows, MostRows, MostBytes int
}

// Takes reports whether a split of some rows may pass, whose columns would keep this many bytes in memory.
func (p *PassThrough) Takes(rows, bytes int64) bool {
	return rows >= int64(p.LeastRows) && rows <= int64(p.MostRows) && bytes > 0 && bytes <= int64(p.MostBytes)
}

// Verbatim is some columns of a split as its file stores them. For as long as each row of the split gives exactly one
// row of output, the output's vectors for those columns stay empty. If that holds to the end, the sink copies the
// stored columns. Otherwise it calls Rows.Materialize.
type Verbatim struct {
	Stored StoredColumns
	// Vectors has the position of the output's vector for each stored column.
	Vectors []int
	// Rows is the split's length, and Next the position of its next row that has yet to give one. Only the worker may
	// use Next.
	Rows int
	Next int64

	holders atomic.Int32
}

// StoredColumns is a format's side of a Verbatim.
type StoredColumns interface {
	// Load appends the next rows of the nth column to dst, which is empty. Those rows have been read without a fault.
	// It may run beside the split's Read.
	Load(n int, dst column.Vector, rows int) error
	// Free gives the memory up for reuse.
	Free()
}

// Retain adds a holder, and returns v, which may be nil.
func (v *Verbatim) Retain() *Verbatim {
	if v != nil {
		v.holders.Add(1)
	}
	return v
}

// Release removes a holder. v may be nil.
func (v *Verbatim) Release() {
	if v != nil && v.holders.Add(-1) == 0 {
		v.Stored.Free()
	}
}

// StoredAs returns which of the stored columns is that of an output's vector, or -1 if none is. v may be nil.
func (v *Verbatim) StoredAs(vector int) int {
	if v == nil {
		return -1
	}
	return slices.Index(v.Vectors, vector)
}

// Advance reports whether some positions are exactly the next ones, and if so moves past them.
func (v *Verbatim) Advance(positions []int64) bool {
	for n, position := range positions {
		if position != v.Next+int64(n) {
			return false
		}
	}
	v.Next += int64(len(positions))
	return true
}

// Offer makes v, which may be nil, the batch's Verbatim until the result is called. That also releases v.
func (b *Batch) Offer(v *Verbatim) (withdraw func()) {
	b.Verbatim = v
	return func() {
		b.Verbatim = nil
		v.Release()
	}
}

// Materialize fills the vectors that were left empty for a Verbatim. The pieces of a split must be filled in order.
func (r *Rows) Materialize() error {
	v := r.Verbatim
	if v == nil {
		return nil
	}
	defer v.Release()
	r.Verbatim, r.measured, r.size = nil, 0, 0
	for n, at := range v.Vectors {
		if err := v.Stored.Load(n, r.Vectors[at], r.Len); err != nil {
			return err
		}
	}
	return nil
}
