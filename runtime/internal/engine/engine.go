// Package engine runs a pipeline over a source on many workers, and hands back the results in order.
package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"sync"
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
func (r *Run) Do(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	ordered, ready := make(chan *task, r.Workers), make(chan *task)
	var workers sync.WaitGroup
	pool := new(flow.RowPool)
	for range r.Workers {
		w := newWorker(ctx, r, pool)
		pool.NewSet = w.pipeline.NewOutput
		workers.Go(func() { w.work(ready) })
	}
	// The producer may be stuck in a read of standard input, so nothing waits for it:
	// it closes the reading itself, once the workers are done.
	stopped, closed := make(chan struct{}), make(chan error, 1)
	go func() {
		r.produce(ctx, ordered, ready)
		<-stopped
		closed <- r.Reading.Close()
	}()
	err := r.consume(ctx, ordered)
	cancel()
	workers.Wait()
	close(stopped)
	if err != nil {
		return err
	}
	return <-closed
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

func (r *Run) consume(ctx context.Context, ordered <-chan *task) error {
	pauses := &pauses{pause: r.Pause, every: r.Every}
	pauses.restart()
	for {
		t, more, err := await(ctx, pauses, ordered)
		if !more || err != nil {
			return err
		}
		piece, more, err := await(ctx, pauses, t.pieces)
		for ; more && err == nil; piece, more = receive(ctx, t.pieces) {
			if err := r.Consume(piece); err != nil {
				return err
			}
		}
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		} else if t.err != nil {
			return t.err
		}
		t.split.Release()
	}
}

type pauses struct {
	pause func() error
	every time.Duration
	due   <-chan time.Time // nil if there are none
}

func (p *pauses) restart() {
	if p.pause != nil {
		p.due = time.After(p.every)
	}
}

// await receives between splits, where a pause that falls due is taken.
func await[T any](ctx context.Context, p *pauses, from <-chan T) (item T, more bool, err error) {
	for err == nil {
		select {
		case item, more = <-from:
			return item, more, context.Cause(ctx)
		case <-ctx.Done():
			err = context.Cause(ctx)
		case <-p.due:
			err = p.pause()
			p.restart()
		}
	}
	return item, false, err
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
