// Package park sets aside the rows that a lookup has missed, lets the others pass, and joins them again later.
//
// A row is parked as it was at a point of the pipeline (point.go), which is before its join, or before the first step
// that fans it out into vectors of its own. It travels to the job with its batch's counts, and so enters its lot
// (lot.go) in the order of the stream. When it is due it goes to a worker in a split of its own (operator.go), which
// starts at that point. It leaves the lot once that split has been consumed, so the job may commit between any two
// splits. The lots are then in the checkpoint's files (checkpoint.go), or in a log for each partition (handover.go).
package park

import (
	"sync/atomic"
	"time"

	"github.com/lookupgen/lookupgen/runtime/job"
)

// Lot describes a join that parks its misses.
type Lot struct {
	Join string
	// A row is asked for again up to Times times, each after Every.
	Times int
	Every time.Duration
	// Columns has, in words, each vector that a parked row keeps. Stored rows are used only with the same.
	Columns []string
	// Repeats names the other joins between the point and this one. They have counted a row that comes again.
	Repeats []string
}

// Lots is those of a job. It implements job.Parking.
type Lots struct {
	List []Lot
	rows atomic.Int64
}

// Rows implements job.Parking.
func (l *Lots) Rows() int64 { return l.rows.Load() }

// Around implements job.Parking.
func (l *Lots) Around(inner job.Operator) (job.Operator, job.ParkedRows) {
	s := &session{Lots: l}
	return &operator{inner, s}, s
}
