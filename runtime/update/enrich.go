package update

import (
	"context"
	"fmt"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/rowedit"
)

// enricher is the part of an Evaluator that takes the table's own rows through the steps of an update in place. The
// rows stay in the vectors that they were read into, and only those that change become edits.
type enricher struct {
	*Evaluator
	// run takes the batch through the stages.
	run func() error
	// ctx and edits are those of the split under way.
	ctx   context.Context
	edits *rowedit.Edits

	// hits has the position of each row that has passed the steps and where, and hitKeys their keys, if the store finds
	// a row by its key. verdicts says what has become of each.
	hits    []int64
	hitKeys []column.Vector
	// states has for each hit that is set its row in round, or -1 if it has those values already.
	states    []int32
	isChanged []bool
}

func newEnricher(e *Evaluator) *enricher {
	en := &enricher{Evaluator: e}
	w := e.scan
	stages := slices.Concat(w.Steps, w.Where, []flow.Stage{en.takeHits}, w.Keeps, []flow.Stage{en.noteSpared},
		w.Pipeline.Stages)
	b := w.Pipeline.Batch
	en.run = flow.Chain(func() context.Context { return en.ctx }, b, stages, func() error {
		en.compare(b)
		return nil
	})
	for _, vector := range e.keyVectors() {
		en.hitKeys = append(en.hitKeys, vector.New())
	}
	return en
}

// batch adds the edits of a batch of the table's rows.
func (en *enricher) batch(ctx context.Context, b *flow.Batch, edits *rowedit.Edits) error {
	en.pass.scanned.Add(int64(b.Len))
	en.ctx, en.edits = ctx, edits
	err := en.run()
	clear(b.Snapshots)
	for _, reject := range b.Tally.Rejects {
		if err == nil {
			err = en.pass.fail(0, reject)
		}
	}
	b.Tally.Rejects = nil
	return err
}

// takeHits is the stage after the last that may repeat a row. It sees the rows through the rest, and makes their edits.
func (en *enricher) takeHits(_ context.Context, b *flow.Batch, next func() error) error {
	en.rejectRepeated(b)
	en.hits = append(en.hits[:0], b.Positions...)
	for i, vector := range en.keyVectors() {
		en.hitKeys[i].Reset()
		en.hitKeys[i].AppendRange(vector, 0, b.Len)
	}
	en.verdicts = column.Resize(en.verdicts, b.Len)
	for hit := range en.verdicts {
		en.verdicts[hit] = deletes
	}
	en.states = column.Resize(en.states, b.Len)
	column.ResetAll(en.round.Vectors())
	before := len(b.Tally.Rejects)
	if err := next(); err != nil {
		return err
	}
	for _, reject := range b.Tally.Rejects[before:] {
		hit, _ := slices.BinarySearch(en.hits, reject.Position)
		en.verdicts[hit] = fails
	}
	if b.Trace != nil { // which has left only its own row in the batch
		for hit, v := range en.verdicts {
			en.traceVerdict(v, int(en.states[hit]))
		}
	}
	en.addEdits()
	return nil
}

// rejectRepeated rejects the rows that have several matches, any of which might give their values.
func (en *enricher) rejectRepeated(b *flow.Batch) {
	for row := 0; row < b.Len; {
		end := flow.EndOfOrigin(b.Positions, row)
		if end-row > 1 {
			b.Reject(row, flow.Ambiguous, fmt.Errorf("the joins give this row of %s %d matches, and it can take "+
				"the values of only one; choose it with first_by or where, or fold them in a collect",
				en.table.Name, end-row))
		}
		row = end
	}
	b.Sweep()
}

// eachHit calls visit with each row that is left in the batch, and its place among the hits.
func (en *enricher) eachHit(b *flow.Batch, visit func(row, hit int)) {
	hit := 0
	for row, position := range b.Positions {
		for en.hits[hit] != position {
			hit++
		}
		visit(row, hit)
	}
}

func (en *enricher) noteSpared(_ context.Context, b *flow.Batch, next func() error) error {
	if en.pass.Deletes {
		en.eachHit(b, func(_, hit int) { en.verdicts[hit] = spares })
	}
	return next()
}

// compare takes the new values of the batch's rows, and finds the rows in which they differ from the stored ones.
func (en *enricher) compare(b *flow.Batch) {
	en.scan.Pipeline.Append(en.round)
	values := en.round.Vectors()
	en.isChanged = column.Resize(en.isChanged, b.Len)
	clear(en.isChanged)
	for at, u := range en.updatedAs {
		if u >= 0 {
			column.MarkChanged(en.isChanged, en.read[at], values[u])
		}
	}
	// A screen may refuse a file that could not take a value, so it is not asked about rows that keep theirs.
	if en.screen != nil && slices.Contains(en.isChanged, true) {
		en.screen(values, b.Len, func(row int, err error) {
			if en.isChanged[row] {
				b.Reject(row, flow.Malformed, err)
			}
		})
	}
	en.eachHit(b, func(row, hit int) {
		en.verdicts[hit], en.states[hit] = sets, -1
		if en.isChanged[row] {
			en.states[hit] = int32(row)
		}
	})
	b.Sweep()
}

// addEdits adds the hits that are changed or deleted to the edits, and counts them.
func (en *enricher) addEdits() {
	hits, states := en.picks[0][:0], en.picks[2][:0]
	var deleted, unchanged int64
	for hit, v := range en.verdicts {
		switch {
		case v == deletes:
			deleted++
			states = append(states, -1)
		case v != sets:
			continue
		case en.states[hit] < 0:
			unchanged++
			continue
		default:
			states = append(states, en.states[hit])
		}
		hits = append(hits, int32(hit))
		en.edits.Add(en.hits[hit], v == deletes)
	}
	en.picks[0], en.picks[2] = hits, states
	en.pass.updated.Add(int64(len(hits)) - deleted)
	en.pass.deleted.Add(deleted)
	en.pass.unchanged.Add(unchanged)
	if len(hits) > 0 {
		en.edits.Values = rowedit.AppendPicked(en.edits.Values, en.round.Vectors(), states)
		en.edits.Keys = rowedit.AppendPicked(en.edits.Keys, en.hitKeys, hits)
	}
}
