package ipc

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/format/internal/columnar"
)

// exporter joins vectors into the arrays of one record batch, buffer by buffer.
type exporter struct {
	buffers  *recycler
	used     [][]byte
	tooLarge bool // an offset passed 32 bits
}

func (e *exporter) allocate(size int) []byte {
	e.used = append(e.used, e.buffers.Allocate(size))
	return e.used[len(e.used)-1]
}

// room returns an empty buffer to append exactly size bytes to.
func (e *exporter) room(size int) []byte {
	buffer, _ := e.buffers.take(size)
	e.used = append(e.used, buffer)
	return buffer[:0]
}

func (e *exporter) free() {
	for _, b := range e.used {
		e.buffers.Free(b)
	}
}

func (e *exporter) export(t arrow.DataType, parts []column.Vector) arrow.ArrayData {
	rows, nulls := 0, 0
	for _, part := range parts {
		rows, nulls = rows+part.Len(), nulls+part.NullMask().Count()
	}
	buffers := []*memory.Buffer{nil}
	if nulls > 0 {
		buffers[0] = e.validity(parts, rows)
	}
	var children []arrow.ArrayData
	switch t := t.(type) {
	case *arrow.BooleanType:
		buffers = append(buffers, e.bits(parts, rows))
	case arrow.BinaryDataType:
		buffers = append(buffers, e.strings(parts, rows)...)
	case arrow.ListLikeType:
		buffers = append(buffers, e.listOffsets(parts, rows))
		children = append(children, e.export(t.Elem(),
			each(parts, func(v column.Vector) column.Vector { return v.(column.ListVector).Child() })))
	case *arrow.StructType:
		for i, field := range t.Fields() {
			children = append(children, e.export(field.Type,
				each(parts, func(v column.Vector) column.Vector { return v.(column.Set).Vectors()[i] })))
		}
	case arrow.FixedWidthDataType:
		values := e.room(rows * t.Bytes())
		for _, part := range parts {
			values = append(values, part.(interface{ Raw() []byte }).Raw()...)
		}
		buffers = append(buffers, memory.NewBufferBytes(values))
	}
	return array.NewData(t, rows, buffers, children, nulls, 0)
}

func each(parts []column.Vector, inner func(column.Vector) column.Vector) []column.Vector {
	inners := make([]column.Vector, len(parts))
	for i, part := range parts {
		inners[i] = inner(part)
	}
	return inners
}

func (e *exporter) validity(parts []column.Vector, rows int) *memory.Buffer {
	bitmap := e.allocate((rows + 7) / 8)
	bitutil.SetBitsTo(bitmap, 0, int64(rows), true)
	at := 0
	for _, part := range parts {
		for row := range part.NullMask().Between(0, part.Len()) {
			bitutil.ClearBit(bitmap, at+row)
		}
		at += part.Len()
	}
	return memory.NewBufferBytes(bitmap)
}

func (e *exporter) bits(parts []column.Vector, rows int) *memory.Buffer {
	bitmap, at := e.allocate((rows+7)/8), 0
	for _, part := range parts {
		for _, flag := range part.(*column.Fixed[bool]).Values {
			bitutil.SetBitTo(bitmap, at, flag)
			at++
		}
	}
	return memory.NewBufferBytes(bitmap)
}

func (e *exporter) offsets(rows int) []int32 {
	size := 4 * (rows + 1)
	return append(column.Reinterpret[int32](e.room(size)[:size])[:0], 0)
}

func (e *exporter) strings(parts []column.Vector, rows int) []*memory.Buffer {
	size := 0
	parts = each(parts, func(v column.Vector) column.Vector {
		if _, isText := v.(*column.Bytes); !isText {
			spelled := new(column.Bytes)
			columnar.SpellAddresses(spelled, v)
			v = spelled
		}
		size += v.Size(0, v.Len()) - 4*v.Len()
		return v
	})
	e.tooLarge = e.tooLarge || size > math.MaxInt32
	data, offsets := e.room(size), e.offsets(rows)
	for _, part := range parts {
		strings, base := part.(*column.Bytes), len(data)
		data = append(data, strings.Data...)
		for _, end := range strings.Ends {
			offsets = append(offsets, int32(base+end))
		}
		if strings.Dict != nil {
			data, offsets = appendCoded(data, offsets, strings)
		}
	}
	return []*memory.Buffer{memory.NewBufferBytes(column.Reinterpret[byte](offsets)), memory.NewBufferBytes(data)}
}

// appendCoded spells out the rows of a vector that has a dictionary. data has room for them.
func appendCoded(data []byte, offsets []int32, coded *column.Bytes) ([]byte, []int32) {
	const short = 32
	texts, ends := coded.Dict.Data, coded.Dict.Ends
	for row, code := range coded.Codes {
		from, size := column.StartOf(ends, int(code)), len(data)
		n := (ends[code] - from) & (coded.Bit(row) - 1) // no branch, as NULLs follow no pattern
		if n <= short && size+short <= cap(data) && from+short <= cap(texts) {
			moved := [short]byte(texts[from : from+short]) // a move of constant size needs no call
			*(*[short]byte)(data[size : size+short]), data = moved, data[:size+n]
		} else {
			data = append(data, texts[from:from+n]...)
		}
		offsets = append(offsets, int32(size+n))
	}
	return data, offsets
}

func (e *exporter) listOffsets(parts []column.Vector, rows int) *memory.Buffer {
	offsets, base := e.offsets(rows), 0
	for _, part := range parts {
		list := part.(column.ListVector)
		for row := range list.Len() {
			_, end := list.Span(row)
			offsets = append(offsets, int32(base+end))
		}
		base += list.Child().Len()
	}
	e.tooLarge = e.tooLarge || base > math.MaxInt32
	return memory.NewBufferBytes(column.Reinterpret[byte](offsets))
}
