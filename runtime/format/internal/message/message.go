// Package message fills the cells that come from the parts of a message beside its value.
package message

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Cells fills one row's cells. It is not safe for concurrent use.
type Cells struct {
	row      *text.Row
	table    *schema.Table
	columns  []*schema.Column
	messages *format.Messages
	// filled has the positions of the columns that do not come from the message's value.
	filled  []int
	scratch []byte
}

// NewCells returns the Cells for a row that has a cell for each column that is read.
func NewCells(row *text.Row, table *schema.Table, messages *format.Messages) *Cells {
	c := &Cells{row: row, table: table, columns: table.Read(), messages: messages}
	for i, column := range c.columns {
		if column.Meta.OfMessage() || column.Meta == schema.Change {
			c.filled = append(c.filled, i)
		}
	}
	return c
}

// FillsAny reports whether Fill has anything to do.
func (c *Cells) FillsAny() bool { return c.filled != nil }

// Fill sets the cells from the nth message, whose row is a version.
func (c *Cells) Fill(n int) {
	m := &c.messages.All[n]
	c.scratch = c.scratch[:0]
	for _, i := range c.filled {
		cell, column, from := c.row.At(i), c.columns[i], len(c.scratch)
		switch column.Meta {
		case schema.Change:
			c.scratch = append(c.scratch, change.Version)
		case schema.MessagePartition:
			c.scratch = strconv.AppendInt(c.scratch, int64(c.messages.Partition), 10)
		case schema.MessageOffset:
			c.scratch = strconv.AppendInt(c.scratch, m.Offset, 10)
		case schema.MessageKey:
			c.scratch = append(c.scratch, m.Key...)
		case schema.MessageHeaders:
			c.scratch = appendHeaders(c.scratch, m.Headers, column.Type.Fields[1].Type.Kind == schema.Bytes)
		default:
			if column.Type.IsInteger() {
				c.scratch = strconv.AppendInt(c.scratch, m.Millis, 10)
			} else {
				c.scratch = value.AppendTimestamp(c.scratch, m.Millis, 3)
			}
		}
		cell.SetDecoded(value.View(c.scratch[from:]))
		if column.Meta == schema.MessageKey && m.Key == nil || column.Meta == schema.MessageTimestamp && m.Millis < 0 {
			cell.SetBare("")
		} else if column.Type.Kind != schema.Bytes && !utf8.Valid(c.scratch[from:]) {
			cell.SetFault(errNotText)
		}
	}
}

var errNotText = errors.New("it is not UTF-8; declare it with bytes in place of string")

// appendHeaders appends a JSON object. Of headers with one name the last counts.
func appendHeaders(dst []byte, headers []format.Header, asBytes bool) []byte {
	last := make(map[string]int, len(headers))
	for i, h := range headers {
		last[h.Key] = i
	}
	dst = append(dst, '{')
	for i, h := range headers {
		if last[h.Key] != i {
			continue
		}
		dst = append(text.AppendJSONString(dst, h.Key), ':')
		switch {
		case h.Value == nil:
			dst = append(dst, "null"...)
		case asBytes:
			dst = text.AppendJSONString(dst, value.View(value.AppendEscaped(nil, value.View(h.Value))))
		default:
			dst = text.AppendJSONString(dst, value.View(h.Value))
		}
		dst = append(dst, ',')
	}
	return append(dst[:len(dst)-min(len(headers), 1)], '}')
}

// Replays reports whether a tombstone deletes a row of the table. Otherwise a tombstone is ignored.
func (c *Cells) Replays() bool { return change.Position(c.table) >= 0 }

// Delete sets the cells of a tombstone. Call it after Fill, and after setting any fields of the key. bare is the key,
// if the key is a single value.
func (c *Cells) Delete(bare *string) error {
	for i, column := range c.columns {
		cell, inKey := c.row.At(i), slices.Contains(c.table.Key, column.Name)
		isAbsent, _ := text.Absent(cell)
		switch {
		case column.Meta == schema.Change:
			cell.SetDecoded(string(change.Delete))
		case column.Meta == schema.Rest:
			cell.SetUnused()
		case column.Meta != schema.Data:
		case column.Name == c.table.Time:
			return fmt.Errorf("it is a tombstone, which has no %s to say from when it holds; "+
				"give the table a time with meta: timestamp", column.Name)
		case !inKey:
			cell.SetUnused()
		case bare != nil && len(c.table.Key) == 1:
			cell.SetQuoted(*bare)
		case isAbsent:
			return fmt.Errorf("it is a tombstone, and its key does not say which row it deletes: that takes %s",
				strings.Join(c.table.Key, " and "))
		}
	}
	c.row.SetPartial()
	return nil
}
