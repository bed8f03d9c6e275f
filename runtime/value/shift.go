package value

// These are the sums and differences of dates, and of timestamps of six digits. Moving an infinite value leaves it
// unchanged, and a finite value never becomes infinite.

// AddDays returns the date some days later.
func AddDays(e *Eval, date, days int32) int32 { return shiftDate(e, date, int64(days)) }

// SubDays returns the date some days earlier.
func SubDays(e *Eval, date, days int32) int32 { return shiftDate(e, date, -int64(days)) }

func shiftDate(e *Eval, date int32, days int64) int32 {
	if isInfiniteDate(date) {
		return date
	}
	return e.date(int64(date) + days)
}

// AddMicros returns the timestamp a duration later.
func AddMicros(e *Eval, ticks, micros int64) int64 {
	if IsInfinite(ticks, 6) {
		return ticks
	}
	sum := ticks + micros
	if (sum > ticks) != (micros > 0) || !isFiniteCount(sum) {
		e.beyondRange(6)
	}
	return sum
}

// SubMicros returns the timestamp a duration earlier.
func SubMicros(e *Eval, ticks, micros int64) int64 {
	if IsInfinite(ticks, 6) {
		return ticks
	}
	difference := ticks - micros
	if (difference < ticks) != (micros > 0) || !isFiniteCount(difference) {
		e.beyondRange(6)
	}
	return difference
}

// SubDates returns the days from b to a, and fails if either is infinite.
func SubDates(e *Eval, a, b int32) int64 {
	if isInfiniteDate(a) || isInfiniteDate(b) {
		e.Failf("%s - %s has no result, as a number of days cannot be infinite", AppendDate(nil, a), AppendDate(nil, b))
		return 0
	}
	return int64(a) - int64(b)
}

// SubTimestamps returns the duration from b to a, and fails if either is infinite.
func SubTimestamps(e *Eval, a, b int64) int64 {
	if IsInfinite(a, 6) || IsInfinite(b, 6) {
		e.Failf("%s - %s has no result, as a duration cannot be infinite", AppendTimestamp(nil, a, 6),
			AppendTimestamp(nil, b, 6))
		return 0
	}
	return Sub(e, a, b)
}
