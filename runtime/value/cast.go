package value

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
)

// IntFromDecimal rounds d half away from zero, or fails if the result does not fit.
func IntFromDecimal[T Integer](e *Eval, d Decimal, scale Scale) T {
	to, fits := FitDecimal[T](d.roundedOver(powers[scale]))
	if !fits {
		e.Failf("%s does not fit %T", AppendDecimal(nil, d, scale), to)
	}
	return to
}

// FloatFromDecimal returns the float nearest to d.
func FloatFromDecimal[T Float](d Decimal, scale Scale) T {
	if digits, fits := FitDecimal[int64](d); fits && bitSize[T]() == 64 && magnitude(digits) < 1<<53 &&
		scale < len(powers64) {
		return T(float64(digits) / float64(powers64[scale]))
	}
	var buffer [MaxPrecision + 4]byte
	f, _ := strconv.ParseFloat(View(AppendDecimal(buffer[:0], d, scale)), bitSize[T]())
	return T(f)
}

// DecimalFromFloat rounds f to scale, half away from zero.
func DecimalFromFloat(e *Eval, f float64, precision Precision, scale Scale) Decimal {
	size := math.Round(math.Abs(f) * math.Pow10(scale))
	if size >= 1<<53 { // the product has lost digits, and the float's own text has not
		var buffer [32]byte
		return DecimalFromText(e, View(AppendFloat(buffer[:0], f)), precision, scale)
	}
	d := Decimal{Lo: uint64(size)}
	if math.IsNaN(size) || !d.fits(precision) {
		e.Failf("%v does not fit decimal(%d,%d)", f, precision, scale)
		return Decimal{}
	}
	return d.withSign(f < 0)
}

func castFailed(e *Eval, s, typeName string, err error) {
	if err != nil {
		e.Failf("cannot cast %s to %s: %v", Excerpt(s), typeName, err)
	}
}

// IntFromText casts text to an integer, rounding half away from zero.
func IntFromText[T Integer](e *Eval, s string) T {
	d, _, err := scanDecimal(strings.TrimSpace(s), MaxPrecision, 0)
	castFailed(e, s, "an integer", err)
	return IntFromDecimal[T](e, d, 0)
}

// DecimalFromText casts text to a decimal, rounding half away from zero.
func DecimalFromText(e *Eval, s string, precision Precision, scale Scale) Decimal {
	d, _, err := scanDecimal(strings.TrimSpace(s), precision, scale)
	castFailed(e, s, "a decimal", err)
	return d
}

// FloatFromText casts text to the nearest float.
func FloatFromText[T Float](e *Eval, s string) T {
	return fromText(e, s, "a float", ParseFloat[T])
}

// BoolFromText casts text to a boolean.
func BoolFromText(e *Eval, s string) bool { return fromText(e, s, "bool", ParseBool) }

// TimeFromText casts text to a time of day.
func TimeFromText(e *Eval, s string) int64 { return fromText(e, s, "time", ParseTime) }

// DurationFromText casts text to a duration.
func DurationFromText(e *Eval, s string) int64 { return fromText(e, s, "duration", ParseDuration) }

// UUIDFromText casts text to a UUID.
func UUIDFromText(e *Eval, s string) UUID { return fromText(e, s, "uuid", ParseUUID) }

// IPFromText casts text to an address.
func IPFromText(e *Eval, s string) IP { return fromText(e, s, "ip", ParseIP) }

// CIDRFromText casts text to a network.
func CIDRFromText(e *Eval, s string) CIDR { return fromText(e, s, "cidr", ParseCIDR) }

func fromText[T any](e *Eval, s, typeName string, parse func(string) (T, error)) T {
	parsed, err := parse(strings.TrimSpace(s))
	castFailed(e, s, typeName, err)
	return parsed
}

// DateFromText casts text to a date, dropping any time of day.
func DateFromText(e *Eval, s string) int32 {
	days, err := fromText(e, s, "date", ParseMoment).day()
	castFailed(e, s, "date", err)
	return days
}

// TimestampFromText casts text to a timestamp, dropping digits past its own. An
// offset counts only if zoned is set.
func TimestampFromText(e *Eval, s string, digits Digits, zoned bool) int64 {
	m := fromText(e, s, "timestamp", ParseMoment)
	if !m.isEndOfTime() {
		m = m.cutTo(digits)
	}
	if !zoned {
		m.Offset = 0
	}
	ticks, err := m.Instant(digits, nil)
	castFailed(e, s, "timestamp", err)
	return ticks
}

// BytesFromText casts text, with \xHH escapes, to bytes.
func BytesFromText(e *Eval, s string) string {
	grown, err := AppendUnescaped(e.scratch, s)
	castFailed(e, s, "bytes", err)
	return e.keep(grown)
}

// JSONFromText casts text, which must be JSON, to json.
func JSONFromText(e *Eval, s string) string {
	if !json.Valid(Raw(s)) {
		castFailed(e, s, "json", errSyntax)
	}
	return s
}

// TextFromBool returns true or false.
func TextFromBool(b bool) string { return strconv.FormatBool(b) }

// TextFromInt returns a in decimal.
func TextFromInt[T Integer](e *Eval, a T) string { return e.keep(AppendInt(e.scratch, a)) }

// TextFromFloat returns the shortest text that reads back as a.
func TextFromFloat[T Float](e *Eval, a T) string {
	switch f := float64(a); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	}
	return e.keep(AppendFloat(e.scratch, a))
}

// TextFromDecimal returns d with all the places of its scale.
func TextFromDecimal(e *Eval, d Decimal, scale Scale) string {
	return e.keep(AppendDecimal(e.scratch, d, scale))
}

// TextFromBytes returns b with \xHH for what is not printable ASCII.
func TextFromBytes(e *Eval, b string) string { return e.keep(appendBlob(e.scratch, b)) }

// TextFromDate returns a date like 2026-04-03.
func TextFromDate(e *Eval, days int32) string { return e.keep(AppendDate(e.scratch, days)) }

// TextFromTime returns a time like 09:30:00.
func TextFromTime(e *Eval, micros int64) string { return e.keep(AppendDuration(e.scratch, micros)) }

// TextFromDuration returns a duration like 2 days 01:30:00.
func TextFromDuration(e *Eval, micros int64) string {
	days, rest := micros/microsPerDay, micros%microsPerDay
	if days == 0 {
		return TextFromTime(e, rest)
	}
	text := append(AppendInt(e.scratch, days), " day"...)
	if magnitude(days) != 1 {
		text = append(text, 's')
	}
	if rest != 0 {
		text = AppendDuration(append(text, ' '), rest)
	}
	return e.keep(text)
}

// TextFromTimestamp returns a timestamp like 2026-04-03 09:30:00, with +00 if it is zoned.
func TextFromTimestamp(e *Eval, ticks int64, digits Digits, zoned bool) string {
	text := appendTimestamp(e.scratch, ticks, digits, ' ')
	if zoned && !IsInfinite(ticks, digits) {
		text = append(text, "+00"...)
	}
	return e.keep(text)
}

// TextFromUUID returns a UUID in its usual form.
func TextFromUUID(e *Eval, u UUID) string { return e.keep(AppendUUID(e.scratch, u)) }

// TextFromIP returns an address in its usual form.
func TextFromIP(e *Eval, ip IP) string { return e.keep(AppendIP(e.scratch, ip)) }

// TextFromCIDR returns a network in its usual form.
func TextFromCIDR(e *Eval, network CIDR) string { return e.keep(AppendCIDR(e.scratch, network)) }
