package text

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Each function here returns a cell's value and whether it is known. A cell that
// cannot be read is not known, and leaves its error in the row.

// number returns the cell's text with a point as its decimal mark, and no other mark.
func (c *Cell) number() (string, bool) {
	text, known := c.scalar(false)
	if c.row.marks.isUsual() || !known || c.shape == jsonLiteral || c.shape == decoded {
		return text, known
	}
	grown, err := c.row.marks.appendPlain(c.row.scratch, text)
	return c.row.keep(grown), c.check(err)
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
	switch {
	case err != nil && c.shape == decoded:
		n, err = value.ParseWhole[T](text)
	case c.row.MayGroupByPoints && strings.HasSuffix(text, ".000") && hasGroups(text, '.'):
		err = errThousand
	}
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
	if err == nil && c.typ.Scale == 0 && c.shape != decoded && strings.ContainsAny(text, "eE") &&
		value.IsRounded(text) {
		err = value.ErrRounded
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
	if c.format == schema.ExcelDays {
		ticks -= excelDayZero
	}
	if m.IsInfinite() || err == nil && c.layout == nil && value.TimeOf(ticks, 6) != ticks {
		err = value.ErrRange
	}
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
	// A count since 1970 is already an instant.
	if c.format != "" && c.layout == nil && c.format != schema.ExcelDays && c.shape != decoded {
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
	case c.format == schema.ExcelDays:
		if text, known = c.number(); known {
			m, err = excelMoment(text)
		}
	case c.format == schema.EpochDays:
		var days int32
		days, err = value.ParseInt[int32](text)
		m.Seconds = value.Midnight(days)
	default:
		m, err = epoch(text, schema.EpochDigits[c.format], max(c.typ.Precision, 6))
	}
	return m, known && c.check(err)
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

// rawBytes is the format of bytes that are written as they are.
const rawBytes = "raw"

var errTranscoded = errors.New("raw bytes cannot stand in a file that has an encoding; export it in UTF-8, " +
	"or this column by HEX() with the format hex")

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

// bytesFormats has the format that a dialect gives bytes, if they are not escaped.
var bytesFormats = map[string]string{
	connector.PostgresDialect: schema.Hex, connector.PostgresCSVDialect: schema.Hex, connector.MySQLDialect: rawBytes,
}

// Bytes reads bytes, spelled with \xHH escapes or as their format says.
func Bytes(c *Cell) (string, bool) {
	text, known := c.scalar(true)
	if !known || c.shape == decoded {
		return text, known
	}
	var grown []byte
	var err error
	switch {
	case c.format == rawBytes && c.row.IsTranscoded && !isASCII(text):
		return "", c.fail(errTranscoded)
	case c.format == rawBytes:
		return text, true
	case c.format == schema.Base64:
		grown, err = base64.StdEncoding.AppendDecode(c.row.scratch, value.Raw(text))
	case c.format == schema.Hex || text == `\x`:
		grown, err = value.AppendFromHex(c.row.scratch, text)
	case c.format == schema.Python:
		grown, err = value.AppendFromPython(c.row.scratch, text)
	case c.format != schema.Escaped && !c.row.IsOwn && !c.check(value.CheckEscaped(text)):
		return "", false
	default:
		grown, err = value.AppendUnescaped(c.row.scratch, text)
	}
	return c.row.keep(grown), c.check(err)
}

// JSON reads a JSON value, and returns it as it was written, but for quotes around any bare NaN or infinity.
func JSON(c *Cell) (string, bool) {
	if c.shape >= jsonLiteral {
		return c.row.quoteNonFinite(c.text), true
	}
	text, known := c.scalar(false)
	if !known || !c.check(checkJSON(text)) {
		return "", false
	}
	return c.row.quoteNonFinite(text), true
}

// Absent reads whether the record lacks the field.
func Absent(c *Cell) (bool, bool) { return c.shape == absent, true }
