package lines

import (
	"errors"
	"fmt"
	"io"
	"math"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// Encoder is a generated row encoder, for any set of vectors.
type Encoder func(set column.Set, w *text.Writer, rows int)

// EncoderOf wraps the row encoder of the generated struct S.
func EncoderOf[S any, P column.SetOf[S]](encode func(P, *text.Writer, int)) Encoder {
	return func(set column.Set, w *text.Writer, rows int) { encode(set.(P), w, rows) }
}

// Writer writes text files. It implements format.Writer.
type Writer struct {
	Header   []byte
	Rows     Encoder
	Dialect  *text.Dialect     // nil for JSON
	Encoding encoding.Encoding // nil for UTF-8

	to        io.Writer
	emptyRows int64
}

// Limits implements format.Writer.
func (*Writer) Limits() (rows, bytes int) { return math.MaxInt, BlockSize }

// Encode implements format.Writer.
func (w *Writer) Encode(group []*flow.Rows) (format.Chunk, error) {
	buffer := buffers.Get()
	out := text.NewWriter((*buffer)[:0], w.Dialect)
	for _, rows := range group {
		w.Rows(rows.Set, out, rows.Len)
	}
	*buffer = out.Buffer
	return format.Chunk{Size: len(out.Buffer), Write: func() error {
		defer buffers.Put(buffer)
		w.emptyRows += out.EmptyRows
		return w.write(out.Buffer)
	}}, out.Err
}

// Begin implements format.Writer.
func (w *Writer) Begin(to io.Writer) error {
	w.to, w.emptyRows = to, 0
	return w.write(w.Header)
}

// write writes whole lines of UTF-8 in the file's encoding.
func (w *Writer) write(lines []byte) (err error) {
	if w.Encoding != nil && w.Encoding != unicode.UTF8 {
		if !utf8.Valid(lines) { // An encoder might silently replace invalid bytes.
			return errors.New("it has bytes that are no character in its encoding, so it cannot be written")
		}
		encoded, done, err := transform.Bytes(w.Encoding.NewEncoder(), lines)
		if err != nil {
			lacked, _ := utf8.DecodeRune(lines[done:])
			return fmt.Errorf("a value has the character %q, which its encoding lacks", lacked)
		}
		lines = encoded
	}
	_, err = w.to.Write(lines)
	return err
}

// End implements format.Writer.
func (w *Writer) End() (warning string, err error) {
	if w.emptyRows > 0 {
		warning = fmt.Sprintf("rows that hold only NULLs look empty, and it has %d; read them with empty_rows: keep, "+
			"or write them with nulls set", w.emptyRows)
	}
	return warning, nil
}

// Copier returns a writer of whole records to a copy of the cutter's file, in its encoding, after its byte-order mark.
func (c *Cutter) Copier(to io.Writer) (func([]byte) error, error) {
	w := &Writer{to: to, Encoding: c.encoding}
	_, err := io.WriteString(to, c.mark)
	return w.write, err
}

// Rewrite passes each block from next through edit, and writes the bytes that edit appends.
func Rewrite(
	next func() (*Block, error), write func([]byte) error, edit func(dst []byte, block *Block) ([]byte, error),
) error {
	var edited []byte
	for {
		block, err := next()
		if err == io.EOF {
			return nil
		}
		if err == nil {
			edited, err = edit(edited[:0], block)
			block.Release()
		}
		if err == nil {
			err = write(edited)
		}
		if err != nil {
			return err
		}
	}
}
