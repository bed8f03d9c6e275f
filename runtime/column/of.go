package column

import (
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

var prototypes = map[schema.Kind]Vector{
	schema.Bool: new(Fixed[bool]), schema.Float32: new(Fixed[float32]), schema.Float64: new(Fixed[float64]),
	schema.Int8: new(Fixed[int8]), schema.Int16: new(Fixed[int16]), schema.Int32: new(Fixed[int32]),
	schema.Int64: new(Fixed[int64]),
	schema.Uint8: new(Fixed[uint8]), schema.Uint16: new(Fixed[uint16]), schema.Uint32: new(Fixed[uint32]),
	schema.Uint64: new(Fixed[uint64]),
	schema.String: new(Bytes), schema.Bytes: new(Bytes), schema.JSON: new(Bytes), schema.Date: new(Fixed[int32]),
	schema.Time: new(Fixed[int64]), schema.Duration: new(Fixed[int64]), schema.Timestamp: new(Fixed[int64]),
	schema.Timestamptz: new(Fixed[int64]),
	schema.Decimal:     new(Fixed[value.Decimal]), schema.UUID: new(Fixed[value.UUID]), schema.IP: new(Fixed[value.IP]),
	schema.CIDR: new(Fixed[value.CIDR]),
}

// Of returns an empty vector for a scalar type that is known only at run time.
func Of(t schema.Type) Vector { return prototypes[t.Kind].New() }
