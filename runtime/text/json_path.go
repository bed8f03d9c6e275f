package text

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/value"
)

// A path into JSON is one of DuckDB's three kinds: $.a[0] in JSONPath, /a/0 as a JSON Pointer, or else one key.

type stepKind uint8

const (
	keyStep      stepKind = iota
	indexStep             // from the end if it is negative
	pointerStep           // a key of an object, or an index of an array
	everyMember           // .*
	everyElement          // [*]
	everyLevel            // .. is the value and all that it holds, at any depth
	everyInner            // .** is the same without the value itself
)

type pathStep struct {
	kind  stepKind
	key   string
	index int64
}

// pastTheEnd is an index that no array has.
const pastTheEnd = 1 << 62

// path is the steps that are left of a path. They are read as they are needed, so a path may come from a column.
type path struct {
	whole, rest string
}

func newPath(text string) path { return path{text, strings.TrimPrefix(text, "$")} }

// next reads a step, and returns the path after it. It fails the row if the path is not well formed.
func (p path) next(e *value.Eval) (step pathStep, after path) {
	isValid := true
	switch {
	case p.whole[0] == '/':
		step, p.rest = nextToken(e, p.rest[1:])
	case p.whole[0] != '$':
		step, p.rest = pathStep{kind: keyStep, key: p.rest}, ""
	case p.rest[0] == '.':
		step, p.rest, isValid = nextMember(e, p.rest[1:])
	default:
		step, p.rest, isValid = nextIndex(p.rest)
	}
	if !isValid {
		e.Failf("%s is not a path like $.name[0]", value.Excerpt(p.whole))
		p.rest = ""
	}
	return step, p
}

// nextToken reads a step of a JSON Pointer.
func nextToken(e *value.Eval, s string) (step pathStep, rest string) {
	token, _, _ := strings.Cut(s, "/")
	step = pathStep{kind: pointerStep, key: token, index: pastTheEnd}
	if strings.Contains(token, "~") {
		step.key = value.Replace(e, value.Replace(e, token, "~1", "/"), "~0", "~")
	} else if isDigits(token) && (token[0] != '0' || token == "0") {
		step.index, _ = strconv.ParseInt(token, 10, 64)
	}
	return step, s[len(token):]
}

// nextMember reads what follows a dot.
func nextMember(e *value.Eval, s string) (step pathStep, rest string, isValid bool) {
	switch {
	case strings.HasPrefix(s, "**"), strings.HasPrefix(s, ".*"):
		return pathStep{kind: everyInner}, s[2:], true
	case strings.HasPrefix(s, "*"):
		return pathStep{kind: everyMember}, s[1:], true
	case strings.HasPrefix(s, ".["):
		return pathStep{kind: everyLevel}, s[1:], true
	case strings.HasPrefix(s, "."):
		return pathStep{kind: everyLevel}, s, true
	case strings.HasPrefix(s, `"`):
		return nextQuoted(e, s)
	}
	end := strings.IndexAny(s, ".[")
	if end < 0 {
		end = len(s)
	}
	return pathStep{kind: keyStep, key: s[:end]}, s[end:], end > 0
}

// nextQuoted reads a key in double quotes, in which a backslash escapes a quote or a backslash.
func nextQuoted(e *value.Eval, s string) (step pathStep, rest string, isValid bool) {
	key := e.Buffer()
	for i := 1; i < len(s); i++ {
		if s[i] == '"' {
			return pathStep{kind: keyStep, key: e.Keep(key)}, s[i+1:], true
		}
		if s[i] == '\\' && (isAt(s, i+1, '"') || isAt(s, i+1, '\\')) {
			i++
		}
		key = append(key, s[i])
	}
	return step, "", false
}

// nextIndex reads [2], [*], or an index from the end: [-1] or [#-1].
func nextIndex(s string) (step pathStep, rest string, isValid bool) {
	inside, rest, isClosed := strings.Cut(s[1:], "]")
	isValid = s[0] == '[' && isClosed
	switch {
	case inside == "*":
		return pathStep{kind: everyElement}, rest, isValid
	case inside == "#":
		return pathStep{kind: indexStep, index: pastTheEnd}, rest, isValid
	case strings.HasPrefix(inside, "#-"):
		inside = inside[1:]
	}
	if !isDigits(strings.TrimPrefix(inside, "-")) {
		return step, "", false
	}
	index, _ := strconv.ParseInt(inside, 10, 64) // one that is out of range is past either end
	return pathStep{kind: indexStep, index: index}, rest, isValid
}

// CheckPath returns an error if a path is not well formed, and reports whether it may find several values.
func CheckPath(text string) (hasWildcard bool, err error) {
	var e value.Eval
	wildcards, descents := 0, 0
	for p := newPath(text); p.rest != ""; {
		var step pathStep
		step, p = p.next(&e)
		wildcards += int(value.IntFromBool(step.kind >= everyMember))
		descents += int(value.IntFromBool(step.kind >= everyLevel))
	}
	// Each descent multiplies the work by the depth of the document.
	if descents > 1 {
		return true, fmt.Errorf("%s has .. or .** more than once", value.Excerpt(text))
	}
	return wildcards > 0, e.Finish()
}
