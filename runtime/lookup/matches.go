package lookup

import (
	"bytes"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// maxFanOut is the most rows that joins may make of one row of the stream. They
// are held together, so that an error in one of them rejects them all.
const maxFanOut = 1 << 24

// Matches walks the candidates of a batch's rows for generated code to test, and collects the joined rows.
type Matches struct {
	// Row is the row of the batch, and Candidate the row of the table.
	Row, Candidate int

	candidates
	batch *flow.Batch
	kind  Kind
	order Order
	miss  error // rejects a row without a match, if it is set

	open     bool // Row is being walked
	waiting  []int32
	walk     walk
	sorted   []int32
	accepted bool
	rank     []byte
	bestRank []byte

	// Joined row n is rows[n] of the batch with matched[n] of the table, or with NULLs if that is negative.
	rows, matched []int32
	// sameFrom is where those start that come from the current row of the stream.
	sameFrom   int
	resumed    bool
	overflowed bool
}

func (m *Matches) start(b *flow.Batch, kind Kind) {
	m.batch, m.kind, m.walk = b, kind, walk{}
	m.Row, m.open, m.waiting = 0, false, nil
	m.resume()
	m.resumed = false
}

func (m *Matches) resume() {
	m.rows, m.matched, m.sameFrom, m.resumed = m.rows[:0], m.matched[:0], 0, true
}

func (m *Matches) done() bool { return m.Row == m.batch.Len }

// Next moves to the next pair. It reports false when enough rows are joined to emit them.
func (m *Matches) Next() bool {
	for len(m.waiting) == 0 {
		if !m.walkOn() && !m.nextRow() {
			return false
		}
	}
	m.Candidate, m.waiting = int(m.waiting[0]), m.waiting[1:]
	return true
}

// walkOn takes the row's next candidate within the bounds, unless none can change its result.
func (m *Matches) walkOn() bool {
	last := m.walk.to
	if !m.walk.next() || m.accepted && (m.kind >= Semi || m.order == BoundOrder && !bytes.Equal(m.ranges.first.at(last), m.ranges.first.at(m.walk.to))) {
		m.walk = walk{}
		return false
	}
	m.waiting = m.groups.rows[m.walk.to : m.walk.to+1]
	return true
}

func (m *Matches) nextRow() bool {
	b := m.batch
	if m.open {
		m.finishRow()
		if m.overflowed = len(m.rows)-m.sameFrom > maxFanOut; m.overflowed {
			return false
		}
		m.Row, m.open = m.Row+1, false
		if m.done() {
			return false
		} else if b.Positions[m.Row] != b.Positions[m.Row-1] {
			if m.sameFrom = len(m.rows); m.sameFrom >= b.MaxRows {
				return false
			}
		}
	}
	m.open, m.accepted = true, false
	switch answer := m.answers[m.Row]; {
	case answer < 0 || b.Rejected(m.Row):
	case m.ranges != nil:
		if m.walk = m.ranges.walk(answer, m.bounds, m.Row); m.order == TableOrder {
			for m.sorted = m.sorted[:0]; m.walk.next(); {
				m.sorted = append(m.sorted, m.groups.rows[m.walk.to])
			}
			slices.Sort(m.sorted)
			m.waiting = m.sorted
		}
	case m.groups == nil:
		m.waiting = m.answers[m.Row : m.Row+1]
	default:
		m.waiting = m.groups.rowsOf(answer)
	}
	return true
}

// Accept makes the candidate a match.
func (m *Matches) Accept() {
	m.accepted = true
	if m.kind == Semi || m.kind == Anti {
		m.waiting = nil
		return
	}
	m.add(int32(m.Candidate))
}

// Rank returns the buffer to append the candidate's sort key to.
func (m *Matches) Rank() []byte { return m.rank[:0] }

// Offer makes the candidate the row's one match, unless an earlier one has a sort key as low.
func (m *Matches) Offer(rank []byte) {
	m.rank = rank
	switch {
	case !m.accepted:
		m.Accept()
	case bytes.Compare(rank, m.bestRank) < 0:
		m.matched[len(m.matched)-1] = int32(m.Candidate)
	default:
		return
	}
	m.rank, m.bestRank = m.bestRank, m.rank
}

func (m *Matches) add(matched int32) {
	m.rows, m.matched = append(m.rows, int32(m.Row)), append(m.matched, matched)
}

func (m *Matches) finishRow() {
	b := m.batch
	hit := m.accepted && !b.Rejected(m.Row)
	switch {
	case hit:
		m.counts.Hits++
	case m.answers[m.Row] == key.NullKey:
		m.counts.NullKeys++
	default:
		m.counts.Misses++
	}
	if !hit && m.miss != nil {
		b.Reject(m.Row, flow.NoMatch, m.miss)
	}
	switch {
	case b.Rejected(m.Row) || hit && m.kind <= Inner:
	case m.kind == Left, m.kind == Semi && hit, m.kind == Anti && !hit:
		m.add(key.Miss)
	default:
		b.Tally.Filtered++
	}
}

// takeAnswers joins the whole batch at once, where a row's answer is its one match.
func (m *Matches) takeAnswers() {
	var misses, nullKeys int64
	// The loop has no branch, as hits follow no pattern. step is how far a hit, and a miss, move it on.
	step := [...][2]int{Left: {1, 1}, Inner: {1, 0}, Semi: {1, 0}, Anti: {0, 1}}[m.kind]
	rows, matched, kept := column.Resize(m.rows, len(m.answers)), column.Resize(m.matched, len(m.answers)), 0
	for row, answer := range m.answers {
		missed := uint32(answer) >> 31
		misses, nullKeys = misses+int64(missed), nullKeys+int64(uint32(answer-key.Miss)>>31)
		rows[kept], matched[kept], kept = int32(row), answer, kept+step[missed]
	}
	m.rows, m.matched = rows[:kept], matched[:kept]
	m.counts.Hits += int64(len(m.answers)) - misses
	m.counts.Misses += misses - nullKeys
	m.counts.NullKeys += nullKeys
	m.batch.Tally.Filtered += int64(len(m.answers) - len(m.rows))
}

func (m *Matches) dropRejected() {
	if !m.batch.HasRejected() {
		return
	}
	kept := 0
	for n, row := range m.rows {
		if !m.batch.Rejected(int(row)) {
			m.rows[kept], m.matched[kept] = row, m.matched[n]
			kept++
		}
	}
	m.rows, m.matched = m.rows[:kept], m.matched[:kept]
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
