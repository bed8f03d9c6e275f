// Package health records how the store of a table answers, for a job's readiness and its metrics.
package health

import (
	"fmt"
	"sync"
	"time"
)

// Silence is how long a store may leave every request unanswered before it counts as out of reach.
const Silence = 10 * time.Second

// Record is safe for concurrent use. Its zero value is healthy.
type Record struct {
	mutex sync.Mutex
	// failing counts the steps that are being tried again, and cause is the latest of their errors.
	failing int
	cause   error
	retries int64
	// waiting counts the requests under way. None has ended since heard.
	waiting int
	heard   time.Time
}

// Ask notes a request, until the result is called.
func (r *Record) Ask() (answered func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.waiting == 0 {
		r.heard = time.Now()
	}
	r.waiting++
	return func() {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.waiting--
		r.heard = time.Now()
	}
}

// Fail notes that a step has failed, and is tried again until the result is called.
func (r *Record) Fail(cause error) (ended func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.failing++
	r.cause = cause
	return func() {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.failing--
	}
}

// Retry counts one more attempt after an error.
func (r *Record) Retry(cause error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.retries++
	r.cause = cause
}

// Retries returns that count.
func (r *Record) Retries() int64 {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.retries
}

// Outage returns why the store is out of reach, or nil.
func (r *Record) Outage() error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	switch {
	case r.failing > 0:
		return r.cause
	case r.waiting > 0 && time.Since(r.heard) > Silence:
		return fmt.Errorf("it has not answered for %s", time.Since(r.heard).Round(time.Second))
	}
	return nil
}
