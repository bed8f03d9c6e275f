package dedupe

import (
	"cmp"
	"context"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
)

// turn is a split whose worker gets the keys after the worker of the split before it. A split that fails never passes
// them on, and the pass ends with its error.
type turn struct {
	flow.Split
	session *session
	// ctx is the pass's.
	ctx context.Context
	// ready is closed by the split before, and passed by this one.
	ready, passed   chan struct{}
	isOwn, isPassed bool

	// greatest has the greatest time of each scope among the split's rows so far.
	greatest []int64
	// arrivals has the times of the decoded batch at hand. It is nil if no step forgets.
	arrivals *arrivals
	// behind is the stage that holds batches, or nil.
	behind *stage
	// attempts is how many attempts are under way, which may take keys back.
	attempts int
}

// mostHeldRejects bounds the rejects that wait for the batches before them.
const mostHeldRejects = 1024

// Read implements flow.Split.
func (t *turn) Read(b *flow.Batch, input column.Set, limit int64, emit func() error) error {
	t.session.turns.Store(b, t)
	defer t.session.turns.Delete(b)
	t.greatest = slices.Repeat([]int64{earliest}, max(len(t.session.scopes), 1))
	err := t.Split.Read(b, input, limit, func() error {
		if err := emit(); err != nil || len(b.Tally.Rejects) < mostHeldRejects {
			return err
		}
		return t.catchUp(b)
	})
	if err != nil {
		// The rows that came before the failure count, and may hold an earlier error.
		return cmp.Or(t.catchUp(b), err)
	}
	if err := t.passEarly(); err != nil {
		return err
	}
	if err := t.catchUp(b); err != nil {
		return err
	}
	return t.pass()
}

// await returns once the split has the keys.
func (t *turn) await() error {
	if t.isOwn {
		return nil
	}
	select {
	case <-t.ready:
		t.isOwn = true
		return nil
	case <-t.ctx.Done():
		return context.Cause(t.ctx)
	}
}

// passEarly chooses the rows of all the batches that are held, and passes the keys on, unless the later steps need
// them.
func (t *turn) passEarly() error {
	if t.behind == nil || t.session.isWary || len(t.session.List) > 1 {
		return nil
	}
	for _, h := range t.behind.held {
		if err := t.behind.decide(t, &h.lot); err != nil {
			return err
		}
	}
	return t.pass()
}

// pass gives the keys to the next split, unless it has done so.
func (t *turn) pass() error {
	if err := t.await(); err != nil || t.isPassed {
		return err
	}
	for scope, greatest := range t.greatest {
		t.session.greatest[scope] = max(t.session.greatest[scope], greatest)
	}
	if !t.session.isDeferred {
		t.session.forget()
	}
	t.isPassed = true
	close(t.passed)
	return nil
}

// settle follows each addition of keys.
func (t *turn) settle() error {
	if t.attempts > 0 {
		return nil
	}
	return t.session.settle(t.ctx)
}
