// Package lists holds the functions of expressions that take or make a list of strings. A function that makes one
// appends it to the vector that it is given, as a single row.
package lists

import (
	"strings"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Strings is a vector of lists of strings.
type Strings = column.List[column.Bytes]

// Split appends the parts of s between separators. The empty separator gives each character.
func Split(out *Strings, s, separator string) {
	if s == "" {
		out.Elems.Append("")
	} else {
		for part := range strings.SplitSeq(s, separator) {
			out.Elems.Append(part)
		}
	}
	out.EndAt(out.Elems.Len(), column.Known)
}

// Whole appends the list of s alone.
func Whole(out *Strings, s string) {
	out.Elems.Append(s)
	out.EndAt(out.Elems.Len(), column.Known)
}

// Join returns the elements that are not NULL, with a separator between them.
func Join(e *value.Eval, list column.Ref[Strings], separator string) string {
	text, elements, isFirst := e.Buffer(), &list.In.Elems, true
	for at, end := list.In.Span(list.Row); at < end && !e.Exceeds(len(text)); at++ {
		if elements.IsNull(at) {
			continue
		}
		if !isFirst {
			text = append(text, separator...)
		}
		text, isFirst = append(text, elements.At(at)...), false
	}
	return e.Keep(text)
}

// HasOnlyNulls reports whether a list has elements, and all of them are NULL.
func HasOnlyNulls(list column.Ref[Strings]) bool {
	from, to := list.In.Span(list.Row)
	for at := from; at < to; at++ {
		if !list.In.Elems.IsNull(at) {
			return false
		}
	}
	return from < to
}

// Missing is value.Missing for a nested column. It appends NULL, so that the failed row still has a place.
func Missing(e *value.Eval, out column.Vector, name string) {
	value.Missing[bool](e, name)
	out.AppendNull()
}
