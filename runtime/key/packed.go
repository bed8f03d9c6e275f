package key

import (
	"encoding/binary"
	"math/bits"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/machine"
)

// packed indexes short keys, such as most composite ones. A slot holds the key itself, so a probe takes one cache miss
// and compares words, where a hash would have to be confirmed by the bytes of a row somewhere else.
type packed struct {
	// slots is an open-addressing table, at most half full. A search starts at an even slot, and a pair of slots is one
	// line of the cache.
	slots []packedSlot
}

// longestPacked is how many bytes of a slot are the key's. They are padded with zeros, which loses nothing, as no key
// is a prefix of another. The other four are the row plus one.
const longestPacked = 28

type packedSlot struct{ a, b, c, d uint64 }

func (s *packedSlot) row() int32 { return int32(s.d>>32) - 1 }

// rowOf returns the slot's row plus one if it has a key, and otherwise 0. It has no branch.
func (s *packedSlot) rowOf(k packedSlot) int32 {
	difference := (s.a ^ k.a) | (s.b ^ k.b) | (s.c ^ k.c) | (s.d^k.d)<<32
	return int32(s.d>>32) &^ int32(int64(difference|-difference)>>63)
}

// packedMasks has the bits that a key of each length takes.
var packedMasks = func() (masks [longestPacked + 1]packedSlot) {
	for n := range masks {
		of := func(word int) uint64 { return 1<<(8*max(n-8*word, 0)) - 1 }
		masks[n] = packedSlot{of(0), of(1), of(2), of(3)}
	}
	return masks
}()

// pack pads a key of up to longestPacked bytes. It reads past the key where its memory allows, which spares a branch on
// the length.
func pack(k []byte) packedSlot {
	mask := &packedMasks[len(k)]
	if cap(k) < 32 {
		k = append(make([]byte, 0, 32), k...)
	}
	raw := (*[32]byte)(k[:32])
	return packedSlot{
		binary.LittleEndian.Uint64(raw[:]) & mask.a, binary.LittleEndian.Uint64(raw[8:]) & mask.b,
		binary.LittleEndian.Uint64(raw[16:]) & mask.c, binary.LittleEndian.Uint64(raw[24:]) & mask.d,
	}
}

// build is an Index's Build. It reports false, and stays empty, if a key is too long.
func (p *packed) build(keys *Batch, firsts []int32) bool {
	for row := range keys.encoded.Len() {
		if len(keys.encoded.WithRest(row)) > longestPacked {
			return false
		}
	}
	p.slots = column.Resize(p.slots, max(2*keys.Len(), min(4*keys.Len(), cachedSlots/2))+2)
	machine.ExpectRandomReads(column.Reinterpret[byte](p.slots))
	clear(p.slots)
	homes := make([]int32, keys.encoded.Len())
	ahead := p.findHomes(keys.words, homes)
	for row, home := range homes {
		ahead.Of(row)
		if firsts[row] < 0 {
			continue
		}
		k := pack(keys.encoded.WithRest(row))
		found := p.search(int(home), k)
		if found.row() < 0 {
			k.d |= uint64(row+1) << 32
			*found = k
		}
		firsts[row] = found.row()
	}
	return true
}

func (p *packed) findHomes(hashes []uint64, homes []int32) machine.Ahead {
	for row := range homes {
		pair, _ := bits.Mul64(hashes[row], uint64(len(p.slots)/2))
		homes[row] = 2 * int32(pair)
	}
	return machine.AheadIn(p.slots, homes)
}

// search returns the slot that holds a key, or the empty one where it belongs.
func (p *packed) search(at int, k packedSlot) *packedSlot {
	for p.slots[at].rowOf(k) == 0 && p.slots[at].row() >= 0 {
		at++
		if at == len(p.slots) {
			at = 0
		}
	}
	return &p.slots[at]
}

// find answers for the rows that have a key. It looks at the first pair of slots without a branch, and leaves the few
// rows that must look further to a second pass, so that their cache misses overlap too.
func (p *packed) find(keys *Batch, answers []int32) {
	answers = answers[:keys.encoded.Len()]
	keys.later, keys.laterHomes = column.Resize(keys.later, len(answers)), column.Resize(keys.laterHomes, len(answers))
	later, laterHomes, count := keys.later, keys.laterHomes, 0
	ahead := p.findHomes(keys.words, answers)
	for row, home := range answers {
		ahead.Of(row)
		answers[row] = Miss
		text := keys.encoded.WithRest(row)
		if len(text) > longestPacked {
			continue
		}
		k, pair := pack(text), (*[2]packedSlot)(p.slots[home:])
		found := (pair[0].rowOf(k) | pair[1].rowOf(k)) - 1
		answers[row], later[count], laterHomes[count] = found, int32(row), home+2
		count += int(uint32(found&^pair[1].row()) >> 31)
	}
	ahead = machine.AheadIn(p.slots, laterHomes[:count])
	for n, row := range later[:count] {
		ahead.Of(n)
		answers[row] = p.search(int(laterHomes[n])%len(p.slots), pack(keys.encoded.WithRest(int(row)))).row()
	}
}
