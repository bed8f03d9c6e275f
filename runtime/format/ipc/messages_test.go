package ipc

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lookupgen/lookupgen/internal/fuzzing"
)

// The limits on what a message may allocate must let through batches that grow, and those that compress as well as any
// can.
func TestLargeBatchesAreRead(t *testing.T) {
	described := arrow.NewSchema([]arrow.Field{{Name: "uint8", Type: arrow.PrimitiveTypes.Uint8}}, nil)
	batches := [][]byte{{1}, bytes.Repeat([]byte("abc"), 3<<20), make([]byte, 9<<20)}
	for _, compression := range [][]ipc.Option{nil, {ipc.WithZstd()}, {ipc.WithLZ4()}} {
		for _, seekless := range []bool{false, true} {
			file := new(bytes.Buffer)
			w := &writer{options: append(compression, ipc.WithSchema(described)), seekless: seekless}
			fuzzing.Must(t, w.Begin(file))
			for _, values := range batches {
				data := array.NewData(arrow.PrimitiveTypes.Uint8, len(values),
					[]*memory.Buffer{nil, memory.NewBufferBytes(values)}, nil, 0, 0)
				fuzzing.Must(t,
					w.records.Write(array.NewRecordBatch(described, []arrow.Array{array.MakeFromData(data)},
						int64(len(values)))))
			}
			fuzzing.Must(t, w.records.Close())
			if got, err := readBatches(file.Bytes()); err != io.EOF || !slices.EqualFunc(got, batches, bytes.Equal) {
				t.Errorf("%d batches were read, or others: %v", len(got), err)
			}
			const endMarker = 8
			if _, err := readBatches(file.Bytes()[:file.Len()-endMarker]); seekless && err != io.EOF {
				t.Errorf("without its end marker: %v", err)
			}
			if _, err := readBatches(file.Bytes()[:file.Len()-endMarker-1]); err == io.EOF {
				t.Error("it is cut short, and was read")
			}
		}
	}
}

func readBatches(file []byte) (batches [][]byte, err error) {
	records, err := open(fuzzing.Object(file))
	for err == nil {
		var record arrow.RecordBatch
		if record, err = records.read(); err == nil {
			batches = append(batches, bytes.Clone(record.Column(0).(*array.Uint8).Uint8Values()))
			record.Release()
		}
	}
	return batches, err
}
