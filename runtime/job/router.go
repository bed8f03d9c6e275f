package job

import (
	"context"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/native"
)

// Router is the Joiner of a job with several outputs. Out has the rows of each. It is safe for concurrent use.
type Router[In, Out any] struct {
	*joiner[In]
	gatherers []Gatherer[Out]
}

// Gatherer adds some rows of one output to a router's result.
type Gatherer[Out any] func(into *Out, piece *flow.Rows)

// GatherInto returns the gatherer that appends an output's rows to the field of the result that rowsOf returns.
func GatherInto[S, Row, Out any](fields native.Fields[S, Row], rowsOf func(*Out) *[]Row) Gatherer[Out] {
	return func(into *Out, piece *flow.Rows) {
		rows := rowsOf(into)
		*rows = appendRows(*rows, fields, piece)
	}
}

// NewRouter is NewJoiner with a gatherer for each of the job's outputs, in their order.
func NewRouter[S, In, Out any](
	ctx context.Context, j *Job, args []string, in native.Fields[S, In], gatherers ...Gatherer[Out],
) (*Router[In, Out], error) {
	core, err := openJoiner(ctx, j, args, in)
	if err != nil {
		return nil, err
	}
	return &Router[In, Out]{core, gatherers}, nil
}

// Join returns what the job would write to each output for these rows, in order, and the rows that it would reject. An
// error is a store's, or ctx's.
func (r *Router[In, Out]) Join(ctx context.Context, rows []In) (routed Out, rejects []Reject, err error) {
	rejects, err = r.JoinSplit(ctx, &given[In]{rows, r.appendRow}, func(output int, piece *flow.Rows) {
		r.gatherers[output](&routed, piece)
		piece.Release()
	})
	if err != nil {
		var none Out
		return none, nil, err
	}
	return routed, rejects, nil
}
