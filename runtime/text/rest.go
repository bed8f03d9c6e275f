package text

import (
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// pair is a member of a JSON object: its name, and its key and value as they were written.
type pair struct{ name, key, value string }

// pairs appends the members of an object that is valid.
func (r *Row) pairs(all []pair, object string) []pair {
	for at, closed := nextItem(object, skipSpace(object, 0)+1, true, '}'); !closed && at >= 0; at, closed = nextItem(object, at, false, '}') {
		key, found, start := scanKey(object, at)
		name := key[1 : len(key)-1]
		if found == jsonEscaped {
			name, _ = r.unescape(key) // a key that is not Unicode names no column
		}
		start = skipSpace(object, start)
		at, _ = scanValue(object, start, 0)
		all = append(all, pair{name, key, object[start:at]})
	}
	return all
}

func named(name string) func(pair) bool { return func(p pair) bool { return p.name == name } }

// listing is the fields that columns name. One without a listing of its own is listed whole.
type listing map[string]listing

func (l listing) add(path []string, t schema.Type) {
	inner, isKnown := l[path[0]]
	if isKnown && inner == nil || len(path) == 1 && t.Kind != schema.Struct {
		l[path[0]] = nil
		return
	} else if !isKnown {
		inner = listing{}
		l[path[0]] = inner
	}
	if len(path) > 1 {
		inner.add(path[1:], t)
		return
	}
	for _, field := range t.Fields {
		inner.add([]string{field.Name}, field.Type)
	}
}

// find follows the reader, for which a key in another letter case counts only where the exact one is missing.
func (l listing) find(name string, among []pair) (inner listing, isListed bool) {
	if inner, isListed = l[name]; isListed {
		return inner, true
	}
	for listed, inner := range l {
		if strings.EqualFold(strings.TrimSpace(name), strings.TrimSpace(listed)) && !slices.ContainsFunc(among, named(listed)) {
			return inner, true
		}
	}
	return nil, false
}

// Unlisted finds the fields that a table's columns leave out. It is not safe for concurrent use.
type Unlisted struct {
	listed listing
	row    Row
	pairs  []pair
	buffer []byte
}

// NewUnlisted takes every column of a table, read or not.
func NewUnlisted(columns []schema.Column) *Unlisted {
	u := &Unlisted{listed: listing{}}
	for _, c := range columns {
		if c.Meta == schema.Data {
			u.listed.add(c.Path(), c.Type)
		}
	}
	return u
}

// Set sets a cell to an object of those that a valid one has. It lasts until the next call.
func (u *Unlisted) Set(cell *Cell, object string) {
	u.row.Begin()
	u.buffer = u.append(u.buffer[:0], object, u.listed)
	cell.text, cell.shape = value.View(u.buffer), jsonNested
}

func (u *Unlisted) append(dst []byte, object string, listed listing) []byte {
	from := len(u.pairs)
	u.pairs, dst = u.row.pairs(u.pairs, object), append(dst, '{')
	own := u.pairs[from:]
	for _, p := range own {
		start := len(dst)
		dst = append(append(dst, p.key...), ':')
		switch inner, isListed := listed.find(p.name, own); {
		case !isListed:
			dst = append(append(dst, p.value...), ',')
		case inner == nil || p.value[0] != '{':
			dst = dst[:start]
		default:
			if dst = append(u.append(dst, p.value, inner), ','); len(dst) == start+len(p.key)+len(":{},") {
				dst = dst[:start]
			}
		}
	}
	u.pairs = u.pairs[:from]
	return closeObject(dst)
}

func closeObject(dst []byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, '}')
}

// PutBack adds to the object that has just been closed, and that began at start, the fields of another. Objects
// that both have under one name are merged, and of any other clash the first wins.
func (w *Writer) PutBack(start int, rest string) {
	if len(rest) <= len("{}") {
		return
	}
	w.rewrite(start, func(written string) { w.Buffer = append(new(Row).merge(w.Buffer, written, rest), ',') })
}

func (r *Row) merge(dst []byte, first, second string) []byte {
	ours, theirs := r.pairs(nil, first), r.pairs(nil, second)
	dst = append(dst, '{')
	for _, p := range ours {
		dst = append(append(dst, p.key...), ':')
		if at := slices.IndexFunc(theirs, named(p.name)); at >= 0 && p.value[0] == '{' && theirs[at].value[0] == '{' {
			dst = append(r.merge(dst, p.value, theirs[at].value), ',')
		} else {
			dst = append(append(dst, p.value...), ',')
		}
	}
	for _, p := range theirs {
		if !slices.ContainsFunc(ours, named(p.name)) {
			dst = append(append(append(append(dst, p.key...), ':'), p.value...), ',')
		}
	}
	return closeObject(dst)
}
