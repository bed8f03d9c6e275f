package parquet

import (
	"cmp"
	"encoding/binary"
	"io"
	"math"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/catalog"
	"github.com/lookupgen/lookupgen/runtime/internal/spare"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Output returns the format for writing. schemas may be nil if no column holds a duration.
func Output(schemas ArrowSchemas) format.Output { return output{schemas: schemas} }

type output struct {
	schemas ArrowSchemas
	fields  []catalog.Field
}

func (output) Format() *connector.Format { return connector.Parquet }

func (out output) Caps() format.OutputCaps {
	return format.OutputCaps{Stored: out.stored, Numbered: NumberedOutput}
}

func (out output) Open(table *schema.Table, _ bool) (format.Writer, error) {
	layout := newFileSchema(table)
	layout.number(out.fields)
	w := &writer{
		withoutDeltas: out.fields != nil, leaves: layout.leaves, sorting: layout.sorting(table),
		settings:   table.Settings,
		compressor: compressors[cmp.Or(connector.Compression.In(table.Settings), "snappy")],
		footer:     meta.FileMetaData{Version: 2, Schema: layout.elements, CreatedBy: createdBy},
	}
	for range w.leaves {
		w.footer.ColumnOrders = append(w.footer.ColumnOrders, meta.ColumnOrder{Value: new(meta.TypeDefinedOrder)})
	}
	if out.schemas != nil {
		encoded, err := out.schemas.Encode(table)
		if err != nil {
			return nil, err
		}
		w.footer.KeyValueMetadata = []meta.KeyValue{{Key: arrowSchemaKey, Value: encoded}}
	}
	return w, nil
}

func (w *writer) Begin(to io.Writer) error {
	w.to, w.offset, w.footer.RowGroups, w.footer.NumRows = to, int64(len(magic)), []meta.RowGroup{}, 0
	_, err := io.WriteString(to, magic)
	return err
}

// createdBy has the form that parquet-mr parses. Its number is the version of this writer, not of a release. If
// parquet-mr cannot identify a file's writer, it refuses DELTA_BYTE_ARRAY because of an old bug of its own
// (PARQUET-246).
const createdBy = "lookupgen version 1 (build any)"

type writer struct {
	to            io.Writer
	leaves        []leaf
	sorting       []meta.SortingColumn
	settings      setting.Values
	compressor    compressor
	offset        int64
	withoutDeltas bool
	footer        meta.FileMetaData
}

var spareEncoders spare.Pool[groupEncoder]

func (w *writer) Limits() (rows, bytes int) {
	return connector.MaxBatchRows.In(w.settings), connector.MaxBatchBytes.In(w.settings)
}

func (w *writer) Encode(group []*flow.Rows) (format.Chunk, error) {
	e := spareEncoders.Get()
	// Offsets start at 1 here, as a dictionary's offset of 0 means that there is none.
	e.compressor, e.withoutDeltas, e.out = w.compressor, w.withoutDeltas, append(e.out[:0], 0)
	encoded := meta.RowGroup{Columns: make([]meta.ColumnChunk, len(w.leaves)), SortingColumns: w.sorting}
	for _, rows := range group {
		encoded.NumRows += int64(rows.Len)
	}
	// copied has the bytes of each chunk that passes through. The others are in e.out, one after another.
	copied := make([][]byte, len(w.leaves))
	var result format.Chunk
	copiedBytes := 0
	for i := range w.leaves {
		chunk := &encoded.Columns[i].MetaData
		var err error
		copied[i], err = passed(&w.leaves[i], group, chunk)
		if copied[i] != nil {
			place(chunk, int64(len(e.out)+copiedBytes))
			copiedBytes += len(copied[i])
		} else if err == nil {
			err = e.encodeChunk(&w.leaves[i], group, chunk)
			place(chunk, int64(1+copiedBytes))
		}
		if err != nil {
			return format.Chunk{}, err
		}
		const bytesOfChunk = 80
		result.Footer += bytesOfChunk + len(chunk.Statistics.MinValue) + len(chunk.Statistics.MaxValue)
	}
	verbatim := group[0].Verbatim.Retain()
	result.Size = len(e.out) + copiedBytes + result.Footer
	result.Write = func() error {
		defer spareEncoders.Put(e)
		defer verbatim.Release()
		return w.write(&encoded, inOrder(&encoded, copied, e.out[1:])...)
	}
	return result, nil
}

// place moves the offsets of a chunk that was encoded after one byte of padding to where those bytes start in a file.
func place(chunk *meta.ColumnMetaData, offset int64) {
	chunk.DataPageOffset += offset - 1
	if chunk.DictionaryPageOffset != 0 {
		chunk.DictionaryPageOffset += offset - 1
	}
}

// inOrder returns the bytes of a row group, each of whose chunks is in copied, or else is the next in encoded.
func inOrder(group *meta.RowGroup, copied [][]byte, encoded []byte) (parts [][]byte) {
	size := int64(0)
	for i, pages := range copied {
		if pages == nil {
			size += group.Columns[i].MetaData.TotalCompressedSize
			continue
		}
		parts = append(parts, encoded[:size], pages)
		encoded, size = encoded[size:], 0
	}
	return append(parts, encoded)
}

// write writes a row group, whose bytes are these parts together.
func (w *writer) write(group *meta.RowGroup, parts ...[]byte) error {
	for i := range group.Columns {
		chunk := &group.Columns[i].MetaData
		place(chunk, w.offset)
		group.TotalByteSize += chunk.TotalUncompressedSize
	}
	group.FileOffset = w.offset
	for _, part := range parts {
		if _, err := w.to.Write(part); err != nil {
			return err
		}
		w.offset += int64(len(part))
	}
	group.TotalCompressedSize = w.offset - group.FileOffset
	group.Ordinal = int16(min(len(w.footer.RowGroups), math.MaxInt16))
	w.footer.RowGroups = append(w.footer.RowGroups, *group)
	w.footer.NumRows += group.NumRows
	return nil
}

func (w *writer) End() (warning string, err error) {
	footer, err := encodeThrift(&w.footer)
	if err == nil {
		_, err = w.to.Write(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
	}
	return "", err
}
