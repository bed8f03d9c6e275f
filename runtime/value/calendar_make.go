package value

import "math"

// MakeDate returns a date, or fails if the calendar has none such. The year before 1 is 0.
func MakeDate(e *Eval, year, month, day int64) int32 {
	if magnitude(year) > math.MaxInt32 || month < 1 || month > 12 || day < 1 ||
		day > int64(daysIn(int(year), int(month))) {
		e.Failf("there is no day %d in month %d of the year %d", day, month, year)
		return 0
	}
	return e.date(daysOf(int(year), int(month), int(day)))
}

// DateFromDays returns the date so many days after the start of 1970.
func DateFromDays(e *Eval, days int64) int32 {
	if magnitude(days) == InfiniteDate {
		return int32(days)
	}
	return e.date(days)
}

// MakeTimestamp returns a timestamp of six digits. As in DuckDB, 24:00:00 and a second of 60 carry over.
func MakeTimestamp(e *Eval, year, month, day, hour, minute int64, second float64) int64 {
	whole := math.Trunc(second)
	micros := math.Round((second - whole) * microsPerSecond)
	isEndOfDay := hour == 24 && minute == 0 && whole == 0 && micros == 0
	if !isEndOfDay && !(uint64(hour) < 24 && uint64(minute) < 60 && whole >= 0 && whole <= 60 && micros >= 0) {
		e.Failf("there is no time %d:%d:%v", hour, minute, second)
		return 0
	}
	seconds := Midnight(MakeDate(e, year, month, day)) + hour*3600 + minute*60 + int64(whole)
	return AddMicros(e, e.ticks(Moment{Seconds: seconds}, 6), int64(micros))
}

// TimestampFromMicros returns the timestamp so many microseconds after the start of 1970.
func TimestampFromMicros(e *Eval, micros int64) int64 { return AddMicros(e, 0, micros) }

// TimestampFromSeconds returns the timestamp so many seconds after the start of 1970, to the nearest microsecond.
func TimestampFromSeconds(e *Eval, seconds float64) int64 {
	micros := math.RoundToEven(seconds * microsPerSecond)
	if !(math.Abs(micros) < 1<<63) {
		e.beyondRange(6)
		return 0
	}
	return int64(micros)
}

// LastDay returns the last day of a timestamp's month, which is not known if the timestamp is infinite.
func LastDay(e *Eval, ticks int64, digits Digits) (_ int32, known bool) {
	if IsInfinite(ticks, digits) {
		return 0, false
	}
	year, month, _ := Clock(ticks, digits).Date()
	return e.date(daysOf(year, int(month), daysIn(year, int(month)))), true
}
