package dedupe

import (
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/keyset"
)

// Whether a row repeats an earlier row of its batch depends on whether that one is rejected, which is known only when
// it has passed every step. Passing the rows one by one would take a request of each lookup for each. So the stage
// guesses which rows will be rejected, attempts the later steps with the rows that it would then keep, and lets the
// result stand if the real rejects lead to the same rows.

// mostGuesses is enough unless rows have several keys each. The first guess is that no row is rejected. The second is
// that every row with the key of a rejected row is, which tries them all. The third knows what became of each.
const mostGuesses = 3

// wary is a stage's room for guessing.
type wary struct {
	// copies has the batch as it came, by vector.
	copies   map[column.Vector]column.Vector
	rejected map[int64]bool
	// right is the rows that the real rejects lead to.
	right []int32
	marks []keyset.Mark
}

// siftWarily is sift for rows that may be rejected later.
func (s *stage) siftWarily(t *turn, b *flow.Batch, l *lot, next func() error) error {
	if err := s.lookUp(t, l); err != nil {
		return err
	}
	if s.wary.rejected == nil {
		s.wary = wary{copies: map[column.Vector]column.Vector{}, rejected: map[int64]bool{}}
	}
	var isGuess bool
	var err error
	l.kept, isGuess = l.choose(l.whole(), nil, l.kept[:0])
	if isGuess {
		s.wary.setAside(b)
		err = s.siftSpan(t, b, l, l.whole(), next)
	} else {
		b.Keep(l.kept)
		err = s.runCertain(b, l, l.whole(), next)
	}
	if err != nil {
		return err
	}
	return s.claim(t, l)
}

// runCertain takes the kept rows of a span through the later steps, when no reject can change which those are.
func (s *stage) runCertain(b *flow.Batch, l *lot, rows span, next func() error) error {
	l.count(rows, l.kept, &b.Tally)
	before := len(b.Tally.Rejects)
	if err := next(); err != nil {
		return err
	}
	s.wary.judge(l, rows, b.Tally.Rejects[before:])
	l.accept()
	return nil
}

// siftSpan takes some rows of the batch that was set aside through the later steps. If it cannot guess, it halves them.
func (s *stage) siftSpan(t *turn, b *flow.Batch, l *lot, rows span, next func() error) error {
	w := &s.wary
	var isGuess bool
	l.kept, isGuess = l.choose(rows, nil, l.kept[:0])
	if !isGuess || flow.EndOfOrigin(l.positions, rows.from) == rows.to {
		w.load(b, l)
		return s.runCertain(b, l, rows, next)
	}
	for guess := range mostGuesses {
		verdict, err := s.attempt(t, b, l, rows, next)
		if err != nil || verdict == flow.Accepted {
			return err
		}
		if verdict == flow.TooLarge {
			break
		}
		if guess == 0 {
			l.spread(rows, w.rejected)
		}
		l.kept, _ = l.choose(rows, w.rejected, l.kept[:0])
	}
	middle := l.middleOf(rows)
	if err := s.siftSpan(t, b, l, span{rows.from, middle}, next); err != nil {
		return err
	}
	return s.siftSpan(t, b, l, span{middle, rows.to}, next)
}

// attempt tries the later steps with the kept rows of a span. Unless that stands, it takes back the keys that later
// dedupes have added.
func (s *stage) attempt(t *turn, b *flow.Batch, l *lot, rows span, next func() error) (flow.Verdict, error) {
	w, later := &s.wary, t.session.states[s.number+1:]
	w.marks = w.marks[:0]
	for _, st := range later {
		w.marks = append(w.marks, st.keys.Mark())
	}
	w.load(b, l)
	t.attempts++
	verdict, err := b.Attempt(next, func(rejects []flow.Reject) bool { return w.judge(l, rows, rejects) })
	t.attempts--
	if verdict == flow.Accepted {
		l.count(rows, l.kept, &b.Tally)
		l.accept()
		return verdict, err
	}
	for n, st := range later {
		st.keys.Undo(w.marks[n])
	}
	return verdict, err
}

// judge chooses among the rows of a span again, as some rejects have it. It reports whether that gives the kept rows.
func (w *wary) judge(l *lot, rows span, rejects []flow.Reject) bool {
	clear(w.rejected)
	for _, reject := range rejects {
		w.rejected[reject.Position] = true
	}
	w.right, _ = l.choose(rows, w.rejected, w.right[:0])
	return slices.Equal(w.right, l.kept)
}

// setAside moves the batch's rows to the copies.
func (w *wary) setAside(b *flow.Batch) {
	for _, vector := range b.Columns {
		if w.copies[vector] == nil {
			w.copies[vector] = vector.New()
		}
		vector.Swap(w.copies[vector])
	}
}

// load gives the batch the kept rows of the copies.
func (w *wary) load(b *flow.Batch, l *lot) {
	b.Reset()
	for _, vector := range b.Columns {
		if w.copies[vector].Len() > 0 {
			vector.Gather(w.copies[vector], l.kept)
		}
	}
	for _, row := range l.kept {
		b.Positions = append(b.Positions, l.positions[row])
	}
	b.Len = len(l.kept)
}

// spread adds to some rejected positions those of every row of a span that has the key of a row at one of them.
func (l *lot) spread(rows span, rejected map[int64]bool) {
	isDoubtful := make([]bool, len(l.hashes))
	for row := rows.from; row < rows.to; row++ {
		if k := l.keyOf[row]; k >= 0 && rejected[l.positions[row]] {
			isDoubtful[k] = true
		}
	}
	for row := rows.from; row < rows.to; row++ {
		if k := l.keyOf[row]; k >= 0 && isDoubtful[k] {
			rejected[l.positions[row]] = true
		}
	}
}

// middleOf returns a row near the middle of a span at which it may be parted. The span came from several rows.
func (l *lot) middleOf(rows span) int {
	middle := flow.EndOfOrigin(l.positions, (rows.from+rows.to-1)/2)
	if middle == rows.to {
		middle, _ = slices.BinarySearch(l.positions, l.positions[middle-1])
	}
	return middle
}
