package filestore

import (
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// MaxOpenFiles is how many partitions a write or an update has a file open for at once.
const MaxOpenFiles = 32

// Counter counts the bytes that are written through it.
type Counter struct {
	To    io.Writer
	Bytes int64
}

func (c *Counter) Write(p []byte) (int, error) {
	c.Bytes += int64(len(p))
	return c.To.Write(p)
}

// Compressor writes an archive.
type Compressor interface {
	io.WriteCloser
	Flush() error
}

// NewCompressor returns nil unless the archive is gz or zst.
func NewCompressor(to io.Writer, archive string) (Compressor, error) {
	switch archive {
	case "gz":
		return gzip.NewWriter(to), nil
	case "zst":
		// With more concurrency it would write from goroutines of its own.
		return zstd.NewWriter(to, zstd.WithEncoderConcurrency(1))
	}
	return nil, nil
}
