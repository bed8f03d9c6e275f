package value

import (
	"encoding/hex"
	"errors"
	"strconv"
	"strings"
)

var errEscape = errors.New(`a backslash must start an escape like \x5C`)

// The reasons why text may not be escaped bytes, though it could be read as such.
var (
	ErrMayBeHex    = errors.New("it may be hexadecimal throughout")
	ErrMayBePython = errors.New("it may be a literal of Python")
)

// AppendEscaped appends bytes as text: printable ASCII as it is, the rest as \xHH. CheckEscaped passes the text.
func AppendEscaped(dst []byte, b string) []byte {
	if len(b) > 1 && needsEscape(b[0]) && isHex(b[1:], lowerHex+upperHex) {
		dst, b = appendEscape(appendEscape(dst, b[0]), b[1]), b[2:]
	}
	if isBracketedHex(b) {
		dst, b = appendEscape(dst, b[0]), b[1:]
	}
	return appendBlob(dst, b)
}

// appendBlob escapes the bytes that DuckDB does, and no others.
func appendBlob(dst []byte, b string) []byte {
	for _, c := range Raw(b) {
		if needsEscape(c) {
			dst = appendEscape(dst, c)
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

const lowerHex, upperHex = "0123456789abcdef", "0123456789ABCDEF"

func needsEscape(c byte) bool { return c < ' ' || c > '~' || c == '\\' || c == '\'' || c == '"' }

func appendEscape(dst []byte, c byte) []byte {
	return append(dst, '\\', 'x', upperHex[c>>4], upperHex[c&15])
}

// isHex reports whether text is pairs of these digits.
func isHex(text, digits string) bool { return len(text)%2 == 0 && strings.TrimLeft(text, digits) == "" }

// CheckEscaped refuses text that another tool would have written for other bytes than AppendUnescaped gives:
// PostgreSQL's \xdead, Spark's [DE AD] and Python's b'\xde\xad'.
func CheckEscaped(text string) error {
	digits, hasPrefix := strings.CutPrefix(text, `\x`)
	switch {
	case hasPrefix && len(digits) > 2 && (isHex(digits, lowerHex) || isHex(digits, upperHex)), isBracketedHex(text):
		return ErrMayBeHex
	case isPython(text):
		return ErrMayBePython
	}
	return nil
}

func isBracketedHex(text string) bool {
	if len(text) < len("[00]") || len(text)%3 != 1 || text[0] != '[' || text[len(text)-1] != ']' {
		return false
	}
	for i := 1; i < len(text); i += 3 {
		if !isHex(text[i:i+2], upperHex) || text[i+2] != ' ' && i+3 < len(text) {
			return false
		}
	}
	return true
}

func isPython(text string) bool {
	return len(text) >= len("b''") && text[0] == 'b' && (text[1] == '\'' || text[1] == '"') &&
		text[len(text)-1] == text[1]
}

var errHex = errors.New("it is not pairs of hexadecimal digits")

// AppendFromHex appends the bytes that text spells in hexadecimal, after any \x or 0x, or in Spark's brackets.
func AppendFromHex(dst []byte, text string) ([]byte, error) {
	switch {
	case strings.HasPrefix(text, `\x`) || strings.HasPrefix(text, "0x"):
		text = text[2:]
	case text == "[]" || isBracketedHex(text):
		text = strings.ReplaceAll(text[1:len(text)-1], " ", "")
	}
	dst, err := hex.AppendDecode(dst, Raw(text))
	if err != nil {
		return dst, errHex
	}
	return dst, nil
}

var errPython = errors.New(`it is not like b'\xde\xad'`)

// AppendFromPython appends the bytes of a literal of Python, as pandas writes them to CSV.
func AppendFromPython(dst []byte, text string) ([]byte, error) {
	if !isPython(text) {
		return dst, errPython
	}
	for rest := text[2 : len(text)-1]; rest != ""; {
		c, isMultibyte, tail, err := strconv.UnquoteChar(rest, text[1])
		if err != nil || isMultibyte {
			return dst, errPython
		}
		dst, rest = append(dst, byte(c)), tail
	}
	return dst, nil
}

// AppendUnescaped undoes AppendEscaped.
func AppendUnescaped(dst []byte, text string) ([]byte, error) {
	for {
		plain, rest, found := strings.Cut(text, `\`)
		dst = append(dst, plain...)
		if !found {
			return dst, nil
		}
		if len(rest) < 3 || rest[0] != 'x' {
			return dst, errEscape
		}
		var err error
		if dst, err = hex.AppendDecode(dst, Raw(rest[1:3])); err != nil {
			return dst, errEscape
		}
		text = rest[3:]
	}
}
