package value

import (
	"time"
	_ "time/tzdata" // a static binary may run where there is no zone database
)

const (
	secondsPerDay   = 86400
	microsPerSecond = 1_000_000
	microsPerDay    = secondsPerDay * microsPerSecond
)

func floorDiv(a, b int64) int64 {
	quotient := a / b
	if a%b < 0 {
		quotient--
	}
	return quotient
}

// daysOf returns the days since 1970 of a Gregorian date. Years are counted
// from March, which puts the leap day last.
func daysOf(year, month, day int) int64 {
	if month <= 2 {
		year, month = year-1, month+12
	}
	era := floorDiv(int64(year), 400)
	yearOfEra := uint(int64(year) - era*400)
	dayOfEra := yearOfEra*365 + yearOfEra/4 - yearOfEra/100 + uint(153*(month-3)+2)/5 + uint(day) - 1
	return era*146097 + int64(dayOfEra) - 719468
}

func daysIn(year, month int) int {
	if month == 2 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return [...]int{0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[month]
}

// MomentOf splits a timestamp into seconds and nanoseconds.
func MomentOf(ticks int64, digits int) Moment {
	if IsInfinite(ticks, digits) {
		return Moment{Seconds: ticks}
	}
	return split(ticks, digits)
}

// split is MomentOf for a count that is finite.
func split(ticks int64, digits int) Moment {
	perSecond := int64(powers64[digits])
	seconds := floorDiv(ticks, perSecond)
	return Moment{Seconds: seconds, Nanos: int32((ticks - seconds*perSecond) * int64(powers64[9-digits]))}
}

// Recount converts a duration or a time of day, which has no infinity, exactly to other digits.
func Recount(count int64, from, to int) (int64, error) { return split(count, from).count(to) }

// Clock returns a finite timestamp as a time.Time in UTC.
func Clock(ticks int64, digits int) time.Time {
	m := split(ticks, digits)
	return time.Unix(m.Seconds, int64(m.Nanos)).UTC()
}

// ticks returns a result that must be a finite timestamp.
func (e *Eval) ticks(m Moment, digits int) int64 {
	ticks, err := m.ticks(digits)
	if err != nil {
		e.beyondRange(digits)
	}
	return ticks
}

func (e *Eval) beyondRange(digits int) {
	e.Failf("the result is beyond the range of timestamp(%d)", digits)
}

// date returns a result that must be a finite date.
func (e *Eval) date(days int64) int32 {
	if !isFiniteDay(days) {
		e.Failf("the result is beyond the range of date")
		return 0
	}
	return int32(days)
}

// infinite returns an infinite timestamp as one of so many digits.
func (e *Eval) infinite(ticks int64, digits int) int64 {
	if !HasInfinity(digits) {
		e.Failf("%s does not fit: %v", infinityText(ticks), errNoInfinity)
		return 0
	}
	return ticks
}

// Retick converts a timestamp to other digits, rounding half away from zero.
func Retick(e *Eval, ticks int64, digits DigitChange) int64 {
	switch {
	case IsInfinite(ticks, digits.From):
		return e.infinite(ticks, digits.To)
	case digits.To < digits.From:
		return IntFromDecimal[int64](e, DecimalOf(ticks), digits.From-digits.To)
	}
	return e.ticks(split(ticks, digits.From), digits.To)
}

// Uptick converts a timestamp to more digits, for a comparison. An infinite timestamp stays infinite. A finite one that
// is out of range saturates just short of infinity.
func Uptick(ticks int64, digits DigitChange) int64 {
	factor := int64(powers64[digits.To-digits.From])
	switch {
	case ticks > Infinity/factor:
		return max(ticks, Infinity-1)
	case ticks < -Infinity/factor:
		return min(ticks, -Infinity+1)
	}
	return ticks * factor
}

// Unsaturated prepares a timestamp of nine digits for comparison with a result of Uptick. pandas writes the most
// extreme counts for an open end, so they are clamped to lie strictly between the counts at which Uptick saturates. No
// whole microsecond lies among the clamped counts.
func Unsaturated(ticks int64) int64 { return min(max(ticks, -Infinity+2), Infinity-2) }

// Midnight returns the start of a date as a timestamp(0).
func Midnight(days int32) int64 {
	switch days {
	case InfiniteDate:
		return Infinity
	case -InfiniteDate:
		return -Infinity
	}
	return int64(days) * secondsPerDay
}

// DateOf returns the date of a timestamp.
func DateOf(e *Eval, ticks int64, digits Digits) int32 {
	days, err := MomentOf(ticks, digits).day()
	if err != nil {
		e.Failf("the result is beyond the range of date")
	}
	return days
}

// TimeOf returns the time of day of a finite timestamp.
func TimeOf(ticks int64, digits Digits) int64 {
	m := split(ticks, digits)
	return (m.Seconds-floorDiv(m.Seconds, secondsPerDay)*secondsPerDay)*microsPerSecond + int64(m.Nanos/1000)
}

// AddToTime adds a duration to a time of day, wrapping around midnight.
func AddToTime(micros, duration int64) int64 {
	return (micros + duration%microsPerDay + microsPerDay) % microsPerDay
}

// AddMonths moves a timestamp by calendar months, to the month's last day if it has too few.
func AddMonths(e *Eval, ticks int64, digits Digits, months Months) int64 {
	if IsInfinite(ticks, digits) {
		return ticks
	}
	year, month, day := Clock(ticks, digits).Date()
	total := int64(year)*12 + int64(month) - 1 + int64(months)
	toYear := int(floorDiv(total, 12))
	toMonth := int(total) - toYear*12 + 1
	m := split(ticks, digits)
	m.Seconds += (daysOf(toYear, toMonth, min(day, daysIn(toYear, toMonth))) - daysOf(year, int(month), day)) *
		secondsPerDay
	return e.ticks(m, digits)
}

// DatePart is a part of a timestamp, for Extract and Truncate.
type DatePart uint8

// The parts of a timestamp. Truncate takes those from Year to Millisecond.
const (
	Year DatePart = iota
	Quarter
	Month
	Week
	Day
	Hour
	Minute
	Second
	Millisecond
	DayOfWeek
	ISODayOfWeek
	DayOfYear
)

// Extract returns a part of a finite timestamp.
func Extract(ticks int64, digits Digits, part DatePart) int64 {
	t := Clock(ticks, digits)
	switch part {
	case Year:
		return int64(t.Year())
	case Quarter:
		return int64(t.Month()+2) / 3
	case Month:
		return int64(t.Month())
	case Week:
		_, week := t.ISOWeek()
		return int64(week)
	case Day:
		return int64(t.Day())
	case Hour:
		return int64(t.Hour())
	case Minute:
		return int64(t.Minute())
	case Second:
		return int64(t.Second())
	case Millisecond:
		return int64(t.Second()*1000 + t.Nanosecond()/1e6)
	case DayOfWeek:
		return int64(t.Weekday())
	case ISODayOfWeek:
		return int64(t.Weekday()+6)%7 + 1
	default:
		return int64(t.YearDay())
	}
}

// Truncate returns the start of the year, month or other part that holds a timestamp.
func Truncate(e *Eval, ticks int64, digits Digits, part DatePart) int64 {
	if IsInfinite(ticks, digits) {
		return ticks
	}
	m := split(ticks, digits)
	switch part {
	case Year, Quarter, Month:
		year, month, _ := Clock(ticks, digits).Date()
		span := [...]int{Year: 12, Quarter: 3, Month: 1}[part]
		m = Moment{Seconds: daysOf(year, (int(month)-1)/span*span+1, 1) * secondsPerDay}
	case Week:
		const week, firstMonday = 7 * secondsPerDay, 4 * secondsPerDay
		m = Moment{Seconds: floorDiv(m.Seconds-firstMonday, week)*week + firstMonday}
	case Millisecond:
		m.Nanos -= m.Nanos % 1e6
	default:
		span := [...]int64{Day: secondsPerDay, Hour: 3600, Minute: 60, Second: 1}[part]
		m = Moment{Seconds: floorDiv(m.Seconds, span) * span}
	}
	return e.ticks(m, digits)
}

// MustZone returns a zone of the IANA database, whose name the generator has checked.
func MustZone(name string) *time.Location {
	zone, err := time.LoadLocation(name)
	if err != nil {
		panic(err)
	}
	return zone
}

func offsetAt(seconds int64, zone *time.Location) int64 {
	_, offset := time.Unix(seconds, 0).In(zone).Zone()
	return int64(offset)
}

// instantOf returns when a zone's clocks show wall. Of a repeated time it takes
// the later; a skipped time is read with the offset from before the change.
func instantOf(wall int64, zone *time.Location) int64 {
	after := offsetAt(wall+secondsPerDay, zone)
	if offsetAt(wall-after, zone) == after {
		return wall - after
	}
	return wall - offsetAt(wall-secondsPerDay, zone)
}

// WallClock returns what a zone's clocks show at an instant.
func WallClock(e *Eval, ticks int64, digits Digits, zone *time.Location) int64 {
	if IsInfinite(ticks, digits) {
		return ticks
	}
	m := split(ticks, digits)
	m.Seconds += offsetAt(m.Seconds, zone)
	return e.ticks(m, digits)
}

// Instant returns when a zone's clocks show a timestamp.
func Instant(e *Eval, ticks int64, digits Digits, zone *time.Location) int64 {
	if IsInfinite(ticks, digits) {
		return ticks
	}
	m := split(ticks, digits)
	m.Seconds = instantOf(m.Seconds, zone)
	return e.ticks(m, digits)
}
