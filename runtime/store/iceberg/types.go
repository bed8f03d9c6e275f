package iceberg

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/iceberg-go"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/catalog"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
	"github.com/lookupgen/lookupgen/runtime/value"
)

var scalars = map[schema.Kind]iceberg.Type{
	schema.Bool: iceberg.BooleanType{}, schema.Int32: iceberg.Int32Type{}, schema.Int64: iceberg.Int64Type{},
	schema.Float32: iceberg.Float32Type{}, schema.Float64: iceberg.Float64Type{}, schema.String: iceberg.StringType{},
	schema.Bytes: iceberg.BinaryType{},
	schema.Date:  iceberg.DateType{}, schema.Time: iceberg.TimeType{}, schema.UUID: iceberg.UUIDType{},
	schema.Timestamp: iceberg.TimestampType{}, schema.Timestamptz: iceberg.TimestampTzType{},
}

// toIceberg converts a type that the store allows. lastID counts its parts.
func toIceberg(t schema.Type, lastID *int) iceberg.Type {
	var parts []iceberg.NestedField
	for _, field := range t.Fields {
		*lastID++
		parts = append(parts, iceberg.NestedField{ID: *lastID, Name: field.Name})
	}
	for i, field := range t.Fields {
		parts[i].Type = toIceberg(field.Type, lastID)
	}
	switch t.Kind {
	case schema.Struct:
		return &iceberg.StructType{FieldList: parts}
	case schema.List:
		return &iceberg.ListType{ElementID: parts[0].ID, Element: parts[0].Type}
	case schema.Map:
		return &iceberg.MapType{
			KeyID: parts[0].ID, KeyType: parts[0].Type, ValueID: parts[1].ID, ValueType: parts[1].Type,
		}
	case schema.Decimal:
		return iceberg.DecimalTypeOf(t.Precision, t.Scale)
	}
	return scalars[connector.IcebergKind(t.Kind)]
}

// fieldsOf returns columns or their parts, with the names that a mapping gives them.
func fieldsOf(columns []iceberg.NestedField, mapping []iceberg.MappedField) []catalog.Field {
	fields := []catalog.Field{}
	for _, c := range columns {
		var mapped iceberg.MappedField
		if at := slices.IndexFunc(mapping, func(m iceberg.MappedField) bool {
			return m.FieldID != nil && *m.FieldID == c.ID
		}); at >= 0 {
			mapped = mapping[at]
		}
		field := catalog.Field{
			ID: int32(c.ID), Name: c.Name, Aliases: mapped.Names, Required: c.Required, Filled: c.InitialDefault != nil,
		}
		if nested, isNested := c.Type.(iceberg.NestedType); isNested {
			field.Parts = fieldsOf(nested.Fields(), mapped.Fields)
		}
		field.Type = fromIceberg(c.Type, field.Parts)
		fields = append(fields, field)
	}
	return fields
}

func fromIceberg(t iceberg.Type, parts []catalog.Field) schema.Type {
	switch t := t.(type) {
	case *iceberg.StructType:
		var fields []schema.Field
		for _, part := range parts {
			fields = append(fields, schema.Field{Name: part.Name, Type: part.Type})
		}
		return schema.StructOf(fields...)
	case *iceberg.ListType:
		return schema.ListOf(parts[0].Type)
	case *iceberg.MapType:
		return schema.MapOf(parts[0].Type, parts[1].Type)
	case iceberg.DecimalType:
		return schema.DecimalOf(t.Precision(), t.Scale())
	case iceberg.TimestampType:
		return schema.TimestampOf(6)
	case iceberg.TimestampTzType:
		return schema.TimestamptzOf(6)
	}
	for kind, scalar := range scalars {
		if scalar.Equals(t) {
			return schema.Of(kind)
		}
	}
	return schema.Type{}
}

// literalAt returns a value of a vector that fits a scalar field.
func literalAt(v column.Vector, row int, t schema.Type) iceberg.Literal {
	switch t.Kind {
	case schema.Bool:
		return iceberg.BoolLiteral(at[bool](v, row))
	case schema.Int8:
		return iceberg.Int32Literal(at[int8](v, row))
	case schema.Int16:
		return iceberg.Int32Literal(at[int16](v, row))
	case schema.Uint8:
		return iceberg.Int32Literal(at[uint8](v, row))
	case schema.Uint16:
		return iceberg.Int32Literal(at[uint16](v, row))
	case schema.Int32:
		return iceberg.Int32Literal(at[int32](v, row))
	case schema.Int64:
		return iceberg.Int64Literal(at[int64](v, row))
	case schema.Float32:
		return iceberg.Float32Literal(at[float32](v, row))
	case schema.Float64:
		return iceberg.Float64Literal(at[float64](v, row))
	case schema.Date:
		return iceberg.DateLiteral(at[int32](v, row))
	case schema.Time:
		return iceberg.TimeLiteral(at[int64](v, row))
	case schema.Timestamp, schema.Timestamptz:
		return iceberg.TimestampLiteral(at[int64](v, row))
	case schema.UUID:
		return iceberg.UUIDLiteral(at[value.UUID](v, row))
	case schema.Decimal:
		return iceberg.DecimalLiteral{
			Val: decimal128.New(at[value.Decimal](v, row).Hi, at[value.Decimal](v, row).Lo), Scale: t.Scale,
		}
	case schema.Bytes:
		return iceberg.BinaryLiteral(v.(*column.Bytes).At(row))
	case schema.String:
		return iceberg.StringLiteral(strings.Clone(v.(*column.Bytes).At(row)))
	}
	return iceberg.StringLiteral(strings.Clone(new(text.Writer).Spell(v, row, t)))
}

func at[T any](v column.Vector, row int) T { return v.(*column.Fixed[T]).At(row) }
