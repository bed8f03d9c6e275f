package avro

import (
	"errors"
	"unicode/utf8"

	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// resolved is a record of a writer's schema, with the columns that each of its fields fills. Fields are found by name,
// as in any format.
type resolved struct {
	*node
	fields []resolvedField
}

type resolvedField struct {
	// cells are positions among the columns that are read. inner serves the columns whose path leads through this
	// field.
	cells []int
	inner *resolved
}

func newResolved(n *node) *resolved { return &resolved{n, make([]resolvedField, len(n.parts))} }

func resolve(root *node, table *schema.Table) (*resolved, error) {
	r := newResolved(root)
	for cell, c := range table.Read() {
		if c.Meta == schema.Data || c.Meta == schema.Absence {
			if _, err := r.add(c.Path(), cell); err != nil {
				return nil, err
			}
		}
	}
	return r, nil
}

// add reports whether the schema has a field at a path.
func (r *resolved) add(path []string, cell int) (bool, error) {
	at, err := schema.Find(path[0], r.names)
	if at < 0 || err != nil {
		return false, err
	}
	field, inner := &r.fields[at], r.parts[at].plain()
	switch {
	case len(path) == 1:
		field.cells = append(field.cells, cell)
		return true, nil
	case inner.kind != record:
		return false, nil
	case field.inner == nil:
		field.inner = newResolved(inner)
	}
	return field.inner.add(path[1:], cell)
}

// cutter sets the cells of a row from Avro. A value becomes its plain text, which the generated decoder reads under the
// rules of every format.
type cutter struct {
	datum
	row     *text.Row
	columns []*schema.Column
	scratch []byte
}

func (c *cutter) cut(r *resolved) {
	for i, field := range r.fields {
		if field.cells == nil && field.inner == nil {
			c.skip(r.parts[i], 0)
			continue
		}
		n := c.branch(r.parts[i], 0)
		start := c.rest
		for _, cell := range field.cells {
			if c.err == nil {
				c.rest = start
				c.set(c.row.At(cell), c.columns[cell], n)
			}
		}
		if field.inner != nil && n.kind == record && c.err == nil {
			c.rest = start
			c.cut(field.inner)
		}
	}
}

func (c *cutter) set(cell *text.Cell, column *schema.Column, n *node) {
	from := len(c.scratch)
	switch {
	case n.kind == null:
		cell.SetBare("")
		return
	case n.kind >= array || column.Type.Kind == schema.JSON && n.kind != str:
		c.scratch = c.appendJSON(c.scratch, n, 0)
	default:
		c.scratch = c.appendScalar(c.scratch, n, column.Type.IsNumber() || column.Format != "")
	}
	// The column's format and nulls apply only to strings and plain numbers.
	spelled := value.View(c.scratch[from:])
	if n.kind == str && column.Type.Kind != schema.Bytes ||
		n.kind == integer && (column.Format != "" || column.Type.IsNumber()) || n.kind == enum {
		cell.SetQuoted(spelled)
	} else {
		cell.SetDecoded(spelled)
		if n.isBinary() && column.Type.Kind != schema.Bytes && !utf8.ValidString(spelled) {
			cell.SetFault(errors.New("it is not UTF-8; declare the column bytes"))
		}
	}
	if c.unknown != nil {
		cell.SetFault(c.unknown)
		c.unknown = nil
	}
}
