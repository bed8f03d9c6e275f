// Package column holds vectors: a column's values for a batch of rows, laid out
// as in Arrow. The zero value of every vector is empty and ready for use.
package column

import (
	"slices"
	"unsafe"

	"github.com/lookupgen/lookupgen/runtime/internal/arena"
)

// Vector is what can be done to any column, a batch at a time. A Vector given
// to a method must have the receiver's type, and must not be the receiver.
type Vector interface {
	Len() int
	IsNull(row int) bool
	// NullMask returns the rows that are NULL.
	NullMask() *Nulls
	// Size returns the bytes that the rows in [from, to) take when flat.
	Size(from, to int) int
	// Reset empties the vector and keeps its memory.
	Reset()
	AppendNull()
	// AppendRange appends copies of src's rows in [from, to).
	AppendRange(src Vector, from, to int)
	// Gather replaces the vector with these rows of src. A negative row is NULL.
	Gather(src Vector, rows []int32)
	// Swap exchanges the contents of two vectors.
	Swap(other Vector)
	// New returns an empty vector of the same type.
	New() Vector

	// reserve makes room for the rows of these vectors.
	reserve(parts []Vector)
	// growIn makes room in an arena for src's rows in [from, to).
	growIn(a *arena.Arena, src Vector, from, to int)
	// same compares two values that are not NULL, as MarkChanged does.
	same(row int, other Vector, otherRow int) bool
	pack(dst []byte, row int) []byte
	unpack(src []byte) (rest []byte)
	dump(dst []byte, d *Dictionaries) []byte
	load(src []byte, d *Dictionaries) (rest []byte)
}

// Set is a generated struct of vectors: a table's columns, or a struct's fields.
type Set interface {
	Vectors() []Vector
}

// SetOf is the constraint for a pointer to the generated struct S.
type SetOf[S any] interface {
	*S
	Set
}

// Resize returns s with length n, reusing its memory. Its contents are undefined.
func Resize[T any](s []T, n int) []T {
	// append clears what it adds in one go, which the collector must wait for. make leaves new pages untouched.
	const large = 4 << 20
	if n > cap(s) && n*int(unsafe.Sizeof(s[0])) >= large {
		return make([]T, n, max(n, cap(s)+cap(s)/4))
	}
	return slices.Grow(s[:0], n)[:n]
}

// Grow returns s with room for n more. Up to a few mebibytes it doubles, as append's steps of a quarter would allocate,
// clear and fault in five times the result.
func Grow[T any](s []T, n int) []T {
	const mostDoubled = 4 << 20
	if len(s)+n <= cap(s) {
		return s
	} else if cap(s)*int(unsafe.Sizeof(s[0])) > mostDoubled {
		return slices.Grow(s, n)
	}
	return append(make([]T, 0, max(len(s)+n, 2*cap(s))), s...)
}

// appendAll is append with the growth of Grow.
func appendAll[T any](s, more []T) []T { return append(Grow(s, len(more)), more...) }

// Concat replaces dst with the rows of parts, allocating once.
func Concat(dst Vector, parts []Vector) {
	dst.Reset()
	dst.reserve(parts)
	for _, part := range parts {
		dst.AppendRange(part, 0, part.Len())
	}
}

func totalLen(parts []Vector) (rows int) {
	for _, part := range parts {
		rows += part.Len()
	}
	return rows
}

// ResetAll empties vectors.
func ResetAll(vectors []Vector) {
	for _, vector := range vectors {
		vector.Reset()
	}
}

// AppendRanges appends the rows in [from, to) of each vector of src to the corresponding vector of dst.
func AppendRanges(dst, src []Vector, from, to int) {
	for i, vector := range dst {
		vector.AppendRange(src[i], from, to)
	}
}
