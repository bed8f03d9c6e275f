package rawrows

import (
	"context"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Recorder keeps some stored values of each row that an update reads, so that the update can find them again by the
// row's position. It holds the rows of one lookup request, or of one split of a scan.
type Recorder struct {
	values []column.Bytes
	// first is the position of the first row that is held, and rows counts those held.
	first, rows int64
}

// NewRecorder returns a recorder that keeps this many values of each row.
func NewRecorder(width int) *Recorder { return &Recorder{values: make([]column.Bytes, width)} }

func (r *Recorder) restart(first int64) {
	r.first = first
	r.rows = 0
	for i := range r.values {
		r.values[i].Reset()
	}
}

// StartRequest forgets the rows that are held. The rows of a request have positions from 0.
func (r *Recorder) StartRequest() { r.restart(0) }

// Add copies the values of the next row.
func (r *Recorder) Add(values ...[]byte) {
	for i, raw := range values {
		r.values[i].Append(value.View(raw))
	}
	r.rows++
}

// At returns the nth value of the row at a position. It is valid until the next request or split.
func (r *Recorder) At(position int64, n int) string { return r.values[n].At(int(position - r.first)) }

// Splits returns a reader that makes the recorder forget each split of a Scan when the next one is wanted.
func (r *Recorder) Splits(scan flow.Reader) flow.Reader { return recordedSplits{scan, r} }

type recordedSplits struct {
	flow.Reader
	recorder *Recorder
}

func (s recordedSplits) Next(ctx context.Context) (flow.Split, error) {
	r := s.recorder
	r.restart(max(r.first, firstPosition) + r.rows)
	return s.Reader.Next(ctx)
}

// Observed returns rows that call observe with each row as it is read.
func Observed(rows Rows, observe func(values [][]byte)) Rows { return observed{rows, observe} }

type observed struct {
	Rows
	observe func(values [][]byte)
}

func (o observed) Next() ([][]byte, error) {
	values, err := o.Rows.Next()
	if err == nil {
		o.observe(values)
	}
	return values, err
}
