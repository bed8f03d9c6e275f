package value

import (
	"errors"
	"math/bits"
	"slices"
	"strings"
	"time"
)

// Moment is a date and time as it was written: a clock reading, and perhaps its offset from UTC.
type Moment struct {
	Seconds   int64 // since 1970, on that clock, or Infinity or its negative
	Nanos     int32
	Offset    int32 // seconds east of UTC
	HasOffset bool
}

// ErrNotISO is the error for text that is not a date in any spelling that works without a format.
var ErrNotISO = errors.New("it is not ISO 8601, like 2026-04-03 or 2026-04-03T09:30:00")

var (
	errNoSuchTime = errors.New("there is no such day or time")
	errOffset     = errors.New("it has an offset from UTC; declare the column timestamptz")
	errTimeOfDay  = errors.New("it has a time of day; declare the column timestamp")
)

// Date returns m as a date, which it must be exactly.
func (m Moment) Date() (int32, error) {
	if !m.IsInfinite() && (m.Seconds%secondsPerDay != 0 || m.Nanos != 0) {
		return 0, errTimeOfDay
	}
	return m.day()
}

// day returns the date that m falls on.
func (m Moment) day() (int32, error) {
	if m.IsInfinite() {
		return int32(m.Seconds/Infinity) * InfiniteDate, nil
	}
	days := floorDiv(m.Seconds, secondsPerDay)
	if !isFiniteDay(days) {
		return 0, ErrRange
	}
	return int32(days), nil
}

// Timestamp returns m as a zoneless timestamp.
func (m Moment) Timestamp(digits int) (int64, error) {
	if m.HasOffset {
		return 0, errOffset
	}
	return m.Instant(digits, nil)
}

// Instant returns m as a timestamptz. Without an offset it is read in zone, or in UTC if that is nil.
// An end of time that has too many digits is the type's last instant of 9999, in any zone.
func (m Moment) Instant(digits int, zone *time.Location) (int64, error) {
	switch {
	case m.IsInfinite() && !HasInfinity(digits):
		return 0, errNoInfinity
	case m.IsInfinite():
		return m.Seconds, nil
	case m.isEndOfTime() && m != m.cutTo(digits):
		return Moment{Seconds: lastSecond, Nanos: 1e9 - 1}.cutTo(digits).ticks(digits)
	case !m.HasOffset && zone != nil:
		m.Seconds = instantOf(m.Seconds, zone)
	}
	m.Seconds -= int64(m.Offset)
	return m.ticks(digits)
}

// lastSecond is 9999-12-31 23:59:59.
const lastSecond = 253402300799

// isEndOfTime reports whether m is the greatest value of some database's type:
// the last second of 9999 with a fraction of nines, or with the .997 of SQL Server's datetime.
func (m Moment) isEndOfTime() bool {
	return m.Seconds == lastSecond && (m.Nanos == 997e6 || slices.Contains(powers64[:9], uint64(1e9-m.Nanos)))
}

// cutTo drops the digits of a second past so many.
func (m Moment) cutTo(digits int) Moment {
	m.Nanos -= m.Nanos % int32(powers64[9-digits])
	return m
}

// ticks returns m as a finite timestamp.
func (m Moment) ticks(digits int) (int64, error) {
	ticks, err := m.count(digits)
	if !isFiniteCount(ticks) && HasInfinity(digits) {
		return 0, ErrRange
	}
	return ticks, err
}

// count returns m in ticks, whose whole range it may use.
func (m Moment) count(digits int) (int64, error) {
	nanosPerTick := uint32(powers64[9-digits])
	fraction := uint32(m.Nanos) / nanosPerTick
	if fraction*nanosPerTick != uint32(m.Nanos) {
		return 0, ErrInexact
	}
	high, low := bits.Mul64(magnitude(m.Seconds), powers64[digits])
	ticks, fits := FitDecimal[int64](Decimal{Lo: low, Hi: int64(high)}.withSign(m.Seconds < 0).
		plus(Decimal{Lo: uint64(fraction)}))
	if !fits {
		return 0, ErrRange
	}
	return ticks, nil
}

// civil is a date and time in fields, not yet known to exist.
type civil struct {
	year, month, day     int
	hour, minute, second int
	nanos                int
}

func (c *civil) moment() (Moment, error) {
	if c.month < 1 || c.month > 12 || c.day < 1 || c.day > daysIn(c.year, c.month) || c.hour > 23 || c.minute > 59 ||
		c.second > 59 {
		return Moment{}, errNoSuchTime
	}
	seconds := daysOf(c.year, c.month, c.day)*secondsPerDay + int64(c.hour*3600+c.minute*60+c.second)
	return Moment{Seconds: seconds, Nanos: int32(c.nanos)}, nil
}

// ParseMoment reads infinity, or a date with or without a time, an offset and a zone's name. That is in ISO 8601
// or another spelling that cannot be misread: year first, day first with dots, or a named month.
func ParseMoment(s string) (Moment, error) {
	s = trimBlanks(s)
	text, isBC := strings.CutSuffix(s, " BC") // PostgreSQL's comes last, and DuckDB's after the date
	in := cursor{rest: text}
	var c civil
	c.readDate(&in)
	if isBC || in.skip(" (BC)") {
		in.failed = in.failed || c.year < 1
		c.year = 1 - c.year
	}
	if in.skipAny("Tt ") {
		c.readTime(&in)
	}
	if in.failed {
		if m, isInfinite := parseInfinity(s); isInfinite {
			return m, nil
		}
		return Moment{}, ErrNotISO
	}
	m, err := c.moment()
	zone := in.rest
	offset, hasOffset := in.offset()
	if in.failed || in.rest != "" {
		var zoneErr error
		offset, zoneErr = namedOffset(zone, m.Seconds)
		if zoneErr != nil {
			return Moment{}, zoneErr
		}
	}
	if in.inexact && m != (Moment{Seconds: lastSecond, Nanos: 1e9 - 1}) {
		return Moment{}, ErrInexact
	}
	m.Offset, m.HasOffset = int32(offset), hasOffset
	return m, err
}

func (c *civil) readDate(in *cursor) {
	const separators = "-/."
	switch leading, rest := cutDigits(in.rest); {
	case len(leading) == 8: // 20260403
		c.year, c.month, c.day = in.number(4, 4), in.number(2, 2), in.number(2, 2)
	case len(leading) >= 4, leading == "" && strings.IndexAny(rest, "+-") == 0: // 2026-04-03, +12026-04-03
		sign := in.sign()
		c.year = sign * in.number(4, 7)
		in.expectAny(separators)
		c.month = in.number(1, 2)
		in.expectAny(separators)
		c.day = in.number(1, 2)
	case len(leading) > 0 && strings.HasPrefix(rest, "."): // 3.4.2026
		c.day = in.number(1, 2)
		in.expectAny(".")
		c.month = in.number(1, 2)
		in.expectAny(".")
		c.year = in.number(4, 4)
		in.failed = in.failed || c.month > 12 // the month is first, which takes a format
	case len(leading) > 0: // 3 April 2026, 03-Apr-2026
		c.day = in.number(1, 2)
		in.expectAny(" -")
		c.month = in.name(monthNames) + 1
		in.expectAny(" -")
		c.year = in.number(4, 4)
	default: // April 3, 2026
		c.month = in.name(monthNames) + 1
		in.expectAny(" ")
		c.day = in.number(1, 2)
		in.skipAny(",")
		in.expectAny(" ")
		c.year = in.number(4, 4)
	}
}

func (c *civil) readTime(in *cursor) {
	if leading, _ := cutDigits(in.rest); len(leading) == 6 { // 093000
		c.hour, c.minute, c.second = in.number(2, 2), in.number(2, 2), in.number(2, 2)
		c.nanos = in.fraction()
		return
	}
	c.hour = in.number(1, 2)
	in.expectAny(":")
	c.minute = in.number(2, 2)
	if in.skipAny(":") {
		c.second = in.number(2, 2)
		c.nanos = in.fraction()
	}
	afternoon := *in
	afternoon.skipAny(" ")
	half := afternoon.name(dayHalves)
	// America/Lima starts with AM.
	if !afternoon.failed && !afternoon.isAtLetter() && c.hour >= 1 && c.hour <= 12 {
		c.hour, *in = c.hour%12+12*half, afternoon
	}
}

// ParseTime reads a time of day.
func ParseTime(s string) (int64, error) {
	c := civil{year: 1970, month: 1, day: 1}
	in := cursor{rest: trimBlanks(s)}
	c.readTime(&in)
	if in.failed || in.rest != "" {
		return 0, errSyntax
	}
	m, err := c.moment()
	if err != nil {
		return 0, err
	}
	if in.inexact {
		return 0, ErrInexact
	}
	return m.ticks(6)
}

// AppendDate appends a date like 2026-04-03.
func AppendDate(dst []byte, days int32) []byte {
	if isInfiniteDate(days) {
		return append(dst, infinityText(Midnight(days))...)
	}
	return appendDay(dst, Clock(Midnight(days), 0))
}

func appendDay(dst []byte, t time.Time) []byte {
	year, month, day := t.Date()
	if year < 0 {
		dst = append(dst, '-')
	}
	dst = appendPadded(dst, magnitude(int64(year)), 4)
	return appendTwo(append(appendTwo(append(dst, '-'), int(month)), '-'), day)
}

func appendTwo(dst []byte, n int) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }

// AppendTimestamp appends a timestamp like 2026-04-03T09:30:00.25.
func AppendTimestamp(dst []byte, ticks int64, digits int) []byte {
	return appendTimestamp(dst, ticks, digits, 'T')
}

// AppendInstant appends a timestamptz like 2026-04-03T09:30:00.25Z.
func AppendInstant(dst []byte, ticks int64, digits int) []byte {
	dst = AppendTimestamp(dst, ticks, digits)
	if IsInfinite(ticks, digits) {
		return dst
	}
	return append(dst, 'Z')
}

func appendTimestamp(dst []byte, ticks int64, digits int, separator byte) []byte {
	if IsInfinite(ticks, digits) {
		return append(dst, infinityText(ticks)...)
	}
	t := Clock(ticks, digits)
	hour, minute, second := t.Clock()
	return appendClock(append(appendDay(dst, t), separator), uint64(hour), minute, second, t.Nanosecond())
}

func appendClock(dst []byte, hours uint64, minutes, seconds, nanos int) []byte {
	dst = appendTwo(append(appendTwo(append(appendPadded(dst, hours, 2), ':'), minutes), ':'), seconds)
	if nanos == 0 {
		return dst
	}
	dst = appendPadded(append(dst, '.'), uint64(nanos), 9)
	return dst[:len(strings.TrimRight(View(dst), "0"))]
}
