package column

import "github.com/lookupgen/lookupgen/runtime/internal/arena"

// AppendIn is AppendRanges for vectors whose values are in an arena, which may be nil. They stay flat, so it may
// flatten those of src.
func AppendIn(a *arena.Arena, dst, src []Vector, from, to int) {
	for i, vector := range dst {
		vector.growIn(a, src[i], from, to)
		vector.AppendRange(src[i], from, to)
	}
}

func (v *Fixed[T]) growIn(a *arena.Arena, _ Vector, from, to int) {
	v.Values = arena.Grow(a, v.Values, to-from)
}

func (v *Bytes) growIn(a *arena.Arena, src Vector, from, to int) {
	source := src.(*Bytes)
	source.Flatten()
	v.Ends = arena.Grow(a, v.Ends, to-from)
	v.Data = arena.Grow(a, v.Data, start(source.Ends, to)-start(source.Ends, from))
}

func (v *List[E]) growIn(a *arena.Arena, src Vector, from, to int) {
	source := src.(*List[E])
	v.Ends = arena.Grow(a, v.Ends, to-from)
	v.Child().growIn(a, source.Child(), start(source.Ends, from), start(source.Ends, to))
}

func (v *Struct[F]) growIn(a *arena.Arena, src Vector, from, to int) {
	sources := src.(*Struct[F]).Vectors()
	for i, field := range v.Vectors() {
		field.growIn(a, sources[i], from, to)
	}
}
