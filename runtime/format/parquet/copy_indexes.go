package parquet

import (
	"io"
	"slices"

	meta "github.com/parquet-go/parquet-go/format"
)

// pageIndexes are the encoded indexes of a chunk in a copy. Each is nil if the chunk has none.
type pageIndexes struct{ offsets, bounds []byte }

// indexKinds says which page indexes a file has for any of its chunks. A copy gives the same to the chunks that it
// encodes.
type indexKinds struct{ offsets, bounds bool }

func indexKindsOf(footer *meta.FileMetaData) (kinds indexKinds) {
	for _, group := range footer.RowGroups {
		for i := range group.Columns {
			kinds.offsets = kinds.offsets || group.Columns[i].OffsetIndexOffset > 0
			kinds.bounds = kinds.bounds || group.Columns[i].ColumnIndexOffset > 0
		}
	}
	return kinds
}

// copiedIndexes returns the page indexes of a chunk that was copied as bytes, and has moved by shift.
func (c *copier) copiedIndexes(chunk *meta.ColumnChunk, shift int64) (indexes pageIndexes, err error) {
	if chunk.OffsetIndexOffset <= 0 {
		return indexes, nil
	}
	if chunk.ColumnIndexOffset > 0 {
		indexes.bounds, err = c.readIndex(chunk.ColumnIndexOffset, chunk.ColumnIndexLength)
		if err != nil {
			return indexes, err
		}
	}
	encoded, err := c.readIndex(chunk.OffsetIndexOffset, chunk.OffsetIndexLength)
	if err != nil {
		return indexes, err
	}
	var index meta.OffsetIndex
	if _, err := decodeThrift(encoded, &index); err != nil {
		return indexes, err
	}
	indexes.offsets, err = encodeOffsets(index, shift)
	return indexes, err
}

func (c *copier) readIndex(offset int64, length int32) ([]byte, error) {
	if length <= 0 || int64(length) > c.base.file.Size()-offset {
		return nil, damaged("a page index lies outside it")
	}
	encoded := make([]byte, length)
	_, err := io.ReadFull(io.NewSectionReader(c.base.file, offset, int64(length)), encoded)
	return encoded, err
}

func encodeOffsets(index meta.OffsetIndex, shift int64) ([]byte, error) {
	for i := range index.PageLocations {
		index.PageLocations[i].Offset += shift
	}
	return encodeThrift(&index)
}

// indexes returns the page indexes of the chunk that encodeRows has just encoded, whose bytes will move by shift.
func (e *groupEncoder) indexes(wanted indexKinds, shift int64) (indexes pageIndexes, err error) {
	if !wanted.offsets {
		return indexes, nil
	}
	var rows int64
	for i := range e.pages {
		e.pages[i].FirstRowIndex = rows
		rows += int64(e.parts[i].tableRows)
	}
	indexes.offsets, err = encodeOffsets(meta.OffsetIndex{PageLocations: e.pages}, shift)
	if index := e.columnIndex(); err == nil && wanted.bounds && index != nil {
		indexes.bounds, err = encodeThrift(index)
	}
	return indexes, err
}

// columnIndex gives each page the bounds of the whole chunk, as the format allows bounds that are not tight.
// It returns nil for values without bounds, such as INT96s and NaNs, whose chunks parquet-mr leaves without one too.
func (e *groupEncoder) columnIndex() *meta.ColumnIndex {
	index := &meta.ColumnIndex{BoundaryOrder: meta.Unordered}
	for i := range e.parts {
		part := &e.parts[i]
		least, greatest := e.chunk.Statistics.MinValue, e.chunk.Statistics.MaxValue
		if part.count() == 0 {
			least, greatest = []byte{}, []byte{}
		} else if least == nil || greatest == nil {
			return nil
		}
		index.NullPages = append(index.NullPages, part.count() == 0)
		index.NullCounts = append(index.NullCounts, int64(part.entries-part.count()))
		index.MinValues = append(index.MinValues, least)
		index.MaxValues = append(index.MaxValues, greatest)
	}
	return index
}

// writeIndexes writes the page indexes of every row group together, as readers fetch them in one range.
// If any chunk has no offset index it writes none, since Trino and DataFusion fail on a file that has only some.
func (f *copied) writeIndexes() error {
	var chunks []*copiedChunk
	for _, group := range f.groups {
		chunks = append(chunks, group.chunks...)
	}
	if slices.ContainsFunc(chunks, func(chunk *copiedChunk) bool { return chunk.indexes.offsets == nil }) {
		return nil
	}
	var written []byte
	add := func(chunk *copiedChunk, offsetID, lengthID int16, index []byte) {
		chunk.raw = chunk.raw.withNumber(offsetID, thriftI64, f.offset+int64(len(written)))
		chunk.raw = chunk.raw.withNumber(lengthID, thriftI32, int64(len(index)))
		written = append(written, index...)
	}
	for _, chunk := range chunks {
		if chunk.indexes.bounds != nil {
			add(chunk, columnIndexID, columnIndexLengthID, chunk.indexes.bounds)
		}
	}
	for _, chunk := range chunks {
		add(chunk, offsetIndexID, offsetIndexLengthID, chunk.indexes.offsets)
	}
	_, err := f.Write(written)
	return err
}
