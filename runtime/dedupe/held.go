package dedupe

import (
	"maps"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
)

// holder is the batches that have reached a worker's first dedupe before its turn.
type holder struct {
	// held is in order. Past its length it has those of earlier splits, for their memory.
	held  []*heldBatch
	bytes int
	next  func() error
}

// heldBatch is a batch whose vectors have given their contents to others.
type heldBatch struct {
	lot
	columns   []column.Vector
	contents  map[column.Vector]column.Vector
	origin    flow.Origin
	snapshots map[flow.Store]any
	// arrivals is for the later dedupes.
	arrivals arrivals
}

// canHold reports whether a batch may wait for later ones. Its origin must then still be able to name its rows.
func (t *turn) canHold(b *flow.Batch) bool {
	hasText := b.Origin.Lasts || !t.session.options.KeepsRejects
	return t.behind != nil || !t.isOwn && t.session.mostHeld > 0 && b.Origin.Locate == nil && hasText
}

// hold takes a batch's rows out of the worker. If it then holds too much, it waits for the turn.
func (s *stage) hold(t *turn, b *flow.Batch, next func() error) error {
	h := s.addHeld()
	s.describe(t, b, &h.lot)
	s.bytes += h.bytes()
	if t.arrivals != nil && len(s.steps.List) > 1 {
		h.arrivals.copyRows(t.arrivals, b.Positions)
	}
	h.columns = append(h.columns[:0], b.Columns...)
	for _, vector := range b.Columns {
		s.bytes += vector.Size(0, vector.Len())
	}
	h.exchange()
	h.origin, h.snapshots = b.Origin, maps.Clone(b.Snapshots)
	if !h.origin.Lasts {
		h.origin.Text = nil
	}
	b.Reset()
	s.next = next
	t.behind, b.IsBehind = s, true
	if s.bytes < t.session.mostHeld {
		return nil
	}
	return t.catchUp(b)
}

func (s *holder) addHeld() *heldBatch {
	last := len(s.held)
	if last < cap(s.held) && s.held[:last+1][last] != nil {
		s.held = s.held[:last+1]
	} else {
		s.held = append(s.held, &heldBatch{contents: map[column.Vector]column.Vector{}})
	}
	return s.held[last]
}

func (h *heldBatch) exchange() {
	for _, vector := range h.columns {
		if h.contents[vector] == nil {
			h.contents[vector] = vector.New()
		}
		vector.Swap(h.contents[vector])
	}
}

// catchUp takes the batches that are held, if any, through the rest of the steps. It leaves b without rows.
func (t *turn) catchUp(b *flow.Batch) error {
	s := t.behind
	if s == nil {
		return nil
	}
	held, columns, origin, snapshots, arrivals := s.held, b.Columns, b.Origin, b.Snapshots, t.arrivals
	s.held, s.bytes = s.held[:0], 0
	t.behind, b.IsBehind = nil, false
	defer func() { b.Columns, b.Origin, b.Snapshots, t.arrivals = columns, origin, snapshots, arrivals }()
	for _, h := range held {
		b.Columns, b.Origin, b.Snapshots, t.arrivals = h.columns, h.origin, h.snapshots, &h.arrivals
		b.Reset()
		h.exchange()
		b.Len, b.Positions = len(h.positions), append(b.Positions, h.positions...)
		if err := s.sift(t, b, &h.lot, s.next); err != nil {
			return err
		}
		b.Reset()
		h.origin, h.snapshots = flow.Origin{}, nil
	}
	return t.ctx.Err()
}
