package csv

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/format/internal/lines"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// A quote opens a field only at its start, spaces aside. Anywhere else, as in
// 6" nails, it is text. record and wholeRecords must agree on that.

var (
	errOpenQuote  = errors.New("a quote is never closed")
	errAfterQuote = errors.New("there is text after a closing quote; a quote inside quotes is written twice")
)

type field struct {
	text   string
	quoted bool
	// end is where it ends in its record.
	end int32
}

// record is the fields of one record.
type record struct {
	separator byte
	fields    []field
	fault     error
	// breaks counts the line breaks inside its quotes.
	breaks  int64
	scratch []byte
}

// scan reads the record that text starts with, and returns its length, less the line break.
func (r *record) scan(text string) int {
	r.fields, r.fault, r.breaks, r.scratch = r.fields[:0], nil, 0, r.scratch[:0]
	for i := 0; ; i++ {
		var f field
		start := i
		if i < len(text) && text[i] <= '"' {
			i = r.scanQuoted(text, i, &f)
		}
		end := fieldEnd(text, i, r.separator)
		if !f.quoted {
			f.text = text[start:end]
		} else if end > i && strings.Trim(text[i:end], " ") != "" && r.fault == nil {
			r.fault = errAfterQuote
		}
		f.end = int32(end)
		r.fields = append(r.fields, f)
		if i = end; i == len(text) || text[i] != r.separator {
			return i
		}
	}
}

// scanQuoted reads the field at start if it is quoted, and returns the position after its closing quote.
func (r *record) scanQuoted(text string, start int, f *field) int {
	open := start
	for open < len(text) && text[open] == ' ' && r.separator != ' ' {
		open++
	}
	if open == len(text) || text[open] != '"' {
		return start
	}
	end, doubled := closingQuote(text, open)
	if end < 0 {
		end, r.fault = len(text), errOpenQuote
	}
	f.text, f.quoted = text[open+1:end], true
	if fieldEnd(f.text, 0, '\n') < len(f.text) {
		r.breaks += lines.CountBreaks(f.text)
	}
	if doubled {
		from := len(r.scratch)
		for part := range strings.SplitAfterSeq(f.text, `""`) {
			r.scratch = append(r.scratch, strings.TrimSuffix(part, `"`)...)
		}
		f.text = value.View(r.scratch[from:])
	}
	return min(end+1, len(text))
}

// closingQuote returns the position of the quote that closes the one at open, or -1.
func closingQuote(text string, open int) (at int, doubled bool) {
	for at = open + 1; ; at, doubled = at+2, true {
		next := strings.IndexByte(text[at:], '"')
		if next < 0 {
			return -1, false
		}
		if at += next; at+1 == len(text) || text[at+1] != '"' {
			return at, doubled
		}
	}
}

// fieldEnd returns the position of the next separator or line break. It tests eight bytes at a time.
func fieldEnd(text string, i int, separator byte) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(value.Raw(text[i : i+8]))
		// Subtracting one sets the top bit of the first byte that the xor made zero.
		if hits := ((word ^ uint64(separator)*ones - ones) | (word ^ '\n'*ones - ones) | (word ^ '\r'*ones - ones)) &^ word & tops; hits != 0 {
			return i + bits.TrailingZeros64(hits)/8
		}
	}
	for i < len(text) && text[i] != separator && text[i] != '\n' && text[i] != '\r' {
		i++
	}
	return i
}

// isEmpty reports whether the fields from the nth on hold nothing but spaces.
func (r *record) isEmpty(n int) bool {
	for _, f := range r.fields[n:] {
		if f.text != "" && (f.quoted || f.text[0] > ' ' || strings.Trim(f.text, " \t") != "") {
			return false
		}
	}
	return true
}

// isBlank reports whether the record has no value, not even an empty string.
func (r *record) isBlank() bool {
	for _, f := range r.fields {
		if f.quoted {
			return false
		}
		if f.text != "" && f.text[0] > ' ' {
			return false
		}
	}
	return r.isEmpty(0)
}

// wholeRecords returns how much of text, which starts with a record, is whole
// records. It steps from quote to quote, so text without any costs one search.
func wholeRecords(text string, separator byte) int {
	// outside is where the current stretch outside quotes starts, and safe is a record's end before it.
	outside, safe := 0, 0
	for at := 0; ; {
		next := strings.IndexByte(text[at:], '"')
		if next < 0 {
			return lastBreak(text, outside, len(text), safe)
		}
		at += next
		before := at
		for before > 0 && text[before-1] == ' ' && separator != ' ' {
			before--
		}
		if before > 0 && text[before-1] != separator && text[before-1] != '\n' && text[before-1] != '\r' {
			at++
			continue
		}
		safe = lastBreak(text, outside, at, safe)
		end, _ := closingQuote(text, at)
		if end < 0 {
			return safe
		}
		at, outside = end+1, end+1
	}
}

// lastBreak returns the position after the last line break between from and to, or otherwise.
func lastBreak(text string, from, to, otherwise int) int {
	for ; to > from; to-- {
		if text[to-1] == '\n' || text[to-1] == '\r' {
			return to
		}
	}
	return otherwise
}
