package intern

import (
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/lookupgen/lookupgen/runtime/value"
)

// brief is a string's length and its two ends, which may overlap. For up to 16 bytes
// that is all of it, so most keys and labels are hashed and compared as words.
type brief struct {
	first, last uint64
	length      int
}

func briefOf(text string) brief {
	switch raw, n := value.Raw(text), len(text); {
	case n >= 8:
		return brief{binary.LittleEndian.Uint64(raw), binary.LittleEndian.Uint64(raw[n-8:]), n}
	case n >= 4:
		return brief{uint64(binary.LittleEndian.Uint32(raw)), uint64(binary.LittleEndian.Uint32(raw[n-4:])), n}
	case n > 0:
		return brief{uint64(raw[0]) | uint64(raw[n/2])<<8, uint64(raw[n-1]), n}
	}
	return brief{}
}

func (b brief) isWhole() bool { return b.length <= 16 }

func (b brief) hash(text string) uint64 {
	if !b.isWhole() {
		return xxh3.HashString(text)
	}
	high, low := bits.Mul64(b.first^0xA0761D6478BD642F, b.last^0xE7037ED1A0B428DB)
	high, low = bits.Mul64(high^b.first^0x8EBC6AF09C88C6E3, low^b.last+uint64(b.length))
	return high ^ low
}

// Hash is what Strings finds text by. It is never stored.
func Hash(text string) uint64 { return briefOf(text).hash(text) }
