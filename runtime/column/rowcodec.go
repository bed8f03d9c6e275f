package column

import "encoding/binary"

// A row is packed as a byte that tells NULL from a value, and then the value as it is in
// memory, which is little-endian. A string or a list has its length first. Checkpoints store these bytes.

const (
	packedNull byte = iota
	packedValue
)

// Pack appends a row of vectors to dst.
func Pack(dst []byte, vectors []Vector, row int) []byte {
	for _, v := range vectors {
		if v.IsNull(row) {
			dst = append(dst, packedNull)
		} else {
			dst = v.pack(append(dst, packedValue), row)
		}
	}
	return dst
}

// Unpack appends the row that src starts with to vectors, and returns the rest. It panics if the row is cut short.
func Unpack(vectors []Vector, src []byte) []byte {
	for _, v := range vectors {
		if src[0] == packedNull {
			v.AppendNull()
			src = src[1:]
		} else {
			src = v.unpack(src[1:])
		}
	}
	return src
}

// Pack appends a row as the function Pack does, without a call through an interface.
func (v *Fixed[T]) Pack(dst []byte, row int) []byte {
	if v.IsNull(row) {
		return append(dst, packedNull)
	}
	return v.pack(append(dst, packedValue), row)
}

// Unpack appends the row that src starts with, and returns the rest.
func (v *Fixed[T]) Unpack(src []byte) []byte {
	if src[0] == packedNull {
		v.AppendNull()
		return src[1:]
	}
	return v.unpack(src[1:])
}

// Pack appends a row as the function Pack does, without a call through an interface.
func (v *Bytes) Pack(dst []byte, row int) []byte {
	if v.IsNull(row) {
		return append(dst, packedNull)
	}
	return v.pack(append(dst, packedValue), row)
}

// Unpack appends the row that src starts with, and returns the rest.
func (v *Bytes) Unpack(src []byte) []byte {
	if src[0] == packedNull {
		v.AppendNull()
		return src[1:]
	}
	return v.unpack(src[1:])
}

// Pack appends a row as the function Pack does.
func (v *List[E]) Pack(dst []byte, row int) []byte { return Pack(dst, []Vector{v}, row) }

// Unpack appends the row that src starts with, and returns the rest.
func (v *List[E]) Unpack(src []byte) []byte { return Unpack([]Vector{v}, src) }

// Pack appends a row as the function Pack does.
func (v *Struct[F]) Pack(dst []byte, row int) []byte { return Pack(dst, []Vector{v}, row) }

// Unpack appends the row that src starts with, and returns the rest.
func (v *Struct[F]) Unpack(src []byte) []byte { return Unpack([]Vector{v}, src) }

func (v *Fixed[T]) pack(dst []byte, row int) []byte {
	return append(dst, Reinterpret[byte](v.Values[row:row+1])...)
}

func (v *Fixed[T]) unpack(src []byte) []byte {
	v.Values = append(v.Values, *new(T))
	added := Reinterpret[byte](v.Values[len(v.Values)-1:])
	copy(added, src)
	return src[len(added):]
}

func (v *Bytes) pack(dst []byte, row int) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(v.At(row)))), v.At(row)...)
}

func (v *Bytes) unpack(src []byte) []byte {
	length, n := binary.Uvarint(src)
	_ = src[n-1] // n is not positive unless the length is whole
	v.Flatten()
	v.Data = append(v.Data, src[n:n+int(length)]...)
	v.Ends = append(v.Ends, len(v.Data))
	return src[n+int(length):]
}

func (v *List[E]) pack(dst []byte, row int) []byte {
	from, to := v.Span(row)
	dst = binary.AppendUvarint(dst, uint64(to-from))
	for elements := []Vector{v.Child()}; from < to; from++ {
		dst = Pack(dst, elements, from)
	}
	return dst
}

func (v *List[E]) unpack(src []byte) []byte {
	length, n := binary.Uvarint(src)
	_, src = src[n-1], src[n:]
	for elements := []Vector{v.Child()}; length > 0; length-- {
		src = Unpack(elements, src)
	}
	v.EndAt(v.Child().Len(), true)
	return src
}

func (v *Struct[F]) pack(dst []byte, row int) []byte { return Pack(dst, v.Vectors(), row) }

func (v *Struct[F]) unpack(src []byte) []byte {
	v.rows++
	return Unpack(v.Vectors(), src)
}
