package dedupe

import (
	"context"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/intern"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Inner returns the stage of a dedupe inside a collect. It compares the inner rows of one outer row, which share a
// position and a batch, so it keeps nothing between batches. addKeys adds the key of each row of the batch.
func Inner(addKeys func(*key.Batch)) flow.Stage {
	var (
		keys          key.Batch
		seen          intern.Strings
		answers, kept []int32
		buffer        []byte
	)
	return func(_ context.Context, b *flow.Batch, next func() error) error {
		keys.Reset()
		addKeys(&keys)
		answers = keys.Keyed(answers)
		seen.Reset(b.Len)
		kept = kept[:0]
		for row, position := range b.Positions {
			if b.Rejected(row) {
				continue
			}
			if answers[row] >= 0 {
				buffer = keys.Append(key.AppendInt(buffer[:0], position), row)
				if known := seen.Values.Len(); int(seen.Code(value.View(buffer))) < known {
					continue
				}
			}
			kept = append(kept, int32(row))
		}
		b.Keep(kept)
		return next()
	}
}
