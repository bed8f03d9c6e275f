package dedupe

import (
	"context"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
	"github.com/lookupgen/lookupgen/runtime/job"
)

// operator gives each split of another operator its turn, and makes sure that there are barriers to commit at.
type operator struct {
	job.Operator
	session *session
	// paced is nil if the other operator has its own barriers, or none are needed.
	paced *pacedReader
}

// Open implements job.Operator.
func (o *operator) Open(ctx context.Context, options flow.Options, stream flow.Source, reader flow.Reader) error {
	if waits := len(o.Inputs()) > 0; !waits && options.CommitEvery > 0 {
		o.paced = &pacedReader{Reader: reader, mayHang: stream.Caps().Pace == flow.Piped}
		reader = o.paced
	}
	if err := o.Operator.Open(ctx, options, stream, reader); err != nil {
		return err
	}
	return o.session.open(ctx, options, stream)
}

// IsStateful implements exec.Operator.
func (o *operator) IsStateful() bool { return o.paced != nil || o.Operator.IsStateful() }

// Run implements exec.Operator.
func (o *operator) Run(ctx context.Context, out *exec.Queue) error {
	s := o.session
	s.start(out)
	if o.paced != nil {
		o.paced.queue = out
	}
	last := make(chan struct{})
	close(last)
	out.Wrap(func(split flow.Split) flow.Split {
		t := &turn{Split: split, session: s, ctx: ctx, ready: last, passed: make(chan struct{})}
		last = t.passed
		return t
	})
	return o.Operator.Run(ctx, out)
}

// Positions implements job.Operator.
func (o *operator) Positions() group.Positions {
	positions := o.Operator.Positions()
	o.session.addKeysTo(positions)
	return positions
}

// Close implements job.Operator.
func (o *operator) Close() {
	o.Operator.Close()
	o.session.close()
}

// pacedReader has the job commit at its interval, even while the stream is silent.
type pacedReader struct {
	flow.Reader
	queue *exec.Queue
	// mayHang is set if cancelling a read does not end it.
	mayHang bool
	// pending is nil unless a read is under way.
	pending chan nextSplit
}

type nextSplit struct {
	split flow.Split
	err   error
}

// Next implements flow.Reader.
func (r *pacedReader) Next(ctx context.Context) (flow.Split, error) {
	pending := make(chan nextSplit, 1)
	r.pending = pending
	go func() {
		split, err := r.Reader.Next(ctx)
		pending <- nextSplit{split, err}
	}()
	for {
		select {
		case next := <-pending:
			r.pending = nil
			return next.split, next.err
		case <-r.queue.CommitDue():
			if err := r.queue.Barrier(); err != nil {
				return nil, err
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Close implements flow.Reader. It leaves a read that hangs to close the reader when it returns.
func (r *pacedReader) Close() error {
	if r.pending == nil {
		return r.Reader.Close()
	}
	finish := func() error {
		<-r.pending
		return r.Reader.Close()
	}
	if !r.mayHang {
		return finish()
	}
	go func() { _ = finish() }() // The stream was only read.
	return nil
}
