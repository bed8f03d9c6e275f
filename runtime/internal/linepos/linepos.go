// Package linepos is the position of a record within a line.
//
// A line of JSON may hold any number of records, so the position of one is its line and its place in that line.
// Its bits are a flag, the width of the line's number, that number less its top bit, and the place. So the first
// lines have room for a whole file's records, the number of lines is as good as unlimited, and positions keep their
// order.
package linepos

import "math/bits"

const (
	inLineFlag = 1 << 62
	inLineBits = 56
)

// Of returns the position of a record that starts on a line, counted from 1, after so many others.
func Of(line, before int64) int64 {
	width := int64(bits.Len64(uint64(line)) - 1)
	return inLineFlag | width<<inLineBits | (line-1<<width)<<(inLineBits-width) | before
}

// IsInLine reports whether a position came from Of.
func IsInLine(position int64) bool { return position >= inLineFlag }

// Split undoes Of. Any other position is its own line.
func Split(position int64) (line, before int64) {
	if !IsInLine(position) {
		return position, 0
	}
	width := (position - inLineFlag) >> inLineBits
	below := position & (1<<inLineBits - 1)
	return 1<<width | below>>(inLineBits-width), below & (1<<(inLineBits-width) - 1)
}
