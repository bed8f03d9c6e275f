package text

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/csvtext"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Writer builds rows of CSV or JSON. Every value is followed by a separator,
// which whatever closes a row, an object or an array then replaces.
type Writer struct {
	Buffer []byte

	csv    *Dialect // nil while JSON is being written
	outer  *Dialect // the dialect to return to after a nested value
	depth  int
	nested int // where that value starts
	known  bool
	// EmptyRows counts the rows of CSV that have nothing but separators.
	EmptyRows int64
	// Err is set if a value cannot be written so that it reads back.
	Err     error
	scratch []byte
}

// Dialect is how CSV is spelled.
type Dialect struct {
	syntax csvtext.Syntax
	// nulls are the spellings of NULL, and null is the one written.
	nulls []string
	null  string
	marks numberMarks
	// isStandard and bytes follow from the syntax.
	isStandard bool
	bytes      string
	// isTranscoded is set if the file is not in UTF-8.
	isTranscoded bool
}

// NewDialect returns the dialect for a syntax. NULL is written as the first of nulls. The settings give the punctuation
// of numbers.
func NewDialect(syntax csvtext.Syntax, nulls []string, settings setting.Values) *Dialect {
	d := &Dialect{
		syntax: syntax, nulls: nulls, null: syntax.Null(), marks: marksOf(settings), isStandard: syntax.IsStandard(),
		bytes: bytesFormats[syntax.Dialect],
	}
	d.isTranscoded = connector.Encoding.In(settings) != unicode.UTF8
	if len(nulls) > 0 {
		d.null = nulls[0]
	}
	return d
}

func (d *Dialect) lacksNull() bool { return len(d.nulls) == 0 && d.null == "" && d.syntax.IsExport() }

// NewWriter returns a writer of CSV, or of JSON if csv is nil, that appends to buffer.
func NewWriter(buffer []byte, csv *Dialect) *Writer { return &Writer{Buffer: buffer, csv: csv} }

// Key writes an object's key, given with its quotes and colon.
func (w *Writer) Key(key string) *Writer {
	w.Buffer = append(w.Buffer, key...)
	return w
}

// EndRow ends a line.
func (w *Writer) EndRow() {
	w.Buffer[len(w.Buffer)-1] = '\n'
	if w.csv != nil && !w.known && w.csv.null == "" && !w.csv.syntax.IsExport() {
		w.EmptyRows++
	}
	w.known = false
}

// NotNull tells Open that the value cannot be NULL.
const NotNull = false

// Open starts an object or an array with its bracket. If isNull is set, it writes NULL and returns false.
func (w *Writer) Open(bracket byte, isNull bool) bool {
	if w.null(isNull) {
		return false
	}
	w.depth++
	if w.depth == 1 {
		w.csv, w.outer, w.nested = nil, w.csv, len(w.Buffer)
	}
	w.Buffer = append(w.Buffer, bracket)
	return true
}

// Close ends an object or an array with its bracket.
func (w *Writer) Close(bracket byte) {
	w.Buffer = append(bytes.TrimSuffix(w.Buffer, []byte{','}), bracket)
	w.depth--
	if w.depth == 0 && w.outer != nil {
		w.csv = w.outer
		w.rewrite(w.nested, w.Text)
		return
	}
	w.Buffer = append(w.Buffer, ',')
}

// Colon turns the value written since start into a map's key.
func (w *Writer) Colon(start int) {
	if w.Buffer[start] != '"' {
		w.Buffer = w.Buffer[:len(w.Buffer)-1]
		w.rewrite(start, w.Text)
	}
	w.Buffer[len(w.Buffer)-1] = ':'
}

// rewrite takes back what was written since start, and gives it to write.
func (w *Writer) rewrite(start int, write func(string)) {
	w.scratch = append(w.scratch[:0], w.Buffer[start:]...)
	w.Buffer = w.Buffer[:start]
	write(value.View(w.scratch))
}

// null writes NULL if isNull is set, and returns isNull.
func (w *Writer) null(isNull bool) bool {
	switch {
	case !isNull:
		w.known = true
	case w.csv == nil:
		w.Buffer = append(w.Buffer, "null,"...)
	case !w.csv.isStandard && w.csv.lacksNull():
		w.Err = errors.New("NULL would read back as the empty string, as the table has no escape; give it nulls")
		fallthrough
	default:
		w.Buffer = append(append(w.Buffer, w.csv.null...), w.csv.syntax.Separator)
	}
	return isNull
}

// literal adopts grown, which is the buffer with a value appended that JSON does not quote.
func (w *Writer) literal(grown []byte) {
	start := len(w.Buffer)
	switch {
	case w.csv == nil:
		w.Buffer = append(grown, ',')
	case slices.Contains(w.csv.nulls, value.View(grown[start:])):
		w.Err = fmt.Errorf("the value %s is among the table's nulls, so it would read back as NULL", grown[start:])
		fallthrough
	case bytes.IndexByte(grown[start:], w.csv.syntax.Separator) < 0:
		w.Buffer = append(grown, w.csv.syntax.Separator)
	default:
		w.Buffer = grown
		w.rewrite(start, w.Text)
	}
}

// number is literal for a value that may have a decimal mark, or thousands to separate.
func (w *Writer) number(grown []byte) {
	if w.csv != nil && !w.csv.marks.isUsual() {
		w.scratch = append(w.scratch[:0], grown[len(w.Buffer):]...)
		grown = w.csv.marks.appendMarked(grown[:len(w.Buffer)], value.View(w.scratch))
	}
	w.literal(grown)
}

// word is literal for a value that JSON quotes and need not escape.
func (w *Writer) word(grown []byte) {
	if w.csv == nil {
		grown = append(slices.Insert(grown, len(w.Buffer), '"'), '"')
	}
	w.literal(grown)
}

// Text writes a string, with the quotes and escapes that it needs.
func (w *Writer) Text(s string) {
	if w.csv == nil {
		w.Buffer = append(AppendJSONString(w.Buffer, s), ',')
		return
	}
	if !w.csv.isStandard {
		w.field(s)
		return
	}
	if !w.csv.needsQuotes(s) {
		w.Buffer = append(append(w.Buffer, s...), w.csv.syntax.Separator)
		return
	}
	w.Buffer = append(w.Buffer, '"')
	for {
		before, after, found := strings.Cut(s, `"`)
		w.Buffer = append(w.Buffer, before...)
		if !found {
			break
		}
		w.Buffer, s = append(w.Buffer, `""`...), after
	}
	w.Buffer = append(w.Buffer, '"', w.csv.syntax.Separator)
}

// field is Text for a syntax that is not the standard one.
func (w *Writer) field(s string) {
	grown, err := w.csv.syntax.AppendField(w.Buffer, s, slices.Contains(w.csv.nulls, s))
	if err == nil && w.csv.syntax.Dialect == connector.PostgresDialect && strings.IndexByte(s, 0) >= 0 {
		err = errors.New("PostgreSQL's text has no zero byte")
	}
	if err != nil {
		w.Err = fmt.Errorf("the value %s cannot be written: %w", value.Excerpt(s), err)
	}
	w.Buffer = append(grown, w.csv.syntax.Separator)
}

func (d *Dialect) needsQuotes(s string) bool {
	if s == "" || s[0] <= ' ' || s[len(s)-1] <= ' ' || slices.Contains(d.nulls, s) ||
		s == `\N` && d.syntax.Separator == '\t' {
		return true
	}
	for _, c := range value.Raw(s) {
		if c == d.syntax.Separator || c <= '"' && (c == '"' || c == '\n' || c == '\r') {
			return true
		}
	}
	return false
}

// AppendJSONString appends s, which is UTF-8, as a JSON string.
func AppendJSONString(dst []byte, s string) []byte {
	return appendJSONString(dst, s, "0123456789abcdef")
}

func appendJSONString(dst []byte, s, hex string) []byte {
	dst = append(dst, '"')
	for {
		run := plainRun(s, 0)
		dst = append(dst, s[:run]...)
		if run == len(s) {
			return append(dst, '"')
		}
		if short := strings.IndexByte(escaped, s[run]); short >= 0 {
			dst = append(dst, '\\', escapes[short])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[s[run]>>4], hex[s[run]&15])
		}
		s = s[run+1:]
	}
}
