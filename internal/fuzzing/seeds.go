package fuzzing

import (
	"bytes"
	"testing"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// Rows parses JSON objects into rows.
func Rows(t testing.TB, table *schema.Table, objects ...string) *flow.Rows {
	t.Helper()
	set, row := NewSet(table), text.NewRow(table.Read(), nil)
	for _, object := range objects {
		row.Clear()
		row.Begin()
		Must(t, row.Scan(object))
		for _, v := range *set {
			row.Cell().AppendTo(v)
		}
		Must(t, row.Err())
	}
	return &flow.Rows{Set: set, Vectors: *set, Len: len(objects)}
}

// Written returns a file of the Lines of some columns.
func Written(t testing.TB, output format.Output, compression string, seekless bool, names ...string) []byte {
	t.Helper()
	table, file := Only(Table(), names...), new(bytes.Buffer)
	table.Settings[connector.Compression.Name] = []string{compression}
	w, err := output.Open(table, seekless)
	Must(t, err)
	Must(t, w.Begin(file))
	chunk, err := w.Encode([]*flow.Rows{Rows(t, table, Lines(names...)...)})
	Must(t, err)
	Must(t, chunk.Write())
	_, err = w.End()
	Must(t, err)
	return file.Bytes()
}

// ValidSeed returns file, and fails unless the file is read as some rows without a fault. A seed that the reader
// refuses would reach little code.
func ValidSeed(t testing.TB, input format.Input, file []byte) []byte {
	t.Helper()
	if result := Read(t, input, Object(file), Table()); result.Err != nil || result.Rows == nil ||
		result.Tally.Rejects != nil {
		t.Fatalf("a seed is read as %s", result)
	}
	return file
}
