package value

import (
	"errors"
	"math"
	"strings"
)

// Infinity is the timestamp after every other, and InfiniteDate is that date. Their negatives are before every other.
// The counts are DuckDB's. A timestamp of nine digits has no infinity: there the same counts are times in 2262 and
// 1677.
const (
	Infinity     = math.MaxInt64
	InfiniteDate = math.MaxInt32
)

var errNoInfinity = errors.New("a timestamp of nine digits has no infinity; give it six")

// IsInfinite reports whether a timestamp is infinity or -infinity.
func IsInfinite(ticks int64, digits int) bool {
	return (ticks == Infinity || ticks == -Infinity) && HasInfinity(digits)
}

// HasInfinity reports whether timestamps of so many digits can be infinite.
func HasInfinity(digits int) bool { return digits < 9 }

func isInfiniteDate(days int32) bool { return days == InfiniteDate || days == -InfiniteDate }

func isFiniteDay(days int64) bool { return -InfiniteDate < days && days < InfiniteDate }

func isFiniteCount(ticks int64) bool { return -Infinity < ticks && ticks < Infinity }

// IsInfinite reports whether m is infinity or -infinity.
func (m Moment) IsInfinite() bool { return IsInfinite(m.Seconds, 0) }

// parseInfinity reads infinity in any case, with or without a sign.
func parseInfinity(s string) (m Moment, ok bool) {
	switch {
	case len(s) > len("+infinity"): // as nearly every date is
	case strings.EqualFold(s, "infinity"), strings.EqualFold(s, "+infinity"):
		return Moment{Seconds: Infinity}, true
	case strings.EqualFold(s, "-infinity"):
		return Moment{Seconds: -Infinity}, true
	}
	return Moment{}, false
}

// infinityText spells an infinite timestamp.
func infinityText(ticks int64) string {
	if ticks < 0 {
		return "-infinity"
	}
	return "infinity"
}

// Finite returns a timestamp of up to six digits, and fails if it is infinite.
func Finite(e *Eval, ticks int64) int64 {
	if IsInfinite(ticks, 0) {
		e.Failf("%s has no year, time of day or count since 1970", infinityText(ticks))
		return 0
	}
	return ticks
}

// FiniteDate returns a date, and fails if it is infinite.
func FiniteDate(e *Eval, days int32) int32 {
	Finite(e, Midnight(days))
	return days
}
