package avro

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/format/internal/hybrid"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// datum is Avro that is being read. After its first fault it reads as zeros.
type datum struct {
	rest []byte
	err  error
	// spare is how many more values may be read. Some values take no bytes, so the data's length does not bound their
	// number.
	spare int
	// calendar, unless it is nil, is the calendar of the dates and instants. unknown is the error for a value that
	// cannot be converted to the Gregorian calendar.
	calendar *hybrid.Calendar
	unknown  error
}

var (
	errShort   = errors.New("it ends too soon, or is not Avro of its schema")
	errTooMany = errors.New("it nests too deeply, or has too many empty values or long names for its size")
)

func (d *datum) start(encoded []byte) {
	const valuesOfByte, leastValues = 16, 1 << 16
	*d = datum{rest: encoded, spare: valuesOfByte*len(encoded) + leastValues}
}

func (d *datum) fail(err error) { d.rest, d.err = nil, cmp.Or(d.err, err) }

func (d *datum) long() int64 {
	n, size := binary.Varint(d.rest)
	if size <= 0 {
		d.fail(errShort)
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

func (d *datum) take(size int64) (taken []byte) {
	if size < 0 || size > int64(len(d.rest)) {
		d.fail(errShort)
		return make([]byte, 8)
	}
	taken, d.rest = d.rest[:size], d.rest[size:]
	return taken
}

// index reads which of count choices follows.
func (d *datum) index(count int) (int, bool) {
	at := d.long()
	if at < 0 || at >= int64(count) {
		d.fail(errShort)
	}
	return int(at), d.err == nil
}

// name returns the name of a field or a symbol. A long name counts as several values, because one byte of input, or
// none, can produce it.
func (d *datum) name(n *node, at int) string {
	const bytesOfValue = 64
	d.spare -= len(n.names[at]) / bytesOfValue
	if d.spare < 0 {
		d.fail(errTooMany)
		return ""
	}
	return n.names[at]
}

var nothing = &node{kind: null}

// branch returns the type of the value that is next.
func (d *datum) branch(n *node, depth int) *node {
	d.spare--
	if d.spare < 0 || depth > text.MaxDepth {
		d.fail(errTooMany)
	}
	if n.kind == union {
		if at, ok := d.index(len(n.parts)); ok {
			return n.parts[at]
		}
	}
	if d.err != nil {
		return nothing
	}
	return n
}

// items calls read for each item of an array or a map.
func (d *datum) items(read func()) {
	for count := d.long(); count != 0; count = d.long() {
		if count < 0 {
			count = -count
			d.long() // the block's size
		}
		for ; count > 0 && d.err == nil; count-- {
			read()
		}
	}
}

// raw reads a scalar that is no varint.
func (d *datum) raw(n *node) []byte {
	switch n.kind {
	case boolean:
		return d.take(1)
	case float:
		return d.take(4)
	case double:
		return d.take(8)
	case fixed:
		return d.take(int64(n.size))
	}
	return d.take(d.long())
}

func (d *datum) skip(n *node, depth int) {
	n = d.branch(n, depth)
	switch n.kind {
	case null:
	case integer, enum:
		d.long()
	case record:
		for _, field := range n.parts {
			d.skip(field, depth+1)
		}
	case array, mapping:
		d.items(func() {
			if n.kind == mapping {
				d.take(d.long())
			}
			d.skip(n.parts[0], depth+1)
		})
	default:
		d.raw(n)
	}
}

func (d *datum) text() string {
	encoded := d.take(d.long())
	if !utf8.Valid(encoded) {
		d.fail(errors.New("it has a string that is not UTF-8"))
	}
	return value.View(encoded)
}

// appendScalar appends the plain text of a value, or its bytes. If isCounted is set, a time stays a number.
func (d *datum) appendScalar(dst []byte, n *node, isCounted bool) []byte {
	switch n.kind {
	case integer:
		return d.appendCount(dst, n, isCounted)
	case str:
		return append(dst, d.text()...)
	case enum:
		if at, ok := d.index(len(n.names)); ok {
			return append(dst, d.name(n, at)...)
		}
		return dst
	}
	switch raw := d.raw(n); {
	case d.err != nil:
		return dst
	case n.kind == boolean:
		return strconv.AppendBool(dst, raw[0] != 0)
	case n.kind == float:
		return value.AppendFloat(dst, float64(math.Float32frombits(binary.LittleEndian.Uint32(raw))))
	case n.kind == double:
		return value.AppendFloat(dst, math.Float64frombits(binary.LittleEndian.Uint64(raw)))
	case n.logical == "uuid":
		return value.AppendUUID(dst, value.UUID(raw))
	case n.logical == "decimal":
		digits, fits := value.DecimalOfBigEndian(raw)
		if !fits || n.scale > value.MaxPrecision {
			d.fail(fmt.Errorf("it has a decimal of more than %d digits", value.MaxPrecision))
			return dst
		}
		return value.AppendDecimal(dst, digits, n.scale)
	default:
		return append(dst, raw...)
	}
}

func (d *datum) appendCount(dst []byte, n *node, isCounted bool) []byte {
	switch count := d.long(); {
	case n.logical == "" || isCounted:
		return strconv.AppendInt(dst, count, 10)
	case n.logical == "date" && count == int64(int32(count)):
		return value.AppendDate(dst, rebased(d, int32(count), schema.Of(schema.Date)))
	case strings.HasPrefix(n.logical, "timestamp"):
		return value.AppendInstant(dst, rebased(d, count, schema.TimestamptzOf(n.digits())), n.digits())
	case strings.HasPrefix(n.logical, "local-timestamp"):
		return value.AppendTimestamp(dst, count, n.digits())
	case n.logical == "time-millis" && count == int64(int32(count)):
		return value.AppendDuration(dst, 1000*count)
	case n.logical == "time-micros":
		return value.AppendDuration(dst, count)
	default:
		return strconv.AppendInt(dst, count, 10)
	}
}

// rebased returns a date or an instant in our calendar.
func rebased[T int32 | int64](d *datum, count T, t schema.Type) T {
	if d.calendar == nil || t.Precision == 9 {
		return count
	}
	one := &column.Fixed[T]{Values: []T{count}}
	d.calendar.Rebase(one, t, hybrid.ToGregorian, func(_ int, err error) { d.unknown = err })
	return one.Values[0]
}

// isBinary reports whether appendScalar gives bytes that need not be text.
func (n *node) isBinary() bool {
	return (n.kind == blob || n.kind == fixed) && n.logical != "uuid" && n.logical != "decimal"
}

// appendJSON appends a value whose branch has been read, as the text formats spell it.
func (d *datum) appendJSON(dst []byte, n *node, depth int) []byte {
	opener, start := byte('{'), len(dst)
	member := func(name string, of *node) {
		if n.kind != array {
			dst = append(text.AppendJSONString(dst, name), ':')
		}
		dst = append(d.appendJSON(dst, d.branch(of, depth+1), depth+1), ',')
	}
	switch n.kind {
	case null:
		return append(dst, "null"...)
	case record:
		dst = append(dst, opener)
		for i, field := range n.parts {
			member(d.name(n, i), field)
		}
	case mapping:
		dst = append(dst, opener)
		d.items(func() { member(d.text(), n.parts[0]) })
	case array:
		opener = '['
		dst = append(dst, opener)
		d.items(func() { member("", n.parts[0]) })
	default:
		return d.appendJSONScalar(dst, n)
	}
	if len(dst) > start+1 {
		dst = dst[:len(dst)-1]
	}
	return append(dst, opener+2) // in ASCII, for both brackets
}

func (d *datum) appendJSONScalar(dst []byte, n *node) []byte {
	grown := d.appendScalar(dst, n, false)
	spelled := grown[len(dst):]
	isNumber := n.kind == integer && n.logical == "" || n.logical == "decimal" || n.kind == float || n.kind == double
	// NaN and the infinities are not JSON numbers.
	if n.kind == boolean || isNumber && len(spelled) > 0 && spelled[len(spelled)-1] <= '9' {
		return grown
	} else if n.isBinary() {
		return text.AppendJSONString(dst, value.View(value.AppendEscaped(nil, value.View(spelled))))
	}
	return text.AppendJSONString(dst, string(spelled))
}
