package csvtext

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"strings"

	"github.com/lookupgen/lookupgen/internal/linebreak"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// A quote opens a field only at its start, spaces aside. Anywhere else, as in
// 6" nails, it is text. Scan and WholeRecords must agree on that.

// The faults of a record.
var (
	errOpenQuote  = errors.New("a quote is never closed")
	errAfterQuote = errors.New("there is text after a closing quote")
	errNullAndCR  = errors.New("it ends in CRLF, and the first records end in LF")
	errLastEscape = errors.New("it ends in the middle of an escape")
)

// Field is a value without its quotes and escapes.
type Field struct {
	// Text is empty for NULL, unless IsLiteral or IsEmptyString is set.
	Text string
	// IsLiteral is set if the field was quoted or escaped. In a string column it is then never NULL, whatever its text.
	IsLiteral bool
	// IsEmptyString is set for an export's empty field.
	IsEmptyString bool
	// End is where it ends in its record.
	End int32
}

// Record is the fields of one record. They last until the next Scan.
type Record struct {
	Syntax
	Fields []Field
	Fault  error
	// Breaks counts the line breaks inside it.
	Breaks  int64
	scratch []byte
}

// Scan reads the record that text starts with, and returns its length, less the line break.
func (r *Record) Scan(text string) int {
	r.Fields, r.Fault, r.Breaks, r.scratch = r.Fields[:0], nil, 0, r.scratch[:0]
	if r.EscapesEverywhere() {
		return r.scanEscaped(text)
	}
	for i := 0; ; i++ {
		var f Field
		start := i
		if i < len(text) && text[i] <= r.Quote && r.Quote != 0 {
			i = r.scanQuoted(text, i, &f)
		}
		end := fieldEnd(text, i, r.Separator)
		if !f.IsLiteral {
			f.Text = text[start:end]
			f.IsEmptyString = end == start && r.IsExport()
		} else if end > i && strings.Trim(text[i:end], " ") != "" && r.Fault == nil {
			r.Fault = errAfterQuote
		}
		f.End = int32(end)
		r.Fields = append(r.Fields, f)
		i = end
		if i == len(text) || text[i] != r.Separator {
			return i
		}
	}
}

// scanQuoted reads the field at start if it is quoted, and returns the position after its closing quote.
func (r *Record) scanQuoted(text string, start int, f *Field) int {
	open := start
	for open < len(text) && text[open] == ' ' && r.Separator != ' ' {
		open++
	}
	if open == len(text) || text[open] != r.Quote {
		return start
	}
	end, isEscaped := r.closingQuote(text, open)
	if end < 0 {
		end, r.Fault = len(text), errOpenQuote
	}
	f.Text, f.IsLiteral = text[open+1:end], true
	if fieldEnd(f.Text, 0, '\n') < len(f.Text) {
		r.Breaks += linebreak.Count(f.Text)
	}
	if isEscaped {
		f.Text = r.unquote(f.Text)
	}
	return min(end+1, len(text))
}

// unquote drops the first of two quotes, and an escape before a quote or another escape. Any other escape is text, as
// Spark has it.
func (r *Record) unquote(text string) string {
	from := len(r.scratch)
	for i := 0; i < len(text); i++ {
		if i+1 < len(text) && (text[i] == r.Quote || r.escapes(text, i)) {
			i++
		}
		r.scratch = append(r.scratch, text[i])
	}
	return value.View(r.scratch[from:])
}

// escapes reports whether the character at i, inside quotes, takes the next one with it.
func (s *Syntax) escapes(text string, i int) bool {
	if s.Escape == 0 || text[i] != s.Escape || i+1 == len(text) {
		return false
	}
	return text[i+1] == s.Quote || text[i+1] == s.Escape || s.IsExport()
}

// closingQuote returns the position of the quote that closes the one at open, or -1, and whether a quote or an escape
// is escaped between them.
func (s *Syntax) closingQuote(text string, open int) (at int, isEscaped bool) {
	for at = open + 1; ; {
		next := s.nextQuoteOrEscape(text[at:])
		if next < 0 {
			return -1, false
		}
		at += next
		switch isQuote := text[at] == s.Quote; {
		case s.escapes(text, at), isQuote && at+1 < len(text) && text[at+1] == s.Quote:
			at, isEscaped = at+2, true
		case isQuote:
			return at, isEscaped
		default:
			at++
		}
	}
}

func (s *Syntax) nextQuoteOrEscape(text string) int {
	if s.Escape == 0 {
		return strings.IndexByte(text, s.Quote)
	}
	for i := range len(text) {
		if text[i] == s.Quote || text[i] == s.Escape {
			return i
		}
	}
	return -1
}

// fieldEnd returns the position of the next separator or line break. It tests eight bytes at a time.
func fieldEnd(text string, i int, separator byte) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(value.Raw(text[i : i+8]))
		// Subtracting one sets the top bit of the first byte that the xor made zero.
		if hits := ((word ^ uint64(separator)*ones - ones) | (word ^ '\n'*ones - ones) |
			(word ^ '\r'*ones - ones)) &^ word & tops; hits != 0 {
			return i + bits.TrailingZeros64(hits)/8
		}
	}
	for i < len(text) && text[i] != separator && text[i] != '\n' && text[i] != '\r' {
		i++
	}
	return i
}

// IsEmpty reports whether the fields from the nth on hold nothing but spaces.
func (r *Record) IsEmpty(n int) bool {
	for _, f := range r.Fields[n:] {
		if f.Text != "" && (f.IsLiteral || f.Text[0] > ' ' || strings.Trim(f.Text, " \t") != "") {
			return false
		}
	}
	return true
}

// IsBlank reports whether the record has no value, not even an empty string.
func (r *Record) IsBlank() bool {
	for _, f := range r.Fields {
		if f.IsLiteral || f.Text != "" && f.Text[0] > ' ' {
			return false
		}
	}
	return r.IsEmpty(0)
}
