// Package memory is the pool from which every buffer and all state of a job take their part of --memory.
//
// There is one rule: a reservation may hold at most half of what the other reservations leave. So the total stays
// within the pool however many consumers there are, a consumer that comes late still finds room, and one that is alone
// gets more than one of many. The half that stays free also covers a copy that a consumer makes for a moment. A
// consumer that is refused spills, or works in smaller steps.
package memory

import (
	"sync"

	"github.com/lookupgen/lookupgen/runtime/internal/machine"
)

// Pool is safe for concurrent use.
type Pool struct {
	limit int
	// tables is nil in the pool of the tables itself.
	tables *Pool

	mutex    sync.Mutex
	reserved int
}

// NewPool returns the pool of a job whose buffers must stay within limit bytes.
func NewPool(limit int) *Pool {
	return &Pool{limit: limit, tables: &Pool{limit: int(min(int64(limit), machine.Memory()/2))}}
}

// Limit returns the job's --memory. It is for checks and for the sizes of blocks, and reserves nothing.
func (p *Pool) Limit() int { return p.limit }

// capacity is what reservations may add up to. Consumers count the bytes of their values, so the rest of the limit is
// for the spare capacity of slices and for garbage that has yet to be collected.
func (p *Pool) capacity() int {
	if p.tables == nil {
		return p.limit
	}
	return p.limit / 3 * 2
}

// Reserved returns the sum of all reservations.
func (p *Pool) Reserved() int {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.reserved
}

// Reservation is what one consumer holds of a pool. It is safe for concurrent use, and must be released.
type Reservation struct {
	pool  *Pool
	bytes int
	// parts is how many times its size the other reservations must leave.
	parts int
}

// NewReservation returns an empty reservation.
func (p *Pool) NewReservation() *Reservation { return &Reservation{pool: p, parts: 2} }

// NewSmallReservation returns an empty reservation that may hold only a third of what the others leave. It is for a
// consumer that loses little by having less, so that it does not crowd out one that loses much.
func (p *Pool) NewSmallReservation() *Reservation { return &Reservation{pool: p, parts: 3} }

// NewTableReservation returns an empty reservation for a joined table. The tables together may hold the limit once
// more, beside the pool, as they would lose most by being small, and would leave nothing for the others. They never
// hold more than half of the machine's memory.
func (p *Pool) NewTableReservation() *Reservation { return &Reservation{pool: p.tables, parts: 1} }

// Reserve reserves room for buffers that cannot spill: as many of unit bytes each as the pool allows, but no fewer than
// least and no more than most. It returns their count.
func (p *Pool) Reserve(unit, least, most int) (*Reservation, int) {
	r := p.NewReservation()
	return r, r.Fill(unit, least, most)
}

// Fill is Reserve for a reservation that exists.
func (r *Reservation) Fill(unit, least, most int) (count int) {
	r.pool.mutex.Lock()
	defer r.pool.mutex.Unlock()
	count = max(min(r.allowance()/max(unit, 1), most), least)
	r.set(count * unit)
	return count
}

// TryResize makes the reservation this large, and reports whether the pool allows that. If it does not, the
// reservation stays as it was, and the consumer should spill. That holds for a size that is no larger too, so that a
// consumer gives way once others have come.
func (r *Reservation) TryResize(bytes int) bool {
	r.pool.mutex.Lock()
	defer r.pool.mutex.Unlock()
	if bytes > r.allowance() {
		return false
	}
	r.set(bytes)
	return true
}

// Resize makes the reservation this large whatever the pool has, for memory that is taken already and cannot spill.
func (r *Reservation) Resize(bytes int) {
	r.pool.mutex.Lock()
	defer r.pool.mutex.Unlock()
	r.set(bytes)
}

// Release empties the reservation, which may be used again. A nil reservation is empty already.
func (r *Reservation) Release() {
	if r != nil {
		r.Resize(0)
	}
}

func (r *Reservation) allowance() int {
	others := r.pool.reserved - r.bytes
	return max(r.pool.capacity()-others, 0) / r.parts
}

func (r *Reservation) set(bytes int) {
	r.pool.reserved += bytes - r.bytes
	r.bytes = bytes
}
