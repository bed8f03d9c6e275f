package parquet

import (
	"fmt"
	"io"
	"regexp"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

func (c *copier) copyBytes(to *copied, from, length int64) error {
	if splicer, may := to.To.(disk.Splicer); may && from >= 0 && length >= 0 && length <= c.base.file.Size()-from {
		file, start, _ := c.base.file.Outer()
		if can, err := splicer.Splice(file, start+from, length); can || err != nil {
			to.offset += length
			return err
		}
	}
	n, err := io.CopyBuffer(to, rangeOf(c.base.file, from, length), c.buffer)
	if err == nil && n != length {
		return damaged("a part of it lies outside it")
	}
	return err
}

// oldWriter matches the versions of parquet-mr that left the header of the dictionary out of a chunk's size.
var oldWriter = regexp.MustCompile(`^parquet-mr($| version (0\.|1\.[01]\.|1\.2\.[0-8]\b))`)

func (c *copier) copyChunk(to *copied, raw rawStruct, chunk *meta.ColumnChunk) error {
	if chunk.FilePath != "" {
		return fmt.Errorf("a column is kept in another file, %s", chunk.FilePath)
	}
	start := startOf(&chunk.MetaData)
	metadata := raw.child(chunkMetadataID)
	metadata = metadata.without(indexOffsetID, dictionaryOffsetID).withNumber(dataOffsetID, thriftI64, max(chunk.MetaData.DataPageOffset, start)-start+to.offset)
	if start == chunk.MetaData.DictionaryPageOffset {
		metadata = metadata.withNumber(dictionaryOffsetID, thriftI64, to.offset)
	}
	raw = raw.with(chunkMetadataID, thriftStruct, metadata.encode(nil)).withNumber(chunkOffsetID, thriftI64, 0)
	to.shifts[len(to.chunks)] = to.offset - start
	to.chunks, to.bytes = append(to.chunks, raw), to.bytes+chunk.MetaData.TotalUncompressedSize
	return c.copyBytes(to, start, chunk.MetaData.TotalCompressedSize)
}

// copyIndexes writes, after a group's chunks, the bloom filter and the page indexes of one that was copied.
func (c *copier) copyIndexes(to *copied, leaf int, chunk *meta.ColumnChunk) (err error) {
	raw := to.chunks[leaf]
	if at := chunk.MetaData.BloomFilterOffset; at > 0 {
		metadata := raw.child(chunkMetadataID)
		raw = raw.with(chunkMetadataID, thriftStruct, metadata.withNumber(bloomOffsetID, thriftI64, to.offset).encode(nil))
		var header meta.BloomFilterHeader
		read, _ := c.base.file.ReadAt(c.buffer[:256], at) // a short read fails to decode
		n, failure := decodeThrift(c.buffer[:read], &header)
		if err = failure; err == nil {
			err = c.copyBytes(to, at, int64(n)+int64(header.NumBytes))
		}
	}
	if chunk.ColumnIndexOffset > 0 && err == nil {
		raw = raw.withNumber(pageIndexID, thriftI64, to.offset)
		err = c.copyBytes(to, chunk.ColumnIndexOffset, int64(chunk.ColumnIndexLength))
	}
	if chunk.OffsetIndexOffset > 0 && err == nil {
		var index []byte
		if index, err = c.shiftedOffsets(chunk, to.shifts[leaf]); err == nil {
			raw = raw.withNumber(offsetIndexID, thriftI64, to.offset).withNumber(offsetIndexLengthID, thriftI32, int64(len(index)))
			_, err = to.Write(index)
		}
	}
	to.chunks[leaf] = raw
	return err
}

func (c *copier) shiftedOffsets(chunk *meta.ColumnChunk, shift int64) ([]byte, error) {
	encoded, err := io.ReadAll(io.NewSectionReader(c.base.file, chunk.OffsetIndexOffset, int64(chunk.OffsetIndexLength)))
	var index meta.OffsetIndex
	if err == nil {
		_, err = decodeThrift(encoded, &index)
	}
	if err != nil {
		return nil, err
	}
	for i := range index.PageLocations {
		index.PageLocations[i].Offset += shift
	}
	return encodeThrift(&index)
}
