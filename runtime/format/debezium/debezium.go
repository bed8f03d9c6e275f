// Package debezium reads change logs: one of Debezium's JSON messages a line.
package debezium

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/internal/lines"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Input returns the format that reads with the generated decoder of S. A table that has a
// Change column gets the rows that replay the log, and any other a row for each change.
func Input[S any, P column.SetOf[S]](decode func(P, *Reader)) format.Input {
	return lines.ObjectInput(func(table *schema.Table, set column.Set, hasCR bool) (*lines.Scanner, func()) {
		r := &Reader{
			table: table, hasCR: hasCR, columns: table.Read(), changes: change.Position(table),
			envelope: newEnvelope(), before: text.NewRow(table.Read(), nil),
		}
		return &r.scanner, func() { decode(set.(P), r) }
	})
}

// Messages is Input for a topic.
func Messages[S any, P column.SetOf[S]](decode func(P, *Reader)) format.MessageInput {
	return Input(decode).(lines.ObjectInput)
}

// Reader gives a generated decoder the rows of one batch.
type Reader struct {
	table   *schema.Table
	scanner lines.Scanner
	hasCR   bool
	columns []*schema.Column
	changes int

	envelope *envelope
	before   *text.Row
	// moving is set between the delete of a changed key and the row of its new one.
	moving  bool
	change  []byte
	instant []byte
}

// Cell returns the row's next cell.
func (r *Reader) Cell() *text.Cell { return r.scanner.Cell() }

// Next moves to the next row, and reports false at the end of the batch.
func (r *Reader) Next() bool {
	s := &r.scanner
	for s.More() || r.moving {
		if r.moving {
			r.moving = false
			s.AcceptAgain()
			s.Line--
			_ = r.fill(r.envelope.after, change.Moved) // it has been scanned once already
			s.Line++
			return true
		}
		number, line := s.Line, s.TakeLine(r.hasCR)
		isChange, err := r.envelope.read(line)
		if isChange && err == nil {
			err = r.start()
		}
		if s.Line++; errors.Is(err, errTruncate) {
			s.Stop(fmt.Errorf("%s: %w", s.Locate(number), err))
		} else if (isChange || err != nil) && s.Accept(line, number, err) {
			return true
		}
		r.moving = false
	}
	return false
}

var (
	errTruncate = errors.New("the table was truncated, which a change log cannot replay; start the log again from a snapshot")
	errNoKey    = errors.New("this delete does not say which row it deletes; set the source table's REPLICA IDENTITY to FULL, or give it a primary key that is this table's key")
)

// start fills the cells with the first row of a change.
func (r *Reader) start() error {
	e := r.envelope
	switch {
	case e.op == "t":
		return errTruncate
	case e.op == "d" && e.before == "":
		return errNoKey
	case e.op == "d":
		return r.fill(e.before, change.Delete)
	case e.after == "":
		return fmt.Errorf("its op is %s, and it has no after", e.op)
	case e.isSnapshot:
		return r.fill(e.after, change.Snapshot)
	}
	err := r.fill(e.after, change.Version)
	if r.moving = err == nil && r.changes >= 0 && r.keyChanged(); r.moving {
		return r.fill(e.before, change.Delete)
	}
	return err
}

// keyChanged compares the key of before, if the message has that, with that of after as it is written.
func (r *Reader) keyChanged() bool {
	if r.envelope.before == "" {
		return false
	}
	keyOf := func(image string) (parts []string) {
		r.before.Clear()
		r.before.Begin()
		_ = r.before.Scan(image) // it is valid JSON, and if it is no object it has no key
		for i, c := range r.columns {
			if slices.Contains(r.table.Key, c.Name) && c.Meta == schema.Data {
				parts = append(parts, r.before.At(i).Raw())
			}
		}
		return parts
	}
	old := keyOf(r.envelope.before)
	return !slices.Contains(old, "") && !slices.Equal(old, keyOf(r.envelope.after))
}

// fill sets the cells from one image of a row.
func (r *Reader) fill(image string, kind byte) error {
	s, table := &r.scanner, r.table
	s.Clear()
	s.Begin()
	if err := s.Scan(image); err != nil {
		return err
	}
	s.Prevail()
	r.change = append(r.change[:0], kind)
	for i, c := range r.columns {
		cell, inKey := s.At(i), slices.Contains(table.Key, c.Name)
		switch replaysDelete := kind == change.Delete && r.changes >= 0; {
		case c.Meta == schema.Operation:
			cell.SetDecoded(r.envelope.op)
		case c.Meta == schema.ChangeTime:
			r.setChangeTime(cell, c)
		case c.Meta != schema.Data:
		case replaysDelete && inKey && cell.Raw() == "":
			return errNoKey
		case replaysDelete && !inKey && c.Name != table.Time:
			cell.Waive()
		case isPlaceholder(cell.Raw()) && (r.changes < 0 || inKey):
			return errors.New(change.NoEarlierValue(c))
		case isPlaceholder(cell.Raw()):
			cell.Waive()
			r.change = change.AppendUnchanged(r.change, i)
		default:
			r.envelope.schema.decode(cell, c)
		}
	}
	if r.changes >= 0 {
		s.At(r.changes).SetDecoded(value.View(r.change))
	}
	return nil
}

func (r *Reader) setChangeTime(cell *text.Cell, c *schema.Column) {
	millis, err := strconv.ParseInt(r.envelope.millis, 10, 64)
	if cell.SetBare(""); err != nil {
		return
	}
	r.instant = value.AppendTimestamp(r.instant[:0], millis, 3)
	if c.Type.IsInteger() {
		r.instant = append(r.instant[:0], r.envelope.millis...)
	}
	cell.SetDecoded(value.View(r.instant))
}

// placeholders are the spellings of Debezium's mark for a value that was left out: as text, as bytes, and in arrays and maps.
var placeholders = []string{
	`"__debezium_unavailable_value"`, `"X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="`, `["__debezium_unavailable_value"]`,
	`{"__debezium_unavailable_value":"__debezium_unavailable_value"}`, `"{\"__debezium_unavailable_value\":\"__debezium_unavailable_value\"}"`,
	`[95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,108,101,95,118,97,108,117,101]`,
}

func isPlaceholder(raw string) bool {
	const longest = 160
	if raw != "" && raw[0] != '"' && len(raw) < longest {
		raw = strings.ReplaceAll(raw, " ", "")
	}
	return slices.Contains(placeholders, raw)
}
