package write

import (
	"fmt"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/replace"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/filestore"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// ReplacingSink is Sink for a table of which an overwrite replaces only the partitions for which a condition is true.
func ReplacingSink(place filestore.Place, output format.Output, where *replace.Condition) flow.Sink {
	return replace.Guarded(&sink{Place: place, output: output, selection: selectionOf(where, place.Table())}, where)
}

func selectionOf(where *replace.Condition, table *schema.Table) *tablelog.Selection {
	tester := where.NewTester(table)
	holds := func(values []*string) (bool, error) {
		row := text.NewRow(tester.Columns, nil)
		for i, spelled := range values {
			row.At(i).SetFolder(spelled)
			row.At(i).AppendTo(tester.Vectors[i])
		}
		if err := row.Err(); err != nil {
			column.ResetAll(tester.Vectors)
			return false, fmt.Errorf("replace_where cannot be tested on a stored partition: %w", err)
		}
		replaced, err := tester.Replaced()
		return len(replaced) > 0, err
	}
	return &tablelog.Selection{Columns: tester.Columns, Holds: holds}
}
