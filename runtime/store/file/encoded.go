package file

import (
	"bufio"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/lookupgen/lookupgen/runtime/format"
)

// encoded is the way from a format's writer to one file.
type encoded struct {
	writer     format.Writer
	buffer     *bufio.Writer
	compressor interface {
		io.WriteCloser
		Flush() error
	}
	stored counter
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
	e := &encoded{writer: writer, buffer: bufio.NewWriterSize(file, 64<<10)}
	switch e.stored.to = e.buffer; archive {
	case "gz":
		e.compressor = gzip.NewWriter(&e.stored)
	case "zst":
		// With more concurrency it would write from goroutines of its own.
		if e.compressor, err = zstd.NewWriter(&e.stored, zstd.WithEncoderConcurrency(1)); err != nil {
			return nil, err
		}
	default:
		return e, writer.Begin(&e.stored)
	}
	return e, writer.Begin(e.compressor)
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
