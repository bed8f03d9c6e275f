package avro

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// encoder writes a table's rows as records. It is safe for concurrent use.
type encoder struct {
	schema  string
	vectors []int
	fields  []appender
	// records counts the schema's record types, each of which needs a name.
	records int
}

// appender appends a row of a vector.
type appender func(dst []byte, v column.Vector, row int) []byte

type object = map[string]any

func newEncoder(table *schema.Table) *encoder {
	e, fields := new(encoder), []object{}
	for i, c := range table.InFiles() {
		field, appendField := e.field(c.Path()[0], c.Type, c.NotNull)
		fields, e.vectors, e.fields = append(fields, field), append(e.vectors, i), append(e.fields, appendField)
	}
	// Maps, lists and scalars always marshal.
	encoded, _ := json.Marshal(object{"type": "record", "name": "Row", "fields": fields})
	e.schema = string(encoded)
	return e
}

func (e *encoder) append(dst []byte, vectors []column.Vector, row int) []byte {
	for i, appendField := range e.fields {
		dst = appendField(dst, vectors[e.vectors[i]], row)
	}
	return dst
}

// field describes a field. A nullable field gets the default null, so that adding it is a compatible change.
func (e *encoder) field(name string, t schema.Type, notNull bool) (object, appender) {
	if notNull {
		spelled, appendValue := e.required(t)
		return object{"name": name, "type": spelled}, appendValue
	}
	spelled, appendValue := e.optional(t)
	return object{"name": name, "type": spelled, "default": nil}, appendValue
}

func (e *encoder) optional(t schema.Type) (any, appender) {
	spelled, appendValue := e.required(t)
	return []any{"null", spelled}, func(dst []byte, v column.Vector, row int) []byte {
		if v.IsNull(row) {
			return binary.AppendVarint(dst, 0)
		}
		return appendValue(binary.AppendVarint(dst, 1), v, row)
	}
}

func of[T any](appendValue func([]byte, T) []byte) appender {
	return func(dst []byte, v column.Vector, row int) []byte {
		return appendValue(dst, v.(*column.Fixed[T]).At(row))
	}
}

func appendLong[T value.Integer](dst []byte, n T) []byte { return binary.AppendVarint(dst, int64(n)) }

func appendBytes(dst []byte, s string) []byte { return append(appendLong(dst, int64(len(s))), s...) }

// appendDecimal leaves out the leading bytes that only repeat the sign.
func appendDecimal(dst []byte, d value.Decimal) []byte {
	var buffer [16]byte
	raw := d.AppendBigEndian(buffer[:0])
	for len(raw) > 1 && raw[0] == byte(int8(raw[1])>>7) {
		raw = raw[1:]
	}
	return appendBytes(dst, value.View(raw))
}

func logical(plain, name string) object { return object{"type": plain, "logicalType": name} }

func decimal(precision, scale int) object {
	return object{"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale}
}

var scalars = map[schema.Kind]struct {
	spelled any
	append  appender
}{
	schema.Bool: {"boolean", of(func(dst []byte, b bool) []byte { return append(dst, byte(value.IntFromBool(b))) })},
	schema.Int8: {"int", of(appendLong[int8])}, schema.Int16: {"int", of(appendLong[int16])},
	schema.Int32: {"int", of(appendLong[int32])},
	schema.Uint8: {"int", of(appendLong[uint8])}, schema.Uint16: {"int", of(appendLong[uint16])},
	schema.Uint32: {"long", of(appendLong[uint32])}, schema.Int64: {"long", of(appendLong[int64])},
	schema.Uint64: {
		decimal(20, 0), of(func(dst []byte, n uint64) []byte { return appendDecimal(dst, value.Decimal{Lo: n}) }),
	},
	schema.Float32: {
		"float",
		of(func(dst []byte, f float32) []byte { return binary.LittleEndian.AppendUint32(dst, math.Float32bits(f)) }),
	},
	schema.Float64: {
		"double",
		of(func(dst []byte, f float64) []byte { return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f)) }),
	},
	schema.Date: {logical("int", "date"), of(appendLong[int32])},
	schema.Time: {logical("long", "time-micros"), of(appendLong[int64])},
}

func (e *encoder) required(t schema.Type) (any, appender) {
	switch scalar, isScalar := scalars[t.Kind]; {
	case isScalar:
		return scalar.spelled, scalar.append
	case t.IsNested():
		return e.nested(t)
	case t.Kind == schema.Decimal:
		return decimal(t.Precision, t.Scale), of(appendDecimal)
	case t.IsTimestamp():
		name := map[schema.Kind]string{schema.Timestamp: "local-"}[t.Kind] + "timestamp-" +
			[]string{"millis", "millis", "micros", "nanos"}[t.Precision/3]
		if t.Precision == 0 {
			return logical("long", name), of(func(dst []byte, at int64) []byte {
				return appendLong(dst, value.Uptick(at, value.DigitChange{From: 0, To: 3}))
			})
		}
		return logical("long", name), of(appendLong[int64])
	}
	if t.Kind == schema.UUID {
		return logical("string", "uuid"), spelling(t)
	}
	return cmp.Or(map[schema.Kind]string{schema.Bytes: "bytes"}[t.Kind], "string"), spelling(t)
}

// spelling appends the text of a value.
func spelling(t schema.Type) appender {
	return func(dst []byte, v column.Vector, row int) []byte {
		if texts, isText := v.(*column.Bytes); isText {
			return appendBytes(dst, texts.At(row))
		}
		return appendBytes(dst, new(text.Writer).Spell(v, row, t))
	}
}

func (e *encoder) nested(t schema.Type) (any, appender) {
	if t.Kind == schema.Struct {
		e.records++
		name, fields, appenders := fmt.Sprint("Struct", e.records), []object{}, []appender{}
		for _, part := range t.Fields {
			field, appendField := e.field(part.Name, part.Type, false)
			fields, appenders = append(fields, field), append(appenders, appendField)
		}
		return object{"type": "record", "name": name, "fields": fields}, structAppender(appenders...)
	}
	spelled, appendItem := e.optional(t.Fields[len(t.Fields)-1].Type)
	whole := object{"type": "array", "items": spelled}
	if t.Kind == schema.Map {
		whole, appendItem = object{
			"type": "map", "values": spelled,
		}, structAppender(keySpelling(t.Fields[0].Type), appendItem)
	}
	return whole, func(dst []byte, v column.Vector, row int) []byte {
		list := v.(column.ListVector)
		from, to := list.Span(row)
		if to > from {
			dst = appendLong(dst, int64(to-from))
		}
		for ; from < to; from++ {
			dst = appendItem(dst, list.Child(), from)
		}
		return append(dst, 0)
	}
}

// keySpelling is spelling for the key of a map, which must be text.
func keySpelling(t schema.Type) appender {
	if t.Kind != schema.Bytes {
		return spelling(t)
	}
	return func(dst []byte, v column.Vector, row int) []byte {
		return appendBytes(dst, value.View(value.AppendEscaped(nil, v.(*column.Bytes).At(row))))
	}
}

// structAppender appends the fields of a struct.
func structAppender(fields ...appender) appender {
	return func(dst []byte, v column.Vector, row int) []byte {
		for i, field := range v.(column.Set).Vectors() {
			dst = fields[i](dst, field, row)
		}
		return dst
	}
}
