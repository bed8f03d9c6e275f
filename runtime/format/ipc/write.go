package ipc

import (
	"errors"
	"io"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/setting"
)

// Output returns the format for writing.
func Output() format.Output { return output{} }

type output struct{}

func (output) Name() string { return "arrow" }

func (output) Settings() []*setting.Setting { return setting.ColumnarOutput }

func (output) Open(to io.Writer, table *schema.Table, seekless bool) (_ format.Writer, err error) {
	w := &writer{schema: arrowSchema(table), settings: table.Settings}
	options := []ipc.Option{ipc.WithSchema(w.schema)}
	switch compression := setting.Compression.In(table.Settings); compression {
	case "zstd":
		options = append(options, ipc.WithZstd())
	case "lz4":
		options = append(options, ipc.WithLZ4())
	case "snappy", "gzip":
		return nil, setting.Misusef("%s: Arrow has no %s compression, only zstd, lz4 and none", table.Name, compression)
	}
	if seekless {
		w.records = ipc.NewWriter(to, options...)
	} else {
		w.records, err = ipc.NewFileWriter(to, options...)
	}
	return w, err
}

type writer struct {
	schema   *arrow.Schema
	settings setting.Values
	buffers  recycler
	records  interface {
		Write(arrow.RecordBatch) error
		Close() error
	}
}

func (w *writer) Limits() (rows, bytes int) {
	return setting.MaxBatchRows.In(w.settings), min(setting.MaxBatchBytes.In(w.settings), math.MaxInt32)
}

func (w *writer) Encode(group []*flow.Rows) (func() error, error) {
	e := exporter{buffers: &w.buffers}
	arrays, rows := make([]arrow.Array, w.schema.NumFields()), 0
	for i := range arrays {
		parts := make([]column.Vector, len(group))
		for n, piece := range group {
			parts[n] = piece.Vectors[i]
		}
		data := e.export(w.schema.Field(i).Type, parts)
		arrays[i], rows = array.MakeFromData(data), data.Len()
	}
	if e.tooLarge {
		return nil, errors.New("a row is over Arrow's limit of 2 GiB in one column")
	}
	return func() error {
		defer e.free()
		return w.records.Write(array.NewRecordBatch(w.schema, arrays, int64(rows)))
	}, nil
}

func (w *writer) Close() (warning string, err error) { return "", w.records.Close() }
