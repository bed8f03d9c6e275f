package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
	"github.com/lookupgen/lookupgen/runtime/internal/table"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
)

// running is a Join under way.
type running struct {
	*Join
	// feeds has the tables and then the stream.
	feeds []*feed
	// pace is the pace of the feed that is least bounded.
	pace flow.Pace
	// dictionaries has one for each of the stream's vectors.
	dictionaries []sharedDictionary
	steps        steps
	turns        []turn
	// kept is room for screenEarly.
	kept []int32
	// mustPrune is set if a batch has been taken whole since the state was last pruned.
	mustPrune bool
	// tick wakes a wait for a silent input.
	tick <-chan time.Time
}

const tickEvery = 10 * time.Millisecond

// IsStateful implements exec.Operator.
func (*Join) IsStateful() bool { return true }

// CloseReaders implements exec.Operator.
func (j *Join) CloseReaders() error {
	j.stream.stop()
	for _, t := range j.tables {
		t.stop()
	}
	// The state grows no more, and the commit that follows may have a sort to merge.
	j.reservation.Resize(j.room + min(j.stateBytes(), j.room))
	return nil
}

// Run implements exec.Operator.
func (j *Join) Run(ctx context.Context, out *exec.Queue) error {
	// A restart from a checkpoint may have the rejects that this run lacks.
	hasRejects := j.options.KeepsRejects
	j.keepsSources = (j.mayReject || out.IsScreened()) && (hasRejects || j.journal != nil)
	ticker := time.NewTicker(tickEvery)
	defer ticker.Stop()
	r := &running{Join: j, tick: ticker.C}
	r.dictionaries = make([]sharedDictionary, len(j.stream.source.Table().Read()))
	j.output = &output{
		queue: out, stream: j.stream.source.Table(), tables: j.tables, passesText: j.keepsSources && hasRejects,
		feed: j.stream, keepsOrder: j.keepsOrder,
	}
	defer func() { j.output = nil }()
	for _, t := range j.tables {
		t.start(ctx, j.tableOptions(), exec.NoLimit)
		r.feeds = append(r.feeds, t.feed)
	}
	j.stream.start(ctx, j.options, out.Limit())
	r.feeds = append(r.feeds, j.stream)
	for _, f := range r.feeds {
		j.all = append(j.all, f.inputs...)
		r.pace = max(r.pace, f.pace)
	}
	err := r.loop(ctx, out)
	// The rows that were due before a failure count, and may hold an earlier error.
	return cmp.Or(j.output.flush(), err)
}

func (r *running) loop(ctx context.Context, out *exec.Queue) error {
	// Rows are due already if the run that left them looked further ahead.
	if err := r.releaseDue(ctx, nil); err != nil {
		return err
	}
	for !out.IsStopped() {
		next := r.next()
		r.show(next)
		if next == nil {
			break
		}
		if err := r.step(ctx, next); err != nil {
			return err
		}
		if out.IsCommitDue() {
			if err := r.commit(); err != nil {
				return err
			}
		}
	}
	r.show(r.next())
	return r.checkFields()
}

// commit has the job commit. While a field that the job needs has been in no version, a job that ends puts
// that off, as a later version may have it.
func (r *running) commit() error {
	if err := r.checkFields(); err != nil {
		if r.pace == flow.Endless {
			return err
		}
		return nil
	}
	r.show(r.next())
	return r.output.commit()
}

func (r *running) checkFields() error {
	for _, t := range r.tables {
		if err := t.checkFields(); err != nil {
			return fmt.Errorf("table %s: %w", t.name(), err)
		}
	}
	return nil
}

// next returns the input whose watermark is behind, or nil if there is no more to do.
func (r *running) next() (behind *input) {
	for _, in := range r.all {
		if in.Ended && !in.finished { // it must be found to have nothing new
			return in
		} else if !in.finished && !in.isResting() && (behind == nil || in.watermark() < behind.watermark()) {
			behind = in
		}
	}
	if behind != nil && !slices.ContainsFunc(r.stream.inputs, func(in *input) bool { return !in.finished }) &&
		r.queue.rows == 0 && behind.pace != flow.Bounded {
		return nil
	}
	return behind
}

// step takes rows as far as the pending batches reach, or gets the next batch of the input that is behind. An idle
// input that has something comes first.
func (r *running) step(ctx context.Context, in *input) error {
	hasWoken := func(in *input) bool { return in.isResting() && !in.pass.IsDrained() }
	if woken := slices.IndexFunc(r.all, hasWoken); woken >= 0 {
		in = r.all[woken]
	}
	r.steps.reset()
	if in.pending.isLoaded {
		if err := r.round(in); err != nil {
			return err
		}
	} else if err := r.fetch(in); err != nil {
		if in.feed != r.stream && ctx.Err() == nil {
			err = fmt.Errorf("table %s: %w", in.name(), err)
		}
		return err
	}
	if err := r.advance(ctx); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// fetch gets an input's next batch, or waits a moment for one.
func (r *running) fetch(in *input) error {
	wasAtEnd := in.mayBeIdle()
	isLast := in.feed == r.stream &&
		!slices.ContainsFunc(r.stream.inputs, func(other *input) bool { return other != in && !other.idle })
	piece, err := in.pass.Next(r.tick)
	switch {
	case err == nil && in.partition.IsUnassigned:
		r.tableOf(in).unassigned.add(piece.Rows)
	case in.Ended && in.pace == flow.Endless:
		return fmt.Errorf(
			"%s had ended in an earlier run, so it cannot be followed now; start again with a new checkpoint",
			in.name())
	case errors.Is(err, exec.ErrPaused):
		isSilent := wasAtEnd && in.pass.IsDrained()
		in.idle = isSilent && !isLast || in.idle && in.partition.IsUnassigned
		in.isQuiet = isSilent && isLast && r.mayBeQuiet()
		if r.pace != flow.Bounded { // more rows, which would fill the split, may be long in coming
			return r.output.flush()
		}
	case err == io.EOF && in.Ended:
		in.finished = true
	case err == io.EOF:
		return r.end(in)
	case err == nil:
		return r.receive(in, piece)
	default:
		return err
	}
	return nil
}

// end takes the end of an input, which is something to commit.
func (r *running) end(in *input) error {
	in.Ended, in.finished = true, true
	in.idle, in.isQuiet = false, false
	if in.feed != r.stream && !slices.ContainsFunc(in.inputs, func(other *input) bool { return !other.finished }) {
		t := r.tableOf(in)
		if err := t.checkFields(); err != nil {
			return err
		}
		t.warnOfAbsent(r.options.Warn)
	}
	return r.output.count(flow.Tally{})
}

// receive makes a piece of an input its pending batch. One that only ends a split is counted at once.
func (r *running) receive(in *input, piece exec.Piece) error {
	in.idle, in.isQuiet, in.heardAt = false, false, time.Now()
	if in.Ended && piece.End > 0 {
		return fmt.Errorf("%s had ended in an earlier run, which let out every row that waited for it, "+
			"and now it has more; start again with a new checkpoint, and for files that keep coming set follow: true",
			in.name())
	}
	in.takeover.discount(&piece)
	switch {
	case piece.End > 0 && in.feed == r.stream:
		r.screenEarly(in, &piece)
		if piece.Rows != nil {
			shareDictionaries(r.dictionaries, piece.Rows.Vectors)
		}
		in.load(piece)
		in.markRows()
		return nil
	case piece.End > 0:
		table.RejectTimeless(&piece, in.clock)
		in.load(piece)
		in.pending.ceiling = in.ceilingNow(r.options.IsEndless)
		return r.tableOf(in).markVersions(in, r.options.Warn)
	case in.feed == r.stream:
		return r.output.count(piece.Tally)
	}
	t := r.tableOf(in)
	t.tally.Add(&piece.Tally)
	if in.pace != flow.Bounded {
		t.warnOfAbsent(r.options.Warn)
	}
	return r.output.count(flow.Tally{})
}

// advance moves the watermark as far as the inputs allow, and lets out what is then due.
func (r *running) advance(ctx context.Context) error {
	least := int64(ticks.End)
	for _, in := range r.all {
		if in.idle && !in.partition.IsUnassigned { // it may have fallen behind, or out of reach
			in.idle = in.mayBeIdle()
		}
		if !in.idle {
			least = min(least, in.watermark())
		}
	}
	hasMoved := least > r.watermark
	if hasMoved {
		steps := r.steps.between(r.watermark, least)
		r.watermark = least
		if err := r.releaseDue(ctx, steps); err != nil {
			return err
		}
	}
	if err := r.releaseIfQuiet(ctx); err != nil {
		return err
	}
	// An idle input may move the watermark with nothing else to commit.
	if hasMoved || len(r.output.rejects) > 0 {
		if err := r.output.endRound(); err != nil {
			return err
		}
	}
	if !r.mustPrune {
		return nil
	}
	r.mustPrune = false
	return r.pruneAndSpill()
}
