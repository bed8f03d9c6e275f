package lists

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Pattern is a regular expression for ExtractAll.
type Pattern struct {
	search *regexp.Regexp
	// afterOne matches the pattern right after the first character of a text. DuckDB counts an empty match that
	// directly follows another match, which package regexp skips. It is nil if no match is ever empty.
	afterOne *regexp.Regexp
}

// MustPattern compiles a regular expression that the generator has checked.
func MustPattern(text string) *Pattern {
	p := &Pattern{search: regexp.MustCompile(text)}
	if parsed, _ := syntax.Parse(text, syntax.Perl); mayBeEmpty(parsed) {
		// This fails only for a pattern at the very limit of size, which then does without those matches.
		p.afterOne, _ = regexp.Compile(`\A(?s:.)(?:` + parsed.String() + `)`)
	}
	return p
}

// CompilePattern compiles a regular expression that nothing has checked.
func CompilePattern(text string) (*Pattern, error) {
	if _, err := regexp.Compile(text); err != nil {
		return nil, err
	}
	return MustPattern(text), nil
}

func mayBeEmpty(r *syntax.Regexp) bool {
	switch r.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return false
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return !slices.ContainsFunc(r.Sub, func(part *syntax.Regexp) bool { return !mayBeEmpty(part) })
	case syntax.OpAlternate:
		return slices.ContainsFunc(r.Sub, mayBeEmpty)
	case syntax.OpRepeat:
		return r.Min == 0 || mayBeEmpty(r.Sub[0])
	}
	return true
}

// ExtractAll appends a group of each match, which is NULL where the group takes no part in the match.
func ExtractAll(e *value.Eval, out *Strings, s string, pattern *Pattern, group int64) {
	matches := pattern.matches(e, s, group)
	for i, match := range matches {
		appendGroup(&out.Elems, s, match, group)
		from, to := match[0], match[1]
		if pattern.afterOne == nil || from == to || i+1 < len(matches) && matches[i+1][0] == to {
			continue
		}
		_, size := utf8.DecodeLastRuneInString(s[:to])
		if empty := pattern.afterOne.FindStringSubmatchIndex(s[to-size:]); empty != nil {
			empty[0] = size
			appendGroup(&out.Elems, s[to-size:], empty, group)
		}
	}
	out.EndAt(out.Elems.Len(), column.Known)
}

// matches returns the positions of the groups of each match. A negative group has no matches.
func (p *Pattern) matches(e *value.Eval, s string, group int64) [][]int {
	if group < 0 {
		return nil
	}
	const sliceSize, groupSize = 24, 16
	matchSize := sliceSize + groupSize*(p.search.NumSubexp()+1)
	matches := p.search.FindAllStringSubmatchIndex(s, value.MaxBuilt/matchSize+1)
	if matches != nil && group > int64(p.search.NumSubexp()) {
		e.Failf("the pattern has no group %d", group)
		return nil
	} else if e.Exceeds(len(matches) * matchSize) {
		return nil
	}
	return matches
}

func appendGroup(to *column.Bytes, s string, match []int, group int64) {
	if from, end := match[2*group], match[2*group+1]; from < 0 {
		to.AppendNull()
	} else {
		to.Append(s[from:end])
	}
}
