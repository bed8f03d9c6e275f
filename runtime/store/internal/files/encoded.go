package files

import (
	"bufio"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// encoded is the way from a format's writer to one file.
type encoded struct {
	writer     format.Writer
	buffer     *bufio.Writer
	compressor compressor
	stored     counter
}

type counter struct {
	to    io.Writer
	bytes int64
}

func (c *counter) Write(p []byte) (int, error) {
	c.bytes += int64(len(p))
	return c.to.Write(p)
}

// begin starts a file, in an archive if that is gz or zst.
func begin(writer format.Writer, file io.Writer, archive string) (_ *encoded, err error) {
	e := &encoded{writer: writer, buffer: bufio.NewWriterSize(disk.WritingBack(file), 64<<10)}
	e.stored.to = e.buffer
	if e.compressor, err = newCompressor(&e.stored, archive); err != nil {
		return nil, err
	} else if e.compressor == nil {
		return e, writer.Begin(&e.stored)
	}
	return e, writer.Begin(e.compressor)
}

type compressor interface {
	io.WriteCloser
	Flush() error
}

// newCompressor returns nil unless the archive is gz or zst.
func newCompressor(to io.Writer, archive string) (compressor, error) {
	switch archive {
	case "gz":
		return gzip.NewWriter(to), nil
	case "zst":
		// With more concurrency it would write from goroutines of its own.
		return zstd.NewWriter(to, zstd.WithEncoderConcurrency(1))
	}
	return nil, nil
}

// flush passes on everything that was written.
func (e *encoded) flush() error {
	if e.compressor != nil {
		if err := e.compressor.Flush(); err != nil {
			return err
		}
	}
	return e.buffer.Flush()
}

// end returns the format's warning, if any.
func (e *encoded) end() (warning string, err error) {
	if warning, err = e.writer.End(); err == nil && e.compressor != nil {
		err = e.compressor.Close()
	}
	if err == nil {
		err = e.buffer.Flush()
	}
	return warning, err
}
