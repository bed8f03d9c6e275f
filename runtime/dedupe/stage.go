package dedupe

import (
	"context"
	"fmt"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// stage is one worker's part of a step.
type stage struct {
	steps   *Steps
	number  int
	addKeys func(*key.Batch)

	keys  key.Batch
	slots []int32
	// own is the lot of a batch that is not held.
	own lot
	holder
	wary wary
}

// Stage returns one worker's stage for the step of this number. addKeys adds the key of each row of the batch.
func (d *Steps) Stage(number int, addKeys func(*key.Batch)) flow.Stage {
	return (&stage{steps: d, number: number, addKeys: addKeys}).run
}

func (s *stage) run(_ context.Context, b *flow.Batch, next func() error) error {
	t := s.steps.turnOf(b)
	if s.number == 0 && t.canHold(b) {
		return s.hold(t, b, next)
	}
	s.describe(t, b, &s.own)
	if t.session.isDeferred {
		return s.issueTickets(t, b, next)
	}
	return s.sift(t, b, &s.own, next)
}

// describe makes the lot of a batch, from which it first rejects the rows whose key or time cannot be had.
func (s *stage) describe(t *turn, b *flow.Batch, l *lot) {
	st := &t.session.states[s.number]
	for {
		s.keys.Reset()
		s.addKeys(&s.keys)
		s.readTimes(t, b, l)
		if !b.HasRejected() {
			break
		}
		b.Sweep()
	}
	l.positions = append(l.positions[:0], b.Positions...)
	l.scopes = t.session.scopesOf(b, l.scopes)
	s.slots = l.numberKeys(&s.keys, st.keys, t.session.scopes != nil, s.slots)
	l.isDecided = false
}

func (s *stage) readTimes(t *turn, b *flow.Batch, l *lot) {
	l.times, l.horizons = column.Resize(l.times, b.Len), column.Resize(l.horizons, b.Len)
	if !s.steps.List[s.number].Forgets {
		clear(l.times)
		clear(l.horizons)
		return
	}
	t.arrivals.find(b.Positions, l.times, l.horizons)
	for row, time := range l.times {
		if time == noTime {
			b.Reject(row, flow.Late,
				fmt.Errorf("it counts as late, as its time, %s, is NULL, and the dedupe has within",
					t.session.clock.Name))
		}
	}
}

// sift takes the rows of a batch that repeat no key through the later steps.
func (s *stage) sift(t *turn, b *flow.Batch, l *lot, next func() error) error {
	if t.session.isWary {
		return s.siftWarily(t, b, l, next)
	}
	if err := s.decide(t, l); err != nil {
		return err
	}
	l.count(l.whole(), l.kept, &b.Tally)
	b.Keep(l.kept)
	return next()
}

// decide chooses the rows of a lot and adds their keys, unless that has been done. No row may be rejected afterwards.
func (s *stage) decide(t *turn, l *lot) error {
	if l.isDecided {
		return nil
	}
	if err := s.lookUp(t, l); err != nil {
		return err
	}
	l.kept, _ = l.choose(l.whole(), nil, l.kept[:0])
	l.accept()
	l.isDecided = true
	return s.claim(t, l)
}

func (s *stage) lookUp(t *turn, l *lot) error {
	if err := t.await(); err != nil {
		return err
	}
	st := &t.session.states[s.number]
	l.placeInTime(st, t.session.greatest)
	if err := l.lookUp(st.keys); err != nil {
		return fmt.Errorf("dedupe: %w", err)
	}
	return nil
}

func (s *stage) claim(t *turn, l *lot) error {
	l.claim(t.session.states[s.number].keys)
	return t.settle()
}
