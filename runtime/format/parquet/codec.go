package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	pagegzip "github.com/parquet-go/parquet-go/compress/gzip"
	pagelz4 "github.com/parquet-go/parquet-go/compress/lz4"
	pagezstd "github.com/parquet-go/parquet-go/compress/zstd"
	meta "github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/format/internal/expansion"
)

// compressor replaces dst with a compressed page.
type compressor struct {
	codec  meta.CompressionCodec
	encode func(dst, page []byte) ([]byte, error)
}

var compressors = map[string]compressor{
	"none": {meta.Uncompressed, func(dst, page []byte) ([]byte, error) { return append(dst[:0], page...), nil }},
	"snappy": {meta.Snappy, func(dst, page []byte) ([]byte, error) {
		return s2.EncodeSnappy(column.Resize(dst, s2.MaxEncodedLen(len(page))), page), nil
	}},
	"gzip": {meta.Gzip, (&pagegzip.Codec{Level: pagegzip.DefaultCompression}).Encode},
	"zstd": {meta.Zstd, new(pagezstd.Codec).Encode},
	"lz4":  {meta.Lz4Raw, (&pagelz4.Codec{Level: pagelz4.Fastest}).Encode},
}

// snappyLiteralHeader replaces dst with the start of a snappy block that holds a page as it is: its length, and the tag
// of one literal.
func snappyLiteralHeader(dst []byte, length int) []byte {
	const literalOfFourByteLength = 63 << 2
	dst = binary.AppendUvarint(dst[:0], uint64(length))
	if length == 0 {
		return dst
	}
	return binary.LittleEndian.AppendUint32(append(dst, literalOfFourByteLength), uint32(length-1))
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

var expansions = map[meta.CompressionCodec]int{
	meta.Snappy: expansion.Snappy, meta.Gzip: expansion.Deflate, meta.Zstd: expansion.Zstd, meta.Lz4: expansion.LZ4,
	meta.Lz4Raw: expansion.LZ4,
}

// checkSize refuses a page whose compressed bytes cannot expand to the size that it claims, before that size is
// allocated.
func checkSize(codec meta.CompressionCodec, src []byte, size int) error {
	most := expansions[codec] * len(src)
	if codec == meta.Brotli {
		// Brotli has no useful bound, so the bytes of a page that claims to be large are counted.
		most = expansion.Deflate * len(src)
		if size > most {
			// An error leaves the count short, and the page is refused.
			counted, _ := io.CopyN(io.Discard, brotli.NewReader(bytes.NewReader(src)), int64(size))
			most = int(counted)
		}
	} else if expansions[codec] == 0 && size > 0 {
		return fmt.Errorf("cannot decompress a page: %s is not supported", codec)
	}
	if size > most {
		return damaged("a page claims more bytes than it can hold")
	}
	return nil
}

// decompress fills page from src. It does not use parquet-go's codecs, which
// grow their output without bound when a page is damaged.
func decompress(codec meta.CompressionCodec, page, src []byte) error {
	if len(page) == 0 {
		return nil
	}
	n, err := decompressInto(codec, page, src)
	if err == nil && n != len(page) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return fmt.Errorf("cannot decompress a page (%s): %w", codec, err)
	}
	return nil
}

func decompressInto(codec meta.CompressionCodec, page, src []byte) (int, error) {
	switch codec {
	case meta.Uncompressed:
		return copy(page, src), nil
	case meta.Snappy:
		if n, err := s2.DecodedLen(src); n != len(page) {
			return 0, err
		}
		decoded, err := s2.Decode(page, src)
		return len(decoded), err
	case meta.Zstd:
		decoder, err := zstdDecoder()
		if err != nil {
			return 0, err
		}
		decoded, err := decoder.DecodeAll(src, page[:0:len(page)])
		return copy(page, decoded), err
	case meta.Gzip:
		reader, err := gzip.NewReader(bytes.NewReader(src))
		if err != nil {
			return 0, err
		}
		return io.ReadFull(reader, page)
	case meta.Brotli:
		return io.ReadFull(brotli.NewReader(bytes.NewReader(src)), page)
	case meta.Lz4, meta.Lz4Raw:
		// Under the older name, some writers use Hadoop's frames and some a bare block.
		if codec == meta.Lz4 && hadoopLZ4(page, src) {
			return len(page), nil
		}
		return lz4.UncompressBlock(src, page)
	}
	return 0, fmt.Errorf("%s is not supported", codec)
}

// hadoopLZ4 reads blocks that each follow their two sizes, decompressed and not.
func hadoopLZ4(page, src []byte) bool {
	for len(src) >= 8 {
		size, stored := int(binary.BigEndian.Uint32(src)), int(binary.BigEndian.Uint32(src[4:]))
		src = src[8:]
		if size > len(page) || stored > len(src) {
			return false
		}
		if n, err := lz4.UncompressBlock(src[:stored], page[:size]); n != size || err != nil {
			return false
		}
		page, src = page[size:], src[stored:]
	}
	return len(page) == 0 && len(src) == 0
}
