package intern

import (
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/lookupgen/lookupgen/runtime/value"
)

// brief is a string's length and its first 16 bytes, with zeros for those that it lacks. So most keys and labels are
// hashed and compared as words.
type brief struct {
	first, second uint64
	length        int
}

func briefOf(text string) brief {
	switch raw, n := value.Raw(text), len(text); {
	case n >= 16:
		return brief{binary.LittleEndian.Uint64(raw), binary.LittleEndian.Uint64(raw[8:]), n}
	case n >= 8:
		return brief{binary.LittleEndian.Uint64(raw), binary.LittleEndian.Uint64(raw[n-8:]) >> uint(8*(16-n)), n}
	case n >= 4:
		last := uint64(binary.LittleEndian.Uint32(raw[n-4:]))
		return brief{uint64(binary.LittleEndian.Uint32(raw)) | last<<(8*(n-4)), 0, n}
	case n > 0:
		return brief{uint64(raw[0]) | uint64(raw[n/2])<<(8*(n/2)) | uint64(raw[n-1])<<(8*(n-1)), 0, n}
	}
	return brief{}
}

// masks has, for each length up to 16, the bits of two words that so many bytes take.
var masks = func() (all [17][2]uint64) {
	for n := range uint(17) {
		all[n] = [2]uint64{1<<(8*n) - 1, 1<<(8*(max(n, 8)-8)) - 1}
	}
	return all
}()

// briefIn is briefOf for the first n of some bytes. It has no branch on the length, which follows no pattern.
func briefIn(raw *[16]byte, n int) brief {
	return brief{binary.LittleEndian.Uint64(raw[:]) & masks[n][0], binary.LittleEndian.Uint64(raw[8:]) & masks[n][1], n}
}

// differs is != without a branch.
func (b *brief) differs(other *brief) bool {
	return (b.first^other.first)|(b.second^other.second)|uint64(b.length^other.length) != 0
}

func (b *brief) isWhole() bool { return b.length <= 16 }

func (b *brief) hash(text string) uint64 {
	if !b.isWhole() {
		return xxh3.HashString(text)
	}
	return b.mix()
}

// mix is the hash of a brief that is whole.
func (b *brief) mix() uint64 {
	high, low := bits.Mul64(b.first^0xA0761D6478BD642F, b.second^0xE7037ED1A0B428DB)
	high, low = bits.Mul64(high^b.first^0x8EBC6AF09C88C6E3, low^b.second+uint64(b.length))
	return high ^ low
}

// Hash is what Strings finds text by. It is never stored.
func Hash(text string) uint64 {
	b := briefOf(text)
	return b.hash(text)
}

// HashWithRest is Hash for text whose capacity may be read, which spares a short one the branches on its length.
func HashWithRest(text []byte) uint64 {
	if len(text) > 16 || cap(text) < 16 {
		return Hash(value.View(text))
	}
	b := briefIn((*[16]byte)(text[:16]), len(text))
	return b.mix()
}
