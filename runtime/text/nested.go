package text

import (
	"errors"
	"fmt"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// A nested value is JSON, in a CSV field too. A map is an object, its keys spelled as strings.

// items walks the elements of a list or the entries of a map.
type items struct {
	owner *Cell
	text  string
	at    int
	first bool
	keys  map[string]bool
}

// nested returns the JSON of a cell that must start with opener.
func (c *Cell) nested(opener byte, problem string) (text string, start int, known bool) {
	text = c.text
	if c.shape != jsonNested {
		if text, known = c.scalar(false); !known {
			return "", 0, false
		}
	}
	start = skipSpace(text, 0)
	if !isAt(text, start, opener) {
		return "", 0, c.fail(errors.New(problem))
	}
	return text, start, true
}

// Struct returns the cells of a struct's fields, or false if it is NULL.
func (c *Cell) Struct() (*Fields, bool) {
	if c.inner.isScanned {
		c.inner.isScanned = false
		return c.inner, true
	}
	text, start, known := c.nested('{', "it is not a JSON object")
	if !known {
		return nil, false
	}
	if !c.row.isPartial {
		c.inner.objects++
	}
	c.inner.Clear()
	c.inner.next = 0
	return c.inner, c.check(checkEnd(text, c.inner.object.scan(c.row, text, start, false)))
}

// Items returns the elements of a list or the entries of a map, or false if it is NULL.
func (c *Cell) Items() (*Fields, bool) {
	opener, problem := byte('['), "it is not a JSON array"
	if c.typ.Kind == schema.Map {
		opener, problem = '{', "it is not a JSON object"
	}
	text, start, known := c.nested(opener, problem)
	walk := &c.inner.items
	walk.text, walk.at, walk.first = text, start+1, true
	clear(walk.keys)
	return c.inner, known
}

// Next moves to the next item: one cell of a list, or a map's key and value.
func (f *Fields) Next() bool {
	walk := &f.items
	isMap := len(f.cells) == 2
	closer := byte(']')
	if isMap {
		closer = '}'
	}
	at, closed := walk.at+1, false
	if walk.first || !isAt(walk.text, walk.at, ',') || at >= len(walk.text) || walk.text[at] <= ' ' {
		at, closed = nextItem(walk.text, walk.at, walk.first, closer)
	}
	if !closed && isMap {
		key := &f.cells[0]
		if key.text, key.shape, at = scanKey(walk.text, at); at >= 0 && !walk.isNew(key) {
			return false
		}
	}
	if !closed && at >= 0 {
		item, start := &f.cells[len(f.cells)-1], at
		at, item.shape = item.scanItem(walk.text, start)
		if at >= 0 {
			item.text, walk.at, walk.first, f.next = walk.text[start:at], at, false, 0
			return true
		}
	}
	walk.owner.check(checkEnd(walk.text, at))
	return false
}

// scanItem is scanValue for an item. A struct's cells are set on the way, which spares it a second scan.
func (c *Cell) scanItem(text string, start int) (end int, found shape) {
	if c.typ.Kind != schema.Struct || !isAt(text, start, '{') {
		return scanValue(text, start, 0)
	}
	if !c.row.isPartial {
		c.inner.objects++
	}
	c.inner.Clear()
	end = c.inner.object.scan(c.row, text, start, false)
	c.inner.next, c.inner.isScanned = 0, end >= 0
	return end, jsonNested
}

func (walk *items) isNew(key *Cell) bool {
	name, _ := key.scalar(true)
	if walk.keys[name] {
		return walk.owner.fail(fmt.Errorf("it has the key %q twice", name))
	}
	if walk.keys == nil {
		walk.keys = map[string]bool{}
	}
	walk.keys[name] = true
	return true
}
