package value

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Lower returns s in lower case. It is also how nocase strings are compared.
func Lower(e *Eval, s string) string { return mapRunes(e, s, unicode.ToLower) }

// Upper returns s in upper case.
func Upper(e *Eval, s string) string {
	return mapRunes(e, s, func(r rune) rune {
		if r == 'ß' { // as DuckDB
			return 'ẞ'
		}
		return unicode.ToUpper(r)
	})
}

func mapRunes(e *Eval, s string, change func(rune) rune) string {
	text := e.scratch
	for _, r := range s {
		text = utf8.AppendRune(text, change(r))
	}
	return e.keep(text)
}

// Concat joins strings.
func Concat(e *Eval, parts ...string) string {
	text := e.scratch
	for _, part := range parts {
		if e.Exceeds(len(text) + len(part)) {
			return ""
		}
		text = append(text, part...)
	}
	return e.keep(text)
}

// Length counts the characters of s.
func Length(s string) int64 { return int64(utf8.RuneCountInString(s)) }

func isSpace(r rune) bool { return unicode.Is(unicode.Zs, r) }

// Trim removes the spaces around s; tabs and line breaks stay.
func Trim(s string) string { return strings.TrimFunc(s, isSpace) }

// TrimLeft removes the spaces before s.
func TrimLeft(s string) string { return strings.TrimLeftFunc(s, isSpace) }

// TrimRight removes the spaces after s.
func TrimRight(s string) string { return strings.TrimRightFunc(s, isSpace) }

// Substr returns length characters from start, which counts from 1, or from the
// end if negative. A negative length takes the characters before start.
func Substr(s string, start, length int64) string {
	const far = 1 << 40 // past any string, and safe to add
	start, length = min(max(start, -far), far), min(max(length, -4*far), 4*far)
	from := start - 1
	if start < 0 {
		from = Length(s) + start
	}
	to := from + length
	if length < 0 {
		from, to = to, from
	}
	s = s[runeOffset(s, from):]
	return s[:runeOffset(s, to-max(from, 0))]
}

// Left returns the first n characters, or all but the last -n.
func Left(s string, n int64) string {
	if n < 0 {
		n += Length(s)
	}
	return s[:runeOffset(s, n)]
}

// Right returns the last n characters, or all but the first -n.
func Right(s string, n int64) string {
	if n < 0 {
		return s[runeOffset(s, -(n+1)+1):]
	}
	return s[runeOffset(s, Length(s)-n):]
}

// runeOffset returns where character n of s starts, within the bounds of s.
func runeOffset(s string, n int64) int {
	for offset := range s {
		if n <= 0 {
			return offset
		}
		n--
	}
	return len(s)
}

// Strpos returns the position of part in s from 1, or 0 if it is absent.
func Strpos(s, part string) int64 {
	before, _, found := strings.Cut(s, part)
	if !found {
		return 0
	}
	return Length(before) + 1
}

// Replace replaces every old in s.
func Replace(e *Eval, s, old, replacement string) string {
	if old == "" {
		return s
	}
	text := e.scratch
	for {
		before, after, found := strings.Cut(s, old)
		text = append(text, before...)
		if !found || e.Exceeds(len(text)) {
			return e.keep(text)
		}
		text, s = append(text, replacement...), after
	}
}

// SplitPart returns part n of s, counted from 1, or from the end if negative.
func SplitPart(s, separator string, n int64) string {
	if n < 0 && separator == "" {
		n += Length(s) + 1
	} else if n < 0 {
		n += int64(strings.Count(s, separator)) + 2
	}
	for part := range strings.SplitSeq(s, separator) {
		n--
		if n == 0 {
			return part
		}
	}
	return ""
}

// Like reports whether s matches a pattern in which % is any text and _ any character.
func Like(s, pattern string) bool {
	// After a mismatch, the last % takes one more character.
	var retryText, retryPattern string
	canRetry := false
	for s != "" {
		switch {
		case pattern != "" && pattern[0] == '%':
			pattern = pattern[1:]
			retryText, retryPattern, canRetry = s, pattern, true
		case pattern != "" && pattern[0] == '_':
			s, pattern = s[runeOffset(s, 1):], pattern[1:]
		case pattern != "" && pattern[0] == s[0]:
			s, pattern = s[1:], pattern[1:]
		case canRetry:
			retryText = retryText[runeOffset(retryText, 1):]
			s, pattern = retryText, retryPattern
		default:
			return false
		}
	}
	return strings.TrimLeft(pattern, "%") == ""
}

// RegexpMatches reports whether pattern matches anywhere in s.
func RegexpMatches(s string, pattern *regexp.Regexp) bool { return pattern.MatchString(s) }

// RegexpExtract returns a group of the first match, or the empty string.
func RegexpExtract(s string, pattern *regexp.Regexp, group int64) string {
	groups := pattern.FindStringSubmatch(s)
	if group < 0 || group >= int64(len(groups)) {
		return ""
	}
	return groups[group]
}

// RegexpReplace replaces the first match, or every one. In replacement, \1 is a group.
func RegexpReplace(e *Eval, s string, pattern *regexp.Regexp, replacement string, every bool) string {
	most := 1
	if every {
		most = -1
	}
	text, done := e.scratch, 0
	for _, match := range pattern.FindAllStringSubmatchIndex(s, most) {
		text, done = append(text, s[done:match[0]]...), match[1]
		for i := 0; i < len(replacement) && !e.Exceeds(len(text)); i++ {
			if replacement[i] != '\\' || i+1 == len(replacement) {
				text = append(text, replacement[i])
				continue
			}
			i++
			if group := int(replacement[i] - '0'); group > 9 {
				text = append(text, replacement[i])
			} else if 2*group < len(match) && match[2*group] >= 0 {
				text = append(text, s[match[2*group]:match[2*group+1]]...)
			}
		}
	}
	return e.keep(append(text, s[done:]...))
}
