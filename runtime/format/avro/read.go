package avro

import (
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// input reads with a generated decoder.
type input func(column.Set, *Reader)

// Reader gives a generated decoder the rows of one batch.
type Reader struct {
	cutter
	batch *flow.Batch
	// left counts the records that remain. take sets the cells from the next record, and reports isRow as false for a
	// record that makes no row.
	left int64
	take func() (position int64, isRow bool, fault error)
	// pending is set while the last row is with the decoder.
	pending bool
	// isRejecting is set while that row, whose cells are still there, is rejected as malformed.
	isRejecting bool
	stopped     error
}

func newReader(table *schema.Table, b *flow.Batch, records int64) *Reader {
	return &Reader{
		cutter: cutter{row: text.NewRow(table.Read(), table.Settings), columns: table.Read()}, batch: b, left: records,
	}
}

// Next moves to the next row, and reports false at the end of the batch.
func (r *Reader) Next() bool {
	b := r.batch
	if r.pending && r.row.Err() != nil {
		r.isRejecting = true
		b.Reject(b.Len-1, flow.Malformed, r.row.Err())
		r.isRejecting = false
	}
	for r.pending = false; !r.pending && r.left > 0 && b.Len < b.MaxRows; r.left-- {
		r.row.Clear()
		r.row.Begin()
		r.scratch = r.scratch[:0]
		position, isRow, fault := r.take()
		if r.stopped != nil {
			r.left = 0
			break
		}
		b.Tally.Read++
		switch {
		case fault != nil:
			b.RejectUnread(position, fault)
		case !isRow:
			b.Tally.Filtered++
		default:
			b.Len, b.Positions, r.pending = b.Len+1, append(b.Positions, position), true
		}
	}
	return r.pending
}

// rowJSON returns a row of the batch as the file has it, with the values that did not fit too.
func (r *Reader) rowJSON(vectors []column.Vector, row int) string {
	unfit := map[int]string{}
	for i, c := range r.columns {
		spelled, isGiven := r.row.At(i).Spelled()
		if r.isRejecting && isGiven && (vectors[i].IsNull(row) || c.Type.IsNested()) {
			unfit[i] = spelled
		}
	}
	return text.UnfitRowJSON(r.columns, vectors, row, unfit)
}

// Cell returns the row's next cell.
func (r *Reader) Cell() *text.Cell { return r.row.Cell() }

func (r *Reader) batches(decode input, set column.Set, emit func() error) error {
	for r.left > 0 {
		r.batch.Reset()
		decode(set, r)
		r.row.CountFields(r.batch.Len, &r.batch.Tally)
		if err := emit(); err != nil {
			return err
		}
	}
	return r.stopped
}
