package csvtext

import (
	"errors"
	"strings"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/linebreak"
)

// WholeRecords returns how much of text, which starts with a record, is whole records.
func (s *Syntax) WholeRecords(text string) int {
	switch {
	case s.EscapesEverywhere() && s.Quote != 0:
		return s.scanWhole(text)
	case s.EscapesEverywhere():
		return s.lastUnescapedBreak(text)
	case s.Quote == 0:
		return linebreak.AfterLast(text)
	}
	return s.lastUnquotedBreak(text)
}

func (s *Syntax) scanWhole(text string) (whole int) {
	r := Record{Syntax: *s}
	for {
		end := whole + r.Scan(text[whole:])
		if end == len(text) {
			return whole
		}
		whole = linebreak.After(text, end)
	}
}

func (s *Syntax) lastUnescapedBreak(text string) int {
	for at := len(text) - 1; at >= 0; at-- {
		if !s.isBreak(text[at]) {
			continue
		}
		end := at + 1
		if at > 0 && text[at] == '\n' && text[at-1] == '\r' && !s.KeepsCR {
			at--
		}
		if !s.isEscaped(text, 0, at) {
			return end
		}
	}
	return 0
}

// lastUnquotedBreak steps from quote to quote, so text without any costs one search.
func (s *Syntax) lastUnquotedBreak(text string) int {
	// outside is where the current stretch outside quotes starts, and safe is a record's end before it.
	outside, safe := 0, 0
	for at := 0; ; {
		next := strings.IndexByte(text[at:], s.Quote)
		if next < 0 {
			return lastBreak(text, outside, len(text), safe)
		}
		at += next
		before := at
		for before > 0 && text[before-1] == ' ' && s.Separator != ' ' {
			before--
		}
		if before > 0 && text[before-1] != s.Separator && text[before-1] != '\n' && text[before-1] != '\r' {
			at++
			continue
		}
		safe = lastBreak(text, outside, at, safe)
		end, _ := s.closingQuote(text, at)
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

// SettleLineBreak sets KeepsCR from the start of a file. MySQL's records end in LF, unless all of them end in CRLF, or
// a NULL does.
func (s *Syntax) SettleLineBreak(start string) {
	if s.Dialect != connector.MySQLDialect || !s.EscapesEverywhere() {
		return
	}
	const mostRecords = 100
	r := Record{Syntax: *s}
	r.KeepsCR = true
	var withCR, without int
	for range mostRecords {
		end := r.Scan(start)
		if end == len(start) {
			break
		}
		switch {
		case errors.Is(r.Fault, errNullAndCR):
			return
		case strings.HasSuffix(start[:end], "\r"):
			withCR++
		case end > 0:
			without++
		}
		start = start[end+1:]
	}
	s.KeepsCR = without > 0 || withCR == 0
}

// HidesRows reports whether a record with line breaks would be several rows of width fields if its quotes were plain
// text.
func (r *Record) HidesRows(raw string, width int) bool {
	if r.Breaks == 0 || width < 2 {
		return false
	}
	for rest := strings.TrimRight(raw, "\r\n"); rest != ""; {
		line := linebreak.FirstLine(rest)
		if strings.Count(line, string(rune(r.Separator))) != width-1 {
			return false
		}
		rest = rest[linebreak.After(rest, len(line)):]
	}
	return true
}
