package ticks

import (
	"math"
	"math/bits"
	"time"

	"github.com/lookupgen/lookupgen/runtime/value"
)

// Gap is how far apart two times are, in nanoseconds. Its 128 bits hold that exactly for any two finite times.
type Gap struct{ high, low uint64 }

// Endless is the gap between an infinite time and any other. It is wider than every other gap.
var Endless = Gap{math.MaxUint64, math.MaxUint64}

// GapOf returns a duration, which must not be negative, as a gap.
func GapOf(d time.Duration) Gap { return Gap{low: uint64(d)} }

// Exceeds reports whether g is wider than another gap.
func (g Gap) Exceeds(other Gap) bool {
	return g.high > other.high || g.high == other.high && g.low > other.low
}

// Between returns the gap from one time to another that is not before it. Each comes with its digits.
func Between(from int64, fromDigits int, to int64, toDigits int) Gap {
	isFromInfinite := from == Beginning || value.IsInfinite(from, fromDigits)
	isToInfinite := value.IsInfinite(to, toDigits)
	switch {
	case isFromInfinite && isToInfinite && from == to:
		return Gap{}
	case isFromInfinite || isToInfinite:
		return Endless
	}
	fromHigh, fromLow := nanoseconds(from, fromDigits)
	toHigh, toLow := nanoseconds(to, toDigits)
	low, borrow := bits.Sub64(toLow, fromLow, 0)
	return Gap{toHigh - fromHigh - borrow, low}
}

var nanosecondsOfTick = [...]uint64{1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}

// nanoseconds returns a finite time in two's complement.
func nanoseconds(t int64, digits int) (high, low uint64) {
	scale := nanosecondsOfTick[digits]
	high, low = bits.Mul64(uint64(t), scale)
	return high - scale&uint64(t>>63), low
}
