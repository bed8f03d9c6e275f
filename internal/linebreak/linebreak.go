// Package linebreak finds line breaks as an editor does: LF, CRLF, or CR alone.
package linebreak

import "strings"

// Count returns the number of line breaks in text.
func Count(text string) int64 {
	breaks := strings.Count(text, "\n")
	if strings.IndexByte(text, '\r') >= 0 {
		breaks += strings.Count(text, "\r") - strings.Count(text, "\r\n")
	}
	return int64(breaks)
}

// AfterLast returns the position after the last line break of text, or 0.
func AfterLast(text string) int { return strings.LastIndexAny(text, "\r\n") + 1 }

// After returns the position after the line break at i, which may be the end of text.
func After(text string, i int) int {
	if i+1 < len(text) && text[i] == '\r' && text[i+1] == '\n' {
		return i + 2
	}
	return min(i+1, len(text))
}

// FirstLine returns text up to its first line break.
func FirstLine(text string) string {
	// A bounded look for LF keeps a file that has only CRs from being searched to its end for each line.
	const window = 1024
	for from := 0; from < len(text); from += window {
		part, _, ends := strings.Cut(text[from:min(from+window, len(text))], "\n")
		if part, _, cut := strings.Cut(part, "\r"); cut || ends {
			return text[:from+len(part)]
		}
	}
	return text
}
