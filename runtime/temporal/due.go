package temporal

import (
	"context"
	"time"

	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
)

// LookAhead says that a row may meet a version that is up to this much later, so that it must wait for that long.
func (j *Join) LookAhead(tolerance time.Duration) *Join {
	j.lookAhead = tolerance
	return j
}

// dueAt returns the latest time of a row that is due at a watermark.
func (j *Join) dueAt(watermark int64) int64 {
	if j.lookAhead == 0 || watermark == ticks.End {
		return watermark
	}
	roundedUp := (j.lookAhead-1)/j.stream.tick() + 1
	return earliest(watermark, int64(roundedUp))
}

// releaseDue lets out the rows that are due at the watermark. steps, which it changes, are the values that the
// watermark took on its way.
func (j *Join) releaseDue(ctx context.Context, steps []int64) error {
	for i := 0; i < len(steps) && j.lookAhead > 0; i++ {
		steps[i] = j.dueAt(steps[i])
	}
	// An earlier run may have looked less far ahead, and the rows that it let out stay out.
	j.due = max(j.due, j.dueAt(j.watermark))
	return j.queue.release(ctx, j.due, steps, j.output)
}
