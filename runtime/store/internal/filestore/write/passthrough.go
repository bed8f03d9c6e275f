package write

import (
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/grouped"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// offerOf returns what a writer offers to copy of the stream, or nil. groups gathers its rows, in the stream's order.
// mostBytes is the most that a group may add to a file.
func offerOf(
	writer format.Writer, table *schema.Table, groups *grouped.Gatherer, options flow.Options, mostBytes int,
) *flow.PassThrough {
	passer, canPass := writer.(format.Passer)
	columns := map[string]int{}
	for at, c := range table.InFiles() {
		if c.CopyOf != "" {
			columns[c.CopyOf] = at
		}
	}
	// A size that the spec states is of the values before encoding, which a stored column does not tell.
	isSized := connector.MaxBatchBytes.IsIn(table.Settings)
	if !canPass || len(columns) == 0 || isSized {
		return nil
	}
	// Each worker and each task of the queue holds the stored columns of a split, and two more are between them.
	mostBytes = min(mostBytes, options.Memory.Limit()/3/(options.Workers+options.Threads+2))
	return &flow.PassThrough{
		Format: passer.PassingFormat(), Columns: columns,
		LeastRows: max(groups.MaxRows/4, 1), MostRows: groups.MaxRows, MostBytes: mostBytes,
	}
}
