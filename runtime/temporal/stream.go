package temporal

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// keepSources is the stage that gives each row of the stream, as its key, the text that it was read from.
func keepSources(_ context.Context, b *flow.Batch, next func() error) error {
	b.Keys.Reset()
	if b.Origin.Lasts {
		for _, position := range b.Positions {
			b.Keys.Append(b.Origin.Text(position, -1))
		}
	}
	return next()
}

// takeRows takes a range of the stream's pending rows, and its rejects before a position. The rows that are not late
// join the round's chunk.
func (r *running) takeRows(in *input, from, to int, end int64, tally *flow.Tally) {
	p := &in.pending
	rejects, records := len(p.Tally.Rejects), 0
	if from < to {
		r.admit(in, from, to)
		// An earlier owner has counted the rows that it read.
		unread, _ := slices.BinarySearch(p.Rows.Positions[from:to], in.takeover.firstUnread())
		records = flow.CountOrigins(p.Rows.Positions[from+unread : to])
	}
	r.passRejects(in, end)
	p.count(int64(records+rejects-len(p.Tally.Rejects)), tally)
}

func (r *running) admit(in *input, from, to int) {
	p := &in.pending
	if p.batch == nil && r.keepsOrder {
		p.batch = newOrderedBatch(p)
	} else if p.batch == nil {
		p.batch = newBatch(p.Rows, p.times, len(r.stream.inputs) > 1)
	}
	if p.chunk == nil {
		p.chunk = &chunk{batch: p.batch, left: make([]int32, 0, to-from)}
		p.before = waitingBatch{offset: p.Rows.Positions[from], greatestBefore: in.Greatest}
	}
	r.queue.number(p.batch, from, to)
	passed := max(r.due, in.takeover.floor())
	if r.keepsOrder {
		r.admitInOrder(in, from, to, passed)
		return
	}
	for row := in.admitTimely(from, to, passed); row < to; row = in.admitTimely(row+1, to, passed) {
		t, position, isMissing := p.times[row], p.Rows.Positions[row], p.missing.IsNull(row)
		r.passRejects(in, position)
		if t >= earliest(in.Greatest, in.takeover.latenessOf(position, in.lateness)) && t > passed && !isMissing {
			p.chunk.left = append(p.chunk.left, int32(row))
		} else if position >= in.takeover.firstUnread() && p.endsChange(row) { // An earlier owner has settled the rest.
			r.output.reject(late(in, row, passed), r.dueAt(in.watermark()))
		}
		if !isMissing {
			in.Greatest = in.clock.Advance(in.Greatest, t)
		}
	}
}

// admitTimely is the quick way through admit. It takes rows up to the first that needs more care, and returns that.
func (in *input) admitTimely(from, to int, passed int64) int {
	p := &in.pending
	if in.takeover != nil || len(p.Tally.Rejects) > 0 || p.missing.Any() {
		return from
	}
	greatest, lateness, left := in.Greatest, in.lateness, p.chunk.left
	clock, row := in.clock, from
	for _, t := range p.times[from:to] {
		if t <= passed || t < earliest(greatest, lateness) {
			break
		}
		greatest, left = clock.Advance(greatest, t), append(left, int32(row))
		row++
	}
	in.Greatest, p.chunk.left = greatest, left
	return row
}

// passRejects gives the output the pending batch's rejects before a position.
func (r *running) passRejects(in *input, position int64) {
	tally := &in.pending.Tally
	for len(tally.Rejects) > 0 && tally.Rejects[0].Position < position {
		r.output.reject(tally.Rejects[0], r.dueAt(in.watermark()))
		tally.Rejects = tally.Rejects[1:]
	}
}

// late returns the reject of a pending row. The rows up to watermark have left.
func late(in *input, row int, watermark int64) flow.Reject {
	t, greatest := in.pending.times[row], max(in.Greatest, watermark+1)
	reject := in.rejectOf(in.pending.Rows, row, flow.Late)
	if in.pending.missing.IsNull(row) {
		reject.Message = fmt.Sprintf("it counts as late, as its time, %s, is NULL", in.clock.Name)
	} else {
		reject.Message = in.describeLate(t, greatest)
	}
	return reject
}

// rejectOf returns the reject of a row, without its message.
func (f *feed) rejectOf(rows *flow.Rows, row int, reason flow.Reason) flow.Reject {
	position := rows.Positions[row]
	reject := flow.Reject{Position: position, At: rows.Origin.At(position), Reason: reason}
	if rows.Origin.Lasts {
		reject.Row = rows.Origin.Text(position, -1)
	} else {
		reject.Row = text.RowJSON(f.source.Table().Read(), rows.Vectors, row)
	}
	return reject
}

// describeLate says why a row at t is late, after one at a greater time.
func (f *feed) describeLate(t, greatest int64) string {
	behind := uint64(greatest - t)
	if behind > uint64(ticks.End/f.tick()) {
		return fmt.Sprintf("it is late: its time %s is centuries behind %s, which came before it",
			f.clock.Spell(t), f.clock.Spell(greatest))
	}
	return fmt.Sprintf("it is late: its time %s is behind %s, which came before it; "+
		"a lateness of %s (--%s.time.lateness) would have covered it",
		f.clock.Spell(t), f.clock.Spell(greatest), time.Duration(behind)*f.tick(), f.name())
}
