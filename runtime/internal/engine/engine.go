// Package engine runs a pipeline over a source on many workers, and hands back the results in order.
package engine

import (
	"context"
	"errors"
	"io"
	"math"
	"time"

	"github.com/lookupgen/lookupgen/runtime/flow"
)

// Run is one pass over a source.
type Run struct {
	flow.Options
	Reading     flow.Reading
	NewPipeline func() *flow.Pipeline
	// Limit is the most rows to read. Use NoLimit for all.
	Limit int64
	// KeepOrigins makes output rows carry their origins.
	KeepOrigins bool
	// ByBatch makes a piece of each decoded batch.
	ByBatch bool
	// Consume is given every piece, in the order of the source, one at a time.
	Consume func(Piece) error
	// Screen, unless it is nil, makes for each worker what reports the output rows that the sink cannot hold.
	Screen func() flow.Screen
	// Pause, unless it is nil, is called between splits, Every so long after its last return.
	Pause func() error
	Every time.Duration
	// Stop, unless it is nil, ends the source early once it is done. The splits under way are still consumed.
	Stop context.Context
}

// NoLimit is the Limit that reads everything.
const NoLimit = math.MaxInt64

// Piece is some of a split's results.
type Piece struct {
	// Rows is nil if there are none. The consumer owns it.
	Rows  *flow.Rows
	Tally flow.Tally
	Split flow.Split
	// End, under ByBatch, is the position after its batch, or 0 if it is of none.
	End int64
}

// A piece is closed at pieceBytes, and a worker waits while too many of its
// split's are unconsumed. With the cap on splits in flight, that bounds memory.
const pieceBytes = 1 << 20

func (r *Run) piecesAhead() int { return min(max(r.Memory/2/(r.Workers+2)/pieceBytes, 1), 16) }

// task is a split on its way through a worker.
type task struct {
	split  flow.Split // nil if the source failed
	limit  int64
	pieces chan Piece
	err    error // set before pieces is closed
}

// Do runs to the end of the source, or to the first error in its order.
func (r *Run) Do(ctx context.Context) (err error) {
	pass, due := r.Start(ctx), r.NextPause()
	for err == nil {
		var piece Piece
		if piece, err = pass.Next(due); err == nil {
			err = r.Consume(piece)
		} else if err == ErrDue {
			err = r.Pause()
			due = r.NextPause()
		}
	}
	if closed := pass.Close(); err == io.EOF {
		return closed
	}
	return err
}

// NextPause returns what receives when the next pause is due. It is nil if there are none.
func (r *Run) NextPause() <-chan time.Time {
	if r.Pause == nil {
		return nil
	}
	return time.After(r.Every)
}

func (r *Run) produce(ctx context.Context, ordered, ready chan<- *task) {
	defer close(ordered)
	reading, stop := context.WithCancel(ctx)
	defer stop()
	if r.Stop != nil {
		context.AfterFunc(r.Stop, stop)
	}
	for left := r.Limit; left > 0 && reading.Err() == nil; {
		split, err := r.Reading.Next(reading)
		if errors.Is(err, io.EOF) || err != nil && reading.Err() != nil {
			return
		}
		t := &task{split: split, limit: left, pieces: make(chan Piece, r.piecesAhead()), err: err}
		if err != nil {
			close(t.pieces)
			send(ctx, ordered, t)
			return
		}
		if left != NoLimit {
			left -= split.Count()
		}
		if !send(ctx, ordered, t) || !send(ctx, ready, t) {
			return
		}
	}
}

func send[T any](ctx context.Context, to chan<- T, item T) bool {
	select {
	case to <- item:
		return true
	case <-ctx.Done():
		return false
	}
}

func receive[T any](ctx context.Context, from <-chan T) (item T, more bool) {
	select {
	case item, more = <-from:
	case <-ctx.Done():
	}
	return item, more
}
