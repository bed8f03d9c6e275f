package engine

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/lookupgen/lookupgen/runtime/flow"
)

// Pass is a Run whose caller takes the pieces itself. It must be closed.
type Pass struct {
	ctx     context.Context
	ordered chan *task
	pool    *flow.RowPool
	current *task
	begun   bool // a piece of current has been taken
	ended   bool
	stop    func()
	closed  chan error
}

// ErrDue is the error of a Next that gave up waiting.
var ErrDue = errors.New("the time is up")

// Start starts the workers.
func (r *Run) Start(ctx context.Context) *Pass {
	ctx, cancel := context.WithCancel(ctx)
	p := &Pass{ctx: ctx, ordered: make(chan *task, r.Workers), closed: make(chan error, 1), pool: new(flow.RowPool)}
	ready, stopped, pool := make(chan *task), make(chan struct{}), p.pool
	var workers sync.WaitGroup
	for range r.Workers {
		w := newWorker(ctx, r, pool)
		pool.NewSet = w.pipeline.NewOutput
		workers.Go(func() { w.work(ready) })
	}
	// The producer may be stuck in a read of standard input, so nothing waits for it:
	// it closes the reading itself, once the workers are done.
	go func() {
		r.produce(ctx, p.ordered, ready)
		<-stopped
		p.closed <- r.Reading.Close()
	}()
	p.stop = func() {
		cancel()
		workers.Wait()
		close(stopped)
	}
	return p
}

// Next returns the next piece, or io.EOF. Between splits it gives up once due receives.
// A split is released by the call after the one that returned its last piece.
func (p *Pass) Next(due <-chan time.Time) (Piece, error) {
	for {
		var tasks <-chan *task
		var pieces <-chan Piece
		giveUp := due
		if p.current == nil {
			tasks = p.ordered
		} else {
			pieces = p.current.pieces
			if p.begun {
				giveUp = nil
			}
		}
		select {
		case <-p.ctx.Done():
		case <-giveUp:
			return Piece{}, ErrDue
		case p.current = <-tasks:
			p.ended = p.current == nil && p.ctx.Err() == nil
			if p.ended {
				p.pool.Empty() // what follows, such as the merge of a sort, needs the room
				return Piece{}, io.EOF
			}
		case piece, more := <-pieces:
			p.begun = more
			if more {
				piece.Split = p.current.split
				return piece, nil
			} else if p.ctx.Err() == nil && p.current.err != nil {
				return Piece{}, p.current.err
			} else if p.ctx.Err() == nil {
				p.current.split.Release()
				p.current = nil
			}
		}
		if p.ctx.Err() != nil {
			return Piece{}, context.Cause(p.ctx)
		}
	}
}

// IsDrained reports whether every split that the reading has handed out is done with.
func (p *Pass) IsDrained() bool { return p.current == nil && len(p.ordered) == 0 }

// Close stops the workers. If the source had ended, it returns the error of closing that.
func (p *Pass) Close() error {
	p.stop()
	if p.ended {
		return <-p.closed
	}
	return nil
}
