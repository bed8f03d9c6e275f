package text

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/lookupgen/lookupgen/runtime/value"
)

// MaxDepth is how deeply JSON may nest.
const MaxDepth = 1000

// The scan functions take text and the position of a value, and return the
// position after it. If the text is not JSON they return ^position of the fault.

// tooDeep is the fault of text that nests past MaxDepth.
const tooDeep = -1 << 62

func syntaxError(text string, fault int) error {
	switch at := ^fault; {
	case fault == tooDeep:
		return fmt.Errorf("the JSON nests more than %d deep", MaxDepth)
	case at >= len(text):
		return errors.New("the JSON ends too soon")
	default:
		return fmt.Errorf("the JSON is not valid at byte %d, %s", at+1, value.Excerpt(value.Left(text[at:], 20)))
	}
}

func checkJSON(text string) error {
	end, _ := scanValue(text, skipSpace(text, 0), 0)
	return checkEnd(text, end)
}

// checkEnd checks that a scan succeeded and left nothing but space.
func checkEnd(text string, end int) error {
	if end >= 0 {
		end = skipSpace(text, end)
		if end == len(text) {
			return nil
		}
		end = ^end
	}
	return syntaxError(text, end)
}

func skipSpace(s string, i int) int {
	for i < len(s) && s[i] <= ' ' && (s[i] == ' ' || s[i] == '\t' || s[i] == '\n' || s[i] == '\r') {
		i++
	}
	return i
}

func isAt(s string, i int, c byte) bool { return uint(i) < uint(len(s)) && s[i] == c }

func scanValue(s string, i, depth int) (end int, found shape) {
	if i >= len(s) {
		return ^i, absent
	}
	switch s[i] {
	case '"':
		return scanString(s, i)
	case '{', '[':
		return scanNested(s, i, depth+1), jsonNested
	case 't':
		return scanWord(s, i, "true"), jsonLiteral
	case 'f':
		return scanWord(s, i, "false"), jsonLiteral
	case 'n':
		return scanWord(s, i, "null"), null
	}
	end = scanNumber(s, i)
	if end < 0 {
		if word := nonFiniteAt(s, i); word != "" {
			return i + len(word), jsonNonFinite
		}
	}
	return end, jsonLiteral
}

// nonFiniteAt returns the NaN or the infinity that stands at a position, if one does.
func nonFiniteAt(s string, i int) string {
	for _, word := range [...]string{"NaN", "Infinity", "-Infinity"} {
		if strings.HasPrefix(s[i:], word) {
			return word
		}
	}
	return ""
}

// quoteNonFinite makes JSON that any reader takes of a value that scanValue has passed.
func (r *Row) quoteNonFinite(s string) string {
	if !strings.Contains(s, "NaN") && !strings.Contains(s, "Infinity") {
		return s
	}
	grown := r.scratch
	for i := 0; i < len(s); {
		end := i + 1
		if s[i] == '"' {
			end, _ = scanString(s, i)
		}
		if word := nonFiniteAt(s, i); word != "" {
			grown, end = AppendJSONString(grown, word), i+len(word)
		} else {
			grown = append(grown, s[i:end]...)
		}
		i = end
	}
	return r.keep(grown)
}

// ValueEnd returns the position after the JSON value at a position of text. If that is not valid, it returns the
// position of its fault.
func ValueEnd(text string, at int) (end int, isValid bool) {
	end, _ = scanValue(text, at, 0)
	switch {
	case end == tooDeep:
		return at, false
	case end < 0:
		return ^end, false
	}
	return end, true
}

// scanSimple is scanValue for the usual values: a string without escapes, and a
// number without sign or exponent that something follows. For any other it returns 0.
func scanSimple(s string, i int) (end int, found shape) {
	if isAt(s, i, '"') {
		end = plainRun(s, i+1)
		if isAt(s, end, '"') {
			return end + 1, jsonString
		}
		return 0, absent
	}
	end = digitRun(s, i)
	if end == i || s[i] == '0' && end > i+1 {
		return 0, absent
	}
	if isAt(s, end, '.') {
		i, end = end+1, digitRun(s, end+1)
		if end == i {
			return 0, absent
		}
	}
	if end == len(s) || s[end]|0x20 == 'e' {
		return 0, absent
	}
	return end, jsonLiteral
}

// digitRun returns the position after the digits at i. It tests eight bytes at a time, which spares a mispredicted
// branch.
func digitRun(s string, i int) int {
	for ; i+8 <= len(s); i += 8 {
		word := binary.LittleEndian.Uint64(value.Raw(s[i:i+8])) ^ '0'*ones
		// A byte is no digit if it is now over 9.
		if hits := (word&^tops + (0x80-10)*ones | word) & tops; hits != 0 {
			return i + bits.TrailingZeros64(hits)/8
		}
	}
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	return i
}

func scanWord(s string, i int, word string) int {
	if !strings.HasPrefix(s[i:], word) {
		return ^i
	}
	return i + len(word)
}

func scanNumber(s string, i int) int {
	if isAt(s, i, '-') {
		i++
	}
	if isAt(s, i, '0') {
		i++
	} else {
		i = scanDigits(s, i)
	}
	if isAt(s, i, '.') {
		i = scanDigits(s, i+1)
	}
	if uint(i) < uint(len(s)) && s[i]|0x20 == 'e' {
		i++
		if isAt(s, i, '+') || isAt(s, i, '-') {
			i++
		}
		i = scanDigits(s, i)
	}
	return i
}

func scanDigits(s string, i int) int {
	if end := digitRun(s, i); end > i {
		return end
	}
	return ^i
}

// stopsIn sets the top bit of the first byte of a word that is a quote, a backslash or a control character, and perhaps
// those of later bytes. A subtraction sets the top bit of the first byte that is below what is subtracted.
func stopsIn(word uint64) uint64 {
	return ((word ^ '"'*ones - ones) | (word ^ '\\'*ones - ones) | (word - ' '*ones)) &^ word & tops
}

// plainRun returns the position of the next quote, backslash or control character. It tests eight bytes at a time.
func plainRun(s string, i int) int {
	for raw := value.Raw(s); i < len(raw) && len(raw) >= 8; i += 8 {
		// The last word overlaps the one before. What that has seen is shifted out, which brings in zeros, and they
		// stop it at the end.
		at := min(i, len(raw)-8)
		word := binary.LittleEndian.Uint64(raw[at:]) >> (uint(8*(i-at)) & 63)
		if hits := stopsIn(word); hits != 0 {
			return i + bits.TrailingZeros64(hits)/8
		}
	}
	for i < len(s) && s[i] != '"' && s[i] != '\\' && s[i] >= ' ' {
		i++
	}
	return i
}

func scanString(s string, i int) (end int, found shape) {
	for i, found = i+1, jsonString; ; found = jsonEscaped {
		i = plainRun(s, i)
		switch {
		case isAt(s, i, '"'):
			return i + 1, found
		case !isAt(s, i, '\\') || i+1 == len(s):
			return ^i, absent
		case strings.IndexByte(escapes, s[i+1]) >= 0:
			i += 2
		case unicodeEscape(s[i:]) >= 0:
			i += len(`\u0000`)
		default:
			return ^i, absent
		}
	}
}

const escapes, escaped = `"\/bfnrt`, "\"\\/\b\f\n\r\t"

// unicodeEscape returns the code of the \uXXXX that s starts with, or -1.
func unicodeEscape(s string) rune {
	if len(s) < 6 || s[:2] != `\u` {
		return -1
	}
	code, err := strconv.ParseUint(s[2:6], 16, 16)
	if err != nil {
		return -1
	}
	return rune(code)
}

// scanKey scans a key and its colon, and returns the key in its quotes and the position of the value.
func scanKey(s string, i int) (key string, found shape, end int) {
	if !isAt(s, i, '"') {
		return "", absent, ^i
	}
	end, found = scanString(s, i)
	if end < 0 {
		return "", absent, end
	}
	colon := skipSpace(s, end)
	if !isAt(s, colon, ':') {
		return "", absent, ^colon
	}
	return s[i:end], found, skipSpace(s, colon+1)
}

// nextItem steps over the comma before an item, unless it is the first. At the closer it steps over that.
func nextItem(s string, i int, first bool, closer byte) (at int, closed bool) {
	i = skipSpace(s, i)
	switch {
	case isAt(s, i, closer):
		return i + 1, true
	case first:
		return i, false
	case isAt(s, i, ','):
		return skipSpace(s, i+1), false
	}
	return ^i, true
}

func scanNested(s string, i, depth int) int {
	if depth > MaxDepth {
		return tooDeep
	}
	isObject := s[i] == '{'
	closer := s[i] + 2 // in ASCII, for both brackets
	i++
	for first := true; i >= 0; first = false {
		var closed bool
		if i, closed = nextItem(s, i, first, closer); closed {
			break
		}
		if isObject {
			_, _, i = scanKey(s, i)
		}
		if i >= 0 {
			i, _ = scanValue(s, i, depth)
		}
	}
	return i
}

var errSurrogate = errors.New(`it has a \u escape that is half of a surrogate pair`)

// unescape returns the text of a valid JSON string, given in its quotes.
func (r *Row) unescape(s string) (string, error) {
	text, err := appendUnescaped(r.scratch, s)
	if err != nil {
		return "", err
	}
	return r.keep(text), nil
}

func appendUnescaped(text []byte, s string) ([]byte, error) {
	for s = s[1 : len(s)-1]; ; {
		run := strings.IndexByte(s, '\\')
		if run < 0 {
			return append(text, s...), nil
		}
		text, s = append(text, s[:run]...), s[run:]
		code := unicodeEscape(s)
		switch {
		case code < 0:
			text, s = append(text, escaped[strings.IndexByte(escapes, s[1])]), s[2:]
		case !utf16.IsSurrogate(code):
			text, s = utf8.AppendRune(text, code), s[6:]
		default:
			code = utf16.DecodeRune(code, unicodeEscape(s[6:]))
			if code == utf8.RuneError {
				return nil, errSurrogate
			}
			text, s = utf8.AppendRune(text, code), s[12:]
		}
	}
}
