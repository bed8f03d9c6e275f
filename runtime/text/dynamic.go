package text

import (
	"github.com/lookupgen/lookupgen/internal/csvtext"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// AppendTo reads a cell into a vector of its type. It is for values that come
// one by one, as from a server; the generated decoders know each type beforehand.
func (c *Cell) AppendTo(v column.Vector) {
	if !c.typ.IsNested() {
		scalars[c.typ.Kind].read(c, v)
		return
	}
	open := c.Items
	if c.typ.Kind == schema.Struct {
		open = c.Struct
	}
	cells, known := open()
	list, isList := v.(column.ListVector)
	switch {
	case !known:
		v.AppendNull()
	case !isList:
		cells.appendStruct(v)
	default:
		for cells.Next() {
			if c.typ.Kind == schema.Map {
				cells.appendStruct(list.Child())
			} else {
				cells.Cell().AppendTo(list.Child())
			}
		}
		list.EndAt(list.Child().Len(), true)
	}
}

func (f *Fields) appendStruct(v column.Vector) {
	for _, field := range v.(column.Set).Vectors() {
		f.Cell().AppendTo(field)
	}
	v.(column.StructVector).Extend(1)
}

// scalarCodec reads and writes one kind through the Vector interface.
type scalarCodec struct {
	read  func(*Cell, column.Vector)
	write func(w *Writer, v column.Vector, row int, t schema.Type)
}

func fixedCodec[T any](read func(*Cell) (T, bool), write func(*Writer, *column.Fixed[T], int)) scalarCodec {
	return sizedCodec(read, func(w *Writer, v *column.Fixed[T], row, _ int) { write(w, v, row) })
}

// sizedCodec is for the kinds whose writers take a scale or digits.
func sizedCodec[T any](read func(*Cell) (T, bool), write func(*Writer, *column.Fixed[T], int, int)) scalarCodec {
	return scalarCodec{
		read: func(c *Cell, v column.Vector) { v.(*column.Fixed[T]).Put(read(c)) },
		write: func(w *Writer, v column.Vector, row int, t schema.Type) {
			size := t.Precision
			if t.Kind == schema.Decimal {
				size = t.Scale
			}
			write(w, v.(*column.Fixed[T]), row, size)
		},
	}
}

func bytesCodec(read func(*Cell) (string, bool), write func(*Writer, *column.Bytes, int)) scalarCodec {
	return scalarCodec{
		read:  func(c *Cell, v column.Vector) { v.(*column.Bytes).Put(read(c)) },
		write: func(w *Writer, v column.Vector, row int, _ schema.Type) { write(w, v.(*column.Bytes), row) },
	}
}

var scalars = [...]scalarCodec{
	schema.Bool:        fixedCodec(Bool, PutBool),
	schema.Int8:        fixedCodec(Int[int8], PutInt[int8]),
	schema.Int16:       fixedCodec(Int[int16], PutInt[int16]),
	schema.Int32:       fixedCodec(Int[int32], PutInt[int32]),
	schema.Int64:       fixedCodec(Int[int64], PutInt[int64]),
	schema.Uint8:       fixedCodec(Int[uint8], PutInt[uint8]),
	schema.Uint16:      fixedCodec(Int[uint16], PutInt[uint16]),
	schema.Uint32:      fixedCodec(Int[uint32], PutInt[uint32]),
	schema.Uint64:      fixedCodec(Int[uint64], PutInt[uint64]),
	schema.Float32:     fixedCodec(Float[float32], PutFloat[float32]),
	schema.Float64:     fixedCodec(Float[float64], PutFloat[float64]),
	schema.Decimal:     sizedCodec(Decimal, PutDecimal),
	schema.String:      bytesCodec(String, PutString),
	schema.Bytes:       bytesCodec(Bytes, PutBytes),
	schema.Date:        fixedCodec(Date, PutDate),
	schema.Time:        fixedCodec(Time, PutTime),
	schema.Timestamp:   sizedCodec(Timestamp, PutTimestamp),
	schema.Timestamptz: sizedCodec(Timestamptz, PutTimestamptz),
	schema.Duration:    fixedCodec(Duration, PutDuration),
	schema.UUID:        fixedCodec(UUID, PutUUID),
	schema.IP:          fixedCodec(IP, PutIP),
	schema.CIDR:        fixedCodec(CIDR, PutCIDR),
	schema.JSON:        bytesCodec(JSON, PutJSON),
}

// Put writes a row of a vector of any type. It is for the rare value, as the
// generated encoders know each type beforehand.
func Put(w *Writer, v column.Vector, row int, t schema.Type) {
	switch t.Kind {
	case schema.List:
		if list := v.(column.ListVector); w.Open('[', v.IsNull(row)) {
			for at, end := list.Span(row); at < end; at++ {
				Put(w, list.Child(), at, t.Element())
			}
			w.Close(']')
		}
	case schema.Map:
		if list := v.(column.ListVector); w.Open('{', v.IsNull(row)) {
			entry := list.Child().(column.Set).Vectors()
			for at, end := list.Span(row); at < end; at++ {
				start := len(w.Buffer)
				Put(w, entry[0], at, t.Fields[0].Type)
				w.Colon(start)
				Put(w, entry[1], at, t.Fields[1].Type)
			}
			w.Close('}')
		}
	case schema.Struct:
		if w.Open('{', v.IsNull(row)) {
			putFields(w, v.(column.Set).Vectors(), row, t.Fields)
		}
	default:
		scalars[t.Kind].write(w, v, row, t)
	}
}

func putFields(w *Writer, vectors []column.Vector, row int, fields []schema.Field) {
	for i, field := range fields {
		w.Buffer = append(AppendJSONString(w.Buffer, field.Name), ':')
		Put(w, vectors[i], row, field.Type)
	}
	w.Close('}')
}

// RowJSON returns a row of a table as a JSON object, for a reject or a message.
func RowJSON(columns []*schema.Column, vectors []column.Vector, row int) string {
	var fields []schema.Field
	var shown []column.Vector
	for i, c := range columns {
		if c.Meta != schema.Absence {
			fields, shown = append(fields, schema.Field{Name: c.Name, Type: c.Type}), append(shown, vectors[i])
		}
	}
	w := NewWriter(nil, nil)
	w.Open('{', false)
	putFields(w, shown, row, fields)
	return string(w.Buffer[:len(w.Buffer)-1])
}

// Spell returns a value that is not NULL as its plain text, or if it is nested, as JSON. The text is valid until w is
// used again.
func (w *Writer) Spell(v column.Vector, row int, t schema.Type) string {
	if text, isText := v.(*column.Bytes); isText {
		return text.At(row)
	}
	w.Buffer, w.csv = w.Buffer[:0], unseparated
	if t.IsNested() {
		w.csv = nil
	}
	Put(w, v, row, t)
	return value.View(w.Buffer[:len(w.Buffer)-1])
}

// unseparated has a separator that is in no number, time or address.
var unseparated = NewDialect(csvtext.Of(nil, '\n'), nil, nil)
