package lookup

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
)

// badRows decides what becomes of the changes of a table that cannot be read, and counts them.
type badRows struct {
	// canMark is set if every join equates the table's key, so that a bad change concerns only the rows of its key.
	canMark bool
	// isLive is set for a topic, and for any table that is followed. Any other stops the job at its first bad row.
	isLive, skips, hasKey bool
	// isLoading is set until the first snapshot. A later change may yet mend a key, so none is warned of.
	isLoading bool
	table     string
	warn      func(string, ...any)

	mutex    sync.Mutex
	count    int64
	warnedAt time.Time
}

func (p *badRows) marks() bool { return p.canMark && p.isLive }

// stop returns the error that a bad change stops the job with.
func (p *badRows) stop(at, message string) error {
	if p.isLive && p.hasKey {
		cause := "no key can be read from it"
		if !p.canMark {
			cause = "a join does not equate the table's key"
		}
		return fmt.Errorf("%s: %s\nThe rows that need this change cannot be told from the others, as %s; "+
			"to pass over such a change, give the table on_bad_row: skip", at, message, cause)
	}
	return flow.BadRow(at, message)
}

// skip passes over a bad change that marks no key, or returns the error that stops the job.
func (p *badRows) skip(at, message string) error {
	if !p.skips {
		return p.stop(at, message)
	}
	p.note(at, message, "it is skipped")
	return nil
}

func (p *badRows) skipAll(rejects []flow.Reject) error {
	for _, reject := range rejects {
		if err := p.skip(reject.At, reject.Message); err != nil {
			return err
		}
	}
	return nil
}

// note counts a bad change that the job outlives. It warns of one now and then, as a broken producer makes many, and
// not at all without an outcome.
func (p *badRows) note(at, message, outcome string) {
	const warnEvery = 10 * time.Second
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.count++
	if outcome != "" && time.Since(p.warnedAt) > warnEvery {
		p.warnedAt = time.Now()
		p.warn("table %s: %s: %s; %s", p.table, at, message, outcome)
	}
}

func (p *badRows) counted() int64 {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.count
}

// warnOfMarked names the first of the keys that are bad in a table that has just been loaded.
func (c *changing) warnOfMarked(s *snapshot) {
	if s.bad == 0 {
		return
	}
	g := s.generation
	row := slices.IndexFunc(g.states, func(each state) bool { return each.kindIn(s.sequence) == bad })
	at, message := faultOf(g.rows, c.records, g.faults, int32(row))
	c.bad.warn("table %s: %s: %s; rows that ask for its key %s are rejected until a good change of it comes "+
		"(keys with a bad last change: %d)", c.bad.table, at, message, c.keyOf(g.rows.vectors, row), s.bad)
}

// markingBadRows returns the reader whose batches keep each bad row that has a key. Their Keys have, for every row,
// what is wrong with it, or are empty if nothing is.
func (c *changing) markingBadRows(reader flow.Reader) flow.Reader {
	if !c.keepsBadRows() {
		return reader
	}
	return markingReader{reader, c.scanned}
}

// keepsBadRows reports whether a bad change takes the place of its key's row. It then marks the key, or else stops the
// job unless a good one has come by the next snapshot.
func (s *scanned) keepsBadRows() bool {
	return s.isLatestState() && s.bad.isLive && (s.bad.marks() || !s.bad.skips)
}

type markingReader struct {
	flow.Reader
	table *scanned
}

func (r markingReader) Next(ctx context.Context) (flow.Split, error) {
	split, err := r.Reader.Next(ctx)
	if _, isSync := split.(flow.Sync); isSync || err != nil {
		return split, err
	}
	return markingSplit{split, r.table}, nil
}

type markingSplit struct {
	flow.Split
	table *scanned
}

func (s markingSplit) Read(b *flow.Batch, set column.Set, limit int64, emit func() error) error {
	return s.Split.Read(b, set, limit, func() error {
		b.Keys.Reset()
		if b.HasRejected() {
			s.table.keepKeyed(b, set)
		}
		return emit()
	})
}

// keepKeyed takes back the rejection of the rows that have a key.
func (s *scanned) keepKeyed(b *flow.Batch, set column.Set) {
	messages := map[int64]string{}
	for _, reject := range b.Tally.Rejects {
		messages[reject.Position] = reject.Message
	}
	isKept := map[int64]bool{}
	for row, position := range b.Positions {
		if earlier, isSecond := isKept[position]; b.Failed(row) {
			isKept[position] = (earlier || !isSecond) && s.hasKey(set, row)
		}
	}
	var rows []int32
	for row, position := range b.Positions {
		if b.Rejected(row) && !isKept[position] {
			continue
		}
		rows = append(rows, int32(row))
		if b.Failed(row) {
			b.Keys.Append(messages[position])
		} else {
			b.Keys.Append("")
		}
	}
	b.Keep(rows)
	b.Tally.Rejects = slices.DeleteFunc(b.Tally.Rejects, func(r flow.Reject) bool { return isKept[r.Position] })
}

// hasKey reports whether a row's key could be read. A value that could not is NULL.
func (s *scanned) hasKey(set column.Set, row int) bool {
	_, vectors := s.keyVectors(set.Vectors())
	return !slices.ContainsFunc(vectors, func(v column.Vector) bool { return v.IsNull(row) })
}

// keyOfMessage returns a row with only the key of a message whose value gives none, or nil.
func (c *changing) keyOfMessage(split flow.Split, position int64) []column.Vector {
	if c.caps.KeyOf == nil || !c.keepsBadRows() {
		return nil
	}
	set, one := c.newSet(), c.caps.KeyOf(split, position)
	defer one.Release()
	b := &flow.Batch{MaxRows: 1, Columns: set.Vectors()}
	err := one.Read(b, set, 1, func() error { return nil })
	if err != nil || b.Len != 1 || b.HasRejected() || !c.hasKey(set, 0) {
		return nil
	}
	return set.Vectors()
}
