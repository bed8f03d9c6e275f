// Package dedupe has the steps that keep the first row of each key.
//
// A dedupe is a stage of the workers, so its key may come from any earlier step. The workers take turns with the keys,
// in the order of their splits (turn.go). While another has the turn, a worker decodes its split, takes it through the
// earlier steps and holds the batches (held.go). It then needs the turn only to look their keys up (lot.go), and the
// later steps run side by side again.
//
// A rejected row claims no key. So if a later step may reject a row and the job goes on, a worker keeps the turn until
// its rows have passed every step (wary.go), or leaves the choice to an update (sieve.go).
//
// The job commits only while no split is under way. The keys are then in the checkpoint's files (checkpoint.go), or in
// a log for each partition of a group (handover.go).
package dedupe

import (
	"sync"
	"time"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/job"
)

// Step describes one dedupe.
type Step struct {
	// Key has each part of the key and its type, in words. Stored keys are used only with the same.
	Key []string
	// Forgets is set if a key is forgotten once the stream's greatest time is more than Within past its row's.
	Forgets bool
	Within  time.Duration
}

// Steps is the dedupes of a job, except those inside a collect. It implements job.Dedupes.
type Steps struct {
	// List has them in order.
	List []Step
	// MayReject is set if a step after the first of them, or an output, can reject a row.
	MayReject bool
	// FollowsUnnest is set if the first of them does. A batch then refers to vectors that are not among its columns, so
	// it cannot be held.
	FollowsUnnest bool
	// IsLast is set if there is one, and only an update comes after it.
	IsLast bool

	// turns has the *turn of each *flow.Batch whose worker is reading a split.
	turns sync.Map
}

// Around implements job.Dedupes.
func (d *Steps) Around(inner job.Operator) (job.Operator, job.Keys) {
	s := &session{Steps: d}
	return &operator{Operator: inner, session: s}, participant{s}
}

func (d *Steps) turnOf(b *flow.Batch) *turn {
	t, _ := d.turns.Load(b)
	return t.(*turn)
}
