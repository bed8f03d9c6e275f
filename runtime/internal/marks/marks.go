// Package marks finds the bytes of a class in a block of text, with vector instructions.
// A reader then steps from one to the next without a loop over bytes, so a field's length mispredicts no branch.
package marks

import (
	"math/bits"
	"unsafe"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Class is a set of bytes: One, Other, and the range from First to First+More, which may wrap around.
type Class struct{ One, Other, First, More byte }

// Has reports whether a byte is in the class.
func (c Class) Has(b byte) bool { return b == c.One || b == c.Other || b-c.First <= c.More }

// Marks has a bit for each byte of a text. Its zero value is ready for Find.
type Marks struct{ words []uint64 }

// Reach is how far Near looks.
const Reach = 56

// Find marks the bytes of text that are in a class.
func (m *Marks) Find(text string, class Class) {
	whole := len(text) / 64
	m.words = column.Resize(m.words, whole+2)
	clear(m.words[whole:])
	if whole > 0 && hasVectors {
		findWithVectors(&m.words[0], unsafe.StringData(text), whole, class.One, class.Other, class.First, class.More)
	} else {
		whole = 0
	}
	findPortably(m.words[whole:], value.Raw(text[64*whole:]), class)
}

func findPortably(words []uint64, text []byte, class Class) {
	clear(words)
	for i, b := range text {
		if class.Has(b) {
			words[i/64] |= 1 << (i % 64)
		}
	}
}

// From returns the marks of the Reach bytes from i on, as the low bits of a word. i must be within the text.
func (m *Marks) From(i int) uint64 {
	return *(*uint64)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(m.words)), i>>3)) >> (i & 7) & (1<<Reach - 1)
}

// Near returns the position of the first mark from i on, or if that is further, i+Reach.
func (m *Marks) Near(i int) int { return i + bits.TrailingZeros64(m.From(i)|1<<Reach) }
