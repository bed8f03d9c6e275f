package temporal

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/lookupgen/lookupgen/runtime/flow"
)

// The join's result is defined a row at a time: the input that is behind gives one row, and then the rows that are due
// leave. A round does many such steps at once, and ends in a state that they would have reached. So neither the size of
// batches nor a restart shows in the output.
//
// That works because an input is read only while its watermark is the join's. Once the join's has reached some value,
// each input has given exactly the rows that came while its own was below that, and every value that one of theirs took
// has been the join's.

// round takes from the pending batches as far as all of them reach.
func (r *running) round(behind *input) error {
	from, horizon := behind.watermark(), behind.reach(r.watermark)
	for _, in := range r.all {
		if !in.isResting() {
			horizon = min(horizon, in.reach(r.watermark))
			r.steps.add(in.watermark())
		}
	}
	var tally flow.Tally
	if horizon <= from { // no other input can be read before this one has moved on
		if err := r.take(behind, from+1, &tally); err != nil {
			return err
		}
		return r.endRound(tally)
	}
	for _, f := range r.feeds {
		if err := r.takeInTurns(f, horizon, &tally); err != nil {
			return err
		}
	}
	return r.endRound(tally)
}

// turn is a partition's place in the order of reading: by watermark, and then by number.
type turn struct {
	watermark int64
	input     int
}

func compareTurns(a, b turn) int {
	return cmp.Or(cmp.Compare(a.watermark, b.watermark), cmp.Compare(a.input, b.input))
}

// takeInTurns takes from whichever partition of a feed is behind, until all have reached a horizon.
func (r *running) takeInTurns(f *feed, horizon int64, tally *flow.Tally) error {
	turns := r.turns[:0]
	for i, in := range f.inputs {
		if !in.isResting() {
			turns = append(turns, turn{in.watermark(), i})
		}
	}
	r.turns = turns
	slices.SortFunc(turns, compareTurns)
	for len(turns) > 0 && turns[0].watermark < horizon {
		current, others, limit := turns[0], turns[1:], horizon
		if len(others) > 0 && others[0].watermark < horizon {
			limit = others[0].watermark
			if current.input < others[0].input {
				limit++
			}
		}
		in := f.inputs[current.input]
		if err := r.take(in, limit, tally); err != nil {
			return err
		}
		current.watermark = in.watermark()
		ahead, _ := slices.BinarySearchFunc(others, current, compareTurns)
		copy(turns, others[:ahead])
		turns[ahead] = current
	}
	return nil
}

// take takes the pending rows that come while an input's watermark is below a limit.
func (r *running) take(in *input, limit int64, tally *flow.Tally) error {
	from, to, end := in.pending.cut(limit)
	if in.feed == r.stream {
		r.takeRows(in, from, to, end, tally)
	} else if err := r.tableOf(in).take(in, from, to, r.watermark, r.needed(), tally); err != nil {
		return fmt.Errorf("table %s: %w", in.name(), err)
	}
	in.consumed = end
	return nil
}

// endRound queues and counts what was taken, and tells the sources how far that is.
func (r *running) endRound(tally flow.Tally) error {
	now := time.Now()
	for _, in := range r.all {
		p := &in.pending
		if in.consumed == 0 {
			continue
		}
		if advance := in.partition.Caps().Advance; advance != nil {
			advance(p.Split, in.consumed)
		}
		r.steps.add(p.marks[p.stepped:p.rise]...)
		p.stepped = p.rise
		in.consumed = 0
		in.heardAt = now
		if p.chunk != nil {
			in.takeover.note(p.chunk, p.before, r.due)
			r.queue.add(p.chunk)
			p.chunk = nil
		}
		if p.isTaken {
			r.unload(in)
		}
	}
	return r.output.count(tally)
}

// unload gives up a batch that has been taken.
func (r *running) unload(in *input) {
	p := &in.pending
	if p.batch != nil {
		p.batch.endTaking()
	} else if p.Rows != nil {
		p.Rows.Release()
	}
	p.isLoaded = false
	p.Rows, p.batch = nil, nil
	r.mustPrune = true
}

func (r *running) tableOf(in *input) *versioned {
	return r.tables[slices.IndexFunc(r.tables, func(t *versioned) bool { return t.feed == in.feed })]
}
