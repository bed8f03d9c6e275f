package parquet

import (
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/spare"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// A page may have this many bytes, and this many values.
const maxPageBytes, maxPageValues = 1 << 30, 1 << 27

// readAhead is how much of a chunk is read at a time, where its pages are small.
const readAhead = 256 << 10

// chunkReader reads one column chunk, a page at a time.
type chunkReader struct {
	*chunkBuffers
	leaf   *node
	stored schema.Type
	codec  meta.CompressionCodec
	unread io.Reader
	size   int64
	window []byte // read, and not yet decoded
	// isWhole is set if the window started with all of the chunk. audit may be nil.
	isWhole bool
	audit   *audit

	// keepsCodes makes the values the codes of the dictionary. A page with other values then gives errNotCoded.
	keepsCodes bool
	dictionary column.Vector
	// values has the page's values that are not NULL. It is nil if they are looked up by codes as they are taken.
	values column.Vector
	// entries counts the page's values, NULLs included; entry and value are the next of each.
	entries, entry, value int
	valuesLeft            int64

	// What the last call of next took: the levels of each entry, and the values.
	// defs is empty if every entry has a value, and reps if there are no lists.
	defs, reps []int32
	taken      int
	dense      column.Vector
}

// chunkBuffers are as large as pages, so they outlive a row group.
type chunkBuffers struct {
	pool               *spare.Pool[chunkBuffers]
	raw, page          []byte
	pageDefs, pageReps []int32
	codes              []int32
	physical           physicalValues
	strings            column.Bytes
}

// spareBuffers are pooled by the size of their chunk. In one pool, every buffer would eventually grow as large as the
// largest.
var spareBuffers [17]spare.Pool[chunkBuffers]

func buffersFor(chunk *meta.ColumnMetaData) *chunkBuffers {
	pool := &spareBuffers[bits.Len64(uint64(chunk.TotalUncompressedSize)>>20)/2%len(spareBuffers)]
	buffers := pool.Get()
	buffers.pool = pool
	return buffers
}

func startOf(chunk *meta.ColumnMetaData) int64 {
	if at := chunk.DictionaryPageOffset; at > 0 && (at < chunk.DataPageOffset || chunk.DataPageOffset == 0) {
		return at
	}
	return chunk.DataPageOffset
}

func newChunkReader(file *io.SectionReader, chunk *meta.ColumnMetaData, leaf *node, stored schema.Type) *chunkReader {
	start := startOf(chunk)
	// Some old writers leave the dictionary's header out of the chunk's size, so the count of values ends it.
	size := min(chunk.TotalCompressedSize+100, file.Size()-max(start, 0))
	c := &chunkReader{
		chunkBuffers: buffersFor(chunk), leaf: leaf, stored: stored, codec: chunk.Codec,
		unread: rangeOf(file, start, size), size: size, valuesLeft: chunk.NumValues,
	}
	c.physical.typ, c.physical.size, c.physical.varying = leaf.Type.V, physicalSize(leaf.SchemaElement), &c.strings
	_ = c.physical.decode(meta.Plain, nil, 0) // no values, so no error
	c.dense = c.physical.vector(stored).New()
	return c
}

// readFrom gives the reader all of its chunk, which it does not change. The memory must have padding after it.
func (c *chunkReader) readFrom(chunk []byte) { c.window, c.isWhole = chunk, true }

func (c *chunkReader) release() { c.pool.Put(c.chunkBuffers) }

// next takes the entries of the next rows.
func (c *chunkReader) next(rows int) error {
	c.defs, c.reps, c.taken = c.defs[:0], c.reps[:0], 0
	c.dense.Reset()
	// In a list, the last row runs until the next one starts, perhaps on a later page.
	for rows > 0 || c.leaf.rep > 0 && (c.entry < c.entries || c.valuesLeft > 0) {
		if c.entry == c.entries {
			if err := c.readPage(); err != nil {
				return err
			}
			continue
		}
		end := c.entry
		if c.leaf.rep == 0 {
			end = min(c.entries, c.entry+rows)
			rows -= end - c.entry
		} else {
			for ; end < c.entries && (c.pageReps[end] > 0 || rows > 0); end++ {
				if c.pageReps[end] == 0 {
					rows--
				}
			}
			c.reps = append(c.reps, c.pageReps[c.entry:end]...)
		}
		c.take(end)
		if end < c.entries {
			break
		}
	}
	if len(c.reps) > 0 && c.reps[0] > 0 {
		return damaged("a chunk starts inside a list")
	}
	return nil
}

func (c *chunkReader) take(end int) {
	entries := end - c.entry
	values := entries
	if len(c.pageDefs) > 0 || len(c.defs) > 0 {
		c.padDefs(c.taken)
		if len(c.pageDefs) > 0 {
			c.defs = append(c.defs, c.pageDefs[c.entry:end]...)
			values = count(c.pageDefs[c.entry:end], int32(c.leaf.def))
		}
		c.padDefs(c.taken + entries)
	}
	switch {
	case c.values != nil:
		c.dense.AppendRange(c.values, c.value, c.value+values)
	case c.dense.Len() == 0:
		c.dense.Gather(c.dictionary, c.codes[c.value:c.value+values])
	default:
		gathered := c.dense.New()
		gathered.Gather(c.dictionary, c.codes[c.value:c.value+values])
		c.dense.AppendRange(gathered, 0, values)
	}
	c.entry, c.value, c.taken = end, c.value+values, c.taken+entries
}

// padDefs spells out the levels, up to n, of entries that have values.
func (c *chunkReader) padDefs(n int) {
	for len(c.defs) < n {
		c.defs = append(c.defs, int32(c.leaf.def))
	}
}

func count(levels []int32, wanted int32) (n int) {
	for _, level := range levels {
		if level == wanted {
			n++
		}
	}
	return n
}

func exceeds(levels []int32, most uint8) bool {
	return len(levels) > 0 && slices.Max(levels) > int32(most)
}

// need reads until the window has n bytes, or the chunk has no more.
func (c *chunkReader) need(n int) error {
	if len(c.window) >= n || c.isWhole {
		return nil
	}
	have := len(c.window)
	grown := column.Resize(c.raw, int(min(int64(n+readAhead), max(c.size, 0)))+padding)
	copy(grown, c.window)
	read, err := io.ReadFull(c.unread, grown[have:len(grown)-padding])
	c.raw, c.window = grown, grown[:have+read]
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return nil
	}
	return err
}

// readHeader returns the next page's header, and how many bytes that took.
func (c *chunkReader) readHeader() (*meta.PageHeader, int, error) {
	for size := 256; ; size *= 16 {
		if err := c.need(size); err != nil {
			return nil, 0, err
		}
		header := new(meta.PageHeader)
		n, err := decodeThrift(c.window, header)
		if err == nil {
			c.window = c.window[n:]
			return header, n, nil
		}
		if len(c.window) < size || size > maxPageBytes/16 {
			return nil, 0, damaged("a page's header: " + err.Error())
		}
	}
}

func (c *chunkReader) readPage() error {
	header, headerSize, err := c.readHeader()
	if err != nil {
		return err
	}
	storedSize, size := int(header.CompressedPageSize), int(header.UncompressedPageSize)
	if min(storedSize, size) < 0 || max(storedSize, size) > maxPageBytes {
		return damaged("a page is larger than the limit of 1 GiB")
	}
	if err := c.need(storedSize); err != nil {
		return err
	}
	if len(c.window) < storedSize {
		return damaged("a page is cut short")
	}
	body := c.window[:storedSize]
	c.window = c.window[storedSize:]
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(body) {
		return damaged("a page fails its checksum")
	}
	switch header.Type {
	case meta.DictionaryPage:
		err = c.readDictionary(int(header.DictionaryPageHeader.V.NumValues), body, size)
	case meta.DataPage:
		err = c.readDataV1(&header.DataPageHeader.V, body, size)
	case meta.DataPageV2:
		err = c.readDataV2(&header.DataPageHeaderV2.V, body, size)
	}
	if err == nil && c.audit != nil {
		c.audit.notePage(c, header, headerSize)
	}
	return err
}

func (c *chunkReader) inflate(body []byte, size int) ([]byte, error) {
	if c.codec == meta.Uncompressed {
		return body, nil
	}
	if err := checkSize(c.codec, body, size); err != nil {
		return nil, err
	}
	c.page = column.Resize(c.page, size+padding)[:size]
	return c.page, decompress(c.codec, c.page, body)
}

func (c *chunkReader) readDictionary(values int, body []byte, size int) error {
	if values < 0 {
		return errShortPage
	}
	page, err := c.inflate(body, size)
	if err == nil {
		err = c.physical.decode(meta.Plain, page, values)
	}
	if err != nil {
		return err
	}
	// A new vector, as batches may keep it.
	decoded := c.physical.vector(c.stored)
	c.dictionary = decoded.New()
	column.Concat(c.dictionary, []column.Vector{decoded})
	return nil
}

func (c *chunkReader) readDataV1(header *meta.DataPageHeader, body []byte, size int) error {
	page, err := c.inflate(body, size)
	var reps, defs []byte
	if err == nil && c.leaf.rep > 0 {
		reps, page, err = cutPrefixed(page)
	}
	if err == nil && c.leaf.def > 0 {
		defs, page, err = cutPrefixed(page)
	}
	if err != nil {
		return err
	}
	if c.leaf.def > 0 && header.DefinitionLevelEncoding != meta.RLE {
		return damaged("its levels are in the obsolete BIT_PACKED encoding")
	}
	return c.readData(header.Encoding, int(header.NumValues), reps, defs, page)
}

func (c *chunkReader) readDataV2(header *meta.DataPageHeaderV2, body []byte, size int) (err error) {
	repEnd := int(header.RepetitionLevelsByteLength)
	defEnd := repEnd + int(header.DefinitionLevelsByteLength)
	if repEnd < 0 || defEnd < repEnd || defEnd > min(len(body), size) {
		return errShortPage
	}
	page := body[defEnd:]
	if compressed, said := header.IsCompressed.Get(); compressed || !said {
		if page, err = c.inflate(page, size-defEnd); err != nil {
			return err
		}
	}
	return c.readData(header.Encoding, int(header.NumValues), body[:repEnd], body[repEnd:defEnd], page)
}

func (c *chunkReader) readData(encoding meta.Encoding, entries int, reps, defs, page []byte) (err error) {
	if entries < 0 || entries > maxPageValues || int64(entries) > c.valuesLeft {
		return damaged("a page has more values than its chunk, or than the limit")
	}
	c.entries, c.entry, c.value, c.valuesLeft = entries, 0, 0, c.valuesLeft-int64(entries)
	values := entries
	c.pageDefs = c.pageDefs[:0]
	if c.leaf.rep > 0 {
		c.pageReps, err = decodeHybrid(c.pageReps, reps, uint(bits.Len8(c.leaf.rep)), entries)
	}
	if c.leaf.def > 0 && err == nil && !isOneRun(defs, c.leaf.def, entries) {
		c.pageDefs, err = decodeHybrid(c.pageDefs, defs, uint(bits.Len8(c.leaf.def)), entries)
		values = count(c.pageDefs, int32(c.leaf.def))
		if values == entries {
			c.pageDefs = c.pageDefs[:0]
		}
	}
	if err != nil {
		return err
	} else if c.leaf.rep > 0 && exceeds(c.pageReps, c.leaf.rep) || c.leaf.def > 1 && exceeds(c.pageDefs, c.leaf.def) {
		return damaged("a page has levels that its column lacks")
	}
	if c.keepsCodes && values == 0 {
		c.values = new(column.Fixed[int32])
		return nil
	}
	if values > 0 && isCoded(encoding) {
		return c.readCodes(page, values)
	}
	if c.keepsCodes {
		return errNotCoded
	}
	if err = c.physical.decode(encoding, page, values); err == nil {
		c.values = c.physical.vector(c.stored)
	}
	return err
}

func isCoded(encoding meta.Encoding) bool {
	return encoding == meta.RLEDictionary ||
		encoding == meta.PlainDictionary //nolint:staticcheck // many writers use it
}

func (c *chunkReader) readCodes(page []byte, values int) (err error) {
	if c.dictionary == nil || len(page) == 0 {
		return damaged("a page has no dictionary")
	}
	if c.codes, err = decodeHybrid(c.codes, page[1:], uint(page[0]), values); err != nil {
		return err
	}
	if !allBelow(c.codes, c.dictionary.Len()) {
		return damaged("a page refers to a value that its dictionary lacks")
	}
	if c.keepsCodes {
		c.values = &column.Fixed[int32]{Values: c.codes}
		return nil
	}
	if strings, ok := c.dictionary.(*column.Bytes); ok {
		c.values = &column.Bytes{Dict: strings, Codes: c.codes}
		return nil
	}
	c.values = nil
	return nil
}
