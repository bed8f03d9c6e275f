package exec

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/lookupgen/lookupgen/runtime/flow"
)

// Queue is where an operator puts its work. Only the operator's goroutine may use it, but for SubmitBeside. Its methods
// fail only when the pass has been cancelled, and the operator should then return that error.
type Queue struct {
	ctx    context.Context
	config Config
	// ordered has every task, for the consumer. ready has those with a split, for the workers.
	ordered, ready chan *task
	// slots has an element for each split that is submitted and not yet released.
	slots chan struct{}
	// piecesAhead is how many pieces of one split may wait for the consumer.
	piecesAhead int
	nextCommit  time.Time
	// wrap may be nil.
	wrap func(flow.Split) flow.Split
	// submitting keeps the workers' order of the splits the same as the consumer's.
	submitting sync.Mutex
}

// task is an entry of the queue: a split, a point that the operator waits for, or the operator's failure.
type task struct {
	split flow.Split
	limit int64
	// pieces is closed after the last, and err is set before that.
	pieces chan Piece
	err    error
	// isBarrier asks the consumer to commit.
	isBarrier bool
	// passed, unless it is nil, is closed once the consumer is done with this task.
	passed chan struct{}
}

// Submit hands a split to the next free worker. It blocks while too many splits are under way. The split's Release is
// called on the consumer's goroutine, unless the pass fails first.
func (q *Queue) Submit(split flow.Split) error { return q.submit(split, NoLimit) }

func (q *Queue) submit(split flow.Split, limit int64) error {
	if q.wrap != nil {
		split = q.wrap(split)
	}
	return q.enqueue(split, limit)
}

// SubmitBeside is Submit for another goroutine, which must be done before the operator's Run returns. The split is not
// wrapped.
func (q *Queue) SubmitBeside(split flow.Split) error { return q.enqueue(split, NoLimit) }

func (q *Queue) enqueue(split flow.Split, limit int64) error {
	q.submitting.Lock()
	defer q.submitting.Unlock()
	t := &task{split: split, limit: limit, pieces: make(chan Piece, q.piecesAhead)}
	if send(q.ctx, q.slots, struct{}{}) && send(q.ctx, q.ordered, t) && send(q.ctx, q.ready, t) {
		return nil
	}
	return context.Cause(q.ctx)
}

// Wrap has the workers read what wrap makes of each split that is submitted from here on.
func (q *Queue) Wrap(wrap func(flow.Split) flow.Split) { q.wrap = wrap }

// Drain returns once all that was submitted has been consumed and released.
func (q *Queue) Drain() error { return q.await(new(task)) }

// IsCommitDue reports, once for each interval, that the operator should call Barrier.
func (q *Queue) IsCommitDue() bool {
	if q.config.CommitEvery == 0 || time.Now().Before(q.nextCommit) {
		return false
	}
	q.startInterval()
	return true
}

// CommitDue returns what receives when IsCommitDue would be true, which is never in a job of one commit.
func (q *Queue) CommitDue() <-chan time.Time {
	if q.config.CommitEvery == 0 {
		return nil
	}
	return time.After(time.Until(q.nextCommit))
}

// Barrier drains the queue and has the job commit. The operator's state must account for exactly what it has submitted.
// The job reads that state on another goroutine before Barrier returns.
func (q *Queue) Barrier() error {
	defer q.startInterval()
	return q.await(&task{isBarrier: true})
}

// IsStopped reports whether the operator should return as if its inputs had ended, and keep its state.
func (q *Queue) IsStopped() bool { return q.config.Stop != nil && q.config.Stop.Err() != nil }

// Limit returns the most rows to read from the stream, or NoLimit.
func (q *Queue) Limit() int64 { return q.config.Limit }

// Workers returns how many workers take the splits.
func (q *Queue) Workers() int { return q.config.Workers }

// IsScreened reports whether a sink may reject rows.
func (q *Queue) IsScreened() bool {
	return slices.ContainsFunc(q.config.NewScreens, func(newScreen func() flow.Screen) bool { return newScreen != nil })
}

func (q *Queue) startInterval() { q.nextCommit = time.Now().Add(q.config.CommitEvery) }

// put adds a task that has no split, and so no pieces.
func (q *Queue) put(t *task) error {
	t.pieces = make(chan Piece)
	close(t.pieces)
	if !send(q.ctx, q.ordered, t) {
		return context.Cause(q.ctx)
	}
	return nil
}

func (q *Queue) await(t *task) error {
	t.passed = make(chan struct{})
	if err := q.put(t); err != nil {
		return err
	}
	receive(q.ctx, t.passed)
	return context.Cause(q.ctx)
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
