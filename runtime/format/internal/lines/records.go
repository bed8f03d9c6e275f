package lines

import (
	"strings"

	"github.com/lookupgen/lookupgen/runtime/internal/linepos"

	"github.com/lookupgen/lookupgen/internal/linebreak"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// Record locates a JSON record in its block, and gives its position in its file.
type Record struct {
	From, To int
	Position int64
}

// Records returns the records in a block of a JSON file.
func (b *Block) Records() []Record {
	if b.framed != nil {
		return *b.framed
	}
	return recordsOfLines(b.Text, 0, b.Line)
}

// Count implements flow.Split for a block of JSON.
func (b *Block) Count() int64 {
	if b.Messages != nil {
		return int64(len(b.Messages.All))
	}
	return int64(len(b.Records()))
}

// recordsOfLines returns the records in s after from, which is the start of a line. Each line that is not blank is a
// record, unless it has several objects, which are then a record each.
func recordsOfLines(s string, from int, number int64) (records []Record) {
	hasCR := strings.Contains(s[from:], "\r")
	for ; from < len(s); number++ {
		line := firstLine(s[from:], hasCR)
		objects := objectsOf(line)
		for before, object := range objects {
			records = append(records, Record{from + object.From, from + object.To, linepos.Of(number, int64(before))})
		}
		if objects == nil && !IsBlank(line) {
			records = append(records, Record{from, from + len(line), linepos.Of(number, 0)})
		}
		from = linebreak.After(s, from+len(line))
	}
	return records
}

func firstLine(s string, hasCR bool) string {
	if hasCR {
		return linebreak.FirstLine(s)
	}
	line, _, _ := strings.Cut(s, "\n")
	return line
}

// objectsOf returns nil unless a line is several valid objects, one after another.
func objectsOf(line string) (objects []Record) {
	if !hasAdjoiningBraces(line) {
		return nil
	}
	for end := 0; ; {
		start := len(line) - len(strings.TrimLeft(line[end:], " \t"))
		if start == len(line) && len(objects) > 1 {
			return objects
		}
		var isValid bool
		if end, isValid = text.ValueEnd(line, start); !isValid || line[start] != '{' {
			return nil
		}
		objects = append(objects, Record{From: start, To: end})
	}
}

func hasAdjoiningBraces(line string) bool {
	for {
		before, after, found := strings.Cut(line, "{")
		if !found || strings.HasSuffix(strings.TrimRight(before, " \t"), "}") {
			return found
		}
		line = after
	}
}

// IsBlank reports whether a line has only spaces.
func IsBlank(line string) bool {
	return line == "" || line[0] != '{' && strings.Trim(line, " \t") == ""
}
