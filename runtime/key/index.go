package key

import (
	"bytes"
	"math"
	"math/bits"

	"github.com/lookupgen/lookupgen/runtime/column"
)

// Index finds, for a key, the first row of a Batch that has it. Once built it is safe for concurrent use.
type Index struct {
	keys *Batch // nil unless its bytes are needed to tell keys of one hash apart
	// slots is an open-addressing table, at most half full.
	slots []slot
	// dense replaces it for words that lie close together: the row plus one, by word less least.
	dense []int32
	least uint64
}

type slot struct {
	low, high uint32 // of the word; as halves the slot takes 12 bytes, not 16
	row       int32  // plus one
}

func (s slot) word() uint64 { return uint64(s.high)<<32 | uint64(s.low) }

// Build indexes keys, which must not change while the index is in use. It sets each
// row of firsts to the first row with the same key, or to Miss or NullKey.
func (x *Index) Build(keys *Batch, firsts []int32) []int32 {
	firsts = keys.Keyed(firsts)
	x.keys, x.dense, x.slots = nil, x.dense[:0], x.slots[:0]
	if keys.encoded.Len() > 0 {
		x.keys = keys
	} else if x.buildDense(keys.words, firsts) {
		return firsts
	}
	x.slots = column.Resize(x.slots, 2*keys.Len()+1)
	clear(x.slots)
	for row, word := range keys.words {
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

func (x *Index) buildDense(words []uint64, firsts []int32) bool {
	// At this spread the array is a third larger than the hash table, and has no collisions.
	const mostSpread = 8
	least, greatest := uint64(math.MaxUint64), uint64(0)
	for row, word := range words {
		if firsts[row] >= 0 {
			least, greatest = min(least, word), max(greatest, word)
		}
	}
	if least > greatest || greatest-least >= mostSpread*uint64(len(words)) {
		return false
	}
	// The extra last entry stays empty, and answers for words out of range.
	x.least, x.dense = least, column.Resize(x.dense, int(greatest-least)+2)
	clear(x.dense)
	for row, word := range words {
		if firsts[row] >= 0 {
			entry := &x.dense[word-least]
			if *entry == 0 {
				*entry = int32(row) + 1
			}
			firsts[row] = *entry - 1
		}
	}
	return true
}

// Memory returns what Find reads at random.
func (x *Index) Memory() [][]byte {
	memory := [][]byte{column.Reinterpret[byte](x.slots), column.Reinterpret[byte](x.dense)}
	if x.keys != nil {
		memory = append(memory, x.keys.encoded.Data, column.Reinterpret[byte](x.keys.encoded.Ends))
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
		if s.row == 0 || s.word() == word && (x.keys == nil || bytes.Equal(x.keys.Bytes(int(s.row)-1), keys.Bytes(row))) {
			return s
		}
	}
}

// Find sets each row of answers to the first indexed row with its key, or to Miss or NullKey.
func (x *Index) Find(keys *Batch, answers []int32) []int32 {
	answers = column.Resize(answers, keys.Len())
	if len(x.dense) > 0 {
		beyond := uint64(len(x.dense) - 1)
		for row, word := range keys.words {
			answers[row] = x.dense[min(word-x.least, beyond)] - 1
		}
	} else {
		x.findHashed(keys, answers)
	}
	keys.markKeyless(answers)
	return answers
}

func (x *Index) findHashed(keys *Batch, answers []int32) {
	// Loading every home slot in a loop without branches overlaps the cache misses.
	homes := column.Resize(keys.slots, keys.Len())
	keys.slots = homes
	for row, word := range keys.words {
		homes[row] = x.slots[x.home(word)]
	}
	for row, home := range homes {
		if home.row != 0 && (x.keys != nil || home.word() != keys.words[row]) {
			home = *x.search(keys, row)
		}
		answers[row] = home.row - 1
	}
}
