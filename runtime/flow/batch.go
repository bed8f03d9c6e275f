// Package flow holds the contracts between the parts of a job: batches of rows,
// the stages that work on them, and the sources and sinks at either end.
package flow

import (
	"fmt"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/trace"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// MaxFanOut is the most rows that the steps may make of one row of the stream. They are held together, so that an error
// in one of them rejects them all.
const MaxFanOut = 1 << 24

// Batch is the rows that one worker is processing. The vectors belong to the
// worker's generated struct, and every stage changes them in place. They are
// borrowed: whoever keeps data past a call copies it.
type Batch struct {
	value.Eval
	// Len is the number of rows.
	Len int
	// MaxRows is the size that sources and joins aim for.
	MaxRows int
	// Columns are the vectors filled so far. Each has Len rows, or none if the job does not need it.
	Columns []column.Vector
	// Origin is where the rows came from, and Positions where each is in there, in ascending order.
	// The rows that a join makes of one row share its position, and always share a batch.
	Origin    Origin
	Positions []int64
	Tally     Tally
	// Keys has each row's key in the layout of the table written. It becomes the Keys of Rows.
	Keys column.Bytes
	// Snapshots has, by table, the snapshot that the rows of a decoded batch see, however many joins consult it and
	// whenever it is refreshed. A split may set some before it emits the batch.
	Snapshots map[Store]any
	// Attempt is set by the worker. IsBehind is set by a stage while it holds rows of earlier batches, whose rejects
	// are still to come. That stage must catch up before its split has been read.
	Attempt  Attempt
	IsBehind bool
	// Parking is nil unless the job can park rows.
	Parking *Parking
	// PassThrough is nil unless the sink may copy stored columns. A split that has such columns sets Verbatim during
	// its Read. The worker clears that at the first row which does not give exactly one.
	PassThrough *PassThrough
	Verbatim    *Verbatim
	// Trace is nil unless the run has --trace.
	Trace *trace.Row

	rejected map[int64]bool // positions rejected since the last Sweep
	failed   map[int]bool   // the rows whose faults caused those rejections
	kept     []int32
	scratch  map[column.Vector]column.Vector
}

// Reject sets a row aside, with every row of the same origin. They stay in the batch until Sweep.
func (b *Batch) Reject(row int, reason Reason, err error) {
	if b.rejected == nil {
		b.rejected, b.failed = map[int64]bool{}, map[int]bool{}
	}
	b.failed[row] = true
	position := b.Positions[row]
	if b.rejected[position] {
		return
	}
	b.rejected[position] = true
	b.record(position, row, reason, err)
}

// RejectUnread records a malformed row that a source did not add to the batch.
func (b *Batch) RejectUnread(position int64, err error) { b.record(position, -1, Malformed, err) }

func (b *Batch) record(position int64, row int, reason Reason, err error) {
	b.Tally.Rejects = append(b.Tally.Rejects, Reject{
		Position: position, At: b.Origin.At(position), Reason: reason, Message: err.Error(),
		Row: b.Origin.Row(position, row),
	})
}

// Check ends the evaluation of an expression for a row, and rejects the row if that failed.
func (b *Batch) Check(row int, expression string) {
	if err := b.Finish(); err != nil {
		b.Reject(row, Expression, fmt.Errorf("%s: %w", expression, err))
	}
}

// Rejected reports whether a row has been set aside.
func (b *Batch) Rejected(row int) bool { return len(b.rejected) > 0 && b.rejected[b.Positions[row]] }

// Failed reports whether a row has been set aside for a fault of its own, and not only because another row of the same
// origin failed. What was computed for such a row means nothing.
func (b *Batch) Failed(row int) bool { return len(b.failed) > 0 && b.failed[row] }

func (b *Batch) clearRejected() {
	clear(b.rejected)
	clear(b.failed)
}

// Sweep removes the rows that were rejected.
func (b *Batch) Sweep() {
	if len(b.rejected) == 0 {
		return
	}
	b.kept = b.kept[:0]
	for row := range b.Len {
		if !b.Rejected(row) {
			b.kept = append(b.kept, int32(row))
		}
	}
	b.Keep(b.kept)
}

// Keep reduces the batch to these rows, which are in ascending order and not rejected.
func (b *Batch) Keep(rows []int32) {
	b.clearRejected()
	if len(rows) == b.Len {
		return
	}
	if b.scratch == nil {
		b.scratch = map[column.Vector]column.Vector{}
	}
	for _, vector := range b.Columns {
		if vector.Len() == 0 {
			continue
		}
		if b.scratch[vector] == nil {
			b.scratch[vector] = vector.New()
		}
		scratch := b.scratch[vector]
		scratch.Gather(vector, rows)
		vector.Swap(scratch)
		column.Poison(scratch)
	}
	for i, row := range rows {
		b.Positions[i] = b.Positions[row]
	}
	b.Len, b.Positions = len(rows), b.Positions[:len(rows)]
}

// End returns the position after the rows that were just decoded, rejected ones too, or 0 if there are none.
func (b *Batch) End() (end int64) {
	if b.Len > 0 {
		end = b.Positions[b.Len-1] + 1
	}
	for _, reject := range b.Tally.Rejects {
		end = max(end, reject.Position+1)
	}
	return end
}

// Forget drops the rows at some positions, rejected ones too, as if they had not been read.
func (b *Batch) Forget(drop func(position int64) bool) {
	b.Sweep()
	before := CountOrigins(b.Positions) + len(b.Tally.Rejects)
	b.Tally.Rejects = slices.DeleteFunc(b.Tally.Rejects, func(r Reject) bool { return drop(r.Position) })
	b.kept = b.kept[:0]
	for row, position := range b.Positions {
		if !drop(position) {
			b.kept = append(b.kept, int32(row))
		}
	}
	b.Keep(b.kept)
	b.Tally.Read -= int64(before - CountOrigins(b.Positions) - len(b.Tally.Rejects))
}

// HasRejected reports whether some row has been set aside.
func (b *Batch) HasRejected() bool { return len(b.rejected) > 0 }

// Aside calls next for other rows than the batch's own, whose rejections it keeps for afterwards.
func (b *Batch) Aside(next func() error) error {
	rejected, failed := b.rejected, b.failed
	b.rejected, b.failed = nil, nil
	err := next()
	b.rejected, b.failed = rejected, failed
	return err
}

// Reset empties the batch, for a source to fill.
func (b *Batch) Reset() {
	b.Len, b.Positions = 0, b.Positions[:0]
	b.clearRejected()
	column.ResetAll(b.Columns)
}

// Number makes the batch one of n rows without an origin, each at the position of its number. Its vectors stay as they
// are.
func (b *Batch) Number(n int) {
	b.clearRejected()
	b.Len, b.Origin, b.Positions = n, Origin{}, column.Resize(b.Positions, n)
	for row := range b.Positions {
		b.Positions[row] = int64(row)
	}
}

// CountOrigins returns how many records some rows came from. A change log makes two rows of a changed key.
func CountOrigins(positions []int64) (records int) {
	for row, position := range positions {
		if row == 0 || position != positions[row-1] {
			records++
		}
	}
	return records
}

// EndOfOrigin returns the row after those that came from the same row of the stream as one does.
func EndOfOrigin(positions []int64, row int) int {
	end := row + 1
	for end < len(positions) && positions[end] == positions[row] {
		end++
	}
	return end
}
