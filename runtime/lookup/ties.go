package lookup

import (
	"bytes"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
)

// ties decides between candidates that first_by ranks alike. Most rows have no tie, so it encodes a candidate only for
// one.
type ties struct {
	encode rowEncoder
	table  column.Set
	batch  flow.Batch
	// best is the key of the row bestRow, or empty.
	best, other []byte
	bestRow     int
}

// forget drops the key that is kept, which may be of another table.
func (t *ties) forget() { t.best = t.best[:0] }

// beats reports whether one row of the table comes before another, which is the best so far.
func (t *ties) beats(row, bestRow int) bool {
	if t.encode == nil {
		return false
	}
	if len(t.best) == 0 || t.bestRow != bestRow {
		t.best, t.bestRow = appendTie(t.best[:0], t.encode, t.table, &t.batch, bestRow), bestRow
	}
	t.other = appendTie(t.other[:0], t.encode, t.table, &t.batch, row)
	if bytes.Compare(t.other, t.best) >= 0 {
		return false
	}
	t.best, t.other = t.other, t.best
	t.bestRow = row
	return true
}

// appendTie appends the key that breaks a row's ties. A column's default that fails is an
// error only where the job uses the column, so here it stands for the zero value that it gives.
func appendTie(k []byte, encode rowEncoder, table column.Set, b *flow.Batch, row int) []byte {
	k = encode(table, b, row, k)
	_ = b.Finish()
	return k
}
