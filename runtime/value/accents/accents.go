// Package accents strips accents from text. It is apart from package value, so that only the jobs which use it link
// Unicode's tables of decompositions.
package accents

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/lookupgen/lookupgen/runtime/value"
)

// Strip decomposes the characters of s, drops the marks, and composes what is left.
func Strip(e *value.Eval, s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return s
	}
	text, hasJamo := e.Buffer(), false
	start := len(text)
	for at, r := range s {
		parts := value.View(norm.NFD.PropertiesString(s[at:]).Decomposition())
		if parts == "" && !unicode.IsMark(r) {
			text = utf8.AppendRune(text, r)
		}
		for _, part := range parts {
			if !unicode.IsMark(part) {
				text = utf8.AppendRune(text, part)
			}
		}
		hasJamo = hasJamo || r >= firstJamo && r <= lastJamo
	}
	// Without marks, only the letters of a Korean syllable compose.
	if hasJamo {
		text = append(text[:start], norm.NFC.Bytes(text[start:])...)
	}
	return e.Keep(text)
}

const firstJamo, lastJamo = 0x1100, 0x11FF
