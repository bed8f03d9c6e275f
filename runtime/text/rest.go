package text

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// pair is a member of a JSON object: its name, and its key and value as they were written.
type pair struct{ name, key, value string }

// pairs appends the members of an object that is valid.
func (r *Row) pairs(all []pair, object string) []pair {
	for at, closed := nextItem(object, skipSpace(object, 0)+1, true, '}'); !closed &&
		at >= 0; at, closed = nextItem(object, at, false, '}') {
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

// Members yields the name and the JSON of each member of an object that is valid.
func (r *Row) Members(object string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, p := range r.pairs(nil, object) {
			if !yield(p.name, p.value) {
				return
			}
		}
	}
}

func named(name string) func(pair) bool { return func(p pair) bool { return p.name == name } }

// elements returns the elements of a valid array.
func elements(array string) (all []string) {
	for at, closed := nextItem(array, 1, true, ']'); !closed && at >= 0; at, closed = nextItem(array, at, false, ']') {
		start := skipSpace(array, at)
		at, _ = scanValue(array, start, 0)
		all = append(all, array[start:at])
	}
	return all
}

// listing is a tree of the parts of a value that columns name. It is nil if a column names the whole value.
type listing struct {
	fields map[string]*listing
	// each is for every element of a list, or value of a map.
	each *listing
}

// with returns a listing that also has a value of some type at a path. l is changed.
func (l *listing) with(path []string, t schema.Type) *listing {
	switch {
	case l == nil || len(path) == 0 && !t.Holds(schema.Struct):
		return nil
	case len(path) > 0:
		inner, isKnown := l.fields[path[0]]
		if l.fields == nil {
			l.fields = map[string]*listing{}
		}
		if !isKnown {
			inner = new(listing)
		}
		l.fields[path[0]] = inner.with(path[1:], t)
	case t.Kind == schema.Struct:
		for _, field := range t.Fields {
			l.with([]string{field.Name}, field.Type)
		}
	default:
		l.each = cmp.Or(l.each, new(listing)).with(nil, t.Fields[len(t.Fields)-1].Type)
		if l.each == nil {
			return nil
		}
	}
	return l
}

// find looks a member up as the reader does: a key in another letter case counts only where the exact key is missing.
func (l *listing) find(name string, among []pair) (inner *listing, isListed bool) {
	if inner, isListed = l.fields[name]; isListed {
		return inner, true
	} else if l.each != nil {
		return l.each, true
	}
	for listed, inner := range l.fields {
		if strings.EqualFold(strings.TrimSpace(name), strings.TrimSpace(listed)) &&
			!slices.ContainsFunc(among, named(listed)) {
			return inner, true
		}
	}
	return nil, false
}

// Unlisted finds the fields that a table's columns leave out. It is not safe for concurrent use.
type Unlisted struct {
	listed *listing
	row    Row
	pairs  []pair
	buffer []byte
}

// NewUnlisted needs every column of a table, whether or not it is read.
func NewUnlisted(columns []schema.Column) *Unlisted {
	u := &Unlisted{listed: new(listing)}
	for _, c := range columns {
		if c.Meta == schema.Data {
			u.listed.with(c.Path(), c.Type)
		}
	}
	return u
}

// Set sets a cell to a JSON object of the unlisted fields in a valid object. The cell's text is valid until the next
// call.
func (u *Unlisted) Set(cell *Cell, object string) {
	u.row.Begin()
	u.buffer, _ = u.append(u.buffer[:0], object, u.listed)
	cell.text, cell.shape = value.View(u.buffer), jsonNested
}

// append appends the parts of a value that a listing does not name, or {} if there are none. The elements of an array
// keep their places.
func (u *Unlisted) append(dst []byte, written string, listed *listing) (_ []byte, isLeft bool) {
	start := len(dst)
	switch {
	case listed != nil && written[0] == '{':
		dst, isLeft = u.appendObject(dst, written, listed)
	case listed != nil && written[0] == '[':
		dst = append(dst, '[')
		for _, element := range elements(written) {
			var hasMore bool
			dst, hasMore = u.append(dst, element, listed.each)
			dst, isLeft = append(dst, ','), isLeft || hasMore
		}
		dst[len(dst)-1] = ']'
	}
	if !isLeft {
		dst = append(dst[:start], "{}"...)
	}
	return dst, isLeft
}

func (u *Unlisted) appendObject(dst []byte, object string, listed *listing) (_ []byte, isLeft bool) {
	from := len(u.pairs)
	u.pairs, dst = u.row.pairs(u.pairs, object), append(dst, '{')
	own := u.pairs[from:]
	for _, p := range own {
		start, hasMore := len(dst), true
		dst = append(append(dst, p.key...), ':')
		if inner, isListed := listed.find(p.name, own); isListed {
			dst, hasMore = u.append(dst, p.value, inner)
		} else {
			dst = append(dst, p.value...)
		}
		dst, isLeft = append(dst, ','), isLeft || hasMore
		if !hasMore {
			dst = dst[:start]
		}
	}
	u.pairs = u.pairs[:from]
	return closeObject(dst), isLeft
}

func closeObject(dst []byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, '}')
}

// PutBack adds the fields of a row of rest to the object that began at start and has just been closed. If both have an
// object under one name, the objects are merged, and so are the elements of arrays of equal length. In any other clash,
// the first value wins.
func (w *Writer) PutBack(start int, rest *column.Bytes, row int) {
	if !rest.IsNull(row) && len(rest.At(row)) > len("{}") {
		w.rewrite(start, func(written string) {
			w.Buffer = append(new(Row).merge(w.Buffer, written, rest.At(row)), ',')
		})
	}
}

func (r *Row) merge(dst []byte, first, second string) []byte {
	if first[0] == '{' && second[0] == '{' {
		return r.mergeObjects(dst, r.pairs(nil, first), r.pairs(nil, second))
	} else if first[0] != '[' || second[0] != '[' {
		return append(dst, first...)
	}
	ours, theirs := elements(first), elements(second)
	if len(ours) != len(theirs) || ours == nil {
		return append(dst, first...)
	}
	dst = append(dst, '[')
	for i := range ours {
		dst = append(r.merge(dst, ours[i], theirs[i]), ',')
	}
	return append(dst[:len(dst)-1], ']')
}

func (r *Row) mergeObjects(dst []byte, ours, theirs []pair) []byte {
	dst = append(dst, '{')
	for _, p := range ours {
		dst = append(append(dst, p.key...), ':')
		if at := slices.IndexFunc(theirs, named(p.name)); at >= 0 {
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
