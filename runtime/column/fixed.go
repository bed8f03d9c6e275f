package column

import (
	"unsafe"

	"github.com/lookupgen/lookupgen/runtime/internal/machine"
)

// Fixed is a vector of values that all have one size and hold no pointer.
// The value in a NULL row means nothing.
type Fixed[T any] struct {
	Nulls
	Values []T
	lane   lane
}

// At returns the value of a row.
func (v *Fixed[T]) At(row int) T { return v.Values[row] }

// Append adds a value.
func (v *Fixed[T]) Append(value T) { v.Values = append(v.Values, value) }

// Put adds a value, or NULL if it is not known.
func (v *Fixed[T]) Put(value T, known bool) {
	if !known {
		v.SetNull(len(v.Values))
	}
	v.Values = append(v.Values, value)
}

// AppendAll copies every row of src.
func (v *Fixed[T]) AppendAll(src *Fixed[T]) { v.AppendRange(src, 0, src.Len()) }

// Raw returns the memory of the values.
func (v *Fixed[T]) Raw() []byte { return Reinterpret[byte](v.Values) }

// Len implements Vector.
func (v *Fixed[T]) Len() int { return len(v.Values) }

// Size implements Vector.
func (v *Fixed[T]) Size(from, to int) int { return (to - from) * int(unsafe.Sizeof(v.Values[0])) }

// Reset implements Vector.
func (v *Fixed[T]) Reset() {
	v.clear()
	v.Values = v.Values[:0]
}

// reserve implements Vector.
func (v *Fixed[T]) reserve(parts []Vector) { v.Values = Grow(v.Values, totalLen(parts)) }

// AppendNull implements Vector.
func (v *Fixed[T]) AppendNull() {
	var zero T
	v.Put(zero, false)
}

// AppendRange implements Vector.
func (v *Fixed[T]) AppendRange(src Vector, from, to int) {
	source := src.(*Fixed[T])
	v.copyRange(v.Len(), &source.Nulls, from, to)
	v.Values = appendAll(v.Values, source.Values[from:to])
}

// Gather implements Vector.
func (v *Fixed[T]) Gather(src Vector, rows []int32) {
	source := src.(*Fixed[T])
	if source.Len() == 0 { // Every row is negative.
		v.fill(len(rows))
		v.Values = Resize(v.Values, len(rows))
		clear(v.Values)
		return
	}
	v.gather(&source.Nulls, rows)
	v.Values = gatherValues(v.Values, source.Values, source.lane, rows, &v.Nulls)
}

// gatherValues zeroes NULL rows afterwards, as a branch on them would be mispredicted.
func gatherValues[T any](dst, src []T, l lane, rows []int32, nulls *Nulls) []T {
	dst = Resize(dst, len(rows))
	if l.data != nil {
		gatherLane(dst, l, rows)
	} else if len(src) > 0 {
		ahead := machine.AheadIn(src, rows)
		for i, row := range rows {
			ahead.Of(i)
			dst[i] = src[row&^(row>>31)]
		}
	}
	var zero T
	for row := range nulls.Between(0, len(rows)) {
		dst[row] = zero
	}
	return dst
}

// Swap implements Vector.
func (v *Fixed[T]) Swap(other Vector) { swap(v, other.(*Fixed[T])) }

// New implements Vector.
func (*Fixed[T]) New() Vector { return new(Fixed[T]) }

func swap[T any](a, b *T) { *a, *b = *b, *a }

// Reinterpret returns the memory of values as values of another type without pointers.
func Reinterpret[To, From any](values []From) []To {
	var to To
	var from From
	n := len(values) * int(unsafe.Sizeof(from)) / int(unsafe.Sizeof(to))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), n)
}
