package csv

import (
	"math/bits"

	"github.com/lookupgen/lookupgen/runtime/value"
)

// marks sets a bit for each byte that is the separator, a quote or a line break. It takes SSE2, which every amd64 has.
//
//go:noescape
func marks(text *[64]byte, separator byte) uint64

// scanUnquoted reads the record's fields up to the first with a quote, or near the end of text. It returns where the
// next starts, or the record's length if that was all. With no loop over bytes, a field's length mispredicts no branch.
func (r *record) scanUnquoted(text string) (at int, isWhole bool) {
	for base := 0; base+64 <= len(text); base += 64 {
		for found := marks((*[64]byte)(value.Raw(text)[base:]), r.separator); found != 0; found &= found - 1 {
			end := base + bits.TrailingZeros64(found)
			if text[end] == '"' {
				return at, false
			}
			if r.fields = append(r.fields, field{text: text[at:end], end: int32(end)}); text[end] != r.separator {
				return end, true
			}
			at = end + 1
		}
	}
	return at, false
}
