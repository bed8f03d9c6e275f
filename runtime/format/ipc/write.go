package ipc

import (
	"errors"
	"io"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Output returns the format for writing.
func Output() format.Output { return output{} }

type output struct{}

func (output) Format() *connector.Format { return connector.Arrow }

func (output) Caps() format.OutputCaps {
	return format.OutputCaps{Stored: func() format.Input { return input{} }}
}

func (output) Open(table *schema.Table, seekless bool) (format.Writer, error) {
	w := &writer{schema: arrowSchema(table), table: table, settings: table.Settings, seekless: seekless}
	w.options = writeOptions(w.schema, table.Settings)
	return w, nil
}

func writeOptions(of *arrow.Schema, settings setting.Values) []ipc.Option {
	options := []ipc.Option{ipc.WithSchema(of)}
	switch connector.Compression.In(settings) {
	case "zstd":
		options = append(options, ipc.WithZstd())
	case "lz4":
		options = append(options, ipc.WithLZ4())
	}
	return options
}

type writer struct {
	schema   *arrow.Schema
	table    *schema.Table
	settings setting.Values
	options  []ipc.Option
	seekless bool
	buffers  recycler
	records  interface {
		Write(arrow.RecordBatch) error
		Close() error
	}
}

func (w *writer) Limits() (rows, bytes int) {
	return connector.MaxBatchRows.In(w.settings), min(connector.MaxBatchBytes.In(w.settings), math.MaxInt32)
}

func (w *writer) Begin(to io.Writer) (err error) {
	if w.seekless {
		w.records = ipc.NewWriter(to, w.options...)
	} else {
		w.records, err = ipc.NewFileWriter(to, w.options...)
	}
	return err
}

func (w *writer) Encode(group []*flow.Rows) (format.Chunk, error) {
	e := exporter{buffers: &w.buffers}
	var arrays []arrow.Array
	const bytesOfBlock, bytesOfBuffer = 24, 64
	size := bytesOfBlock
	for i := range w.table.InFiles() {
		if stored := passed(group, i); stored != nil {
			arrays = append(arrays, stored)
			size += bytesOf(stored.Data()) + bytesOfBuffer*len(stored.Data().Buffers())
			continue
		}
		parts := make([]column.Vector, len(group))
		for n, piece := range group {
			parts[n] = piece.Vectors[i]
		}
		arrays = append(arrays, array.MakeFromData(e.export(w.schema.Field(len(arrays)).Type, parts)))
	}
	if e.tooLarge {
		return format.Chunk{}, errors.New("a row is over Arrow's limit of 2 GiB in one column")
	}
	verbatim := group[0].Verbatim.Retain()
	chunk := format.Chunk{Size: size, Footer: bytesOfBlock, Write: func() error {
		defer e.free()
		defer verbatim.Release()
		record := array.NewRecordBatch(w.schema, arrays, int64(arrays[0].Len()))
		defer record.Release()
		return w.records.Write(record)
	}}
	for _, buffer := range e.used {
		chunk.Size += len(buffer) + bytesOfBuffer
	}
	return chunk, nil
}

func (w *writer) End() (warning string, err error) { return "", w.records.Close() }
