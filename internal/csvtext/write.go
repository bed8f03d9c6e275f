package csvtext

import (
	"errors"
	"strings"

	"github.com/lookupgen/lookupgen/internal/connector"
)

var (
	errNeedsQuotes = errors.New("it holds the separator or a line break, and the table has no quote or escape")
	errLooksNull   = errors.New("it would read back as NULL, as the table has no quote")
)

// AppendField appends text so that Scan returns the same text. If mayPassForNull is set, the field is written so that
// Scan sets IsLiteral.
func (s *Syntax) AppendField(dst []byte, text string, mayPassForNull bool) ([]byte, error) {
	isBlank := !s.IsExport() && strings.Trim(text, " \t") == "" // A row of such fields would be skipped.
	switch {
	case text == "" && s.IsExport() && !mayPassForNull:
		return dst, nil
	case s.Quote != 0 && (mayPassForNull || s.needsQuotes(text)):
		return append(s.appendEscaped(append(dst, s.Quote), text, true), s.Quote), nil
	case text == "", mayPassForNull, isBlank && s.Escape == 0:
		return dst, errLooksNull
	case isBlank && text[0] == ' ' && s.Separator != ' ':
		return s.appendEscaped(append(dst, s.Escape), text, false), nil
	case s.EscapesEverywhere():
		return s.appendEscaped(dst, text, false), nil
	case fieldEnd(text, 0, s.Separator) < len(text):
		return dst, errNeedsQuotes
	}
	return append(dst, text...), nil
}

func (s *Syntax) needsQuotes(text string) bool {
	if text == "" || text[0] <= ' ' || text[len(text)-1] <= ' ' {
		return true
	}
	return strings.IndexByte(text, s.Quote) >= 0 || fieldEnd(text, 0, s.Separator) < len(text)
}

func (s *Syntax) appendEscaped(dst []byte, text string, isQuoted bool) []byte {
	for i := range len(text) {
		c := text[i]
		switch letter := s.letterOf(c); {
		case letter != 0:
			dst = append(dst, s.Escape, letter)
		case s.Escape == 0 && c == s.Quote:
			dst = append(dst, c, c)
		case s.Escape != 0 && (c == s.Escape || isQuoted && c == s.Quote || !isQuoted && c == s.Separator):
			dst = append(dst, s.Escape, c)
		default:
			dst = append(dst, c)
		}
	}
	return dst
}

// letterOf returns the letter that is written after an escape in place of c, or 0.
func (s *Syntax) letterOf(c byte) byte {
	switch {
	case c >= ' ' || !s.EscapesEverywhere():
		return 0
	case c == 0 && s.Dialect == connector.MySQLDialect:
		return '0'
	case c == '\n':
		return 'n'
	case c == '\r':
		return 'r'
	case c == '\t':
		return 't'
	}
	return 0
}
