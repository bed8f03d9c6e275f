package ipc

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/float16"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// viewer returns rows of an array as a vector, without its NULLs. The vector may share the array's memory.
type viewer func(a arrow.Array, from, to int) column.Vector

// scalarOf returns the type of a scalar array's values and how to view them, or nil if there is no such type.
func scalarOf(t arrow.DataType) (schema.Type, viewer) {
	if plain, ok := plainScalars[t.ID()]; ok {
		return plain.typ, plain.view
	}
	switch t := t.(type) {
	case *arrow.TimestampType:
		if t.TimeZone != "" {
			return schema.TimestamptzOf(digitsOf(t.Unit)), shared[int64]
		}
		return schema.TimestampOf(digitsOf(t.Unit)), shared[int64]
	case *arrow.Time32Type:
		return schema.Type{
			Kind: schema.Time, Precision: digitsOf(t.Unit),
		}, mapped(func(n int32) int64 { return int64(n) })
	case *arrow.Time64Type:
		return schema.Type{Kind: schema.Time, Precision: digitsOf(t.Unit)}, shared[int64]
	case *arrow.DurationType:
		return schema.Type{Kind: schema.Duration, Precision: digitsOf(t.Unit)}, shared[int64]
	case arrow.DecimalType:
		if t.GetScale() >= 0 && t.GetScale() <= value.MaxPrecision {
			return schema.DecimalOf(int(t.GetPrecision()), int(t.GetScale())), decimals[t.ID()]
		}
	}
	return schema.Type{}, nil
}

var plainScalars = map[arrow.Type]struct {
	typ  schema.Type
	view viewer
}{
	arrow.BOOL:              {schema.Of(schema.Bool), viewBooleans},
	arrow.INT8:              {schema.Of(schema.Int8), shared[int8]},
	arrow.INT16:             {schema.Of(schema.Int16), shared[int16]},
	arrow.INT32:             {schema.Of(schema.Int32), shared[int32]},
	arrow.INT64:             {schema.Of(schema.Int64), shared[int64]},
	arrow.UINT8:             {schema.Of(schema.Uint8), shared[uint8]},
	arrow.UINT16:            {schema.Of(schema.Uint16), shared[uint16]},
	arrow.UINT32:            {schema.Of(schema.Uint32), shared[uint32]},
	arrow.UINT64:            {schema.Of(schema.Uint64), shared[uint64]},
	arrow.FLOAT16:           {schema.Of(schema.Float32), mapped(float16.Num.Float32)},
	arrow.FLOAT32:           {schema.Of(schema.Float32), shared[float32]},
	arrow.FLOAT64:           {schema.Of(schema.Float64), shared[float64]},
	arrow.DATE32:            {schema.Of(schema.Date), shared[int32]},
	arrow.DATE64:            {schema.TimestampOf(3), shared[int64]},
	arrow.STRING:            {schema.Of(schema.String), viewOffsets[int32]},
	arrow.LARGE_STRING:      {schema.Of(schema.String), viewOffsets[int64]},
	arrow.STRING_VIEW:       {schema.Of(schema.String), viewEach[string]},
	arrow.BINARY:            {schema.Of(schema.Bytes), viewOffsets[int32]},
	arrow.LARGE_BINARY:      {schema.Of(schema.Bytes), viewOffsets[int64]},
	arrow.BINARY_VIEW:       {schema.Of(schema.Bytes), viewEach[[]byte]},
	arrow.FIXED_SIZE_BINARY: {schema.Of(schema.Bytes), viewEach[[]byte]},
}

var decimals = map[arrow.Type]viewer{
	arrow.DECIMAL32:  mapped(value.DecimalOf[int32]),
	arrow.DECIMAL64:  mapped(value.DecimalOf[int64]),
	arrow.DECIMAL128: shared[value.Decimal],
	arrow.DECIMAL256: mapped(func(halves [2]value.Decimal) value.Decimal {
		if halves[1] != value.DecimalOf(halves[0].Hi>>63) {
			return value.Decimal{Lo: math.MaxUint64, Hi: math.MaxInt64} // out of every range, and no multiple of ten
		}
		return halves[0]
	}),
}

// buffer returns the items in [from, to) of an array's nth buffer.
func buffer[T any](a arrow.Array, n, from, to int) []T {
	offset := a.Data().Offset()
	return column.Reinterpret[T](a.Data().Buffers()[n].Bytes())[offset+from : offset+to]
}

func shared[T any](a arrow.Array, from, to int) column.Vector {
	return &column.Fixed[T]{Values: buffer[T](a, 1, from, to)}
}

func mapped[From, To any](change func(From) To) viewer {
	return func(a arrow.Array, from, to int) column.Vector {
		all := buffer[From](a, 1, from, to)
		values := make([]To, len(all))
		for i, stored := range all {
			values[i] = change(stored)
		}
		return &column.Fixed[To]{Values: values}
	}
}

func viewBooleans(a arrow.Array, from, to int) column.Vector {
	flags := a.(*array.Boolean)
	flags.Value(to - 1) // This panics on a damaged length, before anything is allocated.
	values := make([]bool, to-from)
	for i := range values {
		values[i] = flags.Value(from + i)
	}
	return &column.Fixed[bool]{Values: values}
}

func viewOffsets[T int32 | int64](a arrow.Array, from, to int) column.Vector {
	offsets := buffer[T](a, 1, from, to+1)
	v := &column.Bytes{Ends: make([]int, to-from)}
	for i, end := range offsets[1:] {
		if end < offsets[i] {
			panic("a string ends before it starts")
		}
		v.Ends[i] = int(end - offsets[0])
	}
	if end := offsets[to-from]; end > offsets[0] {
		v.Data = a.Data().Buffers()[2].Bytes()[offsets[0]:end]
	}
	return v
}

func viewEach[T string | []byte](a arrow.Array, from, to int) column.Vector {
	if fixed, is := a.DataType().(*arrow.FixedSizeBinaryType); is && fixed.ByteWidth <= 0 {
		checkUnstored(to - from)
	}
	values, v := a.(interface{ Value(int) T }), new(column.Bytes)
	for row := from; row < to; row++ {
		if !a.IsNull(row) {
			v.Data = append(v.Data, values.Value(row)...)
		}
		v.Ends = append(v.Ends, len(v.Data))
	}
	return v
}
