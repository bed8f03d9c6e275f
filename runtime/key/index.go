package key

import (
	"math/bits"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/arena"
	"github.com/lookupgen/lookupgen/runtime/internal/machine"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Index finds, for a key, the first row of a Batch that has it. Once built it is safe for concurrent use.
type Index struct {
	// ExpectsMisses is set before Build if far more keys will be looked up than are indexed. The index then takes up to
	// a few mebibytes more, in which a miss is found sooner.
	ExpectsMisses bool
	// IsBrief is set if the index serves too few batches for it to pay to look up a whole dictionary.
	IsBrief bool
	// Arena, unless it is nil, is where Build puts the index.
	Arena *arena.Arena
	// keys is nil unless the keys' bytes are needed to distinguish keys with the same hash.
	keys *column.Bytes
	// slots is an open-addressing table, at most half full.
	slots []slot
	// ranked replaces slots for words that lie close together.
	ranked ranked
	// packed replaces slots and keys for bytes that are few.
	packed packed
	// built is a unique identity for each call of Build.
	built *byte
}

// Up to cachedSlots the table is sparser, so that a probe seldom goes past its first slot, which is a mispredicted
// branch.
const cachedSlots = 1 << 15

type slot struct {
	low, high uint32 // of the word; as halves the slot takes 12 bytes, not 16
	row       int32  // plus one
}

func (s slot) word() uint64 { return uint64(s.high)<<32 | uint64(s.low) }

// Build indexes keys, which must not change while the index is in use. It sets each
// row of firsts to the first row with the same key, or to Miss or NullKey.
func (x *Index) Build(keys *Batch, firsts []int32) []int32 {
	firsts = keys.Keyed(arena.Resize(x.Arena, firsts, keys.Len()))
	scratch := x.Arena.Like()
	defer scratch.Close()
	x.keys, x.slots, x.built = nil, x.slots[:0], new(byte)
	x.packed.slots = x.packed.slots[:0]
	if keys.encoded.Len() > 0 {
		// The slots of a packed index are too large to leave so many empty, or to keep on disk.
		if !x.ExpectsMisses && x.Arena == nil && x.packed.build(keys, firsts) {
			return firsts
		}
		x.keys = new(keys.encoded) // a header of its own, so that the batch is not left interleaved
		if x.Arena == nil {
			column.Interleave([]column.Vector{x.keys}, 0)
		}
	} else if x.ranked.build(keys.words, firsts, x.mostSpan(keys.Len()), x.Arena, scratch) {
		return firsts
	}
	sparseSlots := cachedSlots
	if x.ExpectsMisses {
		sparseSlots *= 8
	}
	x.slots = arena.Resize(x.Arena, x.slots, max(2*keys.Len(), min(8*keys.Len(), sparseSlots))+1)
	clear(x.slots)
	if x.Arena == nil {
		machine.ExpectRandomReads(column.Reinterpret[byte](x.slots))
	}
	ahead := x.findHomes(keys.words, arena.Make[int32](scratch, keys.Len()))
	for row, word := range keys.words {
		ahead.Of(row)
		if firsts[row] < 0 {
			continue
		}
		found := x.search(keys, row)
		if found.row == 0 {
			*found = slot{uint32(word), uint32(word >> 32), int32(row) + 1}
		}
		firsts[row] = found.row - 1
	}
	return firsts
}

// mostSpan returns how far apart some words may lie for them to be ranked.
func (x *Index) mostSpan(words int) uint64 {
	// At this spread the ranks are as large as a hash table, and at the wider one as a sparse table.
	const spread, widerSpread, widestSpan = 80, 384, 1 << 24
	if x.ExpectsMisses {
		return max(spread*uint64(words), min(widerSpread*uint64(words), widestSpan))
	}
	return spread * uint64(words)
}

// Memory returns what Find reads at random.
func (x *Index) Memory() [][]byte {
	memory := [][]byte{
		column.Reinterpret[byte](x.slots), column.Reinterpret[byte](x.ranked.groups),
		column.Reinterpret[byte](x.ranked.rows), column.Reinterpret[byte](x.packed.slots),
	}
	if x.keys != nil {
		memory = append(memory, x.keys.Data, column.Reinterpret[byte](x.keys.Ends))
	}
	return memory
}

func (x *Index) home(word uint64) int {
	high, low := bits.Mul64(word^0xA0761D6478BD642F, 0xE7037ED1A0B428DB)
	at, _ := bits.Mul64((high^low)*0x9E3779B97F4A7C15, uint64(len(x.slots)))
	return int(at)
}

// search returns the slot that holds the key of a row of keys, or the empty one where it belongs.
func (x *Index) search(keys *Batch, row int) *slot {
	word := keys.words[row]
	for at := x.home(word); ; at++ {
		if at == len(x.slots) {
			at = 0
		}
		s := &x.slots[at]
		if s.row == 0 || s.word() == word && (x.keys == nil || x.keys.At(int(s.row)-1) == value.View(keys.Bytes(row))) {
			return s
		}
	}
}

// Find sets each row of answers to the first indexed row with its key, or to Miss or NullKey.
func (x *Index) Find(keys *Batch, answers []int32) []int32 {
	answers = column.Resize(answers, keys.Len())
	switch {
	case len(x.slots) == 0 && len(x.packed.slots) == 0:
		x.ranked.find(keys.words, answers)
	case keys.encoded.Dict != nil && !x.IsBrief:
		keys.dictionary.answer(x, keys.encoded.Codes, answers)
	case len(x.packed.slots) > 0:
		x.packed.find(keys, answers)
	default:
		x.findHashed(keys, answers)
	}
	keys.markKeyless(answers)
	return answers
}

// findHashed goes through the batch once for each load that depends on another, so that each can be prefetched.
func (x *Index) findHashed(keys *Batch, answers []int32) {
	ahead := x.findHomes(keys.words, answers)
	for row, word := range keys.words {
		ahead.Of(row)
		at := int(answers[row])
		for x.slots[at].row != 0 && x.slots[at].word() != word {
			at++
			if at == len(x.slots) {
				at = 0
			}
		}
		answers[row] = x.slots[at].row - 1
	}
	if x.keys == nil {
		return
	}
	keys.found.Gather(x.keys, answers)
	for row, answer := range answers {
		if answer >= 0 && keys.found.At(row) != value.View(keys.Bytes(row)) { // another key has its hash
			answers[row] = x.search(keys, row).row - 1
		}
	}
}

func (x *Index) findHomes(words []uint64, homes []int32) machine.Ahead {
	for row, word := range words {
		homes[row] = int32(x.home(word))
	}
	return machine.AheadIn(x.slots, homes)
}
