// Package exec is the executor. An ordered operator hands splits to a pool of workers, each worker takes its split
// through the job's pipeline, and the results come back in the order in which the splits were handed out.
//
//	operator (one goroutine) -> workers (side by side) -> consumer (the caller's goroutine)
//
// A plain stream's operator only reads its source. A join that waits is an operator that holds rows back.
package exec

import (
	"context"
	"io"
	"math"
	"slices"
	"time"

	"github.com/lookupgen/lookupgen/runtime/flow"
)

// Operator is the ordered part of a job, which decides what the workers work on.
type Operator interface {
	// Run submits work until its inputs end or the queue is stopped. It has a goroutine of its own, and must return
	// soon after ctx ends if it is stateful.
	Run(ctx context.Context, out *Queue) error
	// IsStateful reports whether the operator has state, which runs ahead of what has been consumed. The job then
	// commits only at the operator's barriers. Otherwise it commits between any two splits.
	IsStateful() bool
	// CloseReaders is called once Run has returned and no split is in use.
	CloseReaders() error
}

// Config describes a pass.
type Config struct {
	flow.Options
	NewPipeline func() *flow.Pipeline
	// Limit is the most rows to read from the stream. Use NoLimit for all.
	Limit int64
	// KeepOrigins makes output rows carry their origins. It and PiecePerBatch are for a pipeline with one output.
	KeepOrigins bool
	// KeepTexts makes them carry their source's text too, even where that has to be made for each row.
	KeepTexts bool
	// PiecePerBatch makes a piece of each decoded batch.
	PiecePerBatch bool
	// IsOnlyDecoding is set if the pieces go to an operator, and not to the job's outputs.
	IsOnlyDecoding bool
	// Parks is set if the consumer takes the parked rows of a tally.
	Parks bool
	// NewScreens has, for each output, what makes a worker's screen of the rows that its sink cannot hold. The slice
	// and any of its elements may be nil.
	NewScreens []func() flow.Screen
	// PassThrough, unless it is nil, is the offer of the only output.
	PassThrough *flow.PassThrough
	// Stop, unless it is nil, ends the input early once it is done. The splits under way are still consumed.
	Stop context.Context
}

// newScreen returns a worker's screen for an output, or nil.
func (c *Config) newScreen(output int) flow.Screen {
	if c.NewScreens == nil || c.NewScreens[output] == nil {
		return nil
	}
	return c.NewScreens[output]()
}

// NoLimit is the Limit that reads everything.
const NoLimit = math.MaxInt64

// Piece is some of a split's results.
type Piece struct {
	// Rows is nil if there are none. The consumer owns it.
	Rows *flow.Rows
	// Output is the index of the output that the rows are for.
	Output int
	Tally  flow.Tally
	Split  flow.Split
	// End, under PiecePerBatch, is the position after the piece's batch, or 0 if it is of none.
	End int64
}

// Keep leaves only some of the rows, of which the others may have been added to the rejects.
func (p *Piece) Keep(kept []int32) {
	rows := p.Rows
	if len(kept) == rows.Len {
		return
	}
	slices.SortStableFunc(p.Tally.Rejects, flow.CompareRejects)
	p.Rows = nil
	if len(kept) > 0 {
		p.Rows = rows.Gather(kept)
		p.Rows.Origin = rows.Origin
		for _, row := range kept {
			p.Rows.Positions = append(p.Rows.Positions, rows.Positions[row])
		}
	}
	rows.Release()
}

// Run runs an operator to its end, or to the first error in the order of its splits. It gives every piece to consume.
// It calls commit, unless that is nil, between splits and CommitEvery after commit last returned.
func Run(ctx context.Context, config Config, operator Operator, consume func(Piece) error, commit func() error) error {
	pass := Start(ctx, config, operator)
	nextCommit := func() <-chan time.Time {
		if commit == nil || config.CommitEvery == 0 || operator.IsStateful() {
			return nil
		}
		return time.After(config.CommitEvery)
	}
	due := nextCommit()
	for {
		piece, err := pass.Next(due)
		switch err {
		case nil:
			err = consume(piece)
		case ErrPaused:
			err = commit()
			due = nextCommit()
		case io.EOF:
			return pass.Close()
		}
		if err != nil {
			_ = pass.Close() // the first error is the cause
			return err
		}
	}
}
