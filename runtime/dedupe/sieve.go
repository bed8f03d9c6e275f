package dedupe

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// An update rejects a change only when it applies it, long after the workers are done with it. So if a job's one dedupe
// comes just before the update, the workers give each row a ticket and drop none. The update then has the sieve choose
// among the changes of each pass, and only its goroutine uses the keys.

// A ticket is a row's scope, its time, the greatest time, and its key. A key with a NULL part is empty.
const ticketTimeAt, ticketGreatestAt, ticketKeyAt = 4, 12, 20

// sieve implements flow.Sieve.
type sieve struct {
	*session
	keys  key.Batch
	slots []int32
	lot   lot
	// right is the rows that the real rejects lead to.
	right []int32
}

// Defer implements job.Keys.
func (p participant) Defer() flow.Sieve {
	if !p.IsLast {
		return nil
	}
	p.isDeferred = true
	return &sieve{session: p.session}
}

// issueTickets gives the rows of a batch, which has been described, their tickets as their keys.
func (s *stage) issueTickets(t *turn, b *flow.Batch, next func() error) error {
	if err := t.await(); err != nil {
		return err
	}
	l := &s.own
	b.Keys.Reset()
	for row, scope := range l.scopes {
		ticket := binary.LittleEndian.AppendUint32(b.Keys.Data, uint32(scope))
		ticket = binary.LittleEndian.AppendUint64(ticket, uint64(l.times[row]))
		ticket = binary.LittleEndian.AppendUint64(ticket, uint64(max(l.horizons[row], t.session.greatest[scope])))
		if l.keyOf[row] >= 0 {
			ticket = s.keys.Append(ticket, row)
		}
		b.Keys.Extend(ticket)
	}
	return b.With([]column.Vector{&b.Keys}, next)
}

// Sift implements flow.Sieve. Each try gets right at least the first row that the one before had wrong.
func (s *sieve) Sift(
	ctx context.Context, tickets *column.Bytes, origins []int64, try func([]int32, map[int64]bool) error,
) (tally flow.Tally, err error) {
	l, st := &s.lot, &s.states[0]
	s.describe(tickets, origins)
	l.placeInTime(st, slices.Repeat([]int64{earliest}, max(len(s.scopes), 1)))
	if err := l.lookUp(st.keys); err != nil {
		return tally, fmt.Errorf("dedupe: %w", err)
	}
	rejected := map[int64]bool{}
	for guess := 0; ; guess++ {
		l.kept, _ = l.choose(l.whole(), rejected, l.kept[:0])
		clear(rejected)
		if err := try(l.kept, rejected); err != nil {
			return tally, err
		}
		s.right, _ = l.choose(l.whole(), rejected, s.right[:0])
		if slices.Equal(s.right, l.kept) {
			break
		}
		if guess == 0 {
			l.spread(l.whole(), rejected)
		}
	}
	l.accept()
	l.count(l.whole(), l.kept, &tally)
	l.claim(st.keys)
	for row := 0; row < len(l.scopes) && st.Forgets; row++ {
		st.keys.Expire(int(l.scopes[row]), l.horizons[row])
	}
	return tally, s.settle(ctx)
}

func (s *sieve) describe(tickets *column.Bytes, origins []int64) {
	l := &s.lot
	l.positions, l.scopes, l.times, l.horizons = origins, l.scopes[:0], l.times[:0], l.horizons[:0]
	s.keys.Reset()
	for row := range origins {
		ticket := value.Raw(tickets.At(row))
		l.scopes = append(l.scopes, int32(binary.LittleEndian.Uint32(ticket)))
		l.times = append(l.times, int64(binary.LittleEndian.Uint64(ticket[ticketTimeAt:])))
		l.horizons = append(l.horizons, int64(binary.LittleEndian.Uint64(ticket[ticketGreatestAt:])))
		if len(ticket) == ticketKeyAt {
			s.keys.Null()
		} else {
			s.keys.End(append(s.keys.Begin(), ticket[ticketKeyAt:]...))
		}
	}
	if !s.states[0].Forgets {
		clear(l.horizons)
	}
	s.slots = l.numberKeys(&s.keys, s.states[0].keys, s.scopes != nil, s.slots)
}
