package key

import (
	"math"
	"math/bits"

	"github.com/lookupgen/lookupgen/runtime/internal/arena"
	"github.com/lookupgen/lookupgen/runtime/internal/machine"
)

// ranked indexes words that lie close together. It has a bit for each word of their span, and a word's rank is the
// count of the bits before it. That is so much smaller than a table of rows that it mostly stays in the cache.
type ranked struct {
	least uint64
	// The last group stays empty, and answers for words out of range.
	groups []group
	// rows has Miss, and then the first row of each rank. It is empty if every rank equals its row.
	rows []int32
}

// group is 32 words.
type group struct{ present, before uint32 }

// build is an Index's Build. It reports false, and stays empty, if the words lie too far apart.
func (r *ranked) build(words []uint64, firsts []int32, mostSpan uint64, in, scratch *arena.Arena) bool {
	least, greatest, ascending := uint64(math.MaxUint64), uint64(0), true
	for row, word := range words {
		ascending = ascending && firsts[row] >= 0 && (row == 0 || word > greatest)
		if firsts[row] >= 0 {
			least, greatest = min(least, word), max(greatest, word)
		}
	}
	if least > greatest || greatest-least >= mostSpan {
		return false
	}
	r.least, r.groups, r.rows = least, arena.Resize(in, r.groups, int((greatest-least)/32)+2), r.rows[:0]
	clear(r.groups)
	for row, word := range words {
		if firsts[row] >= 0 {
			r.groups[(word-least)/32].present |= 1 << ((word - least) % 32)
		}
	}
	count := 0
	for i, g := range r.groups {
		r.groups[i].before, count = uint32(count), count+bits.OnesCount32(g.present)
	}
	if ascending {
		r.find(words, firsts)
		return true
	}
	r.rows = arena.Resize(in, r.rows, count+1)
	for i := range r.rows {
		r.rows[i] = Miss
	}
	ranks := arena.Make[int32](scratch, len(words))
	r.findRanks(words, ranks)
	ahead := machine.AheadIn(r.rows[1:], ranks)
	for row, rank := range ranks {
		ahead.Of(row)
		if firsts[row] >= 0 {
			if r.rows[rank+1] == Miss {
				r.rows[rank+1] = int32(row)
			}
			firsts[row] = r.rows[rank+1]
		}
	}
	return true
}

// findRanks gives Miss to a word that is not there. It has no branch that depends on a word.
func (r *ranked) findRanks(words []uint64, ranks []int32) {
	groups, least := r.groups, r.least
	for row, word := range words {
		ranks[row] = int32(min((word-least)/32, uint64(len(groups)-1)))
	}
	ahead := machine.AheadIn(groups, ranks)
	for row, word := range words {
		ahead.Of(row)
		g := groups[ranks[row]]
		upTo := g.present << (^(word - least) % 32)
		ranks[row] = int32(g.before+uint32(bits.OnesCount32(upTo)))&(int32(upTo)>>31) - 1
	}
}

func (r *ranked) find(words []uint64, answers []int32) {
	r.findRanks(words, answers)
	if len(r.rows) == 0 {
		return
	}
	rows, ahead := r.rows, machine.AheadIn(r.rows[1:], answers)
	for row, rank := range answers {
		ahead.Of(row)
		answers[row] = rows[rank+1]
	}
}
