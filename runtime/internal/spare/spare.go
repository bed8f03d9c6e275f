// Package spare keeps large buffers for reuse.
//
// A sync.Pool drops its contents at every other collection, and a job collects many times a second. Each buffer that
// is lost is then grown and faulted in again, which makes the garbage for the next collection.
package spare

import (
	"slices"
	"sync"
	"time"
)

// Pool is safe for concurrent use, and its zero value is empty. It gives up the values that nobody has wanted for a
// while, so a program does not keep the buffers of a job that has ended, or has passed its peak.
type Pool[T any] struct {
	mutex sync.Mutex
	free  []*T
	// unwanted is how many of the first of free have been there since the last trim.
	unwanted   int
	isTrimming bool
}

const trimEvery = 500 * time.Millisecond

// Get returns the value that was put last, or else a new zero one.
func (p *Pool[T]) Get() *T {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	last := len(p.free) - 1
	if last < 0 {
		return new(T)
	}
	value := p.free[last]
	p.free[last], p.free = nil, p.free[:last]
	p.unwanted = min(p.unwanted, last)
	return value
}

// Put gives up a value.
func (p *Pool[T]) Put(value *T) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.free = append(p.free, value)
	if !p.isTrimming {
		p.isTrimming = true
		time.AfterFunc(trimEvery, p.trim)
	}
}

func (p *Pool[T]) trim() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.free = slices.Delete(p.free, 0, p.unwanted)
	p.unwanted, p.isTrimming = len(p.free), len(p.free) > 0
	if p.isTrimming {
		time.AfterFunc(trimEvery, p.trim)
	}
}
