package pebble

import (
	"context"

	"github.com/cockroachdb/pebble/v2"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// recording keeps the stored key and row of each row that an update reads, since the update writes rows whole.
type recording struct {
	*rawrows.Recorder
	iterator *pebble.Iterator
}

func newRecording(iterator *pebble.Iterator) recording {
	return recording{rawrows.NewRecorder(2), iterator}
}

func (r recording) addCurrentRow() { r.Add(r.iterator.Key(), r.iterator.Value()) }

func (r recording) rowAt(position int64) (key, row []byte) {
	return value.Raw(r.At(position, 0)), value.Raw(r.At(position, 1))
}

// recordedReader adds each row that a reader finds to a recording of the same iterator.
type recordedReader struct {
	*reader
	recording recording
}

func (r recordedReader) Lookup(ctx context.Context, params column.Set, n int) (lookup.Cursor, error) {
	r.recording.StartRequest()
	found, err := r.reader.Lookup(ctx, params, n)
	return recordedCursor{found, r.recording}, err
}

type recordedCursor struct {
	lookup.Cursor
	recording recording
}

func (c recordedCursor) Next(into []column.Vector) (int, error) {
	ordinal, err := c.Cursor.Next(into)
	if err == nil {
		c.recording.addCurrentRow()
	}
	return ordinal, err
}
