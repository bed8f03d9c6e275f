package debezium

import (
	"fmt"
	"testing"

	"github.com/lookupgen/lookupgen/internal/fuzzing"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/internal/formattest"
	"github.com/lookupgen/lookupgen/runtime/format/json"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// inserts writes each row as the message of its insert, as nothing in the runtime writes this format.
func inserts(table *schema.Table) format.Output {
	columns := table.Read()
	return json.Output(func(set *fuzzing.Set, w *text.Writer, rows int) {
		for row := range rows {
			w.Buffer = fmt.Appendf(w.Buffer, `{"op":"c","after":%s}`+"\n", text.RowJSON(columns, *set, row))
		}
	})
}

func TestConformance(t *testing.T) {
	formattest.Run(t, formattest.Format{
		Input:      func(*schema.Table) format.Input { return Input(fuzzing.ByRows[*Reader]) },
		Output:     inserts,
		Truncation: formattest.NoticedInsideRecords,
	})
}
