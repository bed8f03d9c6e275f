package temporal

import (
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
)

// pending is the decoded batch of an input, whose rows are taken as the input falls behind.
type pending struct {
	// The piece's tally is what has not been counted yet.
	exec.Piece
	isLoaded bool
	times    []int64
	missing  *column.Nulls
	// ceiling is the latest time of a version that moves the watermark.
	ceiling int64
	// taken counts the rows that have been taken, and isTaken is set once nothing of the batch is left.
	taken   int
	isTaken bool

	// Each time that a row raises the input's watermark, marks has that watermark, and ends the number of rows up to
	// there.
	marks []int64
	ends  []int32
	// rise is the first of those that has not been taken, and stepped the first that was not before this round.
	rise, stepped int
	// stops are the watermarks at which a version comes that could change a row which is due by then. It must wait
	// until those have left.
	stops []int64

	// The rest is for the stream. chunk has the rows that were taken in this round, and before the place of the first.
	batch  *batch
	chunk  *chunk
	before waitingBatch
}

// load makes a piece the input's pending batch.
func (in *input) load(piece exec.Piece) {
	p := &in.pending
	*p = pending{Piece: piece, isLoaded: true, marks: p.marks[:0], ends: p.ends[:0], stops: p.stops[:0]}
	if piece.Rows != nil {
		p.times, p.missing = in.clock.Read(piece.Rows.Vectors)
	}
}

// markRows finds where the pending rows of the stream raise its watermark.
func (in *input) markRows() {
	p := &in.pending
	greatest, watermark := in.Greatest, in.watermark()
	for row, t := range p.times {
		if t <= greatest || in.clock.Advance(greatest, t) == greatest || p.missing.IsNull(row) {
			continue
		}
		greatest = t
		watermark = p.raise(p.endOfChange(row), watermark, in.watermarkAt(t))
	}
}

// raise notes that the rows up to end take the watermark from one value to another, and returns the greater.
func (p *pending) raise(end int, from, to int64) int64 {
	if to <= from {
		return from
	}
	p.marks = append(p.marks, to)
	p.ends = append(p.ends, int32(end))
	return to
}

// endOfChange returns the row after a record. The two rows of a changed key have one position, so no checkpoint may
// come between them.
func (p *pending) endOfChange(row int) int { return flow.EndOfOrigin(p.Rows.Positions, row) }

// endsChange reports whether a row is the last of its record, which is rejected only once.
func (p *pending) endsChange(row int) bool { return p.endOfChange(row) == row+1 }

func (p *pending) stopAt(watermark int64) {
	if len(p.stops) == 0 || p.stops[len(p.stops)-1] < watermark {
		p.stops = append(p.stops, watermark)
	}
}

// reach returns how far the pending rows can take the input's watermark before any row must leave. passed is the join's
// watermark.
func (in *input) reach(passed int64) int64 {
	p := &in.pending
	if p.rise == len(p.marks) {
		return in.watermark()
	}
	if next, _ := slices.BinarySearch(p.stops, passed+1); next < len(p.stops) {
		return p.stops[next]
	}
	return p.marks[len(p.marks)-1]
}

// cut takes the rows that come while the input's watermark is below a limit. It returns them as a range, and the
// position after them.
func (p *pending) cut(limit int64) (from, to int, end int64) {
	from = p.taken
	below, _ := slices.BinarySearch(p.marks[p.rise:], limit)
	p.rise += below
	if p.rise == len(p.marks) {
		p.taken, p.isTaken = len(p.times), true
		return from, p.taken, p.End
	}
	p.taken = int(p.ends[p.rise])
	p.rise++
	return from, p.taken, p.Rows.Positions[p.taken-1] + 1
}

// count moves the count of some records to a tally. The rest of the batch's counts go with its last ones.
func (p *pending) count(records int64, to *flow.Tally) {
	if p.isTaken {
		to.Add(&p.Tally)
		return
	}
	// A commit that follows must know of a field that the batch lacks.
	to.Add(&flow.Tally{Read: records, Fields: p.Tally.Fields})
	p.Tally.Read -= records
	p.Tally.Fields = flow.Fields{}
}
