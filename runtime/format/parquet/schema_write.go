package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/lookupgen/lookupgen/runtime/internal/catalog"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// leaf is a column chunk to write.
type leaf struct {
	// column is its table's column, and steps the fields that lead from there to it. A list's step is 0.
	column   int
	steps    []int
	path     []string
	root     *schema.Column
	typ      schema.Type
	physical meta.Type
	// length is the length of a FIXED_LEN_BYTE_ARRAY.
	length int
	levels
}

// fileSchema is a table as the elements of a Parquet schema, and its leaves.
type fileSchema struct {
	elements []meta.SchemaElement
	leaves   []leaf
}

func newFileSchema(table *schema.Table) *fileSchema {
	s := &fileSchema{
		elements: []meta.SchemaElement{
			{Name: "schema", NumChildren: thrift.New(int32(len(table.Columns) - len(table.PartitionBy)))},
		},
	}
	for i, c := range table.InFiles() {
		s.add(c.Path()[0], c.Type, c.NotNull, leaf{column: i, root: c})
	}
	return s
}

// number gives the columns the ids and types of a catalog's fields.
func (s *fileSchema) number(fields []catalog.Field) {
	number(s.elements[1:], fields)
	leaves := s.leaves
	for _, element := range s.elements {
		if element.Type.Valid {
			leaves[0].length = int(element.TypeLength.V)
			leaves = leaves[1:]
		}
	}
}

// sorting returns what a row group says of its order.
func (s *fileSchema) sorting(table *schema.Table) (columns []meta.SortingColumn) {
	for _, by := range table.SortedBy {
		at := slices.IndexFunc(s.leaves, func(l leaf) bool { return l.root.Name == by.Name })
		columns = append(columns, meta.SortingColumn{
			ColumnIdx: int32(at), Descending: by.Descending, NullsFirst: by.NullsFirst,
		})
	}
	return columns
}

// add appends the elements of a field. at says where its parent is.
func (s *fileSchema) add(name string, t schema.Type, required bool, at leaf) {
	element := meta.SchemaElement{Name: name, RepetitionType: thrift.New(meta.Required)}
	if !required {
		element.RepetitionType.V = meta.Optional
		at.def++
	}
	at.path = append(slices.Clip(at.path), name)
	annotate(&element, t)
	switch t.Kind {
	case schema.Struct:
		element.NumChildren = thrift.New(int32(len(t.Fields)))
		s.elements = append(s.elements, element)
	case schema.List, schema.Map:
		element.NumChildren = thrift.New[int32](1)
		repeated := meta.SchemaElement{
			Name: "list", RepetitionType: thrift.New(meta.Repeated), NumChildren: thrift.New(int32(len(t.Fields))),
		}
		if t.Kind == schema.Map {
			repeated.Name = "key_value"
		}
		s.elements = append(s.elements, element, repeated)
		at.path, at.def, at.rep = append(at.path, repeated.Name), at.def+1, at.rep+1
	default:
		at.typ, at.physical, at.length = t, element.Type.V, int(element.TypeLength.V)
		s.elements, s.leaves = append(s.elements, element), append(s.leaves, at)
	}
	for i, field := range t.Fields {
		inner := at
		inner.steps = append(slices.Clip(at.steps), i)
		s.add(field.Name, field.Type, t.Kind == schema.Map && i == 0, inner)
	}
}

// storage is the Parquet spelling of each kind that has no parameters.
var storage = map[schema.Kind]struct {
	physical meta.Type
	logical  meta.LogicalTypeValue
}{
	schema.Bool:     {meta.Boolean, nil},
	schema.Int8:     {meta.Int32, annotations[deprecated.Int8]},
	schema.Int16:    {meta.Int32, annotations[deprecated.Int16]},
	schema.Int32:    {meta.Int32, nil},
	schema.Int64:    {meta.Int64, nil},
	schema.Uint8:    {meta.Int32, annotations[deprecated.Uint8]},
	schema.Uint16:   {meta.Int32, annotations[deprecated.Uint16]},
	schema.Uint32:   {meta.Int32, annotations[deprecated.Uint32]},
	schema.Uint64:   {meta.Int64, annotations[deprecated.Uint64]},
	schema.Float32:  {meta.Float, nil},
	schema.Float64:  {meta.Double, nil},
	schema.String:   {meta.ByteArray, annotations[deprecated.UTF8]},
	schema.IP:       {meta.ByteArray, annotations[deprecated.UTF8]},
	schema.CIDR:     {meta.ByteArray, annotations[deprecated.UTF8]},
	schema.JSON:     {meta.ByteArray, annotations[deprecated.Json]},
	schema.Bytes:    {meta.ByteArray, nil},
	schema.Date:     {meta.Int32, annotations[deprecated.Date]},
	schema.Time:     {meta.Int64, &meta.TimeType{Unit: timeUnit(6)}},
	schema.Duration: {meta.Int64, nil},
	schema.UUID:     {meta.FixedLenByteArray, new(meta.UUIDType)},
	schema.List:     {logical: annotations[deprecated.List]},
	schema.Map:      {logical: annotations[deprecated.Map]},
}

func annotate(element *meta.SchemaElement, t schema.Type) {
	physical, logical := storage[t.Kind].physical, storage[t.Kind].logical
	switch {
	case t.IsTimestamp():
		physical = meta.Int64
		logical = &meta.TimestampType{IsAdjustedToUTC: t.Kind == schema.Timestamptz, Unit: timeUnit(t.Precision)}
	case t.Kind == schema.Decimal:
		physical = meta.FixedLenByteArray
		if t.Precision <= 9 {
			physical = meta.Int32
		} else if t.Precision <= 18 {
			physical = meta.Int64
		}
		logical = &meta.DecimalType{Precision: int32(t.Precision), Scale: int32(t.Scale)}
		element.ConvertedType.Set(deprecated.Decimal)
		element.Precision.Set(int32(t.Precision))
		element.Scale.Set(int32(t.Scale))
	}
	element.LogicalType.Value = logical
	for converted, annotation := range annotations {
		if logical != nil && annotation.String() == logical.String() {
			element.ConvertedType.Set(converted)
		}
	}
	if !t.IsNested() {
		element.Type.Set(physical)
	}
	if physical == meta.FixedLenByteArray {
		element.TypeLength.Set(fixedLength)
	}
}

// fixedLength is the size of a UUID, and of a wide decimal outside Iceberg.
const fixedLength = 16
