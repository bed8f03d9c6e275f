package parquet

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/rle"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/intern"
)

// groupEncoder encodes the column chunks of a row group into out. Each piece of the group becomes a page of each chunk.
type groupEncoder struct {
	compressor compressor
	out        []byte
	// alwaysCoded gives byte arrays a dictionary, however little they repeat.
	alwaysCoded bool
	// isPatch is for the many small chunks of a patch, in which packed differences take the place of compression.
	isPatch bool
	// neverCoded spares the search for repeated values.
	neverCoded bool
	// withoutDeltas is for Iceberg, whose vectorised reader in Spark lacks those encodings.
	withoutDeltas bool
	// plainArrays is for a copy of another writer's file, whose name in the footer may make parquet-mr refuse
	// DELTA_BYTE_ARRAY.
	plainArrays bool

	leaf           *leaf
	chunk          *meta.ColumnMetaData
	parts          []shredded
	incompressible bool
	// pages has where each data page of the chunk is in out.
	pages []meta.PageLocation

	page, values, compressed []byte
	joined, suffixes         []byte
	codes, lengths, prefixes []int32
	int32s                   wordEncoder[int32]
	int64s                   wordEncoder[int64]
	strings                  []column.Bytes
	distinct                 intern.Strings
	// used is the strings of a shared dictionary that a chunk has, and renumbered the code of each among those.
	used       column.Bytes
	renumbered []int32
}

// encodeChunk appends a leaf's chunk to out. The offsets in chunk count from the start of out.
func (e *groupEncoder) encodeChunk(l *leaf, group []*flow.Rows, chunk *meta.ColumnMetaData) error {
	e.parts = column.Resize(e.parts, len(group))
	for i, rows := range group {
		if err := e.parts[i].shred(l, rows.Vectors[l.column]); err != nil {
			return err
		}
	}
	return e.encodeParts(l, chunk)
}

// beginChunk starts the chunk of e.parts, and returns how many values they have.
func (e *groupEncoder) beginChunk(l *leaf, chunk *meta.ColumnMetaData) (values int) {
	*chunk = meta.ColumnMetaData{
		Type: l.physical, PathInSchema: l.path, Codec: e.compressor.codec, Encoding: []meta.Encoding{meta.RLE},
	}
	e.leaf, e.chunk = l, chunk
	for i := range e.parts {
		chunk.NumValues, values = chunk.NumValues+int64(e.parts[i].entries), values+e.parts[i].count()
	}
	chunk.Statistics.NullCount = chunk.NumValues - int64(values)
	return values
}

func (e *groupEncoder) encodeParts(l *leaf, chunk *meta.ColumnMetaData) error {
	values := e.beginChunk(l, chunk)
	switch l.physical {
	case meta.Boolean:
		return e.encodeBooleans()
	case meta.Int32, meta.Float:
		return e.int32s.encode(e, values)
	case meta.Int64, meta.Double:
		return e.int64s.encode(e, values)
	}
	return e.encodeArrays(values)
}

// A dictionary is used while each value repeats dictionaryGain times on average.
// It is given up early if the first dictionarySample values hardly repeat at all.
const (
	dictionaryGain     = 5
	dictionarySample   = 4096
	mostInSample       = dictionarySample * 9 / 10
	maxDictionaryBytes = 1 << 20
)

func mostDistinct(values int) int { return min(values/dictionaryGain, 1<<16) }

// compress fills e.compressed, and returns the bytes to write after it. Once a large page of a chunk has shrunk by less
// than a quarter, snappy is not tried on the later pages.
func (e *groupEncoder) compress(page []byte) (rest []byte, err error) {
	if e.incompressible {
		e.compressed = snappyLiteralHeader(e.compressed, len(page))
		return page, nil
	}
	e.compressed, err = e.compressor.encode(e.compressed, page)
	worthwhile := len(page) / 4 * 3
	// A gain of an eighth is enough here. Otherwise the stored lengths would make the chunk much larger than it was.
	if e.plainArrays && e.leaf.physical == meta.ByteArray {
		worthwhile = len(page) / 8 * 7
	}
	e.incompressible = e.compressor.codec == meta.Snappy && len(page) >= 8<<10 && len(e.compressed) > worthwhile
	return nil, err
}

func (e *groupEncoder) writePage(header *meta.PageHeader, encoding meta.Encoding, page []byte) error {
	if len(page) > maxPageBytes {
		return fmt.Errorf("a row of column %q is over the limit of 1 GiB", e.leaf.root.Name)
	}
	rest, err := e.compress(page)
	if err != nil {
		return err
	}
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(page)), int32(len(e.compressed)+len(rest))
	encoded, err := encodeThrift(header)
	e.out = column.Grow(e.out, len(encoded)+int(header.CompressedPageSize))
	e.out = append(append(append(e.out, encoded...), e.compressed...), rest...)
	e.chunk.TotalUncompressedSize += int64(len(encoded) + len(page))
	e.chunk.TotalCompressedSize += int64(len(encoded)) + int64(header.CompressedPageSize)
	if !slices.Contains(e.chunk.Encoding, encoding) {
		e.chunk.Encoding = append(e.chunk.Encoding, encoding)
	}
	return err
}

// writeData writes a data page for each part. values appends the values of one to its page.
func (e *groupEncoder) writeData(
	encoding meta.Encoding, values func(page []byte, part int) ([]byte, error),
) (err error) {
	e.chunk.DataPageOffset, e.incompressible = int64(len(e.out)), e.isPatch && encoding == meta.DeltaBinaryPacked
	e.pages = e.pages[:0]
	for i := range e.parts {
		part := &e.parts[i]
		if e.page, err = values(append(e.page[:0], part.levels...), i); err != nil {
			return err
		}
		header := meta.PageHeader{Type: meta.DataPage}
		header.DataPageHeader.Set(meta.DataPageHeader{
			NumValues: int32(part.entries), Encoding: encoding, DefinitionLevelEncoding: meta.RLE,
			RepetitionLevelEncoding: meta.RLE,
			// The library writes these even when they are empty, so they must be true.
			Statistics: meta.Statistics{NullCount: int64(part.entries - part.count())},
		})
		start := len(e.out)
		if err := e.writePage(&header, encoding, e.page); err != nil {
			return err
		}
		e.pages = append(e.pages, meta.PageLocation{
			Offset: int64(start), CompressedPageSize: int32(len(e.out) - start),
		})
	}
	return nil
}

// writeCoded writes a dictionary of size values, and then e.codes.
func (e *groupEncoder) writeCoded(dictionary []byte, size int) error {
	e.chunk.DictionaryPageOffset, e.incompressible = int64(len(e.out)), false
	header := meta.PageHeader{Type: meta.DictionaryPage}
	header.DictionaryPageHeader.Set(meta.DictionaryPageHeader{NumValues: int32(size), Encoding: meta.Plain})
	if err := e.writePage(&header, meta.Plain, dictionary); err != nil {
		return err
	}
	codes, packer := e.codes, rle.Encoding{BitWidth: max(bits.Len(uint(size-1)), 1)}
	return e.writeData(meta.RLEDictionary, func(page []byte, part int) (_ []byte, err error) {
		n := e.parts[part].count()
		e.values, err = packer.EncodeInt32(e.values, codes[:n])
		codes = codes[n:]
		return append(append(page, byte(packer.BitWidth)), e.values...), err
	})
}

func (e *groupEncoder) encodeBooleans() error {
	var seen [2]bool
	err := e.writeData(meta.Plain, func(page []byte, i int) ([]byte, error) {
		flags := appendPresent(nil, &e.parts[i], func(flag bool) bool { return flag })
		for chunk := range slices.Chunk(column.Reinterpret[byte](flags), 8) {
			var packed byte
			for bit, flag := range chunk {
				packed, seen[flag] = packed|flag<<bit, true
			}
			page = append(page, packed)
		}
		return page, nil
	})
	if first := slices.Index(seen[:], true); first >= 0 {
		e.chunk.Statistics.MinValue, e.chunk.Statistics.MaxValue = []byte{byte(first)}, []byte{byte(first)}
		if seen[1] {
			e.chunk.Statistics.MaxValue[0] = 1
		}
	}
	return err
}

// appendPresent appends change(value) for each value of a part that is not NULL.
func appendPresent[From, To any](dst []To, part *shredded, change func(From) To) []To {
	values := part.values.(*column.Fixed[From]).Values
	if part.rows == nil {
		for _, v := range values {
			dst = append(dst, change(v))
		}
	}
	for _, row := range part.rows {
		dst = append(dst, change(values[row]))
	}
	return dst
}

func appendPrefixed(page []byte, s string) []byte {
	return append(binary.LittleEndian.AppendUint32(page, uint32(len(s))), s...)
}
