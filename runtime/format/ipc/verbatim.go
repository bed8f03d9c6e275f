package ipc

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format/internal/columnar"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// wanted is the Format of a writer's flow.PassThrough. It has the type that each vector is written as.
type wanted map[int]arrow.DataType

// PassingFormat implements format.Passer.
func (w *writer) PassingFormat() any {
	types := wanted{}
	for at := range w.table.InFiles() {
		types[at] = w.schema.Field(len(types)).Type
	}
	return types
}

// bound is a declared column, and the field at the top of a file that it is read from.
type bound struct {
	as       *schema.Column
	position int
}

// verbatimRecord is the arrays of a record batch that pass through. It implements flow.StoredColumns.
type verbatimRecord struct {
	record  arrow.RecordBatch
	arrays  []arrow.Array
	loaders []columnar.Loader
}

// verbatim returns the columns of a split that a sink can write as they are, or nil.
func (s *split) verbatim(offer *flow.PassThrough) *flow.Verbatim {
	types, _ := offer.Format.(wanted)
	stored := &verbatimRecord{record: s.record}
	v := &flow.Verbatim{Stored: stored, Rows: int(s.rows), Next: s.rowsBefore + 1}
	for _, c := range s.flat {
		at, isCopied := offer.Columns[c.as.Name]
		if !isCopied || types[at] == nil || !isReadAsItIs(s.fields[c.position].Type, types[at], c.as) ||
			!isSound(s.record.Column(c.position), s.rows) {
			continue
		}
		appendRows, _ := scalarImporter(s.fields[c.position], c.as) // It has been bound once already.
		stored.arrays = append(stored.arrays, s.record.Column(c.position))
		stored.loaders = append(stored.loaders, s.loaderOf([]int{c.position}, appendRows))
		v.Vectors = append(v.Vectors, at)
	}
	// The arrays of a record batch share one buffer, so all of them stay in memory.
	var size int64
	for _, a := range s.record.Columns() {
		size += int64(bytesOf(a.Data()))
	}
	if v.Vectors == nil || !offer.Takes(s.rows, size) {
		return nil
	}
	s.record.Retain()
	return v.Retain()
}

func bytesOf(data arrow.ArrayData) (size int) {
	for _, buffer := range data.Buffers() {
		if buffer != nil {
			size += buffer.Len()
		}
	}
	for _, child := range data.Children() {
		size += bytesOf(child)
	}
	return size
}

// isSound reports whether an array says of itself what reading its rows finds. The writer would trust a wrong length or
// a wrong count of NULLs.
func isSound(a arrow.Array, rows int64) bool {
	nulls, validity := a.Data().NullN(), a.NullBitmapBytes()
	if int64(a.Len()) != rows || a.Data().Offset() != 0 {
		return false
	}
	return nulls == 0 || 8*len(validity) >= a.Len() && bitutil.CountSetBits(validity, 0, a.Len()) == a.Len()-nulls
}

// isReadAsItIs reports whether an array of a stored type would be written again with the same values and type.
func isReadAsItIs(stored, written arrow.DataType, as *schema.Column) bool {
	t, view := scalarOf(stored)
	return view != nil && arrow.TypeEqual(stored, written) && t.Equal(as.Type) && !as.HasSpelling() &&
		t.Kind != schema.Time && t.Kind != schema.Duration
}

// Load implements flow.StoredColumns.
func (r *verbatimRecord) Load(n int, dst column.Vector, rows int) (err error) {
	defer columnar.Recover(&err)
	return r.loaders[n](dst, rows, func(int, error) {})
}

// Free implements flow.StoredColumns.
func (r *verbatimRecord) Free() { r.record.Release() }

// passed returns the array that a group has for a vector, or nil if the vector has the values.
func passed(group []*flow.Rows, at int) arrow.Array {
	v := group[0].Verbatim
	n := v.StoredAs(at)
	if n < 0 {
		return nil
	}
	return v.Stored.(*verbatimRecord).arrays[n]
}
