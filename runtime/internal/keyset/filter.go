package keyset

import "math/bits"

// filter is a Bloom filter in which a key's bits are all in one word. The words are in the order of the hashes' top
// halves, so a run fills its filter from start to end, and a filter can be halved without its keys.
type filter []uint64

// mostFilterBits is the bits for each key where memory is plentiful. One new key in 200 then costs a read.
const mostFilterBits = 16

// newFilter returns a filter of at most about some words, whose number can be halved until it is small.
func newFilter(words int) filter {
	const significantBits, mostWords = 5, 1 << 30
	words = min(max(words, 1), mostWords)
	dropped := max(bits.Len(uint(words))-significantBits, 0)
	return make(filter, words>>dropped<<dropped)
}

func (f filter) wordOf(hash uint64) int { return int(hash >> 32 * uint64(len(f)) >> 32) }

func bitsOf(hash uint64) uint64 {
	return 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63)
}

func (f filter) add(hash uint64) { f[f.wordOf(hash)] |= bitsOf(hash) }

func (f filter) bytes() int { return 8 * len(f) }

func (f filter) canHalve() bool { return len(f) > 0 && len(f)%2 == 0 }

// halved returns a filter of the same keys in half the memory.
func (f filter) halved() filter {
	half := make(filter, len(f)/2)
	for word := range half {
		half[word] = f[2*word] | f[2*word+1]
	}
	return half
}
