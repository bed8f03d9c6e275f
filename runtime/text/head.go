package text

import (
	"encoding/binary"
	"unsafe"
)

// head is the first 16 bytes of a text that a reader predicts, and masks for as many as it has. Comparing it takes no
// call, and no branch on the length.
type head struct{ words, masks [2]uint64 }

// noHead matches no text.
var noHead = head{words: [2]uint64{1}}

func headOf(text string) (h head) {
	var start, present [16]byte
	for i := range copy(start[:], text) {
		present[i] = 0xFF
	}
	for i := range 2 {
		h.words[i], h.masks[i] = binary.LittleEndian.Uint64(start[8*i:]), binary.LittleEndian.Uint64(present[8*i:])
	}
	return h
}

// startsAt reports whether the head stands at a position of a block, which has at least 16 bytes from there.
func (h *head) startsAt(block unsafe.Pointer, at int) bool {
	return (load(block, at)&h.masks[0]^h.words[0])|(load(block, at+8)&h.masks[1]^h.words[1]) == 0
}
