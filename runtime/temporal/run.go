package temporal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/engine"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// running is a Join under way.
type running struct {
	*Join
	run    *engine.Run
	output *output
	// tick wakes a wait for a silent input.
	tick <-chan time.Time
}

const tickEvery = 10 * time.Millisecond

// Run implements job.Waiting.
func (j *Join) Run(ctx context.Context, run *engine.Run) error {
	for _, t := range j.tables {
		t.start(ctx, j.options, engine.NoLimit)
		defer t.stop()
		j.all = append(j.all, t.inputs...)
	}
	j.stream.start(ctx, j.options, run.Limit)
	defer j.stream.stop()
	j.all = append(j.all, j.stream.inputs...)
	ticker := time.NewTicker(tickEvery)
	defer ticker.Stop()
	r := &running{j, run, newOutput(run.Inline(ctx), j.stream.source.Table(), j.tables), ticker.C}
	for due := run.NextPause(); run.Stop == nil || run.Stop.Err() == nil; {
		next := r.next()
		if j.show(next); next == nil {
			break
		}
		err := r.step(ctx, next)
		select {
		case <-due:
			if err == nil {
				err = r.pause()
			}
			due = run.NextPause()
		default:
		}
		if err != nil {
			return err
		}
	}
	j.show(r.next())
	return r.output.Flush()
}

func (r *running) pause() error {
	if err := r.output.Flush(); err != nil {
		return err
	}
	return r.run.Pause()
}

// next returns the input whose watermark is behind, or nil if there is no more to do.
func (r *running) next() (behind *input) {
	for _, in := range r.all {
		if in.Ended && !in.finished { // it must be found to have nothing new
			return in
		} else if !in.finished && !in.idle && (behind == nil || in.watermark() < behind.watermark()) {
			behind = in
		}
	}
	if behind != nil && !slices.ContainsFunc(r.stream.inputs, func(in *input) bool { return !in.finished }) && r.queue.rows == 0 && flow.PaceOf(behind.source) != flow.Bounded {
		return nil
	}
	return behind
}

// step takes a batch from an input, or waits a moment for one. An idle input that has something comes first.
func (r *running) step(ctx context.Context, in *input) error {
	if woken := slices.IndexFunc(r.all, func(in *input) bool { return in.idle && !in.pass.IsDrained() }); woken >= 0 {
		in = r.all[woken]
	}
	// The last of the stream's partitions is never idle, so that the watermark stands still while all are silent.
	wasAtEnd := in.mayBeIdle() && (in.feed != r.stream || slices.ContainsFunc(r.stream.inputs, func(other *input) bool { return other != in && !other.idle }))
	piece, err := in.pass.Next(r.tick)
	switch {
	case err == nil && in.partition.IsOthers:
		r.tableOf(in).sample(piece)
	case in.Ended && flow.PaceOf(in.source) == flow.Endless:
		err = fmt.Errorf("%s had ended in an earlier run, so it cannot be followed now; start again with a new checkpoint", in.name())
	case errors.Is(err, engine.ErrDue):
		in.idle, err = wasAtEnd && in.pass.IsDrained() || in.idle && in.partition.IsOthers, nil
	case err == io.EOF && in.Ended:
		in.finished, err = true, nil
	case err == io.EOF:
		in.Ended, in.finished, in.idle = true, true, false
		err = r.run.Consume(engine.Piece{}) // the end is something to commit
	case err == nil:
		err = r.take(in, piece)
	}
	if err != nil {
		if in.feed != r.stream && ctx.Err() == nil {
			err = fmt.Errorf("table %s: %w", in.name(), err)
		}
		return err
	}
	return r.advance(ctx)
}

func (r *running) take(in *input, piece engine.Piece) (err error) {
	if in.idle, in.heardAt = false, time.Now(); in.Ended && piece.End > 0 {
		return fmt.Errorf("%s had ended in an earlier run, which let out every row that waited for it, and now it has more; "+
			"start again with a new checkpoint, and for files that keep coming set follow: true", in.name())
	}
	in.takeover.discount(&piece)
	counted := engine.Piece{Tally: piece.Tally}
	if in.feed != r.stream {
		counted.Tally, err = r.tableOf(in).take(in, piece, r.watermark, r.options.Warn)
	} else if piece.Rows != nil {
		r.takeRows(in, piece.Rows, &counted.Tally)
	}
	if err == nil {
		err = r.run.Consume(counted)
	}
	if partial, ok := piece.Split.(flow.Partial); ok && piece.End > 0 {
		partial.Consumed(piece.End)
	}
	return err
}

func (r *running) tableOf(in *input) *table {
	return r.tables[slices.IndexFunc(r.tables, func(t *table) bool { return t.feed == in.feed })]
}

// takeRows queues the rows that are not late.
func (r *running) takeRows(in *input, rows *flow.Rows, tally *flow.Tally) {
	times, missing := in.clock.Read(rows.Vectors)
	c, lateRows, greatestBefore := r.queue.newChunk(rows, times), len(tally.Rejects), in.Greatest
	passed := max(r.watermark, in.takeover.floor())
	for row, t := range times {
		switch {
		case t >= in.earliest(in.takeover.latenessOf(rows.Positions[row], in.lateness)) && t > passed && !missing.IsNull(row):
			in.Greatest, c.left = max(in.Greatest, t), append(c.left, int32(row))
		case !in.takeover.hasRead(rows.Positions[row]):
			tally.Rejects = append(tally.Rejects, late(in, rows, row, t, passed, missing.IsNull(row)))
		case !missing.IsNull(row): // it has been written or rejected
			in.Greatest = max(in.Greatest, t)
		}
	}
	in.takeover.note(c, greatestBefore, r.watermark)
	if len(tally.Rejects) > lateRows {
		*tally = tally.Take()
	}
	r.queue.add(c)
}

func late(in *input, rows *flow.Rows, row int, t, watermark int64, isMissing bool) flow.Reject {
	position, greatest := rows.Positions[row], max(in.Greatest, watermark+1)
	reject := flow.Reject{Position: position, At: rows.Origin.At(position), Reason: flow.Late}
	if reject.Row = text.RowJSON(in.source.Table().Read(), rows.Vectors, row); rows.Origin.Lasts {
		reject.Row = rows.Origin.Text(position, -1)
	}
	behind := uint64(greatest - t)
	switch {
	case isMissing:
		reject.Message = fmt.Sprintf("it counts as late, as its time, %s, is NULL", in.clock.Name)
	case behind > uint64(ticks.End/in.tick()):
		reject.Message = fmt.Sprintf("it is late: its time %s is centuries behind %s, which came before it", in.clock.Spell(t), in.clock.Spell(greatest))
	default:
		reject.Message = fmt.Sprintf("it is late: its time %s is behind %s, which came before it; a lateness of %s (--%s.time.lateness) would have covered it",
			in.clock.Spell(t), in.clock.Spell(greatest), time.Duration(behind)*in.tick(), in.name())
	}
	return reject
}

// advance moves the watermark as far as the inputs allow, and lets out what is then due.
func (r *running) advance(ctx context.Context) error {
	least := int64(ticks.End)
	for _, in := range r.all {
		if in.idle && !in.partition.IsOthers { // it may have fallen behind, or out of reach
			in.idle = in.mayBeIdle()
		}
		if !in.idle {
			least = min(least, in.watermark())
		}
	}
	if least > r.watermark {
		r.watermark = least
		// An idle input may move it with nothing else to commit.
		err := r.run.Consume(engine.Piece{})
		if err == nil {
			err = r.queue.release(ctx, least, r.output)
		}
		if err != nil {
			return err
		}
	}
	return r.settle()
}
