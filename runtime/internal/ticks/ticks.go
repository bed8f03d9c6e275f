// Package ticks is event time: a count since 1970, of seconds with some digits. A date counts as its midnight.
package ticks

import (
	"math"
	"time"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/arena"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Beginning and End are before and after every finite time, in any unit. A time of -infinity is just after Beginning,
// and one of infinity is End itself, which only the watermark of an input that has ended reaches.
const (
	Beginning = math.MinInt64
	End       = math.MaxInt64
)

// Clock is where a table's event time is.
type Clock struct {
	*schema.Column
	Vector int
}

// ClockOf returns the clock of a table that has a time.
func ClockOf(table *schema.Table) Clock {
	at := table.Position(func(c *schema.Column) bool { return c.Name == table.Time && c.Meta != schema.Absence })
	return Clock{table.Read()[at], at}
}

// Digits returns how many digits of a second the ticks have.
func (c Clock) Digits() int { return c.Type.Precision }

// Read returns the time of each row, which the caller must not change, and which rows have none.
func (c Clock) Read(vectors []column.Vector) ([]int64, *column.Nulls) { return c.ReadIn(nil, vectors) }

// ReadIn is Read with an arena for the times of dates.
func (c Clock) ReadIn(a *arena.Arena, vectors []column.Vector) ([]int64, *column.Nulls) {
	days, isDate := vectors[c.Vector].(*column.Fixed[int32])
	if !isDate {
		return vectors[c.Vector].(*column.Fixed[int64]).Values, vectors[c.Vector].NullMask()
	}
	seconds := arena.Make[int64](a, days.Len())
	for row, day := range days.Values {
		seconds[row] = value.Midnight(day)
	}
	return seconds, &days.Nulls
}

// At returns the time of one row, which has one.
func (c Clock) At(vectors []column.Vector, row int) int64 {
	if days, isDate := vectors[c.Vector].(*column.Fixed[int32]); isDate {
		return value.Midnight(days.At(row))
	}
	return vectors[c.Vector].(*column.Fixed[int64]).At(row)
}

// Advance returns the greatest time of an input after a row at t. An infinite time says nothing of how far the input
// has come.
func (c Clock) Advance(greatest, t int64) int64 {
	if t <= greatest || value.IsInfinite(t, c.Digits()) {
		return greatest
	}
	return t
}

// Ceiling returns the latest time that a table's max_ahead lets count at present. That is End in a job that ends.
func (c Clock) Ceiling(settings setting.Values, isEndless bool) int64 {
	ahead := setting.MaxAhead.In(settings)
	if !isEndless || ahead == setting.Never {
		return End
	}
	return Latest(time.Now().UnixMicro()+ahead.Microseconds(), 6, c.Digits(), false)
}

// IsEarly reports whether a time is past a ceiling. An infinite one is not, as it is no clock's.
func (c Clock) IsEarly(t, ceiling int64) bool { return t > ceiling && !value.IsInfinite(t, c.Digits()) }

// Spell returns a time as text.
func (c Clock) Spell(t int64) string {
	if c.Type.Kind == schema.Timestamptz {
		return string(value.AppendInstant(nil, t, c.Digits()))
	}
	return string(value.AppendTimestamp(nil, t, c.Digits()))
}

// Latest returns the greatest time with to digits that is at or before t, which has from digits, or if strict is set,
// before it.
func Latest(t int64, from, to int, strict bool) int64 {
	if t == Beginning || t == End {
		return t
	}
	return latest(t, from, to, strict)
}

// AsOf is Latest for the time of a row, which may be infinite, and which is no watermark.
func AsOf(t int64, from, to int, strict bool) int64 {
	switch {
	case t == Beginning:
		return t
	case !value.IsInfinite(t, from) && value.HasInfinity(to):
		return min(max(latest(t, from, to, strict), -value.Infinity), value.Infinity-1)
	case !value.IsInfinite(t, from):
		return latest(t, from, to, strict)
	case value.HasInfinity(to):
		return latest(t, to, to, strict)
	case t < 0:
		return Beginning
	}
	return End
}

func latest(t int64, from, to int, strict bool) int64 {
	ratio, step := int64(1), int64(value.IntFromBool(strict))
	if from == to {
		return t - step
	}
	for range max(from-to, to-from) {
		ratio *= 10
	}
	switch {
	case from > to:
		t -= step
		return t/ratio + t%ratio>>63
	case t > End/ratio:
		return End
	case t < Beginning/ratio:
		return Beginning
	}
	return t*ratio - step
}
