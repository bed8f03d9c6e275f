package avro

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
)

// codec compresses a block. deflate is nil if it is only read.
type codec struct{ inflate, deflate func([]byte) ([]byte, error) }

func asItIs(block []byte) ([]byte, error) { return block, nil }

var codecs = map[string]codec{
	"null": {asItIs, asItIs},
	"deflate": {
		func(stored []byte) ([]byte, error) { return readAll(flate.NewReader(bytes.NewReader(stored))) },
		func(block []byte) ([]byte, error) {
			return writeAll(block, func(to io.Writer) (io.WriteCloser, error) { return flate.NewWriter(to, flate.DefaultCompression) })
		},
	},
	"zstandard": {
		func(stored []byte) ([]byte, error) {
			reader, err := zstd.NewReader(bytes.NewReader(stored), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxBlockBytes))
			if err != nil {
				return nil, err
			}
			return readAll(reader)
		},
		func(block []byte) ([]byte, error) {
			return writeAll(block, func(to io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(to, zstd.WithEncoderConcurrency(1)) })
		},
	},
	"bzip2": {inflate: func(stored []byte) ([]byte, error) { return readAll(bzip2.NewReader(bytes.NewReader(stored))) }},
	"snappy": {unsnap, func(block []byte) ([]byte, error) {
		return binary.BigEndian.AppendUint32(s2.EncodeSnappy(nil, block), crc32.ChecksumIEEE(block)), nil
	}},
}

// codecNames are by the setting compression.
var codecNames = map[string]string{"": "null", "none": "null", "gzip": "deflate", "snappy": "snappy", "zstd": "zstandard"}

var errTooLarge = errors.New("a block is over the limit of 256 MiB")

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

// unsnap takes a block that ends in the checksum of what it holds.
func unsnap(stored []byte) ([]byte, error) {
	end := len(stored) - crc32.Size
	if size, _ := s2.DecodedLen(stored); size > maxBlockBytes || end < 0 {
		return nil, errTooLarge
	}
	block, err := s2.Decode(nil, stored[:end])
	if err == nil && crc32.ChecksumIEEE(block) != binary.BigEndian.Uint32(stored[end:]) {
		err = errors.New("a block fails its checksum")
	}
	return block, err
}
