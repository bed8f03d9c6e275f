package park

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
	"github.com/lookupgen/lookupgen/runtime/job"
)

// operator submits the parked rows that are due, beside the splits of another operator. It ends only once no row is
// parked, unless it is stopped.
type operator struct {
	job.Operator
	session *session
}

// lookEvery is how often the lots are looked at. The rows that come due meanwhile share a request.
const lookEvery = 10 * time.Millisecond

// Open implements job.Operator.
func (o *operator) Open(ctx context.Context, options flow.Options, stream flow.Source, reader flow.Reader) error {
	if err := o.Operator.Open(ctx, options, stream, reader); err != nil {
		return err
	}
	return o.session.open(ctx, options, stream)
}

// Run implements exec.Operator.
func (o *operator) Run(ctx context.Context, out *exec.Queue) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	failure := make(chan error, 1)
	go func() {
		defer cancel()
		failure <- o.session.submitDue(ctx, out)
	}()
	err := o.Operator.Run(ctx, out)
	if err == nil {
		err = o.awaitLots(ctx, out)
	}
	cancel()
	return cmp.Or(<-failure, err)
}

func (o *operator) awaitLots(ctx context.Context, out *exec.Queue) error {
	for !out.IsStopped() {
		if err := out.Drain(); err != nil || o.session.Rows() == 0 {
			return err
		}
		if o.IsStateful() && out.IsCommitDue() {
			if err := out.Barrier(); err != nil {
				return err
			}
		}
		if err := retry.Sleep(ctx, lookEvery); err != nil {
			return err
		}
	}
	return nil
}

// Positions implements job.Operator.
func (o *operator) Positions() group.Positions {
	positions := o.Operator.Positions()
	o.session.addPlacesTo(positions)
	return positions
}

// Close implements job.Operator.
func (o *operator) Close() {
	o.Operator.Close()
	o.session.close()
}

// submitDue returns nil once ctx ends.
func (s *session) submitDue(ctx context.Context, out *exec.Queue) error {
	for isIdle := true; ctx.Err() == nil; {
		if isIdle && retry.Sleep(ctx, lookEvery) != nil {
			break
		}
		isIdle = true
		for lot := 0; lot < len(s.List) && !out.IsStopped(); lot++ {
			due, err := s.takeDue(lot)
			if err != nil {
				return fmt.Errorf("reading back the parked rows: %w", err)
			} else if len(due.entries) == 0 {
				continue
			}
			if err := out.SubmitBeside(due); err != nil {
				return err
			}
			isIdle = false
		}
	}
	return nil //nolint:nilerr // The end of ctx is no failure.
}

// takeDue returns a batch of the entries that are due, which may be none.
func (s *session) takeDue(lot int) (*dueSplit, error) {
	const mostBytes = 1 << 20
	s.mutex.Lock()
	defer s.mutex.Unlock()
	due, now := &dueSplit{session: s, lot: lot}, time.Now().UnixMilli()
	for bytes := 0; s.queues != nil && bytes < mostBytes && len(due.entries) < s.options.BatchRows; {
		e, err := s.queues[lot].peek()
		if e == nil || e.due > now {
			return due, err
		}
		isLastTry := e.Tries+1 >= s.List[lot].Times
		if len(due.entries) > 0 && isLastTry != due.isLastTry {
			break
		}
		s.queues[lot].pop()
		due.entries, due.isLastTry = append(due.entries, e), isLastTry
		bytes += len(e.Values) + len(e.Text)
	}
	return due, nil
}

// dueSplit is one batch of a lot's entries. A row's position is the number of its entry.
type dueSplit struct {
	session   *session
	lot       int
	entries   []*entry
	isLastTry bool
}

// Count implements flow.Split.
func (d *dueSplit) Count() int64 { return int64(len(d.entries)) }

// Release implements flow.Split.
func (d *dueSplit) Release() {
	for _, e := range d.entries {
		d.session.remove(e)
	}
}

// Read implements flow.Split. It leaves the vectors to the lot's point. The rows were counted as read when they came.
func (d *dueSplit) Read(b *flow.Batch, _ column.Set, _ int64, emit func() error) error {
	b.Reset()
	b.Number(len(d.entries))
	b.Origin = flow.Origin{
		Locate:     func(position int64) flow.Place { return d.entries[position].Place },
		Text:       func(position int64, _ int) string { return d.entries[position].Text },
		PassesText: d.session.options.KeepsRejects,
	}
	b.Parking.Resumed = d
	defer func() { b.Parking.Resumed = nil }()
	return emit()
}

// unpack fills a batch with the rows of the entries.
func (d *dueSplit) unpack(b *flow.Batch, vectors []column.Vector) (err error) {
	defer func() {
		if recover() != nil { // Unpack checks nothing, as most rows never leave the process.
			err = errors.New("a parked row that was stored is damaged")
		}
	}()
	column.ResetAll(vectors)
	if len(vectors) == 0 {
		return nil
	}
	b.Positions = b.Positions[:0]
	for n, e := range d.entries {
		for rest := e.Values; len(rest) > 0; b.Positions = append(b.Positions, int64(n)) {
			rest = column.Unpack(vectors, rest)
		}
	}
	b.Len = len(b.Positions)
	return nil
}
