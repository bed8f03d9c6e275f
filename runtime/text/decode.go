package text

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Each function here returns a cell's value and whether it is known. A cell that
// cannot be read is not known, and leaves its error in the row.

var errPoint = errors.New("it has a point, and decimal_mark is a comma (thousands separators are not read)")

// number returns the cell's text with a point as its decimal mark.
func (c *Cell) number() (string, bool) {
	text, known := c.scalar(false)
	if !c.row.comma || !known || c.shape == jsonLiteral {
		return text, known
	}
	if strings.Contains(text, ".") {
		return "", c.fail(errPoint)
	}
	whole, fraction, found := strings.Cut(text, ",")
	if !found {
		return text, true
	}
	return c.row.keep(append(append(append(c.row.scratch, whole...), '.'), fraction...)), true
}

// keep adopts grown, which is r.scratch with a string appended, and returns that string.
func (r *Row) keep(grown []byte) string {
	text := value.View(grown[len(r.scratch):])
	r.scratch = grown
	return text
}

// String reads a string.
func String(c *Cell) (string, bool) {
	if text, ok := c.usual(); ok {
		return text, true
	}
	return c.scalar(true)
}

// Int reads an integer.
func Int[T value.Integer](c *Cell) (T, bool) {
	text, known := c.usual()
	if !known {
		if text, known = c.number(); !known {
			return 0, false
		}
	}
	n, err := value.ParseInt[T](text)
	return n, c.check(err)
}

// Float reads a float.
func Float[T value.Float](c *Cell) (T, bool) {
	text, known := c.usual()
	if !known {
		if text, known = c.number(); !known {
			return 0, false
		}
	}
	f, err := value.ParseFloat[T](text)
	return f, c.check(err)
}

// Decimal reads a decimal.
func Decimal(c *Cell) (d value.Decimal, known bool) {
	text, known := c.number()
	if !known {
		return d, false
	}
	var err error
	if c.format == schema.Base64 && c.shape != decoded && c.shape != jsonLiteral {
		text, err = Unscaled(text, c.typ.Scale)
	}
	if err == nil {
		d, err = value.ParseDecimal(text, c.typ.Precision, c.typ.Scale)
	}
	return d, c.check(err)
}

// Unscaled spells a decimal whose digits are a big-endian two's complement integer, in base64.
func Unscaled(encoded string, scale int) (string, error) {
	raw, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(raw) == 0 {
		return "", errors.New("it is not a number in base64")
	}
	digits, fits := value.DecimalOfBigEndian(raw)
	if !fits {
		return "", value.ErrRange
	}
	return fmt.Sprintf("%se%d", value.AppendDecimal(nil, digits, 0), -scale), nil
}

func parsed[T any](c *Cell, parse func(string) (T, error)) (result T, known bool) {
	text, known := c.scalar(false)
	if !known {
		return result, false
	}
	result, err := parse(text)
	return result, c.check(err)
}

// Bool reads a boolean.
func Bool(c *Cell) (bool, bool) { return parsed(c, value.ParseBool) }

// UUID reads a UUID.
func UUID(c *Cell) (value.UUID, bool) { return parsed(c, value.ParseUUID) }

// IP reads an address.
func IP(c *Cell) (value.IP, bool) { return parsed(c, value.ParseIP) }

// CIDR reads a network.
func CIDR(c *Cell) (value.CIDR, bool) { return parsed(c, value.ParseCIDR) }

// Time reads a time of day.
func Time(c *Cell) (int64, bool) {
	if c.format == "" || c.shape == decoded {
		return parsed(c, value.ParseTime)
	}
	m, known := c.moment()
	ticks, err := m.Timestamp(6)
	return value.TimeOf(ticks, 6), known && c.check(err)
}

// Duration reads a duration.
func Duration(c *Cell) (int64, bool) { return parsed(c, value.ParseDuration) }

// Date reads a date.
func Date(c *Cell) (int32, bool) {
	m, known := c.moment()
	days, err := m.Date()
	return days, known && c.check(err)
}

// Timestamp reads a timestamp.
func Timestamp(c *Cell) (int64, bool) {
	if text, ok := c.usual(); ok {
		if ticks, ok := c.days.Quick(text, c.typ.Precision); ok {
			return ticks, true
		}
	}
	m, known := c.moment()
	ticks, err := m.Timestamp(c.typ.Precision)
	return ticks, known && c.check(err)
}

// Timestamptz reads a timestamptz.
func Timestamptz(c *Cell) (int64, bool) {
	if text, ok := c.usual(); ok {
		if ticks, ok := c.days.Quick(strings.TrimSuffix(text, "Z"), c.typ.Precision); ok {
			return ticks, true
		}
	}
	m, known := c.moment()
	zone := c.zone
	if c.format != "" && c.layout == nil && c.shape != decoded { // a count since 1970 is an instant already
		zone = nil
	}
	ticks, err := m.Instant(c.typ.Precision, zone)
	return ticks, known && c.check(err)
}

func (c *Cell) moment() (m value.Moment, known bool) {
	text, known := c.scalar(false)
	if !known {
		return m, false
	}
	var err error
	switch {
	case c.format == "" || c.shape == decoded:
		m, err = value.ParseMoment(text)
	case c.layout != nil:
		m, err = c.layout.Parse(text)
	case c.format == schema.EpochDays:
		var days int32
		days, err = value.ParseInt[int32](text)
		m.Seconds = value.Midnight(days)
	default:
		m, err = epoch(text, schema.EpochDigits[c.format], max(c.typ.Precision, 6))
	}
	return m, c.check(err)
}

// epoch reads a count of ticks since 1970, which may have a fraction down to finest digits of a second.
func epoch(text string, digits, finest int) (value.Moment, error) {
	finest = max(finest, digits)
	count, err := value.ParseDecimal(text, value.MaxPrecision, finest-digits)
	ticks, fits := value.FitDecimal[int64](count)
	if err == nil && !fits {
		err = value.ErrRange
	}
	return value.MomentOf(ticks, finest), err
}

// Bytes reads bytes, spelled with \xHH escapes or in base64.
func Bytes(c *Cell) (string, bool) {
	text, known := c.scalar(true)
	if !known || c.shape == decoded {
		return text, known
	}
	var grown []byte
	var err error
	if c.format == schema.Base64 {
		grown, err = base64.StdEncoding.AppendDecode(c.row.scratch, value.Raw(text))
	} else {
		grown, err = value.AppendUnescaped(c.row.scratch, text)
	}
	return c.row.keep(grown), c.check(err)
}

// JSON reads a JSON value, and returns it as it was written.
func JSON(c *Cell) (string, bool) {
	if c.shape >= jsonLiteral {
		return c.text, true
	}
	text, known := c.scalar(false)
	return text, known && c.check(checkJSON(text))
}

// Absent reads whether the record lacks the field.
func Absent(c *Cell) (bool, bool) { return c.shape == absent, true }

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
