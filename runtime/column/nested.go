package column

import "slices"

// ListVector is a List of any element.
type ListVector interface {
	Vector
	// Child returns the elements of all rows.
	Child() Vector
	// Span returns which elements a row has.
	Span(row int) (from, to int)
	// EndAt adds a row of the elements up to end.
	EndAt(end int, known bool)
}

// StructVector is a Struct of any fields.
type StructVector interface {
	Vector
	Set
	// Extend adds rows whose fields are appended separately.
	Extend(rows int)
}

// List is a vector of lists, whose elements are in a vector of type E. A NULL row has none.
type List[E any] struct {
	Nulls
	Ends  []int
	Elems E
}

// Entry is the fields of a map's entries. A map is a List of a Struct of these.
type Entry[K, V any] struct {
	Key   K
	Value V
}

// Vectors implements Set.
func (e *Entry[K, V]) Vectors() []Vector {
	return []Vector{any(&e.Key).(Vector), any(&e.Value).(Vector)}
}

// Ref is a nested value: a row of a vector.
type Ref[V any] struct {
	In  *V
	Row int
}

// At returns the value of a row.
func (v *List[E]) At(row int) Ref[List[E]] { return Ref[List[E]]{v, row} }

// Child implements ListVector.
func (v *List[E]) Child() Vector { return any(&v.Elems).(Vector) }

// Span implements ListVector.
func (v *List[E]) Span(row int) (from, to int) { return start(v.Ends, row), v.Ends[row] }

// Length returns how many elements a list has.
func Length[E any](list Ref[List[E]]) int64 {
	from, to := list.In.Span(list.Row)
	return int64(to - from)
}

// Position returns where element n of a row is, counting from 1, or from the end if n is negative.
func (v *List[E]) Position(row int, n int64) (at int, exists bool) {
	from, to := v.Span(row)
	if n < 0 {
		n += int64(to-from) + 1
	}
	return from + int(n) - 1, n >= 1 && n <= int64(to-from)
}

// Known tells EndAt that the list is not NULL.
const Known = true

// EndAt implements ListVector.
func (v *List[E]) EndAt(end int, known bool) {
	if !known {
		v.SetNull(len(v.Ends))
	}
	v.Ends = append(v.Ends, end)
}

// Append adds a copy of a list.
func (v *List[E]) Append(list Ref[List[E]]) { v.AppendRange(list.In, list.Row, list.Row+1) }

// Put adds a copy of a list, or NULL if it is not known.
func (v *List[E]) Put(list Ref[List[E]], known bool) {
	if known {
		v.Append(list)
	} else {
		v.AppendNull()
	}
}

// AppendAll copies every row of src.
func (v *List[E]) AppendAll(src *List[E]) { v.AppendRange(src, 0, src.Len()) }

// Len implements Vector.
func (v *List[E]) Len() int { return len(v.Ends) }

// Size implements Vector.
func (v *List[E]) Size(from, to int) int {
	return 4*(to-from) + v.Child().Size(start(v.Ends, from), start(v.Ends, to))
}

// Reset implements Vector.
func (v *List[E]) Reset() {
	v.ResetOwn()
	v.Child().Reset()
}

// ResetOwn is Reset for a caller that resets the elements itself.
func (v *List[E]) ResetOwn() {
	v.clear()
	v.Ends = v.Ends[:0]
}

// reserve implements Vector.
func (v *List[E]) reserve(parts []Vector) { v.Ends = slices.Grow(v.Ends, totalLen(parts)) }

// AppendNull implements Vector.
func (v *List[E]) AppendNull() { v.EndAt(start(v.Ends, len(v.Ends)), false) }

// AppendRange implements Vector.
func (v *List[E]) AppendRange(src Vector, from, to int) {
	source := src.(*List[E])
	first := start(source.Ends, from)
	shift := start(v.Ends, len(v.Ends)) - first
	v.copyRange(v.Len(), &source.Nulls, from, to)
	v.Ends = appendShifted(v.Ends, source.Ends[from:to], shift)
	v.Child().AppendRange(source.Child(), first, start(source.Ends, to))
}

// Gather implements Vector.
func (v *List[E]) Gather(src Vector, rows []int32) {
	source := src.(*List[E])
	v.gather(&source.Nulls, rows)
	v.Ends = v.Ends[:0]
	var elements []int32
	for _, row := range rows {
		if row >= 0 {
			for at, to := source.Span(int(row)); at < to; at++ {
				elements = append(elements, int32(at))
			}
		}
		v.Ends = append(v.Ends, len(elements))
	}
	v.Child().Gather(source.Child(), elements)
}

// Swap implements Vector.
func (v *List[E]) Swap(other Vector) { swap(v, other.(*List[E])) }

// New implements Vector.
func (*List[E]) New() Vector { return new(List[E]) }

// Struct is a vector of structs, whose fields are the Set F. A NULL row has a
// row in every field too, and those are NULL.
type Struct[F any] struct {
	Nulls
	Fields F
	rows   int
}

// At returns the value of a row.
func (v *Struct[F]) At(row int) Ref[Struct[F]] { return Ref[Struct[F]]{v, row} }

// Vectors returns the fields.
func (v *Struct[F]) Vectors() []Vector { return any(&v.Fields).(Set).Vectors() }

// Extend implements StructVector.
func (v *Struct[F]) Extend(rows int) { v.rows += rows }

// Append adds a copy of a struct.
func (v *Struct[F]) Append(value Ref[Struct[F]]) { v.AppendRange(value.In, value.Row, value.Row+1) }

// Put adds a copy of a struct, or NULL if it is not known.
func (v *Struct[F]) Put(value Ref[Struct[F]], known bool) {
	if known {
		v.Append(value)
	} else {
		v.AppendNull()
	}
}

// AppendAll copies every row of src.
func (v *Struct[F]) AppendAll(src *Struct[F]) { v.AppendRange(src, 0, src.Len()) }

// Len implements Vector.
func (v *Struct[F]) Len() int { return v.rows }

// Size implements Vector.
func (v *Struct[F]) Size(from, to int) (size int) {
	for _, field := range v.Vectors() {
		size += field.Size(from, to)
	}
	return size
}

// Reset implements Vector.
func (v *Struct[F]) Reset() {
	v.ResetOwn()
	for _, field := range v.Vectors() {
		field.Reset()
	}
}

// ResetOwn is Reset for a caller that resets the fields itself.
func (v *Struct[F]) ResetOwn() {
	v.clear()
	v.rows = 0
}

// reserve implements Vector. The fields grow as they are appended to.
func (*Struct[F]) reserve([]Vector) {}

// AppendNull implements Vector.
func (v *Struct[F]) AppendNull() {
	v.SetNull(v.rows)
	v.rows++
	for _, field := range v.Vectors() {
		field.AppendNull()
	}
}

// AppendRange implements Vector.
func (v *Struct[F]) AppendRange(src Vector, from, to int) {
	source := src.(*Struct[F])
	v.copyRange(v.rows, &source.Nulls, from, to)
	v.rows += to - from
	sources := source.Vectors()
	for i, field := range v.Vectors() {
		field.AppendRange(sources[i], from, to)
	}
}

// Gather implements Vector.
func (v *Struct[F]) Gather(src Vector, rows []int32) {
	source := src.(*Struct[F])
	v.gather(&source.Nulls, rows)
	v.rows = len(rows)
	sources := source.Vectors()
	for i, field := range v.Vectors() {
		field.Gather(sources[i], rows)
	}
}

// Swap implements Vector.
func (v *Struct[F]) Swap(other Vector) { swap(v, other.(*Struct[F])) }

// New implements Vector.
func (*Struct[F]) New() Vector { return new(Struct[F]) }
