package parquet

import (
	"slices"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// audit watches the pages of a chunk that may be copied to another file. It makes the chunk's new metadata from what it
// sees, and takes nothing on trust from the old footer, whose statistics may be missing, cut short or wrong.
type audit struct {
	typ schema.Type
	// isOwn is set if a job wrote the chunk. size is how many bytes were read for it.
	isOwn bool
	size  int

	// firstData is where the first data page starts, and end is where the last one ends.
	firstData, end int
	inflated       int64
	entries, nulls int64
	encodings      []meta.Encoding
	isOdd          bool
	// isUsed has an element for each value of the dictionary.
	isUsed []bool

	// extremes has the least and the greatest word of each page, and bounds those of all byte arrays.
	extremes []byte
	wordSize int
	hasNaN   bool
	bounds   arrayBounds
}

// isPortable reports whether an encoding may be in a file of ours. Other writers' differences are not copied, as some
// pack them in ways that not every reader takes.
func isPortable(encoding meta.Encoding, isOwn bool) bool {
	switch encoding {
	case meta.Plain, meta.RLE, meta.RLEDictionary,
		meta.PlainDictionary, meta.BitPacked: //nolint:staticcheck // many writers still list them
		return true
	case meta.DeltaBinaryPacked, meta.DeltaByteArray:
		return isOwn
	default:
		return false
	}
}

// notePage follows the reading of a page, whose header took headerSize bytes.
func (a *audit) notePage(c *chunkReader, header *meta.PageHeader, headerSize int) {
	isFirst := a.end == 0
	a.end = a.size - len(c.window)
	a.inflated += int64(headerSize) + int64(header.UncompressedPageSize)
	encoding := header.DataPageHeader.V.Encoding
	switch {
	case header.Type == meta.DictionaryPage && isFirst:
		encoding = header.DictionaryPageHeader.V.Encoding
		a.firstData, a.isUsed = a.end, make([]bool, c.dictionary.Len())
		a.noteBounds(&c.physical)
	case header.Type == meta.DataPage:
		a.noteData(c, encoding)
	default:
		a.isOdd = true
	}
	// Readers know by a file's writer whether to trust the old kind of bounds, and the copy names another writer.
	page := &header.DataPageHeader.V.Statistics
	hasOldBounds := len(page.Max) > 0 && len(page.MaxValue) == 0
	a.isOdd = a.isOdd || hasOldBounds || !isPortable(encoding, a.isOwn)
	if !slices.Contains(a.encodings, encoding) {
		a.encodings = append(a.encodings, encoding)
	}
}

func (a *audit) noteData(c *chunkReader, encoding meta.Encoding) {
	values := c.entries
	if len(c.pageDefs) > 0 {
		values = count(c.pageDefs, int32(c.leaf.def))
	}
	a.entries += int64(c.entries)
	a.nulls += int64(c.entries - values)
	switch {
	case values == 0:
	case !isCoded(encoding):
		a.noteBounds(&c.physical)
	case !a.isOdd:
		isUsed := a.isUsed
		for _, code := range c.codes {
			isUsed[code] = true
		}
	}
}

func (a *audit) noteBounds(values *physicalValues) {
	if values.typ == meta.ByteArray {
		values.words = column.Resize(values.words, values.varying.Len())
		measureFlat(values.words, values.varying.Ends, nil)
		a.bounds.addAll(values.varying.Data, values.words)
		return
	}
	a.wordSize = values.size
	page := wordStatistics(values.fixed, values.size, a.typ)
	a.hasNaN = a.hasNaN || len(values.fixed) > 0 && page.MinValue == nil
	a.extremes = append(append(a.extremes, page.MinValue...), page.MaxValue...)
}

func wordStatistics(words []byte, size int, t schema.Type) (s meta.Statistics) {
	if size == 4 {
		setWordStatistics(&s, column.Reinterpret[int32](words), t)
	} else {
		setWordStatistics(&s, column.Reinterpret[int64](words), t)
	}
	return s
}

// isSound reports whether the chunk can be copied, once all of it has been read. A dictionary with a value that no row
// has would leak that value, as a data frame's categories are those of all its row groups.
func (a *audit) isSound() bool { return !a.isOdd && !slices.Contains(a.isUsed, false) }

// describe returns the metadata of the copy. Its offsets count from 1, as those of an encoded chunk do.
func (a *audit) describe(l *leaf, codec meta.CompressionCodec) meta.ColumnMetaData {
	chunk := meta.ColumnMetaData{
		Type: l.physical, PathInSchema: l.path, Codec: codec, Encoding: append(a.encodings, meta.RLE),
		NumValues: a.entries, TotalUncompressedSize: a.inflated, TotalCompressedSize: int64(a.end),
		DataPageOffset: int64(1 + a.firstData),
	}
	if a.firstData > 0 {
		chunk.DictionaryPageOffset = 1
	}
	switch {
	case l.physical == meta.ByteArray:
		a.bounds.set(&chunk.Statistics)
	case !a.hasNaN:
		chunk.Statistics = wordStatistics(a.extremes, a.wordSize, a.typ)
	}
	chunk.Statistics.NullCount = a.nulls
	return chunk
}
