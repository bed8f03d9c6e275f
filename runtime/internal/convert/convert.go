// Package convert turns vectors of the type that a store has into vectors of the type that the spec declares.
// A value that would change on the way is an error of its row, except that floats take the nearest value.
package convert

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Report is told of a row that could not be converted.
type Report func(row int, err error)

// Converter converts one scalar column. It is not safe for concurrent use.
type Converter struct {
	from    schema.Type
	to      schema.Column
	convert func(dst, src column.Vector)

	base   int // the length of dst before this call
	report Report
	// mayTake is set if this call may take the memory of its source.
	mayTake bool
	row     *text.Row
	speller text.Writer
	wide    column.Fixed[int64]
	valid   *column.Bytes // the dictionary last found to be UTF-8
}

// New returns the converter from a stored type to a column's. In from, the
// Precision of a time or a duration is its digits of a second.
func New(from schema.Type, to schema.Column) (*Converter, error) {
	to.NotNull = false // whoever knows the whole column checks that
	c := &Converter{from: from, to: to}
	c.convert = c.choose()
	if c.convert == nil {
		hint := ""
		if from.IsInteger() && to.Type.IsMoment() {
			hint = "; if it counts from 1970, give it a format such as epoch_ms"
		}
		return nil, fmt.Errorf("column %q is stored as %s, which cannot be read as %s%s", to.Name, from, to.Type, hint)
	}
	c.row = text.NewRow([]*schema.Column{&c.to}, nil)
	return c, nil
}

// Append converts every row of src, and appends the result to dst. It reports a bad row by its position in dst, and
// that row then holds NULL or a meaningless value.
func (c *Converter) Append(dst, src column.Vector, report Report) {
	c.base, c.report, c.mayTake = dst.Len(), report, false
	c.convert(dst, src)
}

// Move is Append for a src that the caller owns, and whose values it needs no more. Values that need no conversion
// then change places with an empty dst, and are not copied.
func (c *Converter) Move(dst, src column.Vector, report Report) {
	c.base, c.report, c.mayTake = dst.Len(), report, dst.Len() == 0
	c.convert(dst, src)
}

func (c *Converter) choose() func(dst, src column.Vector) {
	from, to := c.from, c.to.Type
	isText := from.Kind == schema.String || from.Kind == schema.JSON || from.Kind == schema.Bytes
	switch {
	case to.IsNested():
		return nil
	case isText && to.Kind == schema.Bytes && c.to.Format == "":
		return c.copyAll
	case isText && to.Kind == schema.String && c.to.Nulls == nil:
		return c.copyText
	case from.Kind == schema.Bytes && to.Kind == schema.UUID:
		return c.uuids
	case isText && to.Kind == schema.IP && !c.to.HasSpelling():
		return c.addresses
	case isText, to.Kind == schema.String, from.IsNumber() && to.IsMoment() && c.to.Format != "":
		return c.throughText
	case len(c.to.Nulls) > 0 && c.to.Format == "" &&
		(from.IsInteger() && to.IsNumber() || from.Kind == schema.Date && to.Kind == schema.Date):
		return c.throughText
	case from.IsNumber() && to.IsNumber():
		return c.chooseNumeric()
	case from.Kind == to.Kind && (to.Kind == schema.Time || to.Kind == schema.Duration):
		return c.reticker(6)
	case from.IsTimestamp() && (from.Kind == to.Kind || to.Kind == schema.Timestamptz && c.to.Zone == ""):
		return c.reticker(to.Precision)
	case from.Equal(to):
		return c.copyAll
	case from.IsMoment() && to.IsMoment() && from.Kind != schema.Timestamptz:
		c.to.Format = ""
		return c.throughText
	}
	return nil
}

func (c *Converter) copyAll(dst, src column.Vector) {
	if c.mayTake {
		dst.Swap(src)
	} else {
		dst.AppendRange(src, 0, src.Len())
	}
}

func (c *Converter) fail(src column.Vector, row int, err error) {
	if !src.IsNull(row) {
		spelled := strings.Clone(c.speller.Spell(src, row, c.from))
		err = fmt.Errorf("column %s: cannot read %s as %s: %w", c.to.Name, value.Excerpt(spelled), c.to.Type, err)
		c.report(c.base+row, text.Unfit{Spelled: spelled, Err: err})
	}
}

var errNotUTF8 = errors.New("it is not UTF-8; declare the column bytes")

func (c *Converter) copyText(dst, src column.Vector) {
	defer c.copyAll(dst, src)
	texts := src.(*column.Bytes)
	if texts.Dict == nil && allUTF8(texts) {
		return
	}
	if texts.Dict != nil && (texts.Dict == c.valid || allUTF8(texts.Dict)) {
		c.valid = texts.Dict
		return
	}
	for row := range texts.Len() {
		if !utf8.ValidString(texts.At(row)) {
			c.fail(src, row, errNotUTF8)
		}
	}
}

// allUTF8 checks a flat vector's bytes at once, and then that no value starts inside a character.
func allUTF8(v *column.Bytes) bool {
	for _, end := range v.Ends {
		if end < len(v.Data) && !utf8.RuneStart(v.Data[end]) {
			return false
		}
	}
	return utf8.Valid(v.Data)
}

func (c *Converter) uuids(dst, src column.Vector) {
	for row := range src.Len() {
		var id value.UUID
		raw := src.(*column.Bytes).At(row)
		copy(id[:], raw)
		if len(raw) != len(id) {
			var err error
			if id, err = value.ParseUUID(raw); err != nil {
				c.fail(src, row, err)
			}
		}
		dst.(*column.Fixed[value.UUID]).Put(id, !src.IsNull(row))
	}
}

// addresses is throughText with a quick way for the texts that are addresses.
func (c *Converter) addresses(dst, src column.Vector) {
	texts, to := src.(*column.Bytes), dst.(*column.Fixed[value.IP])
	for row := range texts.Len() {
		if ip, err := value.ParseIP(texts.At(row)); err == nil && !texts.IsNull(row) {
			to.Append(ip)
		} else {
			c.spellAndRead(dst, src, row, row+1)
		}
	}
}

// throughText is the general way: it spells each value, and reads that as the text formats would.
func (c *Converter) throughText(dst, src column.Vector) { c.spellAndRead(dst, src, 0, src.Len()) }

func (c *Converter) spellAndRead(dst, src column.Vector, from, to int) {
	cell := c.row.At(0)
	for row := from; row < to; row++ {
		if src.IsNull(row) {
			dst.AppendNull()
			continue
		}
		spelled := c.speller.Spell(src, row, c.from)
		if !utf8.ValidString(spelled) {
			c.fail(src, row, errNotUTF8)
		}
		c.row.Begin()
		switch {
		case spelled == "":
			cell.SetQuoted(spelled)
		// A float's exponent hides no digits.
		case c.from.IsFloat() && c.to.Type.Kind == schema.Decimal && c.to.Nulls == nil:
			cell.SetDecoded(spelled)
		default:
			cell.SetBare(spelled)
		}
		cell.AppendTo(dst)
		if c.row.Err() != nil {
			c.report(c.base+row, text.Unfit{Spelled: strings.Clone(spelled), Err: c.row.Err()})
		}
	}
}

func (c *Converter) reticker(digits int) func(dst, src column.Vector) {
	from, isTime := c.from.Precision, c.to.Type.Kind == schema.Time
	isTimestamp := c.from.IsTimestamp()
	if !isTimestamp {
		c.from = schema.Of(schema.Int64) // for messages, which cannot spell other units
	}
	if from == digits && !isTime {
		return c.copyAll
	}
	return func(dst, src column.Vector) {
		mapValues(c, dst, src, src.(*column.Fixed[int64]), func(ticks int64) (int64, error) {
			if isTimestamp {
				return value.MomentOf(ticks, from).Timestamp(digits)
			}
			ticks, err := value.Recount(ticks, from, digits)
			if err == nil && isTime && value.TimeOf(ticks, digits) != ticks {
				err = value.ErrRange
			}
			return ticks, err
		})
	}
}

// mapValues appends change(value) for each of values, which correspond to the rows of src.
func mapValues[From, To any](
	c *Converter, dst, src column.Vector, values *column.Fixed[From], change func(From) (To, error),
) {
	to := dst.(*column.Fixed[To])
	for row, from := range values.Values {
		changed, err := change(from)
		if err != nil {
			c.fail(src, row, err)
		}
		to.Put(changed, !src.IsNull(row))
	}
}

func narrowFloat(f float64) (float32, error) {
	if math.IsInf(float64(float32(f)), 0) && !math.IsInf(f, 0) {
		return 0, value.ErrRange
	}
	return float32(f), nil
}
