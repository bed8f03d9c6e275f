package temporal

import (
	"fmt"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
)

// sample notes the keys of versions in a partition that another copy holds.
// A row that asks for one of them shows that the topics are not co-partitioned.
func (t *table) sample(piece exec.Piece) {
	for row := 0; piece.Rows != nil && row < piece.Rows.Len; row++ {
		if flagged := piece.Rows.Keys.At(row); len(flagged) > 1 {
			t.othersKeys.Add(flagged[1:])
		}
	}
	if piece.Rows != nil {
		piece.Rows.Release()
	}
}

func (t *table) checkPartitioning(b *flow.Batch, keys *column.Bytes, answers []int32) error {
	if t.othersKeys.Values.Len() == 0 {
		return nil
	}
	t.codes = t.othersKeys.FindAll(t.codes, keys)
	for row, code := range t.codes {
		if code >= 0 && answers[row] >= 0 {
			return fmt.Errorf("%s: the topics are not co-partitioned: this row's key has versions in another "+
				"partition of %s; "+
				"in a group, both must be partitioned by the join's key, with one partitioner",
				b.Origin.At(b.Positions[row]), t.name())
		}
	}
	return nil
}
