package text

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// object finds cells among the members of a JSON object.
type object struct {
	exact, folded map[string]*member
	// order is the members of the last object scanned. Most files repeat it, and
	// then one comparison of bytes takes the place of scanning and looking up a key.
	order []step
}

// member is a key that some column's field names.
type member struct {
	name  string
	cells []*Cell
	inner *object // for fields that are paths through it
}

type step struct {
	lead   []byte  // from the end of the value before to the start of this one
	member *member // nil if no column wants it
	folded bool

	// head is all of a lead of up to 16 bytes.
	head
	// only is the member's one cell, if there is no more to do than to set it.
	only *Cell
}

func (at *step) setLead(lead string) {
	at.lead = append(at.lead[:0], lead...)
	at.head = headOf(lead)
}

func (at *step) leads(s string) bool {
	if len(s) < 16 || len(at.lead) > 16 {
		return strings.HasPrefix(s, value.View(at.lead))
	}
	return at.startsAt(blockOf(s), 0)
}

// mostSteps bounds what is remembered of a very wide object.
const mostSteps = 4096

func (o *object) add(path []string, c *Cell) {
	if o.exact == nil {
		o.exact, o.folded = map[string]*member{}, map[string]*member{}
	}
	m := o.exact[path[0]]
	if m == nil {
		m = &member{name: path[0]}
		o.exact[m.name] = m
		// Where two fields differ only in case, each must be matched exactly.
		if _, taken := o.folded[schema.Fold(m.name)]; taken {
			o.folded[schema.Fold(m.name)] = nil
		} else {
			o.folded[schema.Fold(m.name)] = m
		}
	}
	if len(path) == 1 {
		m.cells = append(m.cells, c)
		return
	}
	if m.inner == nil {
		m.inner = new(object)
	}
	m.inner.add(path[1:], c)
}

// Scan sets the cells that a JSON object has. Other cells stay as they are.
func (r *Row) Scan(text string) error {
	start := skipSpace(text, 0)
	if !isAt(text, start, '{') {
		return errors.New("it is not a JSON object")
	}
	return checkEnd(text, r.object.scan(r, text, start, false))
}

func (o *object) scan(r *Row, s string, i int, folded bool) int {
	i++
	for n := 0; ; n++ {
		var at *step
		switch {
		case n < len(o.order) && o.order[n].leads(s[i:]):
			at = &o.order[n]
			i += len(at.lead)
		case isAt(s, i, '}'):
			return i + 1
		default:
			at, i = o.learn(r, s, i, n)
			if at == nil {
				return i
			}
		}
		if c := at.only; c != nil && !folded {
			if end, found := scanSimple(s, i); end > 0 {
				c.text, c.shape, c.folded, i = s[i:end], found, false, end
				continue
			}
		}
		i = skipSpace(s, i)
		m, inexact := at.member, folded || at.folded
		start, found := i, jsonNested
		if m != nil && m.inner != nil && isAt(s, i, '{') {
			i = m.inner.scan(r, s, i, inexact)
		} else {
			i, found = scanValue(s, i, 0)
		}
		if i < 0 {
			return i
		}
		if m == nil {
			continue
		}
		for _, c := range m.cells {
			// A key in another letter case counts only where the exact one is missing.
			if !inexact || c.shape <= quoted && c.shape != null || c.folded {
				c.text, c.shape, c.folded = s[start:i], found, inexact
			}
		}
		if m.inner != nil && s[start] != '{' && found != null && !inexact && r.err == nil {
			r.err = fmt.Errorf("field %q is %s, not an object", m.name, value.Excerpt(s[start:i]))
		}
	}
}

// learn scans the key of member n the long way, and remembers it. It returns nil at the end of the object, or at a
// fault.
func (o *object) learn(r *Row, s string, from, n int) (*step, int) {
	i, closed := nextItem(s, from, n == 0, '}')
	if closed {
		return nil, i
	}
	key, found, i := scanKey(s, i)
	if i < 0 {
		return nil, i
	}
	name := key[1 : len(key)-1]
	if found == jsonEscaped {
		name, _ = r.unescape(key) // a key that is not Unicode names no column
	}
	n = min(n, mostSteps)
	if n == len(o.order) {
		o.order = append(o.order, step{})
	}
	at := &o.order[n]
	at.setLead(s[from:i])
	at.member, at.folded, at.only = o.exact[name], false, nil
	if m := at.member; m != nil && m.inner == nil && len(m.cells) == 1 {
		at.only = m.cells[0]
	} else if m == nil {
		lower := r.scratch
		for _, letter := range strings.TrimSpace(name) {
			lower = utf8.AppendRune(lower, unicode.ToLower(letter))
		}
		at.member, at.folded = o.folded[r.keep(lower)], true
	}
	return at, i
}
