package csv

import (
	"testing"

	"github.com/lookupgen/lookupgen/internal/fuzzing"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/internal/formattest"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// encoder takes the place of a table's generated encoder.
func encoder(table *schema.Table) format.Output {
	return Output(',', func(set *fuzzing.Set, w *text.Writer, rows int) {
		for row := range rows {
			for i, v := range *set {
				text.Put(w, v, row, table.Columns[i].Type)
			}
			w.EndRow()
		}
	})
}

func TestConformance(t *testing.T) {
	for name, input := range map[string]func(*schema.Table) format.Input{
		"by rows": func(*schema.Table) format.Input { return Input(',', fuzzing.ByRows[*Reader]) },
		"by runs": func(table *schema.Table) format.Input { return Input(',', fuzzing.ByRuns[*Reader](table)) },
	} {
		t.Run(name, func(t *testing.T) {
			formattest.Run(t, formattest.Format{
				Input: input, Output: encoder, NeedsHeader: true, Truncation: formattest.MayShortenLastRow,
			})
		})
	}
}
