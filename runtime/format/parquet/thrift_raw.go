package parquet

import (
	"encoding/binary"
	"slices"
)

// Another writer's footer is edited as raw Thrift. The library's structures would drop what they do not know,
// and would write a count of no NULLs where the footer had no count. These functions panic on bytes that the library refuses.

// The types of Thrift's compact protocol.
const (
	thriftTrue, thriftFalse, thriftByte, thriftI16, thriftI32, thriftI64 = 1, 2, 3, 4, 5, 6
	thriftDouble, thriftBinary, thriftList, thriftSet, thriftStruct      = 7, 8, 9, 10, 12
)

type rawField struct {
	id    int16
	kind  byte
	value []byte
}

// rawStruct is a struct's fields, in the order of their ids.
type rawStruct []rawField

func cutStruct(data []byte) (s rawStruct, rest []byte) {
	for id := int16(0); data[0] != 0; {
		header := data[0]
		if id, data = id+int16(header>>4), data[1:]; header>>4 == 0 {
			long, n := binary.Varint(data)
			id, data = int16(long), data[n:]
		}
		if rest = data; header&15 > thriftFalse {
			rest = skipValue(header&15, data)
		}
		s, data = append(s, rawField{id, header & 15, data[:len(data)-len(rest)]}), rest
	}
	return s, data[1:]
}

func cutListHeader(data []byte) (kind byte, length uint64, rest []byte) {
	if length = uint64(data[0] >> 4); length < 15 {
		return data[0] & 15, length, data[1:]
	}
	length, n := binary.Uvarint(data[1:])
	return data[0] & 15, length, data[1+n:]
}

func skipValue(kind byte, data []byte) []byte {
	number, n := binary.Uvarint(data)
	switch kind {
	case thriftTrue, thriftFalse, thriftByte:
		return data[1:]
	case thriftI16, thriftI32, thriftI64:
		return data[n:]
	case thriftDouble:
		return data[8:]
	case thriftBinary:
		return data[n+int(number):]
	case thriftList, thriftSet:
		for kind, number, data = cutListHeader(data); number > 0; number-- {
			data = skipValue(kind, data)
		}
		return data
	case thriftStruct:
		_, data = cutStruct(data)
		return data
	}
	panic("its footer has a Thrift type that Parquet does not use")
}

// rawOf returns one of the library's structures as a raw one.
func rawOf(structure any) rawStruct {
	encoded, err := encodeThrift(structure)
	if err != nil {
		panic(err)
	}
	s, _ := cutStruct(encoded)
	return s
}

func (s rawStruct) encode(dst []byte) []byte {
	last := int16(0)
	for _, f := range s {
		if step := f.id - last; step > 0 && step < 16 {
			dst = append(dst, byte(step)<<4|f.kind)
		} else {
			dst = binary.AppendVarint(append(dst, f.kind), int64(f.id))
		}
		dst, last = append(dst, f.value...), f.id
	}
	return append(dst, 0)
}

func (s rawStruct) get(id int16) []byte {
	if at := slices.IndexFunc(s, func(f rawField) bool { return f.id == id }); at >= 0 {
		return s[at].value
	}
	return nil
}

// structs returns the elements of a field that is a list of structs.
func (s rawStruct) structs(id int16) (elements []rawStruct) {
	if s.get(id) == nil {
		return nil
	}
	_, length, data := cutListHeader(s.get(id))
	elements = make([]rawStruct, length)
	for i := range elements {
		elements[i], data = cutStruct(data)
	}
	return elements
}

func (s rawStruct) without(ids ...int16) rawStruct {
	return slices.DeleteFunc(slices.Clone(s), func(f rawField) bool { return slices.Contains(ids, f.id) })
}

func (s rawStruct) with(id int16, kind byte, value []byte) rawStruct {
	s = append(s.without(id), rawField{id, kind, value})
	slices.SortFunc(s, func(a, b rawField) int { return int(a.id - b.id) })
	return s
}

func (s rawStruct) withNumber(id int16, kind byte, n int64) rawStruct {
	return s.with(id, kind, binary.AppendVarint(nil, n))
}

func (s rawStruct) withStructs(id int16, elements []rawStruct) rawStruct {
	list := []byte{byte(min(len(elements), 15))<<4 | thriftStruct}
	if len(elements) >= 15 {
		list = binary.AppendUvarint(list, uint64(len(elements)))
	}
	for _, element := range elements {
		list = element.encode(list)
	}
	return s.with(id, thriftList, list)
}
