package temporal

import (
	"context"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
)

// The last of the stream's partitions is never idle, so the watermark stands still while all are silent. It is quiet
// instead. The versions are then read on until none can change a waiting row, and those rows leave.

// mayBeQuiet reports whether rows wait that a quiet stream would let out.
func (r *running) mayBeQuiet() bool {
	return r.queue.rows > 0 && !slices.ContainsFunc(r.all, func(in *input) bool {
		return in.idleAfter == 0 && !in.Ended && !in.partition.IsUnassigned
	})
}

// holdsRows reports whether an input may yet bring something that a waiting row must not leave before.
func (r *running) holdsRows(in *input) bool {
	if in.idle || in.isQuiet || in.finished {
		return false
	}
	return in.feed == r.stream || r.dueAt(in.watermark()) < r.queue.latest
}

// releaseIfQuiet lets out every waiting row if the stream is quiet, and no input holds them.
func (r *running) releaseIfQuiet(ctx context.Context) error {
	quiet := slices.IndexFunc(r.all, func(in *input) bool { return in.isQuiet })
	if quiet < 0 {
		return nil
	}
	in := r.all[quiet]
	isBusy := func(other *input) bool { return other != in && !other.idle && !other.finished }
	if !in.mayBeIdle() || !in.pass.IsDrained() || slices.ContainsFunc(r.stream.inputs, isBusy) {
		in.isQuiet = false
		return nil
	}
	if slices.ContainsFunc(r.all, r.holdsRows) {
		return nil
	}
	in.isQuiet = false
	if err := r.queue.releaseAll(ctx, r.output); err != nil {
		return err
	}
	r.left, r.mustPrune = r.queue.arrived, true
	for _, each := range r.stream.inputs {
		each.takeover.forget(ticks.End)
	}
	if err := r.output.endRound(); err != nil {
		return err
	}
	return r.output.flush()
}

// releaseAll gives every row to the output, and leaves the queue ready for rows of any time.
func (q *queue) releaseAll(ctx context.Context, to *output) error {
	wasSpilled := q.spilled.count > 0 || q.spilled.dead > 0
	if err := q.release(ctx, ticks.End, nil, to); err != nil {
		return err
	}
	q.latest, q.spilled = ticks.Beginning, spilledRows{least: ticks.End, from: ticks.Beginning}
	if !wasSpilled {
		return nil
	}
	return q.spill.RemoveRange([]byte{rowsPrefix}, append(rowKey(nil, ticks.End), 0xFF, 0xFF))
}
