package param

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Check reports what is wrong with a text as a value of a type.
func Check(t schema.Type, spelled string) error {
	return readCell(t, spelled, func(cell *text.Cell) bool { return discard(t, cell) })
}

// read appends a value that is spelled as in a CSV cell.
func read(t schema.Type, spelled string, into column.Vector) error {
	return readCell(t, spelled, func(cell *text.Cell) bool {
		cell.AppendTo(into)
		return !into.IsNull(0)
	})
}

// readCell gives take a cell with a text. take reports whether the value is known, as a parameter is never NULL.
func readCell(t schema.Type, spelled string, take func(*text.Cell) bool) error {
	if !utf8.ValidString(spelled) {
		return errors.New("it is not UTF-8")
	}
	row := text.NewRow([]*schema.Column{{Name: "value", Type: t}}, nil)
	row.Begin()
	row.At(0).SetQuoted(spelled)
	isKnown := take(row.At(0))
	if err := row.Err(); err != nil {
		return errors.New(plainCause(err))
	} else if !isKnown {
		return fmt.Errorf("it has no value, and must be %s", t)
	}
	return nil
}

// discard reads a cell without a vector of its type, which only generated code has for a nested one. It reports whether
// the value is known.
func discard(t schema.Type, cell *text.Cell) bool {
	if !t.IsNested() {
		vector := column.Of(t)
		cell.AppendTo(vector)
		return !vector.IsNull(0)
	}
	open := cell.Items
	if t.Kind == schema.Struct {
		open = cell.Struct
	}
	cells, isKnown := open()
	for more := isKnown; more && (t.Kind == schema.Struct || cells.Next()); more = t.Kind != schema.Struct {
		for _, field := range t.Fields {
			discard(field.Type, cells.Cell())
		}
	}
	return isKnown
}

// plainCause returns a cell's error without the column that it names, or the advice on a table's settings.
func plainCause(err error) string {
	_, cause, _ := strings.Cut(err.Error(), ": ")
	if reason := errors.Unwrap(err); reason != nil {
		if end := strings.LastIndex(cause, ": "+reason.Error()); end >= 0 {
			return cause[:end] + ": " + reason.Error()
		}
	}
	return cause
}

// spell returns a value as a CSV file would have it, less any quotes.
func spell(t schema.Type, vector column.Vector) string {
	if t.Kind == schema.Bytes {
		return value.TextFromBytes(new(value.Eval), vector.(*column.Bytes).At(0))
	}
	return strings.Clone(text.NewWriter(nil, nil).Spell(vector, 0, t))
}
