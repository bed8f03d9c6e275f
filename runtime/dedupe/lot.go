package dedupe

import (
	"encoding/binary"
	"math/bits"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/keyset"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// lot is what a dedupe must know of a batch in order to choose among its rows.
type lot struct {
	// These have a value for each row. keyOf is the number of the row's key, and is negative if a part is NULL.
	positions     []int64
	scopes, keyOf []int32
	// Until placeInTime, times has the rows' own times, and horizons the greatest times in the split. Afterwards, times
	// has the times that the rows would give their keys, and horizons the times before which they find keys forgotten.
	times, horizons []int64
	// isTooOld marks the rows that are older than the step's Within. It is empty if there are none.
	isTooOld []bool

	// These have a value for each distinct key: its bytes, after its scope in a group; its hash; the time that the set
	// has; the time that the rows which are done with leave; and the time that the last choice leaves.
	keys                   column.Bytes
	hashes                 []uint64
	stored, settled, tried []int64

	// kept is the rows that were chosen, if isDecided is set.
	kept      []int32
	isDecided bool
	// before is room for choose.
	before []int64
}

// numberKeys finds the distinct keys among the rows'. slots is room for a hash table, which it returns.
func (l *lot) numberKeys(keys *key.Batch, set *keyset.Set, isScoped bool, slots []int32) []int32 {
	l.keyOf = keys.Keyed(l.keyOf)
	l.keys.Reset()
	l.hashes = l.hashes[:0]
	slots = column.Resize(slots, 2<<bits.Len(uint(len(l.keyOf))))
	clear(slots)
	mask := uint64(len(slots) - 1)
	for row, answer := range l.keyOf {
		if answer < 0 {
			continue
		}
		data, start := l.keys.Data, len(l.keys.Data)
		if isScoped {
			data = binary.AppendUvarint(data, uint64(l.scopes[row]))
		}
		data = keys.Append(data, row)
		hash := set.Hash(data[start:])
		// A slot has the number of a key plus one.
		at := hash & mask
		for slots[at] != 0 && (l.hashes[slots[at]-1] != hash || l.keys.At(int(slots[at]-1)) != string(data[start:])) {
			at = (at + 1) & mask
		}
		if slots[at] == 0 {
			l.keys.Extend(data)
			l.hashes = append(l.hashes, hash)
			slots[at] = int32(len(l.hashes))
		} else {
			l.keys.Data = data[:start]
		}
		l.keyOf[row] = slots[at] - 1
	}
	return slots
}

// placeInTime takes the greatest time of each scope before the split. It needs the turn.
func (l *lot) placeInTime(st *state, before []int64) {
	l.isTooOld = l.isTooOld[:0]
	if !st.Forgets {
		return
	}
	for row, scope := range l.scopes {
		greatest := max(l.horizons[row], before[scope])
		// Only a time of infinity is past the greatest, and its key would never be forgotten.
		l.times[row] = min(l.times[row], greatest)
		// The floor is later only if an earlier run had a shorter Within.
		l.horizons[row] = max(st.horizon(greatest), st.keys.Floor(int(scope)))
		if l.times[row] < l.horizons[row] {
			l.isTooOld = append(l.isTooOld, make([]bool, len(l.scopes)-len(l.isTooOld))...)
			l.isTooOld[row] = true
		}
	}
}

// lookUp finds the keys in the set. It needs the turn.
func (l *lot) lookUp(set *keyset.Set) error {
	l.stored = column.Resize(l.stored, len(l.hashes))
	err := set.Find(&l.keys, l.hashes, l.stored)
	l.settled = append(l.settled[:0], l.stored...)
	return err
}

// span is the rows of a lot from one up to another. It never parts the rows that came from one row of the stream.
type span struct{ from, to int }

func (l *lot) whole() span { return span{0, len(l.keyOf)} }

// choose appends to kept the rows of a span that repeat no key, supposing that the rows at some positions are rejected
// later. It also reports whether it has left out a row because of another row of the span.
func (l *lot) choose(rows span, rejected map[int64]bool, kept []int32) (_ []int32, isGuess bool) {
	l.tried = append(l.tried[:0], l.settled...)
	if len(rejected) == 0 {
		return l.chooseAll(rows, kept)
	}
	for from, to := rows.from, 0; from < rows.to; from = to {
		to = flow.EndOfOrigin(l.positions, from)
		// The rows that came from a rejected row repeat each other's keys, which they then give back.
		l.before = l.before[:0]
		for row := from; row < to && rejected[l.positions[from]]; row++ {
			l.before = append(l.before, l.triedAt(row))
		}
		var repeats bool
		kept, repeats = l.chooseAll(span{from, to}, kept)
		isGuess = isGuess || repeats
		for n, time := range l.before {
			if k := l.keyOf[from+n]; k >= 0 {
				l.tried[k] = time
			}
		}
	}
	return kept, isGuess
}

func (l *lot) triedAt(row int) int64 {
	if k := l.keyOf[row]; k >= 0 {
		return l.tried[k]
	}
	return keyset.Absent
}

// chooseAll is choose for rows of which none is rejected. It goes on from tried.
func (l *lot) chooseAll(rows span, kept []int32) (_ []int32, isGuess bool) {
	for row := rows.from; row < rows.to; row++ {
		switch k := l.keyOf[row]; {
		case k < 0:
		case l.tried[k] >= l.horizons[row]:
			isGuess = isGuess || l.tried[k] != l.settled[k]
			continue
		case l.times[row] >= l.horizons[row]: // or else the key is forgotten at once
			l.tried[k] = l.times[row]
		}
		kept = append(kept, int32(row))
	}
	return kept, isGuess
}

// accept makes the last choice stand.
func (l *lot) accept() { l.settled, l.tried = l.tried, l.settled }

// count counts the rows of a span, of which some are kept.
func (l *lot) count(rows span, kept []int32, tally *flow.Tally) {
	tally.Filtered += int64(rows.to - rows.from - len(kept))
	for row := rows.from; row < rows.to && len(l.isTooOld) > 0; row++ {
		if l.isTooOld[row] {
			tally.TooOld++
		}
	}
}

// claim adds to the set the keys that the choices have given a time. It needs the turn.
func (l *lot) claim(set *keyset.Set) {
	for k, time := range l.settled {
		if time != l.stored[k] {
			set.Add(value.Raw(l.keys.At(k)), l.hashes[k], time)
		}
	}
}

// bytes returns about the memory that the lot takes.
func (l *lot) bytes() int {
	const bytesOfRow, bytesOfKey = 40, 40
	return bytesOfRow*len(l.keyOf) + bytesOfKey*len(l.hashes) + len(l.keys.Data)
}
