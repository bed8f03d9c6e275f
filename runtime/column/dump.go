package column

import "encoding/binary"

// A vector is dumped as its buffers are in memory, each after its length. A spool stores vectors so, without
// dictionaries, and its version must rise with any change here.

// Dictionaries holds the dictionaries that dumped vectors refer to, so that the vectors can be dumped as codes.
type Dictionaries struct {
	// Room is how many more bytes of dictionaries it may hold. Past that, vectors are dumped flat.
	Room    int
	held    []*Bytes
	numbers map[*Bytes]int
}

// number returns the number of a dictionary, from 1, or 0 if it is not held.
func (d *Dictionaries) number(dictionary *Bytes) int {
	if dictionary == nil || d.numbers[dictionary] > 0 {
		return d.numbers[dictionary]
	}
	size := cap(dictionary.Data) + 8*cap(dictionary.Ends)
	if size > d.Room {
		return 0
	}
	if d.numbers == nil {
		d.numbers = map[*Bytes]int{}
	}
	d.Room, d.held = d.Room-size, append(d.held, dictionary)
	d.numbers[dictionary] = len(d.held)
	return len(d.held)
}

// Dump appends whole vectors to dst. It may flatten them.
func Dump(dst []byte, vectors []Vector, d *Dictionaries) []byte {
	for _, v := range vectors {
		dst = v.dump(dumpSlice(dst, v.NullMask().Words), d)
	}
	return dst
}

// Load fills empty vectors from what Dump appended, and returns the rest of src.
func Load(vectors []Vector, src []byte, d *Dictionaries) []byte {
	for _, v := range vectors {
		src = v.load(loadSlice(&v.NullMask().Words, src), d)
	}
	return src
}

func dumpSlice[T any](dst []byte, values []T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(values))), Reinterpret[byte](values)...)
}

func loadSlice[T any](values *[]T, src []byte) []byte {
	length, n := binary.Uvarint(src)
	*values = Resize(*values, int(length))
	return src[n+copy(Reinterpret[byte](*values), src[n:]):]
}

func (v *Fixed[T]) dump(dst []byte, _ *Dictionaries) []byte { return dumpSlice(dst, v.Values) }

func (v *Fixed[T]) load(src []byte, _ *Dictionaries) []byte { return loadSlice(&v.Values, src) }

func (v *Bytes) dump(dst []byte, d *Dictionaries) []byte {
	number := d.number(v.Dict)
	dst = binary.AppendUvarint(dst, uint64(number))
	if number > 0 {
		return dumpSlice(dst, v.Codes)
	}
	v.Flatten()
	return dumpSlice(dumpSlice(dst, v.Ends), v.Data)
}

func (v *Bytes) load(src []byte, d *Dictionaries) []byte {
	number, n := binary.Uvarint(src)
	if number > 0 {
		v.Dict = d.held[number-1]
		return loadSlice(&v.Codes, src[n:])
	}
	return loadSlice(&v.Data, loadSlice(&v.Ends, src[n:]))
}

func (v *List[E]) dump(dst []byte, d *Dictionaries) []byte {
	return Dump(dumpSlice(dst, v.Ends), []Vector{v.Child()}, d)
}

func (v *List[E]) load(src []byte, d *Dictionaries) []byte {
	return Load([]Vector{v.Child()}, loadSlice(&v.Ends, src), d)
}

func (v *Struct[F]) dump(dst []byte, d *Dictionaries) []byte { return Dump(dst, v.Vectors(), d) }

func (v *Struct[F]) load(src []byte, d *Dictionaries) []byte {
	src = Load(v.Vectors(), src, d)
	v.rows = v.Vectors()[0].Len()
	return src
}
