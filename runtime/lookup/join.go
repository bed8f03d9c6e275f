// Package lookup joins a stream to tables: it finds each row's candidates, and turns those that match into rows.
package lookup

import (
	"context"
	"fmt"
	"sync"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// Kind is the kind of a join.
type Kind uint8

// The kinds.
const (
	Left Kind = iota
	Inner
	Semi
	Anti
)

// Order lets a join with bounds stop early.
type Order uint8

// The orders.
const (
	// TableOrder is for a join that keeps every match.
	TableOrder Order = iota
	// AnyOrder is for one that keeps at most one.
	AnyOrder
	// BoundOrder is for a first_by that starts with the first bound, nearest first.
	BoundOrder
)

// finder finds the candidates of a batch's rows.
type finder interface {
	// find returns the table, and sets found for the rows that have these keys.
	find(ctx context.Context, b *flow.Batch, keys *key.Batch, found *candidates) (column.Set, error)
}

// layer is what one index has for each row of a batch.
type layer struct {
	// answers has each row's group, or key.Miss or key.NullKey.
	answers []int32
	// groups is nil if every group is the one row of its number.
	groups *groups
	// ranges, if it is set, narrows the groups by bounds.
	ranges *Ranges
	// rankings, if it is set, has the large groups in the order of first_by.
	rankings *rankings
	// numbers, if it is set, has the table's row for each of the index's.
	numbers []int32
}

// candidates are the rows of a table that may match each row of a batch.
type candidates struct {
	// layer is the only one, unless seen is set. There is then one in layers for each of that snapshot's segments, and
	// they may have rows that it does not show.
	layer
	layers []layer
	seen   *snapshot
	flat   []int32
	bounds Bounds
	// guard, if it is set, must be locked while the table is read, as rows are being added to it.
	guard  sync.Locker
	counts *flow.JoinCounts
	// parked has the positions of the rows that will be joined again, and are counted then.
	parked map[int64]bool
}

func (c *candidates) lockTable() {
	if c.guard != nil {
		c.guard.Lock()
	}
}

func (c *candidates) unlockTable() {
	if c.guard != nil {
		c.guard.Unlock()
	}
}

// stage is a Join, with the type of its table left behind.
type stage struct {
	alias        string
	kind         Kind
	rejectMisses bool
	addKeys      func(keys *key.Batch)
	addBounds    func(first, second *key.Batch)
	match        func(table column.Set, m *Matches)
	gather       func(table column.Set, rows []int32)
	ask          func(row int, q *Question)
	finder       finder
	into         []column.Vector

	keys    key.Batch
	matches Matches

	// spare has the batch as it came in, while its own vectors hold the joined rows.
	spare flow.Spare
}

func (s *stage) run(ctx context.Context, b *flow.Batch, next func() error) error {
	s.keys.Reset()
	s.addKeys(&s.keys)
	m := &s.matches
	if s.addBounds != nil {
		m.bounds.Reset()
		s.addBounds(&m.bounds.First, &m.bounds.Second)
	}
	m.counts = b.Tally.Join(s.alias)
	table, err := s.finder.find(ctx, b, &s.keys, &m.candidates)
	if err != nil {
		return err
	}
	m.start(b, table, s.kind)
	defer m.finish()
	if s.rejectMisses && m.miss == nil {
		m.miss = fmt.Errorf("it has no match in %s, and on_miss is reject", s.alias)
	}
	if rows := b.Traced(); rows != nil && s.ask != nil {
		m.narrator = &narrator{stage: s, Question: Question{batch: b}, table: table, rows: rows}
	}
	if s.match == nil && m.groups == nil && m.seen == nil && !s.rejectMisses && !b.HasRejected() && m.narrator == nil {
		m.takeAnswers()
		return s.emitKept(b, table, next)
	}
	for !m.done() {
		m.lockTable()
		if s.match != nil {
			s.match(table, m)
		} else {
			for m.Next() {
				m.Accept()
			}
		}
		m.unlockTable()
		if m.overflowed {
			return fmt.Errorf("%s: joining %s makes more than %d rows of this one row, which is the limit",
				b.Origin.At(b.Positions[m.Row]), s.alias, flow.MaxFanOut)
		}
		if m.isSubset() {
			return s.emitKept(b, table, next)
		}
		if err := s.emitRepeated(b, table, next); err != nil {
			return err
		}
		m.resume()
	}
	return nil
}

// emitKept emits the whole batch's result when no row has more than one.
func (s *stage) emitKept(b *flow.Batch, table column.Set, next func() error) error {
	b.Keep(s.matches.rows)
	return s.emit(b, table, next)
}

// emitRepeated emits some of the batch's result, and puts the batch back for the rest.
func (s *stage) emitRepeated(b *flow.Batch, table column.Set, next func() error) error {
	s.spare.Fill(b, b.Columns, s.matches.rows)
	s.spare.Exchange(b)
	err := b.Aside(func() error { return s.emit(b, table, next) })
	s.spare.Exchange(b)
	return err
}

func (s *stage) emit(b *flow.Batch, table column.Set, next func() error) error {
	if s.gather != nil {
		s.matches.lockTable()
		s.gather(table, s.matches.matched)
		s.matches.unlockTable()
	}
	return b.With(s.into, next)
}
