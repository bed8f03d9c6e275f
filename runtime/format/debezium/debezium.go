// Package debezium reads change logs: one of Debezium's JSON messages a line.
package debezium

import (
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/internal/lines"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Input returns the format that reads with the generated decoder of S. A table that has a
// Change column gets the rows that replay the log, and any other a row for each change.
func Input[S any, P column.SetOf[S]](decode func(P, *Reader)) format.Input {
	return input{func(table *schema.Table, set column.Set, hasCR bool) (*lines.Scanner, func()) {
		r := newReader(table, hasCR)
		return &r.scanner, func() { decode(set.(P), r) }
	}}
}

// Messages is Input for a topic.
func Messages[S any, P column.SetOf[S]](decode func(P, *Reader)) format.MessageInput {
	return Input(decode).(input)
}

type input struct{ lines.ObjectInput }

// Format implements format.Input and format.MessageInput.
func (input) Format() *connector.Format { return connector.Debezium }

// Caps implements format.Input.
func (input) Caps() format.InputCaps { return format.InputCaps{} }

// Open implements format.Input.
func (in input) Open(object format.Object, table *schema.Table) (func() (format.Split, error), error) {
	next, err := in.ObjectInput.Open(object, table)
	if err != nil {
		return nil, err
	}
	return func() (format.Split, error) {
		split, err := next()
		if err == nil {
			pickFirst(table, lines.RecordsOf(split))
		}
		return split, err
	}, nil
}
