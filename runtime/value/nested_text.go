package value

import "strings"

// QuotePart returns a part of a list, a struct or a map as it stands in the text of the whole. It is in single quotes
// if it could be taken for anything else.
func QuotePart(e *Eval, s string) string {
	const blanks = " \t\n\v\f\r"
	if s != "" && strings.Trim(s, blanks) == s && !strings.ContainsAny(s, `"'(),:=[]{}`) &&
		!strings.EqualFold(s, "null") {
		return s
	}
	return e.keep(AppendSingleQuoted(e.scratch, s))
}

// AppendSingleQuoted appends s in single quotes, with a backslash before each quote and backslash of its own.
func AppendSingleQuoted(dst []byte, s string) []byte {
	dst = append(dst, '\'')
	for _, c := range Raw(s) {
		if c == '\'' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return append(dst, '\'')
}
