package lines

import (
	"errors"
	"strings"

	"github.com/lookupgen/lookupgen/internal/linebreak"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// framer finds the records in JSON that is not one object a line. The records are the file's top-level values, with
// each array replaced by its elements. An invalid record is framed too if its end can be found, so that it can become a
// reject.
type framer struct {
	inArray bool
	// indent is the width of the current line so far, or -1 once a record has been on it.
	indent int
}

// frames is the records at the start of some text.
type frames struct {
	records []Record
	// length is how much of the text the records take, including what stands between them. next is the framer for the
	// rest.
	length int
	next   framer
	// err is set if no record can be found after length.
	err error
}

var (
	errShort = errors.New("the text ends in a record")
	errLost  = errors.New("the JSON is not valid here, and where its next object starts cannot be told")
)

// longestToken bounds how far from the end of some text a fault can be, if the only cause is that the text is cut
// short.
const longestToken = len("-Infinity")

// frame returns the whole records of some text, in the memory of spare. Unless isLast is set, more text follows.
func (f framer) frame(s string, isLast bool, spare []Record) frames {
	found := frames{records: spare[:0]}
	for {
		found.length = f.skipBetween(s, found.length)
		found.next = f
		if found.length == len(s) {
			return found
		}
		end, err := f.recordEnd(s, found.length, isLast)
		if err != nil {
			if isLast || !errors.Is(err, errShort) {
				found.err = errLost
			}
			return found
		}
		if end-found.length > maxRecordBytes {
			found.err = errLong
			return found
		}
		found.records = append(found.records, Record{From: found.length, To: end})
		found.length, f.indent = end, -1
	}
}

// skipBetween returns where the next record starts.
func (f *framer) skipBetween(s string, at int) int {
	for ; at < len(s); at++ {
		switch c := s[at]; {
		case c == '\n' || c == '\r':
			f.indent = 0
			continue
		case c == '[' && !f.inArray, c == ']':
			f.inArray = c == '['
		case c != ' ' && c != '\t' && c != ',':
			return at
		}
		if f.indent >= 0 {
			f.indent++
		}
	}
	return at
}

func (f *framer) recordEnd(s string, start int, isLast bool) (int, error) {
	end, isValid := text.ValueEnd(s, start)
	isNested, mayGoOn := s[start] == '{' || s[start] == '[', end+longestToken > len(s)
	switch {
	case isValid && isNested:
		return end, nil
	case mayGoOn && !isLast:
		return 0, errShort
	case !isNested:
		return f.strayEnd(s, start, isLast)
	}
	damagedEnd, err := f.damagedEnd(s, start, end)
	if errors.Is(err, errShort) && isLast && mayGoOn {
		damagedEnd, err = len(s), nil
	}
	if err != nil {
		return 0, err
	}
	return start + len(strings.TrimRight(s[start:damagedEnd], " \t\r\n,")), nil
}

// strayEnd finds the end of a record that is neither an object nor an array: another value, or some words. Stray
// members and braces are the remains of an object that was closed too soon.
func (f *framer) strayEnd(s string, start int, isLast bool) (int, error) {
	from, enders := start, ",]\r\n"
	if s[start] == '"' {
		var isValid bool
		if from, isValid = text.ValueEnd(s, start); !isValid {
			return 0, errLost
		}
	} else if !f.inArray && f.indent >= 0 && s[start] != '}' {
		enders = "\r\n"
	}
	length := strings.IndexAny(s[from:], enders)
	switch {
	case length < 0 && !isLast:
		return 0, errShort
	case length < 0:
		length = len(s) - from
	}
	if isLine := enders == "\r\n"; !isLine && strings.ContainsAny(s[from:from+length], `{}[":`) {
		return 0, errLost
	}
	return from + length, nil
}

// damagedEnd finds the end of an invalid object or array. The record ends where its brackets close. Failing that, it
// ends before a line that is indented no further than the record, and that starts another record or ends the array.
func (f *framer) damagedEnd(s string, start, fault int) (int, error) {
	depth, inString, indent := 0, false, f.indent
	if fault == start { // The record nests too deeply, and so would each of its lines.
		indent = -1
	}
	for at := start; at < len(s); at++ {
		switch c := s[at]; {
		case c == '\n' || c == '\r':
			inString = false // No string holds a line break.
			first := strings.TrimLeft(s[at+1:], " \t,")
			if first == "" || len(s)-len(first)-(at+1) > indent {
				continue
			}
			switch {
			case first[0] == '"', strings.HasSuffix(strings.TrimRight(s[start:at], " \t\r\n"), "["):
				indent = -1 // its parts are not indented, so an inner object would pass for a record
			case first[0] == '{' || first[0] == ']':
				return at, nil
			}
		case inString && at > fault && c == '}' && strings.HasPrefix(strings.TrimLeft(s[at+1:], " ,"), "{"):
			return 0, errLost // a stray quote has made a string of what stands between two records
		case inString && c == '\\':
			at++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
			if depth == 0 {
				return at + 1, nil
			}
		}
	}
	return 0, errShort
}

// needsFraming reports whether the start of a file shows that its records are not a line each.
func needsFraming(start string) bool {
	const linesLookedAt = 16
	rest := strings.TrimLeft(start, " \t\r\n")
	first := strings.TrimSpace(linebreak.FirstLine(rest))
	if strings.HasPrefix(first, "[") || first == "{" {
		return true
	}
	if strings.Contains(first, "}{") && !isObject(first) {
		end, isValid := text.ValueEnd(first, 0)
		if isValid && strings.HasPrefix(first[end:], "{") || len(first) == len(strings.TrimSpace(rest)) {
			return true
		}
	}
	for range linesLookedAt {
		line := strings.TrimRight(linebreak.FirstLine(rest), " \t")
		if strings.HasPrefix(line, "{") && !strings.HasSuffix(line, "}") {
			end, isValid := text.ValueEnd(rest, 0)
			isUnfinished := !isValid && end+longestToken > len(rest)
			if end > len(line) && (isValid || isUnfinished) || isValid && line[end:] == "," {
				return true
			}
		}
		rest = strings.TrimLeft(rest[len(line):], " \t\r\n")
	}
	return false
}

// isObject reports whether a line is a whole JSON object, to which nothing more can belong.
func isObject(line string) bool {
	if !strings.HasSuffix(line, "}") {
		return false
	}
	end, isValid := text.ValueEnd(line, len(line)-len(strings.TrimLeft(line, " \t")))
	return isValid && end == len(line)
}
