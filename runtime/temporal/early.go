package temporal

import (
	"fmt"
	"slices"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
)

// One wrong clock must not move a watermark years ahead, which would make every later row late. So in a job that does
// not end, a time past the ceiling moves none. Such a version is kept, and such a row of the stream is rejected.
//
// The ceiling rises with the clock. So a partition's next owner, who reads some rows again, is told which were early.

// earlyRows says that of the rows up to an offset, and after those of the earlyRows before, the ones past a time were
// rejected as early.
type earlyRows struct {
	Through int64 `json:"through"`
	Above   int64 `json:"above"`
	// Least is the least time of those.
	Least int64 `json:"least"`
}

// recovery describes rows before an offset that an earlier owner has read without a ceiling, and among which some are
// past it. Those that it took for late have been rejected, and those up to Floor have left.
type recovery struct {
	Before int64 `json:"before"`
	Floor  int64 `json:"floor"`
	// The rows past Ceiling that still waited are rejected as early, which has been done before the offset Rejected.
	Ceiling  int64 `json:"ceiling"`
	Rejected int64 `json:"rejected"`
	// SkewedTo is the wrong time that the partition had reached by the offset SkewedAt.
	SkewedAt int64 `json:"skewed_at"`
	SkewedTo int64 `json:"skewed_to"`

	// skew is that time as of the row at hand.
	skew int64
}

func (f *feed) ceilingNow(isEndless bool) int64 {
	return f.clock.Ceiling(f.source.Table().Settings, isEndless)
}

// advance returns the greatest time of a versioned table's input after a pending version at t.
func (in *input) advance(greatest, t int64) int64 {
	if t > in.pending.ceiling {
		return greatest
	}
	return in.clock.Advance(greatest, t)
}

// screenEarly takes the early rows out of a piece of the stream, and rejects those that no earlier owner has.
func (r *running) screenEarly(in *input, piece *exec.Piece) {
	t, rows := in.takeover, piece.Rows
	ceiling := max(in.ceilingNow(r.options.IsEndless), in.Greatest)
	if rows == nil || ceiling == ticks.End && (t == nil || t.Early == nil && t.Recovery == nil) {
		return
	}
	times, missing := in.clock.Read(rows.Vectors)
	greatest, kept := in.Greatest, r.kept[:0]
	for row, at := range times {
		position, isEarly, isSettled := rows.Positions[row], false, false
		switch {
		case missing.IsNull(row):
			kept = append(kept, int32(row))
			continue
		case position < t.firstUnread():
			isEarly, isSettled = r.rejudge(in, position, at, ceiling)
		case in.clock.IsEarly(at, ceiling):
			isEarly = true
			t.noteEarly(position, at, greatest)
		}
		if isEarly && flow.EndOfOrigin(rows.Positions, row) == row+1 {
			piece.Tally.Rejects = append(piece.Tally.Rejects, in.early(rows, row, at))
		}
		if !isEarly && !isSettled {
			greatest, kept = in.clock.Advance(greatest, at), append(kept, int32(row))
		}
	}
	r.kept = kept
	piece.Keep(kept)
}

func (in *input) early(rows *flow.Rows, row int, at int64) flow.Reject {
	reject := in.rejectOf(rows, row, flow.Early)
	reject.Message = fmt.Sprintf("it is early: its time %s is more than %s (--%s.time.max_ahead) past the clock, "+
		"and would make the rows after it late",
		in.clock.Spell(at), setting.MaxAhead.In(in.source.Table().Settings), in.name())
	return reject
}

// noteEarly records a row that is rejected as early, after others whose greatest time is given.
func (t *takeover) noteEarly(position, at, greatest int64) {
	if t == nil {
		return
	}
	if last := len(t.Early) - 1; last >= 0 && max(greatest, t.Early[last].Above) < min(at, t.Early[last].Least) {
		t.Early[last] = earlyRows{position, max(greatest, t.Early[last].Above), min(at, t.Early[last].Least)}
		return
	}
	t.Early = append(t.Early, earlyRows{position, greatest, at})
}

// rejudge takes a row that an earlier owner has read. It reports whether the row is to be rejected as early, or else is
// done with because of a wrong clock.
func (r *running) rejudge(in *input, position, at, ceiling int64) (isEarly, isSettled bool) {
	t := in.takeover
	if n := slices.IndexFunc(t.Early, func(e earlyRows) bool { return position <= e.Through }); n >= 0 &&
		in.clock.IsEarly(at, t.Early[n].Above) {
		return false, true
	}
	if t.Recovery == nil && in.clock.IsEarly(at, ceiling) {
		r.startRecovery(t, ceiling, at)
	}
	c := t.Recovery
	if c == nil || position >= c.Before {
		return false, false
	}
	if position > c.SkewedAt {
		c.skew = max(c.skew, c.SkewedTo)
	}
	isSettled = at <= c.Floor || at < earliest(c.skew, t.latenessOf(position, in.lateness))
	if !in.clock.IsEarly(at, c.Ceiling) {
		return false, isSettled
	}
	if c.SkewedTo == ticks.Beginning {
		c.SkewedAt, c.SkewedTo = position, at
	}
	c.skew = max(c.skew, at)
	return !isSettled && position >= c.Rejected, true
}

func (j *Join) startRecovery(t *takeover, ceiling, wrong int64) {
	t.Recovery = &recovery{
		Before: t.Read, Floor: t.Floor, Ceiling: ceiling, SkewedTo: ticks.Beginning, skew: ticks.Beginning,
	}
	j.warnOfRecovery(wrong)
}

func (j *Join) warnOfRecovery(wrong int64) {
	j.options.Warn("an earlier run took the time %s of %s, which is past max_ahead, for its latest; "+
		"the watermark is set back, and the rows that it made late stay in the rejects",
		j.stream.clock.Spell(wrong), j.stream.name())
}

// recoverGroup sets back the times of a partition that a wrong clock has taken past the ceiling.
func (j *Join) recoverGroup(t *takeover) {
	if t.Recovery != nil {
		t.Recovery.skew = ticks.Beginning
	}
	ceiling := j.stream.ceilingNow(j.options.IsEndless)
	if max(t.Greatest, t.Floor) <= ceiling {
		return
	}
	j.startRecovery(t, ceiling, max(t.Greatest, t.Floor))
	if t.Greatest > ceiling {
		t.Recovery.SkewedAt, t.Recovery.SkewedTo = -1, t.Greatest
		t.Greatest = ticks.Beginning
	}
	if t.Floor > ceiling {
		t.Floor = ticks.Beginning
	}
}

// handOnEarly gives a handover what its owner must know of the rows from an offset on. Those before consumed have been
// taken in this session.
func (t *takeover) handOnEarly(next *handover, offset, consumed int64) {
	t.Early = slices.DeleteFunc(t.Early, func(e earlyRows) bool { return e.Through < offset })
	next.Early = nil
	for _, e := range t.Early {
		if offset < next.Read { // It may cover rows of a batch that has yet to be taken.
			next.Early = append(next.Early, earlyRows{min(e.Through, next.Read-1), e.Above, e.Least})
		}
	}
	if t.Recovery != nil && offset >= t.Recovery.Before {
		t.Recovery = nil
	}
	next.Recovery = t.Recovery
	if t.Recovery != nil {
		t.Recovery.Rejected = max(t.Recovery.Rejected, consumed)
	}
}

// recoverCheckpoint is recoverGroup for a state that has been restored.
func (j *Join) recoverCheckpoint() error {
	if !j.options.IsEndless {
		return nil
	}
	ceiling := j.stream.ceilingNow(true)
	isSkewed := j.watermark > ceiling && j.watermark < ticks.End
	// Of the versions up to the old watermark only the newest are left, so no row before those may be joined.
	newest := int64(ticks.Beginning)
	for _, t := range j.tables {
		for _, p := range t.progress {
			if p.Greatest > t.ceilingNow(true) {
				if isSkewed {
					return fmt.Errorf("its watermark has passed the time %s of %s, which is past max_ahead, and the "+
						"versions before that are dropped; start again with a new checkpoint, "+
						"or if such times are right, set max_ahead to never", t.clock.Spell(p.Greatest), t.name())
				}
				p.Greatest = t.ceilingNow(true) - int64(setting.MaxAhead.In(t.source.Table().Settings)/t.tick())
			}
			newest = max(newest, ticks.Latest(p.Greatest, t.clock.Digits(), t.streamDigits, false))
		}
	}
	for _, p := range j.stream.progress {
		if p.Greatest > ceiling && !p.Ended {
			j.warnOfRecovery(p.Greatest)
			p.Greatest = ticks.Beginning
		}
	}
	if isSkewed {
		j.watermark, j.due = min(newest, j.watermark), min(newest, j.due)
		j.isJournalStale = true
	}
	return nil
}
