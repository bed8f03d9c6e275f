package parquet

import (
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// leafRows holds rows of one leaf as a file stores them: the levels of each entry, and the physical value of each entry
// that is not NULL. In this form, rows of any type can be picked and merged without loss.
type leafRows struct {
	leaf       *node
	defs, reps []int32 // reps is empty outside lists
	values     column.Vector
	rows       int
	// starts and firstValues are where each row's entries and values start, and then where they end. They are found
	// when first needed.
	starts, firstValues []int32
}

// physical returns the type that holds a leaf's values as they are stored.
func (n *node) physical() schema.Type { return schema.Of(cmp.Or(plainKinds[n.Type.V], schema.Bytes)) }

func newLeafRows(leaf *node) *leafRows {
	empty := physicalValues{typ: leaf.Type.V, size: physicalSize(leaf.SchemaElement), varying: new(column.Bytes)}
	return &leafRows{leaf: leaf, values: empty.vector(leaf.physical()).New()}
}

// openPhysical starts to read a chunk's values as they are stored.
func openPhysical(file *io.SectionReader, chunk *meta.ColumnChunk, leaf *node) (*chunkReader, error) {
	if chunk.FilePath != "" || chunk.MetaData.Type != leaf.Type.V {
		return nil, damaged("a column is kept in another file, or has another type than its schema")
	}
	return newChunkReader(file, &chunk.MetaData, leaf, leaf.physical()), nil
}

// nextWhole is next for a chunk that must have this many rows.
func (c *chunkReader) nextWhole(rows int64) error {
	if err := c.next(int(rows)); err != nil {
		return err
	}
	if found := c.taken - len(c.reps) + count(c.reps, 0); int64(found) != rows {
		return damaged("a column has the wrong number of rows")
	}
	return nil
}

// read appends the rows of a chunk.
func (l *leafRows) read(file *io.SectionReader, chunk *meta.ColumnChunk, rows int64) error {
	reader, err := openPhysical(file, chunk, l.leaf)
	if err != nil {
		return err
	}
	defer reader.release()
	if err := reader.nextWhole(rows); err != nil {
		return err
	}
	reader.padDefs(reader.taken)
	l.defs, l.reps, l.rows = append(l.defs, reader.defs...), append(l.reps, reader.reps...), l.rows+int(rows)
	l.values.AppendRange(reader.dense, 0, reader.dense.Len())
	return nil
}

// appendNulls appends rows in which the leaf's whole column is NULL.
func (l *leafRows) appendNulls(rows int) {
	l.defs, l.rows = append(l.defs, make([]int32, rows)...), l.rows+rows
	if l.leaf.rep > 0 {
		l.reps = append(l.reps, make([]int32, rows)...)
	}
}

func (l *leafRows) pick(rows []int32) *leafRows {
	if len(l.reps) == 0 && len(l.defs) == l.rows && l.values.Len() == l.rows { // each row is one value
		picked := &leafRows{leaf: l.leaf, defs: make([]int32, len(rows)), values: l.values.New(), rows: len(rows)}
		for i := range picked.defs {
			picked.defs[i] = int32(l.leaf.def)
		}
		picked.values.Gather(l.values, rows)
		return picked
	}
	if l.starts == nil {
		var values int32
		l.starts, l.firstValues = make([]int32, 0, l.rows+1), make([]int32, 0, l.rows+1)
		for entry, def := range l.defs {
			if len(l.reps) == 0 || l.reps[entry] == 0 {
				l.starts, l.firstValues = append(l.starts, int32(entry)), append(l.firstValues, values)
			}
			if def == int32(l.leaf.def) {
				values++
			}
		}
		l.starts, l.firstValues = append(l.starts, int32(len(l.defs))), append(l.firstValues, values)
	}
	picked := &leafRows{leaf: l.leaf, defs: make([]int32, 0, len(rows)), values: l.values.New(), rows: len(rows)}
	values := make([]int32, 0, len(rows))
	for _, row := range rows {
		for entry := l.starts[row]; entry < l.starts[row+1]; entry++ {
			picked.defs = append(picked.defs, l.defs[entry])
			if len(l.reps) > 0 {
				picked.reps = append(picked.reps, l.reps[entry])
			}
		}
		for at := l.firstValues[row]; at < l.firstValues[row+1]; at++ {
			values = append(values, at)
		}
	}
	picked.values.Gather(l.values, values)
	return picked
}

func counting(n int) []int32 {
	numbers := make([]int32, n)
	for i := range numbers {
		numbers[i] = int32(i)
	}
	return numbers
}

// ordering returns the type that sorts as the leaf's statistics do, or false if their order is not known.
func (n *node) ordering() (schema.Type, bool) {
	switch logical := n.logical().(type) {
	case *meta.IntType:
		if stored, _ := n.stored(schema.Type{}); !logical.IsSigned {
			return stored, true
		}
	case *meta.DecimalType:
		if n.Type.V == meta.FixedLenByteArray {
			return schema.Of(schema.Decimal), true
		}
		return n.physical(), n.Type.V != meta.ByteArray
	case nil:
		converted, isConverted := n.ConvertedType.Get()
		return n.physical(), n.Type.V != meta.Int96 &&
			(!isConverted || converted == deprecated.Int32 || converted == deprecated.Int64)
	case *meta.StringType, *meta.EnumType, *meta.JsonType, *meta.UUIDType, *meta.DateType, *meta.TimeType,
		*meta.TimestampType:
	default:
		return n.physical(), false
	}
	return n.physical(), true
}

// rowsOfPage returns how many rows like these a page of a copy takes.
func (l *leafRows) rowsOfPage() int {
	const pageRows, pageBytes = 20_000, 1 << 20
	rowBytes := l.values.Size(0, l.values.Len()) / max(l.rows, 1)
	return min(pageRows, max(pageBytes/(rowBytes+1), 1))
}

// encodeRows appends to out the chunk of these rows of a leaf. Its offsets count from the start of out.
func (e *groupEncoder) encodeRows(l *leafRows, rows []int32, chunk *meta.ColumnMetaData) error {
	e.parts = e.parts[:0]
	for some := range slices.Chunk(rows, l.rowsOfPage()) {
		if err := e.addPage(l.pick(some)); err != nil {
			return err
		}
	}
	return e.encodePages(l.leaf, func(of *leaf) error { return e.encodeParts(of, chunk) })
}

// encodeAll is encodeRows for all of a leaf's rows.
func (e *groupEncoder) encodeAll(l *leafRows, chunk *meta.ColumnMetaData) error {
	if l.rows > l.rowsOfPage() {
		return e.encodeRows(l, counting(l.rows), chunk)
	}
	e.parts = e.parts[:0]
	if err := e.addPage(l); err != nil {
		return err
	}
	return e.encodePages(l.leaf, func(of *leaf) error { return e.encodeParts(of, chunk) })
}

// addPage adds some rows to e.parts. If they have no levels, each row is one value.
func (e *groupEncoder) addPage(page *leafRows) (err error) {
	part := shredded{values: page.values, entries: max(len(page.defs), page.values.Len()), tableRows: page.rows}
	part.absent = part.entries - page.values.Len()
	part.levels, err = appendLevels(nil, narrow(page.reps), page.leaf.rep)
	switch {
	case err != nil || page.leaf.def == 0:
	case part.absent == 0:
		run := append(binary.AppendUvarint(nil, uint64(part.entries)<<1), page.leaf.def)
		part.levels = appendPrefixed(part.levels, value.View(run))
	default:
		part.levels, err = appendLevels(part.levels, narrow(page.defs), page.leaf.def)
	}
	e.parts = append(e.parts, part)
	return err
}

// encodePages has encode write the chunk of e.parts, which hold a leaf's physical values.
func (e *groupEncoder) encodePages(n *node, encode func(*leaf) error) error {
	typ, isOrdered := n.ordering()
	err := encode(&leaf{path: n.path, root: &schema.Column{Name: n.path[0]}, typ: typ, physical: n.Type.V})
	if !isOrdered {
		e.chunk.Statistics.MinValue, e.chunk.Statistics.MaxValue = nil, nil
	}
	return err
}

func narrow(levels []int32) []uint8 {
	bytes := make([]uint8, len(levels))
	for i, level := range levels {
		bytes[i] = uint8(min(level, math.MaxUint8))
	}
	return bytes
}

// compressorOf returns a codec's compressor, or snappy's if the codec can only be read.
func compressorOf(codec meta.CompressionCodec) compressor {
	for _, c := range compressors {
		if c.codec == codec {
			return c
		}
	}
	return compressors["snappy"]
}
