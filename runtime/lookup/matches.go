package lookup

import (
	"bytes"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// Matches walks the candidates of a batch's rows for generated code to test, and collects the joined rows.
type Matches struct {
	// Row is the row of the batch, and Candidate the row of the table.
	Row, Candidate int

	candidates
	batch *flow.Batch
	kind  Kind
	order Order
	miss  error // rejects a row without a match, if it is set

	open bool // Row is being walked
	// The row's candidates are those in waiting, and then those that walk or search yields.
	waiting []int32
	walk    walk
	walked  int
	// starts is valid if hasStarts is set.
	starts    starts
	hasStarts bool
	search    search
	sorted    []int32

	// layersLeft counts the layers of seen that the row has yet to go through.
	layersLeft int

	// acceptedHere is set once the walk or the search under way has given a match.
	accepted, acceptedHere bool

	rank     []byte
	bestRank []byte
	ties     ties
	// narrator is nil unless the batch has the row of --trace.
	narrator *narrator

	// Joined row n is rows[n] of the batch with matched[n] of the table, or with NULLs if that is negative.
	rows, matched []int32
	// sameFrom is where those start that come from the current row of the stream.
	sameFrom int
	// dropped counts what the join has left out of that row. It is filtered unless the row ends up rejected.
	dropped    int64
	resumed    bool
	overflowed bool
}

func (m *Matches) start(b *flow.Batch, table column.Set, kind Kind) {
	m.batch, m.kind = b, kind
	m.ties.table, m.narrator = table, nil
	m.Row, m.open = 0, false
	m.dropped = 0
	m.skipCandidates()
	m.resume()
	m.resumed = false
	m.hasStarts = m.ranges != nil && m.seen == nil && m.guard == nil && m.order != TableOrder
	if m.hasStarts {
		m.starts.find(m.ranges, m.answers, &m.bounds)
		column.Prefetch(table.Vectors(), m.starts.likely)
	}
}

// finish lets go of the table, so that an idle worker keeps no old snapshot alive.
func (m *Matches) finish() {
	m.skipCandidates()
	m.forget()
	m.ties.table, m.narrator = nil, nil
}

func (m *Matches) resume() {
	m.truncate(0)
	m.sameFrom, m.resumed = 0, true
}

func (m *Matches) done() bool { return m.Row == m.batch.Len }

// Next moves to the next pair. It reports false when enough rows are joined to emit them.
func (m *Matches) Next() bool {
	if m.batch.Failed(m.Row) {
		m.skipCandidates()
	}
	for {
		for len(m.waiting) == 0 {
			if !m.findMore() && !m.nextLayer() && !m.nextRow() {
				return false
			}
		}
		m.Candidate, m.waiting = int(m.waiting[0]), m.waiting[1:]
		if m.seen == nil || m.admit() {
			return true
		}
	}
}

// admit makes the candidate a row of the table, and reports whether the snapshot shows that. A bad one rejects the row.
func (m *Matches) admit() bool {
	if m.numbers != nil {
		m.Candidate = int(m.numbers[m.Candidate])
	}
	kind := m.seen.generation.states[m.Candidate].kindIn(m.seen.sequence)
	if kind == bad {
		m.batch.Reject(m.Row, flow.Malformed, m.seen.generation.rejection(int32(m.Candidate)))
		m.skipCandidates()
	}
	return kind == shown
}

// skipCandidates drops those that the row has left.
func (m *Matches) skipCandidates() {
	m.layersLeft = 0
	m.skipLayer()
}

// skipLayer drops those that it has left in this layer.
func (m *Matches) skipLayer() {
	m.waiting, m.walk.ranges = nil, nil
	m.search.stop()
}

// findMore makes the row's next candidate wait. It reports false if none is left that can change the row's result.
func (m *Matches) findMore() bool {
	switch {
	case m.walk.ranges != nil:
		return m.walkOn()
	case m.search.hasMore():
		return m.searchOn()
	}
	return false
}

func (m *Matches) walkOn() bool {
	last := m.walk.to
	if !m.walk.next() || m.acceptedHere && m.order == BoundOrder && !m.ranges.first.same(last, m.walk.to) {
		m.skipLayer()
		return false
	}
	m.walked++
	if m.walked > fewCandidates && m.rankings != nil {
		m.startSearch(m.walk.limits())
		return m.searchOn()
	}
	m.waiting = m.groups.rows[m.walk.to : m.walk.to+1]
	return true
}

// startSearch starts the layer over, to take its candidates in the order of first_by.
func (m *Matches) startSearch(within limits) {
	m.skipLayer()
	m.acceptedHere = false
	m.search.start(m.rankings.of(m.answers[m.Row]), within)
}

func (m *Matches) searchOn() bool {
	last := m.search.found.rank
	if !m.search.next() || m.acceptedHere && m.search.found.rank != last {
		m.skipLayer()
		return false
	}
	position := m.search.found.position
	m.waiting = m.groups.rows[position : position+1]
	return true
}

func (m *Matches) nextRow() bool {
	b := m.batch
	if m.open {
		m.finishRow()
		m.overflowed = len(m.rows)-m.sameFrom > flow.MaxFanOut
		if m.overflowed {
			return false
		}
		m.Row, m.open = m.Row+1, false
		if m.done() || b.Positions[m.Row] != b.Positions[m.Row-1] {
			m.finishOrigin(m.Row - 1)
			if m.done() || len(m.rows) >= b.MaxRows {
				return false
			}
		}
	}
	m.open, m.accepted = true, false
	// A row that is rejected with another of its origin is still joined, so that it counts as the hit or the miss that
	// it is.
	switch {
	case b.Failed(m.Row):
	case m.seen == nil:
		m.startLayer()
	default:
		m.layersLeft = len(m.seen.segments)
	}
	return true
}

// nextLayer moves on to the next layer that has the row's key, oldest first. It reports false if there is none.
func (m *Matches) nextLayer() bool {
	for m.layersLeft > 0 {
		next := &m.layers[len(m.seen.segments)-m.layersLeft]
		m.layersLeft--
		if next.answers[m.Row] >= 0 {
			m.layer = *next
			m.startLayer()
			return true
		}
	}
	return false
}

func (m *Matches) startLayer() {
	m.acceptedHere = false
	switch answer := m.answers[m.Row]; {
	case answer < 0:
	case m.ranges != nil:
		m.startWalk(answer)
	case m.groups == nil:
		m.waiting = m.answers[m.Row : m.Row+1]
	default:
		m.waiting = m.groups.rowsOf(answer)
		if m.rankings != nil && len(m.waiting) > fewCandidates {
			m.startSearch(noLimits)
		}
	}
}

func (m *Matches) startWalk(group int32) {
	// Where a bound has failed, stopping early might pass over the pair on which the condition fails.
	if m.order == TableOrder || m.ranges.hasFailure(group, &m.bounds, m.Row) {
		m.sorted = m.ranges.Append(m.sorted[:0], group, &m.bounds, m.Row)
		m.waiting = m.sorted
		return
	}
	m.walked = 0
	if !m.hasStarts {
		m.walk = m.ranges.walk(group, &m.bounds, m.Row)
		return
	}
	from, _ := m.groups.span(group)
	m.walk.start(m.ranges, from, int(m.starts.positions[m.Row]), &m.bounds, m.Row)
}

// Accept makes the candidate a match.
func (m *Matches) Accept() {
	m.accepted, m.acceptedHere = true, true
	if m.kind == Semi || m.kind == Anti {
		m.skipCandidates()
		return
	}
	m.add(int32(m.Candidate))
}

// Rank returns the buffer to append the candidate's sort key to.
func (m *Matches) Rank() []byte { return m.rank[:0] }

// Offer makes the candidate the row's one match, unless an earlier one has a lower sort key, or the same and wins the
// tie.
func (m *Matches) Offer(rank []byte) {
	m.rank, m.acceptedHere = rank, true
	if m.accepted {
		best := &m.matched[len(m.matched)-1]
		order := bytes.Compare(rank, m.bestRank)
		if order > 0 || order == 0 && !m.ties.beats(m.Candidate, int(*best)) {
			return
		}
		*best = int32(m.Candidate)
	} else {
		m.Accept()
		m.ties.forget()
	}
	m.rank, m.bestRank = m.bestRank, m.rank
}

func (m *Matches) add(matched int32) {
	m.rows, m.matched = append(m.rows, int32(m.Row)), append(m.matched, matched)
}

func (m *Matches) truncate(length int) {
	m.rows, m.matched = m.rows[:length], m.matched[:length]
}

// finishRow counts the row once: as a hit, a NULL key or a miss. A row on which the condition failed is no hit.
func (m *Matches) finishRow() {
	b := m.batch
	hit := m.accepted && !b.Failed(m.Row)
	switch {
	case len(m.parked) > 0 && m.parked[b.Positions[m.Row]]:
	case hit:
		m.counts.Hits++
	case m.answers[m.Row] == key.NullKey:
		m.counts.NullKeys++
	default:
		m.counts.Misses++
	}
	if m.narrator != nil {
		own, _ := slices.BinarySearch(m.rows, int32(m.Row))
		m.narrator.tell(m.Row, hit, m.matched[own:])
	}
	if !hit && m.miss != nil {
		b.Reject(m.Row, flow.NoMatch, m.miss)
	}
	switch {
	case b.Rejected(m.Row):
		m.truncate(m.sameFrom)
	case hit && m.kind <= Inner:
	case m.kind == Left, m.kind == Semi && hit, m.kind == Anti && !hit:
		m.add(key.Miss)
	default:
		m.dropped++
	}
}

// finishOrigin ends the rows that came from one row of the stream, of which last is the last.
func (m *Matches) finishOrigin(last int) {
	if !m.batch.Rejected(last) {
		m.batch.Tally.Filtered += m.dropped
	}
	m.sameFrom, m.dropped = len(m.rows), 0
}

// takeAnswers joins the whole batch at once, where a row's answer is its one match.
func (m *Matches) takeAnswers() {
	var misses, nullKeys int64
	// The loop has no branch, as hits follow no pattern. step is how far a hit, and a miss, move it on.
	step := [...][2]int{Left: {1, 1}, Inner: {1, 0}, Semi: {1, 0}, Anti: {0, 1}}[m.kind]
	rows, matched := column.Resize(m.rows, len(m.answers)), column.Resize(m.matched, len(m.answers))
	kept := 0
	for row, answer := range m.answers {
		missed := uint32(answer) >> 31
		misses += int64(missed)
		nullKeys += int64(uint32(answer-key.Miss) >> 31)
		rows[kept], matched[kept] = int32(row), answer
		kept += step[missed]
	}
	m.rows, m.matched = rows[:kept], matched[:kept]
	m.counts.Hits += int64(len(m.answers)) - misses
	m.counts.Misses += misses - nullKeys
	m.counts.NullKeys += nullKeys
	m.batch.Tally.Filtered += int64(len(m.answers) - len(m.rows))
}

// isSubset reports whether the joined rows are all of the batch's, and repeat none of its rows.
func (m *Matches) isSubset() bool {
	for n := 1; n < len(m.rows); n++ {
		if m.rows[n] == m.rows[n-1] {
			return false
		}
	}
	return m.done() && !m.resumed
}
