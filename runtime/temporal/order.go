package temporal

import (
	"context"
	"errors"
	"slices"

	"github.com/lookupgen/lookupgen/internal/fingerprint"
	"github.com/lookupgen/lookupgen/runtime/flow"
)

// A job with a dedupe must see the stream's rows in their order, and may drop a late row as a repeat. So there a row is
// queued under its partition's greatest time and not its own, which makes it leave after every row before it. A late
// row is queued too, with an odd arrival where the others have even ones, and RejectLate rejects it.

// InOrder makes the rows of each partition leave in the order of their arrival. The pipeline must have RejectLate
// before the first join that waits.
func (j *Join) InOrder() *Join {
	j.keepsOrder = true
	return j
}

// RejectLate is the stage that rejects the late rows of a join that is InOrder.
func RejectLate(_ context.Context, b *flow.Batch, next func() error) error {
	if b.Origin.Lateness == nil {
		return next()
	}
	for row, position := range b.Positions {
		if err := b.Origin.Lateness(position); err != nil {
			b.Reject(row, flow.Late, err)
		}
	}
	b.Sweep()
	return next()
}

// orderInWords is the part of the stream's fingerprint that says how rows are queued.
func (j *Join) orderInWords() string {
	if j.keepsOrder {
		return fingerprint.InOrder
	}
	return ""
}

// needed returns the time of the stream up to which only the last version of each key is still needed.
func (j *Join) needed() int64 { return earliest(j.due, j.reach) }

// extendReach notes that rows are queued under times that are up to a lateness past their own.
func (j *Join) extendReach(lateness int64) {
	if j.keepsOrder {
		j.reach = max(j.reach, lateness)
	}
}

// newOrderedBatch is newBatch for a join that is InOrder.
func newOrderedBatch(p *pending) *batch { return newBatch(p.Rows, slices.Clone(p.times), true) }

// admitInOrder is the loop of admit for a join that is InOrder. The rows up to passed have left.
func (r *running) admitInOrder(in *input, from, to int, passed int64) {
	p := &in.pending
	for row := from; row < to; row++ {
		t, position, isMissing := p.times[row], p.Rows.Positions[row], p.missing.IsNull(row)
		r.passRejects(in, position)
		// An earlier owner may have passed the time of a row that was not late, and still waited for others.
		isNew := position >= in.takeover.firstUnread()
		isLate := t < earliest(in.Greatest, in.takeover.latenessOf(position, in.lateness)) || t <= passed && isNew
		if queued := max(t, in.Greatest); queued > passed && !isMissing {
			p.batch.times[row] = queued
			p.batch.arrivals[row] *= 2
			if isLate {
				p.batch.arrivals[row]++
			}
			p.chunk.left = append(p.chunk.left, int32(row))
		} else if isNew && p.endsChange(row) {
			r.output.reject(late(in, row, passed), r.dueAt(in.watermark()))
		}
		if !isMissing {
			in.Greatest = in.clock.Advance(in.Greatest, t)
		}
	}
}

// isLate is only for the batch of a join that is InOrder.
func (b *batch) isLate(row int32) bool {
	if b.isSorted {
		return sortedArrival(b.rows, row)%2 == 1
	}
	return b.arrival(row)%2 == 1
}

// latenessOf returns the Lateness of the origin of a release's rows.
func (d *dueReader) latenessOf(r *release) func(int64) error {
	hasLate := func(p portion) bool { return slices.ContainsFunc(p.due, p.isLate) }
	if !d.output.keepsOrder || !slices.ContainsFunc(r.portions, hasLate) {
		return nil
	}
	return func(position int64) error {
		b, row := d.arranger.source(d.rows[position])
		if !b.isLate(row) {
			return nil
		}
		times, _ := d.output.feed.clock.Read(b.rows.Vectors)
		return errors.New(d.output.feed.describeLate(times[row], b.times[row]))
	}
}
