// Package rawrows serves the stores that keep rows and not files. Such a store gives each row as the bytes of each of
// its values, and this package turns those into vectors.
package rawrows

import (
	"fmt"
	"unicode/utf8"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Field says where a column is in a row, and how it is written there.
type Field struct {
	// Position is -1 if the store lacks the column.
	Position int
	// Append, if it is set, reads a value that is not text. It appends to v even if it fails.
	Append func(v column.Vector, raw []byte) error
	// IsOwn is set if only jobs write the column, so that no other tool's spellings can occur in it.
	IsOwn bool
}

// Decoder decodes rows. It is not safe for concurrent use.
type Decoder struct {
	// IsUnsent, unless it is nil, is set for the columns that are NULL in the next row, whatever they are declared.
	IsUnsent []bool

	columns []*schema.Column
	fields  []Field
	row     *text.Row
}

// NewDecoder takes a field for each column that the table reads.
func NewDecoder(table *schema.Table, fields []Field) *Decoder {
	return &Decoder{columns: table.Read(), fields: fields, row: text.NewRow(table.Read(), nil)}
}

// AppendBytes is the Append of a bytes column that is stored as it is.
func AppendBytes(v column.Vector, raw []byte) error {
	v.(*column.Bytes).Append(value.View(raw))
	return nil
}

// Append appends a row to every vector, and returns what was wrong with it. A nil value is NULL.
func (d *Decoder) Append(vectors []column.Vector, values [][]byte) (fault error) {
	d.row.Begin()
	for i, field := range d.fields {
		c, cell := d.columns[i], d.row.At(i)
		d.row.IsOwn = field.IsOwn
		var err error
		switch {
		case c.Meta == schema.Absence:
			vectors[i].(*column.Fixed[bool]).Append(field.Position < 0)
		case field.Position < 0 || d.IsUnsent != nil && d.IsUnsent[i]:
			vectors[i].AppendNull()
		case field.Append != nil && values[field.Position] != nil:
			err = field.Append(vectors[i], values[field.Position])
		case c.Type.IsNested() && string(values[field.Position]) == "null": // This is JSON's null.
			err = SetCell(cell, nil)
			cell.AppendTo(vectors[i])
		default:
			err = SetCell(cell, values[field.Position])
			cell.AppendTo(vectors[i])
		}
		if err != nil && fault == nil {
			fault = fmt.Errorf("column %s: %w", c.Name, err)
		}
	}
	if fault == nil {
		fault = d.row.Err()
	}
	return fault
}

// At returns the ith of some values without copying it. The result is nil only for NULL.
func At(values *column.Bytes, i int) []byte {
	if values.IsNull(i) {
		return nil
	}
	if held := values.At(i); held != "" {
		return value.Raw(held)
	}
	return []byte{}
}

// SetCell sets a cell to a store's text, or to NULL if that is nil.
func SetCell(cell *text.Cell, raw []byte) error {
	if raw != nil && len(raw) == 0 {
		cell.SetQuoted("")
		return nil
	}
	cell.SetBare(value.View(raw))
	if !utf8.Valid(raw) {
		return fmt.Errorf("%s is not UTF-8; declare the column bytes", value.Excerpt(value.View(raw)))
	}
	return nil
}

// BadRow returns the error for a row that a lookup found, and that cannot be read.
func BadRow(table *schema.Table, params []column.Vector, ordinal int, err error) error {
	return fmt.Errorf("the row for %s: %w", text.RowJSON(table.Parameters(), params, ordinal), err)
}
