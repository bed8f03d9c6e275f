package update

import (
	"fmt"
	"sync/atomic"

	"github.com/lookupgen/lookupgen/runtime/flow"
)

// fact is something that a change has done in a pass.
type fact uint32

const (
	// matched means that on has matched a row, or failed on one, so the change does not insert.
	matched fact = 1 << iota
	// hit means that it is no miss.
	hit
	// applied means that it has set, deleted or inserted a row.
	applied
)

// outcome is the facts of one change. Evaluators add to it side by side.
type outcome struct{ facts atomic.Uint32 }

func (o *outcome) has(f fact) bool { return fact(o.facts.Load())&f == f }

// add reads before it writes, because without a stream every core adds to one outcome.
func (o *outcome) add(f fact) {
	if !o.has(f) {
		o.facts.Or(uint32(f))
	}
}

// count returns how many of the changes from one up to another have a fact.
func (p *Pass) count(f fact, from, to int32) (n int64) {
	for change := from; change < to; change++ {
		if p.outcomes[change].has(f) {
			n++
		}
	}
	return n
}

// rejectsAsMiss reports whether on_miss rejects the row of the stream that has these changes.
func (p *Pass) rejectsAsMiss(from, to int32) bool {
	return p.RejectMisses && p.count(hit, from, to) == 0
}

// countPass adds a pass that stands to the counts, and returns what became of its changes.
func (o *output) countPass(p *Pass) flow.Outcome {
	o.counts.RowsUpdated += p.updated.Load()
	o.counts.RowsInserted += p.inserted.Load()
	o.counts.RowsDeleted += p.deleted.Load()
	o.counts.RowsUnchanged += p.unchanged.Load()
	outcome := flow.Outcome{Tally: p.tally}
	if o.plan.Changes == nil {
		outcome.Written = p.updated.Load() + p.deleted.Load()
		outcome.Tally.Read = p.scanned.Load()
		outcome.Tally.Filtered = outcome.Tally.Read - outcome.Written - int64(len(p.failures))
	} else {
		outcome.Written = o.countChanges(p, &outcome.Tally)
		o.traceOutcomes(p)
	}
	outcome.Tally.Rejects = p.rejects()
	return outcome
}

// countChanges returns how many were applied.
func (o *output) countChanges(p *Pass, tally *flow.Tally) (written int64) {
	missed := fmt.Sprintf("it hits no row of %s, and on_miss is reject", o.Table().Name)
	for from, to := range o.changes.byRow {
		if p.rejected[from] {
			continue
		}
		o.counts.Misses += int64(to-from) - p.count(hit, from, to)
		if p.rejectsAsMiss(from, to) {
			p.failures = append(p.failures, failure{from, flow.Reject{Reason: flow.NoMatch, Message: missed}})
			continue
		}
		n := p.count(applied, from, to)
		written += n
		tally.Filtered += int64(to-from) - n
	}
	return written
}
