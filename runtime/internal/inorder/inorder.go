// Package inorder runs tasks side by side, and finishes them one at a time in the order in which they came.
package inorder

import "github.com/lookupgen/lookupgen/runtime/internal/memory"

// Queue is not safe for concurrent use.
type Queue struct {
	results     chan chan result
	failed      chan struct{}
	done        chan struct{}
	err         error // set before failed is closed
	reservation *memory.Reservation
}

type result struct {
	finish func() error
	err    error
}

// New starts a queue that has up to this many tasks under way, and at least one. It must be closed, which releases the
// memory that was reserved for its tasks. reservation may be nil.
func New(tasks int, reservation *memory.Reservation) *Queue {
	// One task more than the channel holds is being finished.
	q := &Queue{
		results: make(chan chan result, max(tasks-1, 0)), failed: make(chan struct{}), done: make(chan struct{}),
		reservation: reservation,
	}
	go func() {
		defer close(q.done)
		for pending := range q.results {
			r := <-pending
			if q.err != nil {
				continue
			}
			if r.err == nil {
				r.err = r.finish()
			}
			if r.err != nil {
				q.err = r.err
				close(q.failed)
			}
		}
	}()
	return q
}

// Go starts a task once there is room. It may return the error of an earlier one.
func (q *Queue) Go(task func() (finish func() error, err error)) error {
	pending := make(chan result, 1)
	select {
	case q.results <- pending:
	case <-q.failed:
		return q.err
	}
	go func() {
		finish, err := task()
		pending <- result{finish, err}
	}()
	return nil
}

// Wait returns once every task so far is finished, or one has failed.
func (q *Queue) Wait() error {
	reached := make(chan struct{})
	_ = q.Go(func() (func() error, error) { // its error is seen below
		return func() error { close(reached); return nil }, nil
	})
	select {
	case <-reached:
		return nil
	case <-q.failed:
		return q.err
	}
}

// Close waits for the tasks under way. It may be called again.
func (q *Queue) Close() {
	select {
	case <-q.done:
	default:
		close(q.results)
		<-q.done
		q.reservation.Release()
	}
}
