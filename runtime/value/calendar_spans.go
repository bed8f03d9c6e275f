package value

// Unit is what DateDiff counts.
type Unit uint8

// The units, from the longest to the shortest.
const (
	InMillennia Unit = iota
	InCenturies
	InDecades
	InYears
	InISOYears
	InQuarters
	InMonths
	InWeeks
	InDays
	InHours
	InMinutes
	InSeconds
	InMilliseconds
	InMicroseconds
)

// DateDiff counts the starts of a unit that come after from, up to and including to. Weeks are instead the days
// divided by seven. The count is not known if either timestamp is infinite.
func DateDiff(e *Eval, unit Unit, from int64, fromDigits Digits, to int64, toDigits Digits) (_ int64, known bool) {
	if IsInfinite(from, fromDigits) || IsInfinite(to, toDigits) {
		return 0, false
	}
	count := Sub(e, unit.ordinal(e, to, toDigits), unit.ordinal(e, from, fromDigits))
	if unit == InWeeks {
		count /= 7
	}
	return count, true
}

// ordinal numbers the unit that holds a timestamp. For a week it numbers the day.
func (u Unit) ordinal(e *Eval, ticks int64, digits Digits) int64 {
	m := split(ticks, digits)
	switch u {
	case InMillennia, InCenturies, InDecades, InYears:
		years := [...]int{InMillennia: 1000, InCenturies: 100, InDecades: 10, InYears: 1}[u]
		return int64(Clock(ticks, digits).Year() / years)
	case InISOYears:
		year, _ := Clock(ticks, digits).ISOWeek()
		return int64(year)
	case InQuarters:
		return monthOf(ticks, digits) / 3
	case InMonths:
		return monthOf(ticks, digits)
	case InMilliseconds:
		return Add(e, Mul(e, m.Seconds, 1000), int64(m.Nanos/1e6))
	case InMicroseconds:
		return FloorToMicros(e, ticks, digits)
	}
	seconds := [...]int64{InWeeks: secondsPerDay, InDays: secondsPerDay, InHours: 3600, InMinutes: 60, InSeconds: 1}[u]
	return floorDiv(m.Seconds, seconds)
}

// monthOf counts the months from the start of the year 0.
func monthOf(ticks int64, digits Digits) int64 {
	year, month, _ := Clock(ticks, digits).Date()
	return int64(year)*12 + int64(month) - 1
}

// FloorToMicros converts a timestamp to six digits. Unlike Retick, it never moves one into the next second.
func FloorToMicros(e *Eval, ticks int64, digits Digits) int64 {
	if digits > 6 {
		return floorDiv(ticks, 1000)
	}
	return Retick(e, ticks, DigitChange{From: digits, To: 6})
}

// TimeBucket returns the start of the bucket that holds a timestamp of six digits. One bucket starts at origin.
func TimeBucket(e *Eval, width, ticks, origin int64) int64 {
	if width <= 0 {
		e.Failf("the width of a bucket must be more than zero")
		return 0
	}
	// Each remainder is from 0 to below width, so nothing overflows.
	into := floorMod(floorMod(ticks, width)-floorMod(origin, width), width)
	return SubMicros(e, ticks, into)
}

// MonthBucket is TimeBucket for a positive number of months. Only the year and the month of origin count.
func MonthBucket(e *Eval, width Months, ticks, origin int64) int64 {
	if IsInfinite(ticks, 6) {
		return ticks
	}
	month := monthOf(ticks, 6)
	month -= floorMod(month-monthOf(origin, 6), int64(width))
	days := daysOf(int(floorDiv(month, 12)), int(floorMod(month, 12))+1, 1)
	return e.ticks(Moment{Seconds: days * secondsPerDay}, 6)
}

func floorMod(a, b int64) int64 {
	rest := a % b
	if rest < 0 {
		rest += b
	}
	return rest
}
