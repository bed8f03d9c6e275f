package update

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/internal/rowedit"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Evaluator applies a pass's changes to rows of the table. It is not safe for concurrent use.
//
// A batch of rows goes through rounds. In each, every row meets its next change, and sees what the rounds before made
// of it.
type Evaluator struct {
	pass   *Pass
	table  *schema.Table
	screen flow.Screen
	// scan holds the table's rows, and pair the rows of a round, each beside its change.
	scan, pair                  *Worker
	read, pairChanges, pairRows []column.Vector
	stages                      []flow.Stage
	// updatedAs has for each vector that is read its place among the updated columns, or -1.
	updatedAs []int
	keys      key.Batch
	answers   []int32
	// askedFor, in a lookup, has the change that each row was fetched for.
	askedFor []int32
	// bounds has the rows' side of the ranges of on, and candidates the changes within them, for the matches that are
	// under way.
	bounds     lookup.Bounds
	candidates []int32

	matches []match
	// active has the match of each pair of the round, and verdicts what has become of it.
	active   []*match
	verdicts []verdict
	// values has the updated columns of the rows that meet a change, in each state that they have been in, and states
	// counts those.
	values, scratch []column.Vector
	states          int
	round           column.Set
	picks           [3][]int32
	// noRows has only -1, which gathers as NULL.
	noRows []int32
	// enricher is nil unless the update is in place.
	enricher *enricher
}

// scanRows is the least batch of the table's rows. Few of them are hit, and each batch costs some calls for every
// column of the changes.
const scanRows = 1 << 14

// NewEvaluator takes the table as it is read. screen, which may be nil, finds new values that the store cannot hold.
func (p *Pass) NewEvaluator(table *schema.Table, screen flow.Screen) *Evaluator {
	e := &Evaluator{pass: p, table: table, screen: screen, scan: p.NewWorker(), pair: p.NewWorker()}
	e.read = e.scan.Target.Vectors()
	e.pairChanges, e.pairRows = e.pair.Pipeline.Input.Vectors(), e.pair.Target.Vectors()
	e.stages = e.pairStages()
	e.round = e.pair.Pipeline.NewOutput()
	e.scan.Pipeline.Batch.Columns, e.scan.Pipeline.Batch.MaxRows = e.read, max(p.output.options.BatchRows, scanRows)
	e.pair.Pipeline.Batch.Columns = slices.Concat(e.pairChanges, e.pairRows)
	e.values, e.scratch = e.pair.Pipeline.NewOutput().Vectors(), e.pair.Pipeline.NewOutput().Vectors()
	for _, c := range table.Read() {
		e.updatedAs = append(e.updatedAs,
			p.Updated.Position(func(u *schema.Column) bool { return u.Name == c.Name && c.Meta == schema.Data }))
	}
	if p.Changes == nil {
		e.scan.Pipeline.Batch.Trace = p.output.options.Trace
	}
	if p.InPlace { // whose every row is joined, so its batches have the usual size
		e.scan.Pipeline.Batch.MaxRows = p.output.options.BatchRows
		e.enricher = newEnricher(e)
	}
	return e
}

// Split returns the edits of a split's rows, or nil if there are none.
func (e *Evaluator) Split(ctx context.Context, split flow.Split) (*rowedit.Edits, error) {
	defer split.Release()
	edits, b := new(rowedit.Edits), e.scan.Pipeline.Batch
	err := split.Read(b, e.scan.Target, math.MaxInt64, func() error {
		b.FindTraced()
		e.keys.Reset()
		if len(b.Tally.Rejects) == 0 && e.enricher == nil {
			e.scan.TargetKeys(b, &e.keys)
		}
		if len(b.Tally.Rejects) > 0 {
			first := b.Tally.Take().Rejects[0]
			return fmt.Errorf("%s: %s\nA row of the table that is updated must be read, as a change may be for it",
				first.At, first.Message)
		}
		if e.enricher != nil {
			return cmp.Or(e.enricher.batch(ctx, b, edits), ctx.Err())
		}
		if err := e.batch(ctx, b); err != nil {
			return err
		}
		e.collect(b, edits)
		return ctx.Err()
	})
	for _, c := range e.table.Read() {
		if c.Meta == schema.Data && split.Count() > 0 {
			e.pass.Decoded(c.Name)
		}
	}
	tally := b.Tally.Take()
	e.pass.Skipped(tally)
	e.pass.countFields(&tally)
	e.pass.countJoins(&tally)
	if err != nil || edits.Positions == nil {
		return nil, err
	}
	return edits, nil
}

func (e *Evaluator) batch(ctx context.Context, b *flow.Batch) error {
	e.pass.scanned.Add(int64(b.Len))
	e.answers, e.matches = e.pass.index.Find(&e.keys, e.answers), e.matches[:0]
	rows := e.picks[0][:0]
	for row, change := range e.answers {
		// A store that compares more loosely may give one row for several keys.
		if change >= 0 && (e.askedFor == nil || e.askedFor[row] == change) {
			e.matches = append(e.matches, match{row: int32(row), change: change, state: int32(len(rows))})
			rows = append(rows, int32(row))
		}
	}
	e.picks[0] = rows
	if len(rows) == 0 {
		return nil
	}
	for u, values := range e.values {
		if at := slices.Index(e.updatedAs, u); at >= 0 {
			values.Gather(e.read[at], rows)
		} else {
			e.fillWithNulls(values, len(rows))
		}
	}
	return e.runMatches(ctx, b)
}

func (e *Evaluator) fillWithNulls(vector column.Vector, n int) {
	for len(e.noRows) < n {
		e.noRows = append(e.noRows, -1)
	}
	vector.Gather(vector.New(), e.noRows[:n])
}

// collect adds the rows that were set or deleted to edits.
func (e *Evaluator) collect(b *flow.Batch, edits *rowedit.Edits) {
	rows, states := e.picks[0][:0], e.picks[2][:0]
	for _, m := range e.matches {
		if !m.isDeleted && (!m.isSet || len(e.values) == 0) {
			continue
		}
		rows = append(rows, m.row)
		states = append(states, m.state)
		edits.Add(b.Positions[m.row], m.isDeleted)
	}
	if len(rows) == 0 {
		return
	}
	edits.Values = rowedit.AppendPicked(edits.Values, e.values, states)
	edits.Keys = rowedit.AppendPicked(edits.Keys, e.keyVectors(), rows)
}

// keyVectors returns the vectors of the table's key, if its store finds a row by that.
func (e *Evaluator) keyVectors() (keys []column.Vector) {
	for i := 0; i < len(e.table.Key) && e.pass.ByKey; i++ {
		keys = append(keys, e.read[e.table.Position(func(c *schema.Column) bool { return c.Name == e.table.Key[i] })])
	}
	return keys
}
