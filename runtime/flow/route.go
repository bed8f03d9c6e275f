package flow

import (
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
)

// Route is the way from the end of a pipeline's stages to one output.
type Route struct {
	// Table names the output.
	Table string
	// Passing appends to kept the rows that go this way. If it is nil, all do.
	Passing func(kept []int32) []int32
	// Stages see only those rows.
	Stages []Stage
	// NewOutput makes an empty set of the output's vectors, and Append copies the batch to the end of one.
	NewOutput func() column.Set
	Append    func(column.Set)
}

// NewRoute returns the route that takes the rows which passing lists through stages, and then to appendTo.
func NewRoute[O any, P column.SetOf[O]](
	table string, passing func(kept []int32) []int32, appendTo func(P), stages ...Stage,
) Route {
	return Route{
		Table: table, Passing: passing, Stages: stages,
		NewOutput: func() column.Set { return P(new(O)) },
		Append:    func(output column.Set) { appendTo(output.(P)) },
	}
}

// NewTrunk returns the part of a pipeline that several outputs share. Fork completes it.
func NewTrunk(b *Batch, input column.Set, stages ...Stage) *Pipeline {
	b.Columns = input.Vectors()
	return &Pipeline{Batch: b, Input: input, Stages: stages}
}

// Fork ends a trunk in a route for each of the job's outputs, in their order.
func (p *Pipeline) Fork(routes ...Route) *Pipeline {
	p.routes = routes
	return p
}

// Routes returns the route of each output. A pipeline that has not forked has one, which is empty.
func (p *Pipeline) Routes() []Route {
	if p.routes == nil {
		return []Route{{NewOutput: p.NewOutput, Append: p.Append}}
	}
	return p.routes
}

// Subset lets stages see some rows of a batch that must stay whole for others. Its zero value is ready for use.
type Subset struct{ spare Spare }

// Run calls next with the batch reduced to some rows, which are in ascending order. The batch must have no row set
// aside, before or after next. Afterwards it is whole again, less every row whose origin next has rejected.
func (s *Subset) Run(b *Batch, rows []int32, next func() error) error {
	if len(rows) == b.Len {
		return next()
	}
	s.spare.Fill(b, b.Columns, rows)
	before := len(b.Tally.Rejects)
	s.spare.Exchange(b)
	err := next()
	s.spare.Exchange(b)
	s.spare.Poison()
	if err == nil && len(b.Tally.Rejects) > before {
		b.kept = Surviving(b.kept[:0], b.Positions, b.Tally.Rejects[before:])
		b.Keep(b.kept)
	}
	return err
}

// Surviving appends to kept the index of each position that none of the rejects has.
func Surviving(kept []int32, positions []int64, rejects []Reject) []int32 {
	rejected := make([]int64, len(rejects))
	for i := range rejects {
		rejected[i] = rejects[i].Position
	}
	slices.Sort(rejected)
	for row, position := range positions {
		if _, isRejected := slices.BinarySearch(rejected, position); !isRejected {
			kept = append(kept, int32(row))
		}
	}
	return kept
}
