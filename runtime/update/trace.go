package update

import (
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/trace"
)

// This file tells --trace what an update does with its row: a change, or without a stream, a row of the table.

// isTraced reports whether a change has come from the row of --trace.
func (o *output) isTraced(change int32) bool {
	at := o.changes.origins[change]
	return o.options.Trace.Is(at.Prefix, at.Position)
}

func (o *output) note(label, text string) {
	o.options.Trace.Note("update "+o.Table().Name, label, "%s", text)
}

// markTrace returns what takes back the notes of a pass, which may be run again.
func (o *output) markTrace() (undo func()) {
	for change := 0; o.options.Trace != nil && change < len(o.changes.origins); change++ {
		if o.isTraced(int32(change)) {
			return o.options.Trace.Mark()
		}
	}
	return func() {}
}

// traceRound notes the verdicts of a round. b has the pairs that were set.
func (e *Evaluator) traceRound(b *flow.Batch) {
	o := e.pass.output
	for pair, m := range e.active {
		if e.pass.Changes != nil && !o.isTraced(m.change) {
			continue
		}
		if e.pass.Changes != nil {
			o.note("meets", trace.Values(e.table, e.stateOf(m), 0))
		}
		e.traceVerdict(e.verdicts[pair], slices.Index(b.Positions, int64(pair)))
	}
}

// stateOf returns a row of the table as the changes so far have left it.
func (e *Evaluator) stateOf(m *match) (vectors []column.Vector) {
	for i, read := range e.read {
		vector := read.New()
		if u := e.updatedAs[i]; u >= 0 {
			vector.Gather(e.values[u], []int32{m.state})
		} else {
			vector.Gather(read, []int32{m.row})
		}
		vectors = append(vectors, vector)
	}
	return vectors
}

// traceVerdict takes the row of round that has the new values, which is negative if they are the stored ones.
func (e *Evaluator) traceVerdict(v verdict, row int) {
	o := e.pass.output
	switch {
	case v == unmatched:
		o.note("leaves", "the row, as the rest of on is not true")
	case v == notHit:
		o.note("leaves", "the row, as where is not true")
	case v == deletes:
		o.note("deletes", "the row")
	case v != sets:
	case e.pass.SetsNothing:
		o.note("leaves", "the row, as delete_when is not true")
	case row < 0:
		o.note("leaves", "the row, which has its values already")
	default:
		o.note("sets", trace.Values(e.pass.Updated, e.round.Vectors(), row))
	}
}

// traceOutcomes notes what a pass has made of the changes that have met no row.
func (o *output) traceOutcomes(p *Pass) {
	for change := 0; o.options.Trace != nil && change < len(p.outcomes); change++ {
		switch outcome := &p.outcomes[change]; {
		case !o.isTraced(int32(change)) || p.rejected[change] || outcome.has(matched):
		case outcome.has(applied):
			o.note("inserts", "a row, as on matches none")
		default:
			o.note("miss", "on matches no row")
		}
	}
}
