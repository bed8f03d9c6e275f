// Package lines is what the text formats share: cutting a file into blocks of
// whole records, the loop around a generated decoder, and writing.
package lines

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lookupgen/lookupgen/internal/linebreak"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/spare"
	"github.com/lookupgen/lookupgen/runtime/value"
)

const (
	// BlockSize is small enough that a block and its decoded values stay in the processor's cache.
	BlockSize = 1 << 20
	// maxRecordBytes is the most bytes in one record.
	maxRecordBytes = 64 << 20
	smallFile      = 4 << 10
)

var (
	buffers     spare.Pool[[]byte]
	recordLists spare.Pool[[]Record]
)

var errLong = fmt.Errorf("a record is longer than the limit of %d MiB", maxRecordBytes>>20)

// Block is whole records of a file.
type Block struct {
	Text string
	// Line is the number of its first line.
	Line int64
	// Messages is nil for a block of a file.
	Messages *format.Messages
	end      int64
	buffer   *[]byte
	// isTranscoded is set if the file is not in UTF-8, and isJSON if the file is JSON.
	isTranscoded, isJSON bool
	// framed lists the block's records, or is nil if each line is one record.
	framed *[]Record
}

// End implements format.Split.
func (b *Block) End() int64 { return b.end }

// Bounds implements format.Split.
func (*Block) Bounds() format.Bounds { return nil }

// Release gives the block's memory up for reuse.
func (b *Block) Release() {
	buffers.Put(b.buffer)
	if b.framed != nil {
		recordLists.Put(b.framed)
	}
}

// Cutter reads a file as blocks.
type Cutter struct {
	name   string
	reader io.Reader
	carry  []byte // read, and not yet in a block
	line   int64
	ended  bool
	// mark is the byte-order mark that the file starts with, if any.
	mark     string
	encoding encoding.Encoding
	// growing is nil unless the file is followed.
	growing *growing
	// ahead is nil unless it is the reader.
	ahead *ahead
}

// NewCutter starts to read an object, in the encoding of its table.
func NewCutter(object format.Object, settings setting.Values) (*Cutter, error) {
	start, err := object.Peek(8)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", object.Name(), err)
	}
	for magic, what := range binaryFormats {
		if bytes.HasPrefix(start, []byte(magic)) {
			return nil, fmt.Errorf("%s is not text: it is %s", object.Name(), what)
		}
	}
	c := &Cutter{name: object.Name(), reader: object, line: 1}
	c.encoding, c.mark = encodingOf(start, settings)
	_, err = io.CopyN(io.Discard, object, int64(len(c.mark)))
	if c.encoding != unicode.UTF8 { // UTF-8 needs no decoder.
		c.reader = transform.NewReader(object, newStrictDecoder(c.encoding))
	}
	c.growing = growingOf(object, c.reader == object)
	if object.IsPipe() {
		c.reader = newPipe(c.reader)
	}
	if err == nil {
		_, err = c.PeekMore()
	}
	if c.reader == object && c.growing == nil && !c.ended {
		c.ahead = newAhead(object, int64(len(c.mark)+len(c.carry)))
	}
	if c.ahead != nil {
		c.reader = c.ahead
	}
	return c, err
}

// PeekMore waits for more of the first block, which only a slow pipe leaves short. It reports false if there is no
// more.
func (c *Cutter) PeekMore() (grew bool, err error) {
	before := len(c.carry)
	c.carry, err = c.fill(c.carry, BlockSize)
	return len(c.carry) > before, err
}

var binaryFormats = map[string]string{
	"PAR1\x15":         "Parquet; set the table's format and build again",
	"ARROW1\x00":       "Arrow; set the table's format and build again",
	"\x1f\x8b":         "compressed with gzip; end its name in .gz, or pipe it through zcat",
	"\x28\xb5\x2f\xfd": "compressed with zstd; end its name in .zst, or pipe it through zstdcat",
	"PK\x03\x04":       "a zip archive or a workbook; save it as CSV",
}

// Peek returns the start of the file, a block's worth, and whether that is all of it. It must come before Next.
func (c *Cutter) Peek() (text string, all bool) {
	text = value.View(c.carry)
	if c.AwaitsMore() {
		return text[:linebreak.AfterLast(text)], false
	}
	return text, c.ended
}

// Skip passes over n bytes that were peeked.
func (c *Cutter) Skip(n int) {
	c.line += linebreak.Count(value.View(c.carry[:n]))
	c.carry = c.carry[n:]
}

// fill reads up to size, or from a slow pipe, whatever comes soon.
func (c *Cutter) fill(data []byte, size int) ([]byte, error) {
	if pipe, isPipe := c.reader.(*pipe); isPipe {
		pipe.timeout = nil
	}
	for len(data) < size && !c.ended {
		// A small file takes a small buffer.
		if len(data) == cap(data) && len(data) < smallFile {
			data = slices.Grow(data, smallFile)
		} else if len(data) == cap(data) {
			data = slices.Grow(data, size-len(data))
		}
		n, err := c.reader.Read(data[len(data):min(cap(data), size)])
		data = data[:len(data)+n]
		// Not io.ReadFull: that could not tell a short file from a truncated archive.
		c.ended = err == io.EOF
		if err == errSlow {
			break
		}
		if err == io.ErrUnexpectedEOF {
			return data, fmt.Errorf("%s is cut short", c.name)
		}
		if err != nil && !c.ended {
			return data, fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return data, nil
}

// Next returns the next block, or io.EOF. whole returns the length of the complete records at the start of some text.
func (c *Cutter) Next(whole func(text string) int) (*Block, error) {
	if err := c.skipToTail(); err != nil {
		return nil, err
	}
	w, isTaken := c.ahead.take(c.carry)
	if !isTaken {
		w.buffer = buffers.Get()
		w.data = append((*w.buffer)[:0], c.carry...)
	}
	buffer, data, end := w.buffer, w.data, 0
	// What was peeked from a pipe must not wait for more.
	if _, isPipe := c.reader.(*pipe); isTaken || isPipe && !c.ended {
		end = whole(strings.TrimSuffix(value.View(data), "\r"))
	}
	isCounted := isTaken && end > 0 && w.lineFeeds >= 0
	for size := BlockSize; end == 0; size = max(size, 2*len(data)) {
		if len(data) >= maxRecordBytes+len("\r\n") {
			return nil, fmt.Errorf("%s:%d: %w; is a quote left open?", c.name, c.line, errLong)
		}
		var err error
		if data, err = c.fill(data, min(size, maxRecordBytes+len("\r\n"))); err != nil {
			return nil, err
		}
		end = c.cut(value.View(data), whole)
		if end == 0 && c.ended {
			c.moveTail(data)
			buffers.Put(buffer)
			return nil, io.EOF
		}
	}
	c.carry = append(c.carry[:0], data[end:]...)
	if cap(data) > cap(*buffer) {
		*buffer = data
	}
	block := &Block{
		Text: value.View(data[:end]), Line: c.line, buffer: buffer, isTranscoded: c.encoding != unicode.UTF8,
	}
	if isCounted {
		c.line += w.lineFeeds - linebreak.Count(value.View(c.carry))
	} else {
		c.line += linebreak.Count(block.Text)
	}
	block.end = c.line
	if linebreak.AfterLast(block.Text) < end {
		block.end++
	}
	c.noteBlock(block, whole)
	return block, nil
}

// cut returns how much of text makes a block.
func (c *Cutter) cut(text string, whole func(text string) int) int {
	if c.ended && (!c.AwaitsMore() || c.growing.endsWhole(text)) {
		return len(text)
	}
	// A last CR may be half of a CRLF.
	return whole(strings.TrimSuffix(text, "\r"))
}
