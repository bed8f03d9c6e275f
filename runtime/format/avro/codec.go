package avro

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"

	"github.com/lookupgen/lookupgen/runtime/format/internal/expansion"
)

// codec compresses a block. deflate is nil if it is only read.
type codec struct{ inflate, deflate func([]byte) ([]byte, error) }

func asItIs(block []byte) ([]byte, error) { return block, nil }

var codecs = map[string]codec{
	"null": {asItIs, asItIs},
	"deflate": {
		func(stored []byte) ([]byte, error) { return readAll(flate.NewReader(bytes.NewReader(stored))) },
		func(block []byte) ([]byte, error) {
			return writeAll(block, func(to io.Writer) (io.WriteCloser, error) {
				return flate.NewWriter(to, flate.DefaultCompression)
			})
		},
	},
	"zstandard": {
		unzstd,
		func(block []byte) ([]byte, error) {
			return writeAll(block, func(to io.Writer) (io.WriteCloser, error) {
				return zstd.NewWriter(to, zstd.WithEncoderConcurrency(1))
			})
		},
	},
	"bzip2": {
		inflate: func(stored []byte) ([]byte, error) { return readAll(bzip2.NewReader(bytes.NewReader(stored))) },
	},
	"snappy": {unsnap, func(block []byte) ([]byte, error) {
		return binary.BigEndian.AppendUint32(s2.EncodeSnappy(nil, block), crc32.ChecksumIEEE(block)), nil
	}},
}

// codecNames maps the values of the setting compression to Avro's names.
var codecNames = map[string]string{
	"": "null", "none": "null", "gzip": "deflate", "snappy": "snappy", "zstd": "zstandard",
}

var (
	errTooLarge  = errors.New("a block is over the limit of 256 MiB")
	errOverclaim = errors.New("a block claims more bytes than it can hold")
)

func readAll(from io.Reader) ([]byte, error) {
	block, err := io.ReadAll(io.LimitReader(from, maxBlockBytes+1))
	if len(block) > maxBlockBytes {
		return nil, errTooLarge
	}
	return block, err
}

func writeAll(block []byte, open func(io.Writer) (io.WriteCloser, error)) ([]byte, error) {
	var stored bytes.Buffer
	writer, err := open(&stored)
	if err != nil {
		return nil, err
	}
	_, err = writer.Write(block)
	err = errors.Join(err, writer.Close())
	return stored.Bytes(), err
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(maxBlockBytes))
})

// unzstd decodes a block whole, as a stream's reader would allocate whatever window that asks for.
func unzstd(stored []byte) ([]byte, error) {
	var header zstd.Header
	if header.Decode(stored) == nil && header.FrameContentSize > expansion.Zstd*uint64(len(stored)) {
		return nil, errOverclaim
	}
	decoder, err := zstdDecoder()
	if err != nil {
		return nil, err
	}
	block, err := decoder.DecodeAll(stored, nil)
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		return nil, errTooLarge
	}
	return block, err
}

// unsnap takes a block that ends in the checksum of what it holds.
func unsnap(stored []byte) ([]byte, error) {
	end := len(stored) - crc32.Size
	if size, _ := s2.DecodedLen(stored); size > maxBlockBytes || end < 0 {
		return nil, errTooLarge
	} else if size > expansion.Snappy*end {
		return nil, errOverclaim
	}
	block, err := s2.Decode(nil, stored[:end])
	if err == nil && crc32.ChecksumIEEE(block) != binary.BigEndian.Uint32(stored[end:]) {
		err = errors.New("a block fails its checksum")
	}
	return block, err
}
