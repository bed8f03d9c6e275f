package update

import (
	"context"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// match is a row of the batch that has changes.
type match struct {
	// change is the next that it meets, or negative if there is none.
	row, change, state int32
	// If on has ranges, the changes that follow are the evaluator's candidates from from up to to. rest is the
	// change of its key from which it needs more of them, or key.Miss.
	from, to, rest   int32
	isSet, isDeleted bool
}

// verdict is how far a pair of a row and a change has got in its round.
type verdict uint8

const (
	unmatched verdict = iota
	// notHit has passed on, deletes has passed where too, and spares is not deleted.
	notHit
	deletes
	spares
	sets
	fails
)

// pairStages returns all that a pair goes through.
func (e *Evaluator) pairStages() []flow.Stage {
	note := func(v verdict) []flow.Stage {
		return []flow.Stage{func(_ context.Context, b *flow.Batch, next func() error) error {
			e.noteVerdict(b, v)
			return next()
		}}
	}
	w := e.pair
	return slices.Concat(w.On, note(notHit), w.Where, note(deletes), w.Keeps, note(spares), w.Pipeline.Stages)
}

// noteVerdict gives a verdict to the pairs that are left in the batch. A later stage may change it.
func (e *Evaluator) noteVerdict(b *flow.Batch, v verdict) {
	for _, pair := range b.Positions {
		e.verdicts[pair] = v
	}
}

// runMatches takes the matches through all of their changes. Each has its first state in values.
func (e *Evaluator) runMatches(ctx context.Context, b *flow.Batch) error {
	e.states = len(e.matches)
	active := make([]*match, 0, len(e.matches))
	for i := range e.matches {
		if e.matches[i].change >= 0 {
			active = append(active, &e.matches[i])
		}
	}
	if e.pass.ranges == nil {
		return e.runRounds(ctx, b, active)
	}
	return e.runInRanges(ctx, b, active)
}

// advance moves a match on to its next change, in the order of their arrival.
func (e *Evaluator) advance(m *match) {
	switch {
	case m.isDeleted:
		m.change = key.Miss
	case e.pass.ranges == nil:
		m.change = e.pass.next[m.change]
	case m.from < m.to:
		m.change = e.candidates[m.from]
		m.from++
	default:
		m.change = key.Miss
	}
}

// runRounds takes matches through all of their changes.
func (e *Evaluator) runRounds(ctx context.Context, b *flow.Batch, active []*match) error {
	for ctx.Err() == nil {
		active = slices.DeleteFunc(active, func(m *match) bool {
			for m.change >= 0 && e.pass.rejected[m.change] {
				e.advance(m)
			}
			return m.change < 0
		})
		if len(active) == 0 {
			break
		}
		e.active = active
		if err := e.runRound(ctx, b); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (e *Evaluator) runRound(ctx context.Context, scanned *flow.Batch) error {
	b := e.fillPairs()
	e.verdicts = column.Resize(e.verdicts, b.Len)
	clear(e.verdicts)
	column.ResetAll(e.round.Vectors())
	err := runStages(ctx, b, e.stages, func() error {
		e.pair.Pipeline.Append(e.round)
		e.noteVerdict(b, sets)
		if e.screen != nil && !e.pass.SetsNothing && b.Len > 0 {
			e.screen(e.round.Vectors(), b.Len, func(row int, err error) { b.Reject(row, flow.Malformed, err) })
		}
		return nil
	})
	if err == nil {
		err = e.failPairs(b.Tally.Take().Rejects, scanned)
	}
	if err != nil {
		return err
	}
	if e.pass.output.options.Trace != nil {
		e.traceRound(b)
	}
	for n, pair := range b.Positions {
		if e.verdicts[pair] == sets {
			e.active[pair].state = int32(e.states + n)
		}
	}
	e.applyVerdicts()
	e.keepStates(b.Len)
	return nil
}

// failPairs rejects the change of each pair that has failed, or without a stream, its row.
func (e *Evaluator) failPairs(rejects []flow.Reject, scanned *flow.Batch) error {
	for _, reject := range rejects {
		e.verdicts[reject.Position] = fails
		m := e.active[reject.Position]
		reject.Position = scanned.Positions[m.row]
		if e.pass.Changes == nil {
			reject.At, reject.Row = scanned.Origin.At(reject.Position), scanned.Origin.Row(reject.Position, int(m.row))
		}
		if err := e.pass.fail(m.change, reject); err != nil {
			return err
		}
	}
	return nil
}

// applyVerdicts counts what the round has done, and moves its matches on.
func (e *Evaluator) applyVerdicts() {
	var updated, deleted int64
	for pair, m := range e.active {
		outcome := &e.pass.outcomes[m.change]
		switch v := e.verdicts[pair]; {
		case v == deletes:
			outcome.add(matched | hit | applied)
			m.isDeleted = true
			deleted++
		case v == sets && e.pass.SetsNothing:
			outcome.add(matched | hit)
		case v == sets:
			outcome.add(matched | hit | applied)
			m.isSet = true
			updated++
		case v != unmatched:
			outcome.add(matched)
		}
		e.advance(m)
	}
	e.pass.updated.Add(updated)
	e.pass.deleted.Add(deleted)
}

func (e *Evaluator) fillPairs() *flow.Batch {
	rows, changes, states := e.picks[0][:0], e.picks[1][:0], e.picks[2][:0]
	for _, m := range e.active {
		rows, changes, states = append(rows, m.row), append(changes, m.change), append(states, m.state)
	}
	e.picks = [3][]int32{rows, changes, states}
	e.gatherChanges(changes)
	for i, vector := range e.pairRows {
		if u := e.updatedAs[i]; u >= 0 {
			vector.Gather(e.values[u], states)
		} else {
			vector.Gather(e.read[i], rows)
		}
	}
	b := e.pair.Pipeline.Batch
	b.Number(len(e.active))
	return b
}

func (e *Evaluator) gatherChanges(changes []int32) {
	for i, vector := range e.pairChanges {
		vector.Gather(e.pass.output.changes.vectors[i], changes)
	}
}

func runStages(ctx context.Context, b *flow.Batch, stages []flow.Stage, last func() error) error {
	if len(stages) == 0 {
		return last()
	}
	return stages[0](ctx, b, func() error { return runStages(ctx, b, stages[1:], last) })
}

// keepStates adds the round's values, and from time to time drops the states that rows have left.
func (e *Evaluator) keepStates(n int) {
	column.AppendRanges(e.values, e.round.Vectors(), 0, n)
	e.states += n
	if e.states < 8*len(e.matches)+1024 {
		return
	}
	states := e.picks[2][:0]
	for i := range e.matches {
		states, e.matches[i].state = append(states, e.matches[i].state), int32(i)
	}
	for u, values := range e.values {
		e.scratch[u].Gather(values, states)
		values.Swap(e.scratch[u])
	}
	e.states = len(states)
}
