package text

import (
	"strings"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// What is extracted is a part of the document's own text. The document is scanned only as far as that part.

// children walks the members of an object or the elements of an array.
type children struct {
	text string
	at   int
	// key is in its quotes, and is empty in an array.
	key, value string
}

// childrenOf takes a value with no space before it. A scalar has no children.
func childrenOf(json string) children {
	if !isAt(json, 0, '{') && !isAt(json, 0, '[') {
		return children{}
	}
	return children{text: json, at: 1}
}

// next moves to the next child. It fails the row if the text is not JSON.
func (c *children) next(e *value.Eval) bool {
	if c.text == "" {
		return false
	}
	closer := c.text[0] + 2 // in ASCII, for both brackets
	start, closed := nextItem(c.text, c.at, c.at == 1, closer)
	if !closed && closer == '}' {
		c.key, _, start = scanKey(c.text, start)
	}
	c.at = start
	if !closed && start >= 0 {
		c.at, _ = scanValue(c.text, start, 1)
	}
	if c.at < 0 {
		e.Failf("%v", syntaxError(c.text, c.at))
		return false
	}
	c.value = c.text[start:c.at]
	return !closed
}

// child returns the value that a step without a wildcard finds, or the empty string. Of equal keys the first counts.
func child(e *value.Eval, json string, step pathStep) string {
	walk := childrenOf(json)
	switch {
	case isAt(json, 0, '{') && step.kind != indexStep:
		for walk.next(e) {
			if unquoted(e, walk.key) == step.key {
				return walk.value
			}
		}
	case isAt(json, 0, '[') && step.kind != keyStep:
		if step.index < 0 {
			for counted := walk; counted.next(e); {
				step.index++
			}
		}
		for ; step.index >= 0 && walk.next(e); step.index-- {
			if step.index == 0 {
				return walk.value
			}
		}
	}
	return ""
}

// unquoted returns the text of a valid JSON string.
func unquoted(e *value.Eval, json string) string {
	if strings.IndexByte(json, '\\') < 0 {
		return json[1 : len(json)-1]
	}
	text, err := appendUnescaped(e.Buffer(), json)
	if err != nil {
		e.Failf("cannot read the JSON string %s: %v", value.Excerpt(json), err)
		return ""
	}
	return e.Keep(text)
}

func trimJSON(json string) string { return strings.Trim(json, " \t\r\n") }

// Extract returns the JSON at a path, which is not known if there is none.
func Extract(e *value.Eval, json, at string) (_ string, known bool) {
	json = trimJSON(json)
	for p := newPath(at); p.rest != ""; {
		var step pathStep
		step, p = p.next(e)
		if step.kind >= everyMember {
			e.Failf("the path %s has a wildcard, which only a constant path may have", value.Excerpt(at))
		}
		json = child(e, json, step)
	}
	return json, json != ""
}

// ExtractElement returns an element of a JSON array, counted from 0, or from the end if index is negative.
func ExtractElement(e *value.Eval, json string, index int64) (_ string, known bool) {
	json = child(e, trimJSON(json), pathStep{kind: indexStep, index: index})
	return json, json != ""
}

// Unquote returns the text of a JSON string, and any other JSON as it is written. JSON's null is not known.
func Unquote(e *value.Eval, json string) (_ string, known bool) {
	if !isAt(json, 0, '"') {
		return json, json != "null"
	}
	if end, _ := scanString(json, 0); end != len(json) {
		e.Failf("%v", checkEnd(json, end))
		return "", false
	}
	return unquoted(e, json), true
}

// ExtractAll appends the list of the JSON values that a path with wildcards finds. The path has passed CheckPath.
func ExtractAll(e *value.Eval, out *column.List[column.Bytes], json, at string) {
	found := extraction{e, &out.Elems, len(out.Elems.Data)}
	found.add(trimJSON(json), newPath(at))
	out.EndAt(out.Elems.Len(), column.Known)
}

// extraction collects values at the end of a vector, whose data had so many bytes before.
type extraction struct {
	e      *value.Eval
	into   *column.Bytes
	before int
}

func (x extraction) add(json string, p path) {
	if json == "" || x.e.Failed() {
		return
	} else if p.rest == "" {
		if !x.e.Exceeds(len(x.into.Data) - x.before + len(json)) {
			x.into.Append(json)
		}
		return
	}
	switch step, after := p.next(x.e); {
	case step.kind < everyMember:
		x.add(child(x.e, json, step), after)
	case step.kind >= everyLevel:
		x.addByLevel(json, after, step.kind == everyLevel)
	case (step.kind == everyMember) == isAt(json, 0, '{'):
		for walk := childrenOf(json); walk.next(x.e); {
			x.add(walk.value, after)
		}
	}
}

// addByLevel follows a path from each value inside json, the outer ones first.
func (x extraction) addByLevel(json string, p path, includesItself bool) {
	if includesItself {
		x.add(json, p)
	}
	const usual = 64
	waiting := append(make([]string, 0, usual), json)
	for i := 0; i < len(waiting); i++ {
		for walk := childrenOf(waiting[i]); walk.next(x.e); {
			x.add(walk.value, p)
			if isAt(walk.value, 0, '{') || isAt(walk.value, 0, '[') {
				waiting = append(waiting, walk.value)
			}
		}
	}
}
