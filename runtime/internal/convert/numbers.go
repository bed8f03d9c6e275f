package convert

import (
	"math"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

func (c *Converter) chooseNumeric() func(dst, src column.Vector) {
	from, to := c.from, c.to.Type
	switch {
	case from.Kind == schema.Decimal && to.Kind == schema.Decimal:
		// This also runs when the types are equal, because some writers exceed their declared precision.
		return func(dst, src column.Vector) {
			mapValues(c, dst, src, src.(*column.Fixed[value.Decimal]), func(d value.Decimal) (value.Decimal, error) {
				return value.RescaleExactly(d, from.Scale, to.Scale, to.Precision)
			})
		}
	case from.Equal(to):
		return c.copyAll
	case from.Kind == schema.Float32 && to.Kind == schema.Float64:
		return func(dst, src column.Vector) {
			mapValues(c, dst, src, src.(*column.Fixed[float32]), func(f float32) (float64, error) {
				return float64(f), nil
			})
		}
	case from.Kind == schema.Float64 && to.Kind == schema.Float32:
		return func(dst, src column.Vector) { mapValues(c, dst, src, src.(*column.Fixed[float64]), narrowFloat) }
	case from.Kind == schema.Decimal, from.Kind == schema.Uint64, from.IsFloat() && to.Kind == schema.Decimal:
		return c.throughText
	}
	return c.throughInt64
}

// throughInt64 takes whole numbers to any numeric type in two steps, which needs one loop a type and not one a pair.
func (c *Converter) throughInt64(dst, src column.Vector) {
	c.wide.Reset()
	switch v := src.(type) {
	case *column.Fixed[int8]:
		widen(&c.wide, v)
	case *column.Fixed[int16]:
		widen(&c.wide, v)
	case *column.Fixed[int32]:
		widen(&c.wide, v)
	case *column.Fixed[int64]:
		widen(&c.wide, v)
	case *column.Fixed[uint8]:
		widen(&c.wide, v)
	case *column.Fixed[uint16]:
		widen(&c.wide, v)
	case *column.Fixed[uint32]:
		widen(&c.wide, v)
	case *column.Fixed[float32]:
		mapValues(c, &c.wide, src, v, whole[float32])
	case *column.Fixed[float64]:
		mapValues(c, &c.wide, src, v, whole[float64])
	}
	switch t := c.to.Type; t.Kind {
	case schema.Int8:
		mapValues(c, dst, src, &c.wide, narrow[int8])
	case schema.Int16:
		mapValues(c, dst, src, &c.wide, narrow[int16])
	case schema.Int32:
		mapValues(c, dst, src, &c.wide, narrow[int32])
	case schema.Int64:
		mapValues(c, dst, src, &c.wide, narrow[int64])
	case schema.Uint8:
		mapValues(c, dst, src, &c.wide, narrow[uint8])
	case schema.Uint16:
		mapValues(c, dst, src, &c.wide, narrow[uint16])
	case schema.Uint32:
		mapValues(c, dst, src, &c.wide, narrow[uint32])
	case schema.Uint64:
		mapValues(c, dst, src, &c.wide, narrow[uint64])
	case schema.Float32:
		mapValues(c, dst, src, &c.wide, func(n int64) (float32, error) { return float32(n), nil })
	case schema.Float64:
		mapValues(c, dst, src, &c.wide, func(n int64) (float64, error) { return float64(n), nil })
	default:
		mapValues(c, dst, src, &c.wide, func(n int64) (value.Decimal, error) {
			return value.RescaleExactly(value.DecimalOf(n), 0, t.Scale, t.Precision)
		})
	}
}

func widen[T value.Integer](dst *column.Fixed[int64], src *column.Fixed[T]) {
	for _, n := range src.Values {
		dst.Append(int64(n))
	}
}

func whole[T value.Float](f T) (int64, error) {
	switch {
	case f < -(1<<63) || f >= 1<<63:
		return 0, value.ErrRange
	case math.Trunc(float64(f)) != float64(f):
		return 0, value.ErrInexact
	}
	return int64(f), nil
}

func narrow[T value.Integer](n int64) (T, error) {
	to, fits := value.Fit[T](n)
	if !fits {
		return 0, value.ErrRange
	}
	return to, nil
}
