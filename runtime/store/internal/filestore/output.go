package filestore

import (
	"bufio"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// MaxOpenFiles is how many partitions a write or an update has a file open for at once.
const MaxOpenFiles = 32

// Output is the way from a format to one file. It compresses, counts and buffers what is written to it.
type Output struct {
	// Writer is the compressor, or else stored.
	io.Writer
	compressor compressor
	stored     countingBuffer
	file       io.Writer
}

type compressor interface {
	io.WriteCloser
	Flush() error
}

type countingBuffer struct {
	buffer *bufio.Writer
	bytes  int64
}

func (c *countingBuffer) Write(p []byte) (int, error) {
	c.bytes += int64(len(p))
	return c.buffer.Write(p)
}

// NewOutput starts a file, in an archive if that is gz or zst.
func NewOutput(file io.Writer, archive string, bufferBytes int) (_ *Output, err error) {
	file = disk.WritingBack(file)
	o := &Output{file: file, stored: countingBuffer{buffer: bufio.NewWriterSize(file, bufferBytes)}}
	switch archive {
	case "gz":
		o.compressor = gzip.NewWriter(&o.stored)
	case "zst":
		// With more concurrency it would write from goroutines of its own.
		o.compressor, err = zstd.NewWriter(&o.stored, zstd.WithEncoderConcurrency(1))
	default:
		o.Writer = &o.stored
		return o, nil
	}
	o.Writer = o.compressor
	return o, err
}

// Bytes returns the size of the file so far.
func (o *Output) Bytes() int64 { return o.stored.bytes }

// Splice implements disk.Splicer.
func (o *Output) Splice(file io.ReaderAt, from, length int64) (can bool, err error) {
	splicer, may := o.file.(disk.Splicer)
	if !may || o.compressor != nil {
		return false, nil
	}
	if err := o.Flush(); err != nil {
		return false, err
	}
	can, err = splicer.Splice(file, from, length)
	if can {
		o.stored.bytes += length
	}
	return can, err
}

// Flush passes on everything that was written.
func (o *Output) Flush() error {
	if o.compressor != nil {
		if err := o.compressor.Flush(); err != nil {
			return err
		}
	}
	return o.stored.buffer.Flush()
}

// End ends the archive and passes on what is left. It does not close the file.
func (o *Output) End() error {
	if o.compressor != nil {
		if err := o.compressor.Close(); err != nil {
			return err
		}
	}
	return o.stored.buffer.Flush()
}
