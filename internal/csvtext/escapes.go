package csvtext

import (
	"strconv"
	"strings"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/linebreak"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// The letters that follow an escape, and what each stands for.
const (
	postgresLetters, postgresMeanings = "bfnrtv", "\b\f\n\r\t\v"
	mysqlLetters, mysqlMeanings       = "0bnrtZ", "\x00\b\n\r\t\x1a"
)

// scanEscaped is Scan for a syntax that escapes everywhere.
func (r *Record) scanEscaped(text string) int {
	for i := 0; ; i++ {
		i = r.scanEscapedField(text, i)
		if i == len(text) || text[i] != r.Separator {
			r.Breaks = linebreak.Count(text[:i])
			if i > 0 && text[i-1] == '\r' && strings.HasPrefix(text[i:], "\n") {
				r.Breaks-- // it is half of the record's own line break
			}
			return i
		}
	}
}

// scanEscapedField adds the field at start, and returns where it ends.
func (r *Record) scanEscapedField(text string, start int) (end int) {
	var f Field
	if r.Quote != 0 && start < len(text) && text[start] == r.Quote {
		closing, _ := r.closingQuote(text, start)
		if closing < 0 {
			closing, r.Fault = len(text), errOpenQuote
		}
		after := min(closing+1, len(text))
		end = r.bareEnd(text, after)
		if end > after {
			r.Fault = errAfterQuote
		}
		f = Field{Text: r.unescape(text[start+1:closing], true), IsLiteral: true}
	} else {
		end = r.bareEnd(text, start)
		switch written := text[start:end]; {
		case len(written) < 2 || written[0] != r.Escape || written[1] != 'N' || len(written) > 2 && written[2:] != "\r":
			f.Text, f.IsEmptyString = r.unescape(written, false), written == "" && r.IsExport()
			f.IsLiteral = len(f.Text) != len(written)
		case len(written) > 2:
			r.Fault = errNullAndCR
		}
	}
	f.End = int32(end)
	r.Fields = append(r.Fields, f)
	return end
}

// bareEnd returns the position of the next separator or line break that is not escaped.
func (s *Syntax) bareEnd(text string, from int) int {
	for at := from; ; {
		end := fieldEnd(text, at, s.Separator)
		switch {
		case end == len(text):
			return end
		case s.isEscaped(text, from, end) && text[end] == '\r' && !s.KeepsCR:
			at = linebreak.After(text, end)
		case s.isEscaped(text, from, end), text[end] == '\r' && s.KeepsCR:
			at = end + 1
		default:
			return end
		}
	}
}

// isEscaped reports whether an odd number of escapes, none before from, precedes a position.
func (s *Syntax) isEscaped(text string, from, at int) bool {
	first := at
	for first > from && text[first-1] == s.Escape {
		first--
	}
	return (at-first)%2 == 1
}

func (r *Record) unescape(text string, isQuoted bool) string {
	if strings.IndexByte(text, r.Escape) < 0 && (!isQuoted || strings.IndexByte(text, r.Quote) < 0) {
		return text
	}
	from := len(r.scratch)
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case c == r.Escape && i+1 == len(text):
			r.Fault = errLastEscape
		case c == r.Escape:
			var length int
			c, length = r.meaning(text[i+1:])
			i += length
		case c == r.Quote && isQuoted:
			i++
		}
		r.scratch = append(r.scratch, c)
	}
	return value.View(r.scratch[from:])
}

// meaning decodes the text after an escape. It returns the byte that the text stands for, and how many bytes it used.
func (s *Syntax) meaning(text string) (c byte, length int) {
	letters, meanings := mysqlLetters, mysqlMeanings
	if s.Dialect == connector.PostgresDialect {
		letters, meanings = postgresLetters, postgresMeanings
		if c, digits := leadingByte(text, 8, 3); digits > 0 {
			return c, digits
		}
		if c, digits := leadingByte(text[1:], 16, 2); digits > 0 && text[0] == 'x' {
			return c, 1 + digits
		}
	}
	if at := strings.IndexByte(letters, text[0]); at >= 0 {
		return meanings[at], 1
	}
	return text[0], 1
}

// leadingByte reads as many digits of a base as text starts with, up to most.
func leadingByte(text string, base, most int) (c byte, digits int) {
	const all = "0123456789abcdefABCDEF"
	valid := all
	if base == 8 {
		valid = all[:8]
	}
	for digits < min(most, len(text)) && strings.IndexByte(valid, text[digits]) >= 0 {
		digits++
	}
	if digits == 0 {
		return 0, 0
	}
	n, _ := strconv.ParseUint(text[:digits], base, 16) // they are digits
	return byte(n), digits
}
