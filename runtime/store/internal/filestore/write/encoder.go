package write

import (
	"bufio"
	"io"

	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/store/internal/filestore"
)

// encoder is the way from a format's writer to one file.
type encoder struct {
	writer     format.Writer
	buffer     *bufio.Writer
	compressor filestore.Compressor
	stored     filestore.Counter
}

// newEncoder starts a file, in an archive if that is gz or zst.
func newEncoder(writer format.Writer, file io.Writer, archive string) (_ *encoder, err error) {
	e := &encoder{writer: writer, buffer: bufio.NewWriterSize(disk.WritingBack(file), 64<<10)}
	e.stored.To = e.buffer
	if e.compressor, err = filestore.NewCompressor(&e.stored, archive); err != nil {
		return nil, err
	} else if e.compressor == nil {
		return e, writer.Begin(&e.stored)
	}
	return e, writer.Begin(e.compressor)
}

// flush passes on everything that was written.
func (e *encoder) flush() error {
	if e.compressor != nil {
		if err := e.compressor.Flush(); err != nil {
			return err
		}
	}
	return e.buffer.Flush()
}

// end returns the format's warning, if any.
func (e *encoder) end() (warning string, err error) {
	if warning, err = e.writer.End(); err == nil && e.compressor != nil {
		err = e.compressor.Close()
	}
	if err == nil {
		err = e.buffer.Flush()
	}
	return warning, err
}
