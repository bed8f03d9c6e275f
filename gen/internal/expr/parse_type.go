package expr

import (
	"slices"
	"strconv"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// sqlTypes are DuckDB's, PostgreSQL's and MySQL's names for the types. int8 has 64 bits there, but 8 bits here.
var sqlTypes = map[string]schema.Kind{
	"boolean": schema.Bool, "tinyint": schema.Int8, "smallint": schema.Int16, "int": schema.Int32,
	"integer": schema.Int32,
	"bigint":  schema.Int64, "utinyint": schema.Uint8, "usmallint": schema.Uint16, "uinteger": schema.Uint32,
	"ubigint": schema.Uint64, "real": schema.Float32, "float": schema.Float32, "double": schema.Float64,
	"numeric": schema.Decimal, "varchar": schema.String, "text": schema.String, "blob": schema.Bytes,
	"bytea": schema.Bytes,
	"str":   schema.String, "datetime": schema.Timestamp, "interval": schema.Duration, "inet": schema.IP,
	"smallserial": schema.Int16, "serial": schema.Int32, "bigserial": schema.Int64, "mediumint": schema.Int32,
	"char": schema.String, "character": schema.String, "enum": schema.String, "jsonb": schema.JSON,
}

var sqlTimestamps = map[string]int{"timestamp_s": 0, "timestamp_ms": 3, "timestamp_ns": 9}

func kindNamed(name string) (schema.Kind, []string) {
	var names []string
	for kind := schema.Bool; kind <= schema.Map; kind++ {
		names = append(names, kind.String())
		if kind.String() == name {
			return kind, nil
		}
	}
	return sqlTypes[name], names
}

// ParseColumnType reads a column's type, with its collation and its not null.
func ParseColumnType(text string) (t schema.Type, notNull bool, mistake *Error) {
	defer catch(&mistake)
	c := newCursor(text)
	t = c.parseType(false)
	start := c.peek(0).start
	if c.accept("collate") {
		c.expect("nocase")
		if t.Kind != schema.String {
			fail(start, "only a string has a collation")
		}
		t.Nocase = true
	}
	notNull = c.accept("not", "null")
	switch next := c.peek(0); {
	case next.text == "[":
		fail(next.start, "an array is written list<%s>", t.Kind)
	case strings.EqualFold(next.text, "unsigned") && t.IsInteger():
		fail(next.start, "an unsigned integer is uint8, uint16, uint32 or uint64")
	case next.text == "(" && t.IsInteger():
		fail(next.start, "an integer has no width; write %s, or bool for MySQL's tinyint(1)", t)
	case next.kind != endToken:
		c.unexpected("collate nocase, not null or the end")
	}
	return t, notNull, nil
}

// parseCastType reads the type of a cast, in which a list may also be written as in SQL: int[].
func (c *cursor) parseCastType() schema.Type {
	t := c.parseType(true)
	for start := c.peek(0).start; c.accept("[", "]"); {
		t = checkedType(start, schema.ListOf(t))
	}
	return t
}

// parseType reads a type. Only a cast takes SQL's default sizes, because in a column they would lose digits silently.
func (c *cursor) parseType(inCast bool) schema.Type {
	defer c.descend(maxTypeDepth)()
	if c.peek(0).kind != wordToken {
		c.unexpected("a type")
	}
	word := c.take()
	name := strings.ToLower(word.text)
	if digits, known := sqlTimestamps[name]; known {
		return schema.TimestampOf(digits)
	}
	kind, names := kindNamed(name)
	switch {
	case kind == schema.Null:
		fail(word.start, "unknown type %q%s", word.text, diag.Suggest(word.text, names))
	case name == "float" && !inCast:
		fail(word.start, "float is not of one size everywhere; write float64 or float32")
	case name == "double":
		c.accept("precision")
	case name == "varchar" || name == "char" || name == "character":
		c.accept("varying")
		c.sizes()
	case kind == schema.Decimal:
		return c.parseDecimal(word, inCast)
	case kind == schema.Timestamp || kind == schema.Timestamptz:
		return c.parseTimestamp(word, kind)
	case kind >= schema.List:
		return c.parseNested(kind)
	}
	return schema.Of(kind)
}

func (c *cursor) sizes() (sizes []int) {
	for more := c.accept("("); more; more = c.accept(",") {
		n, err := strconv.Atoi(c.peek(0).text)
		if err != nil {
			c.unexpected("a whole number")
		}
		c.take()
		sizes = append(sizes, n)
	}
	if sizes != nil {
		c.expect(")")
	}
	return sizes
}

func (c *cursor) parseDecimal(word token, inCast bool) schema.Type {
	sizes := c.sizes()
	if sizes == nil && inCast {
		return schema.DecimalOf(18, 3)
	}
	sizes = append(sizes, 0)
	if len(sizes) < 2 || len(sizes) > 3 || sizes[0] < 1 || sizes[0] > value.MaxPrecision || sizes[1] > sizes[0] {
		fail(word.start, "a decimal is decimal(p,s), with p from 1 to %d digits, s of them after the point",
			value.MaxPrecision)
	}
	return schema.DecimalOf(sizes[0], sizes[1])
}

func (c *cursor) parseTimestamp(word token, kind schema.Kind) schema.Type {
	t := schema.Type{Kind: kind, Precision: 6}
	if sizes := c.sizes(); sizes != nil {
		t.Precision = sizes[0]
		if len(sizes) > 1 || t.Precision%3 != 0 || t.Precision > 9 {
			fail(word.start, "a timestamp has 0, 3, 6 or 9 digits of a second")
		}
	}
	if c.accept("with", "time", "zone") {
		t.Kind = schema.Timestamptz
	}
	c.accept("without", "time", "zone")
	return t
}

func (c *cursor) parseNested(kind schema.Kind) (t schema.Type) {
	c.expect("<")
	switch kind {
	case schema.List:
		t = schema.ListOf(c.parseType(false))
	case schema.Map:
		start, key := c.peek(0).start, c.parseType(false)
		if key.IsNested() || key.Kind == schema.JSON {
			fail(start, "a map's key cannot be %s", key.Kind)
		}
		c.expect(",")
		t = schema.MapOf(key, c.parseType(false))
	default:
		t.Kind = schema.Struct
		for more := true; more; more = c.accept(",") {
			name := c.name()
			if slices.ContainsFunc(t.Fields, func(f schema.Field) bool { return f.Name == name.text }) {
				fail(name.start, "the struct has two fields named %q", name.text)
			}
			c.accept(":")
			t.Fields = append(t.Fields, schema.Field{Name: name.text, Type: c.parseType(false)})
		}
	}
	c.expectCloser()
	return t
}

// expectCloser takes a >, which may be the start of a longer operator such as the >> of list<list<int32>>.
func (c *cursor) expectCloser() {
	if t := c.peek(0); t.kind == symbolToken && len(t.text) > 1 && t.text[0] == '>' {
		c.tokens[c.at] = token{symbolToken, t.text[1:], t.start + 1, t.end}
		c.tokens = slices.Insert(c.tokens, c.at, token{symbolToken, ">", t.start, t.start + 1})
	}
	c.expect(">")
}
