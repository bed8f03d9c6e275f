// Package text reads values from, and writes them to, the text of CSV and JSON.
//
// A format cuts a record into cells, one for each column read. The generated decoder then
// takes the cells in order, each with the function for its type, or a Run of records a column at a time.
package text

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// shape is how a cell's text was written.
type shape uint8

const (
	absent        shape = iota // the record has no such field
	null                       // an empty CSV field, or JSON's null
	bare                       // a CSV field
	quoted                     // a CSV field, less its quotes
	decoded                    // a value that its format has spelled plainly, whatever the column's format
	unused                     // NULL, even in a column that is not null
	jsonLiteral                // a number, true or false
	jsonNonFinite              // NaN or an infinity without quotes, as Python writes them
	jsonString                 // a string without escapes, in its quotes
	jsonEscaped                // a string with escapes, in its quotes
	jsonNested                 // an object or an array
)

// Cell is one field of the current record, and the rules for reading it.
type Cell struct {
	text   string
	shape  shape
	folded bool // set by a JSON key that differs in letter case

	absences int64
	position int // among its Fields
	row      *Row
	name     string
	typ      schema.Type
	notNull  bool
	optional bool
	// isPart is set if it is inside a nested value, where nulls does not apply.
	isPart bool
	// verbatim is set if no setting changes how its text is read.
	verbatim bool
	nulls    []string
	format   string
	layout   *value.Layout
	zone     *time.Location
	days     value.DayCache
	inner    *Fields // of a nested type
}

// Fields is cells that are taken in order. They make up a row, a struct, or one element of a list or map.
type Fields struct {
	cells  []Cell
	next   int
	object *object // finds the cells in a JSON object
	items  items
	// isScanned is set if the cells of a struct are ready for its next Struct.
	isScanned bool
	// objects counts the objects that a struct's cells have been read from.
	objects int64
}

// Cell returns the next cell.
func (f *Fields) Cell() *Cell {
	f.next++
	return &f.cells[f.next-1]
}

// Row is the cells of a record, and the first error in reading them.
type Row struct {
	Fields
	err     error
	scratch []byte
	marks   numberMarks
	// HasMarkSettings is set if the table has the settings decimal_mark and thousands, which messages may then advise.
	HasMarkSettings bool
	// MayGroupByPoints is set if the file may use points to separate thousands, and no setting says whether it does.
	MayGroupByPoints bool
	// IsTranscoded is set if the file is not in UTF-8, so that the text no longer has its bytes.
	IsTranscoded bool
	// IsOwn is set if a job wrote the text, so that its bytes are escaped whatever they look like.
	IsOwn bool
	// isPartial is set if the current record need not have every field.
	isPartial bool
	partials  int64
	// isCast is set if the row is the operand of a cast, which has no column and no settings to advise.
	isCast bool
}

// NewRow returns a row with a cell for each column.
func NewRow(columns []*schema.Column, settings setting.Values) *Row {
	r := &Row{marks: marksOf(settings)}
	r.cells, r.object = make([]Cell, len(columns)), new(object)
	for i, column := range columns {
		c := &r.cells[i]
		*c = Cell{
			row: r, position: i, name: column.Name, typ: column.Type, notNull: column.NotNull,
			optional: column.HasDefault,
			nulls:    column.Nulls, format: column.Format,
		}
		if c.nulls == nil {
			c.nulls = settings[connector.Nulls.Name]
		}
		if c.format == "" && c.typ.Kind == schema.Bytes {
			c.format = bytesFormats[connector.Dialect.In(settings)]
		}
		if strings.Contains(c.format, "%") {
			c.layout = value.MustLayout(c.format)
		}
		if column.Zone != "" {
			c.zone = value.MustZone(column.Zone)
		}
		c.verbatim = len(c.nulls) == 0 && c.format == "" && c.zone == nil && (r.marks.isUsual() || !c.typ.IsNumber())
		c.addInner()
		if column.Meta == schema.Data || column.Meta == schema.Absence {
			r.object.add(column.Path(), c)
		}
	}
	return r
}

func (c *Cell) addInner() {
	if !c.typ.IsNested() {
		return
	}
	c.inner = &Fields{cells: make([]Cell, len(c.typ.Fields)), object: new(object), items: items{owner: c}}
	for i, field := range c.typ.Fields {
		part := &c.inner.cells[i]
		*part = Cell{
			row: c.row, position: i, name: c.name + "." + field.Name, typ: field.Type,
			notNull: c.typ.Kind == schema.Map && i == 0,
			format:  c.format, layout: c.layout, zone: c.zone, verbatim: c.verbatim && c.row.marks.isUsual(),
			isPart: true,
		}
		part.addInner()
		c.inner.object.add([]string{field.Name}, part)
	}
}

// Begin starts a record. The cells keep what they held.
func (r *Row) Begin() { r.next, r.err, r.scratch, r.isPartial = 0, nil, r.scratch[:0], false }

// SetPartial keeps the current record, which will be decoded, out of what CountFields reports.
func (r *Row) SetPartial() {
	r.isPartial = true
	r.partials++
}

// Err returns what was wrong with the first cell that could not be read.
func (r *Row) Err() error { return r.err }

// At returns the cell of a column.
func (r *Row) At(column int) *Cell { return &r.cells[column] }

// Clear makes every cell absent.
func (f *Fields) Clear() {
	for i := range f.cells {
		f.cells[i].shape = absent
	}
}

// SetBare sets a cell to a CSV field that had no quotes.
func (c *Cell) SetBare(text string) {
	c.text, c.shape = text, bare
	if text == "" {
		c.shape = null
	}
}

// SetQuoted sets a cell to a CSV field that had quotes, or to any text that is not NULL.
func (c *Cell) SetQuoted(text string) { c.text, c.shape = text, quoted }

// SetEmpty sets a cell to the empty field of a file in which that is the empty string, unless it is among nulls.
func (c *Cell) SetEmpty() {
	c.SetQuoted("")
	if slices.Contains(c.nulls, "") {
		c.shape = null
	}
}

// SetDecoded sets a cell to the plain text of a value, or to the bytes of one, whatever its column's format.
func (c *Cell) SetDecoded(text string) { c.text, c.shape = text, decoded }

// SetFolder sets a cell to the value in the name of a Hive folder, or NULL. A number there has a point, whatever
// decimal_mark says.
func (c *Cell) SetFolder(text *string) {
	switch {
	case text == nil:
		c.SetBare("")
	case c.row.marks.comma && c.typ.IsNumber() && strings.Contains(*text, ".") && !slices.Contains(c.nulls, *text):
		c.SetDecoded(*text)
	default:
		c.SetQuoted(*text)
	}
}

// SetUnused makes a cell NULL without a fault, even in a column that is not null. It is for a row that does not use the
// cell.
func (c *Cell) SetUnused() { c.text, c.shape = "", unused }

// Raw returns the JSON that a cell was set to. It is empty for null, and for a missing field.
func (c *Cell) Raw() string {
	if c.shape < jsonLiteral {
		return ""
	}
	return c.text
}

// IsNull reports whether the cell was set to null, or its record lacks the field.
func (c *Cell) IsNull() bool { return c.shape == absent || c.shape == null }

// Span returns where the cell's JSON is in the text that its row scanned, or false if that has no such field.
func (c *Cell) Span(scanned string) (from, to int, found bool) {
	from = int(uintptr(unsafe.Pointer(unsafe.StringData(c.text))) - uintptr(unsafe.Pointer(unsafe.StringData(scanned))))
	return from, from + len(c.text), c.shape != absent
}

// SetFault makes err the fault of the cell's row.
func (c *Cell) SetFault(err error) { c.fail(err) }

// usual returns the text of a cell that is known not to be NULL, and needs no
// more than parsing. It is the quick way past scalar, small enough to be inlined.
func (c *Cell) usual() (string, bool) {
	if c.shape == jsonString {
		return c.text[1 : len(c.text)-1], c.verbatim
	}
	return c.text, c.verbatim && (c.shape == bare || c.shape == jsonLiteral)
}

// scalar returns the cell's text, or false for NULL and for what is no scalar.
// For a type other than a string, quotes mean nothing, and "" is NULL in CSV.
func (c *Cell) scalar(isString bool) (string, bool) {
	text := c.text
	switch c.shape {
	case absent, null:
		return "", c.isNull()
	case decoded, unused:
		return text, c.shape == decoded
	case quoted:
		if isString {
			return text, true
		} else if text == "" {
			return "", c.isNull()
		}
	case jsonString:
		text = text[1 : len(text)-1]
	case jsonEscaped:
		var err error
		if text, err = c.row.unescape(text); err != nil {
			return "", c.fail(err)
		}
	case jsonNested:
		return "", c.fail(errors.New("it is an object or an array"))
	case jsonNonFinite:
		// pandas has NaN for a missing string.
		if isString && !slices.Contains(c.nulls, text) {
			return "", c.fail(errors.New("it is no string"))
		}
	}
	if len(c.nulls) > 0 && slices.Contains(c.nulls, text) {
		return "", c.isNull()
	}
	return text, true
}

// isNull notes that the cell is NULL, and returns false: its value is not known.
func (c *Cell) isNull() bool {
	if c.shape == absent && !c.optional && !c.row.isPartial {
		c.absences++
	}
	if c.notNull && c.row.err == nil && (c.shape != absent || !c.optional) {
		what := "NULL"
		if c.shape == absent {
			what = "missing"
		}
		c.row.err = NotNullError(c.name, what)
	}
	return false
}

// NotNullError returns the error for a column that is declared not null, and is NULL or missing.
func NotNullError(name, what string) error {
	return fmt.Errorf("column %q is %s, but is declared not null", name, what)
}

// check reports whether reading the cell went well.
func (c *Cell) check(err error) bool { return err == nil || c.fail(err) }

func (c *Cell) fail(err error) bool {
	if c.row.err != nil {
		return false
	}
	text := c.text
	if c.shape == jsonString || c.shape == jsonEscaped {
		text = text[1 : len(text)-1]
	}
	if c.row.isCast {
		c.row.err = fmt.Errorf("cannot cast %s to %s: %w", value.Excerpt(text), c.typ, err)
		return false
	}
	c.row.err = fmt.Errorf("column %s: cannot read %s as %s: %w%s", c.name, value.Excerpt(text), c.typ, err,
		c.advice(text, err))
	return false
}
