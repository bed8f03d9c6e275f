package value

import (
	"errors"
	"strings"
)

// Interval is calendar months and a fixed duration.
type Interval struct {
	Months int64
	Micros int64
}

var errMonths = errors.New("months and years have no fixed length")

var intervalUnits = func() map[string]Interval {
	units := map[string]Interval{}
	for names, unit := range map[string]Interval{
		"y yr yrs year years":                 {Months: 12},
		"quarter quarters":                    {Months: 3},
		"mon mons month months":               {Months: 1},
		"w week weeks":                        {Micros: 7 * microsPerDay},
		"d day days":                          {Micros: microsPerDay},
		"h hr hrs hour hours":                 {Micros: 3600 * microsPerSecond},
		"m min mins minute minutes":           {Micros: 60 * microsPerSecond},
		"s sec secs second seconds":           {Micros: microsPerSecond},
		"ms msec millisecond milliseconds":    {Micros: 1000},
		"us µs usec microsecond microseconds": {Micros: 1},
	} {
		for name := range strings.FieldsSeq(names) {
			units[name] = unit
		}
	}
	return units
}()

// ParseInterval reads amounts with units, a clock reading, or both: 1h30m, 2 days 01:30:00, -1 day, 23:55:00,
// -00:00:01.5. It also reads ISO 8601, like P1DT2H, PostgreSQL's @ 1 day 2 hours ago, and SQL's literals with or
// without their words.
func ParseInterval(s string) (Interval, error) {
	s = strings.ToLower(trimBlanks(s))
	switch {
	case strings.HasPrefix(s, "interval"):
		return parseIntervalLiteral(s)
	case isDayAndClock(s):
		return parseFields(s, "day", "second", false)
	case s == "@ 0":
		return Interval{}, nil
	case strings.HasPrefix(s, "@ "):
		amounts, isPast := strings.CutSuffix(s[len("@ "):], " ago")
		return parseAmounts(amounts, isPast)
	}
	body, negative := strings.CutPrefix(s, "-")
	if period, iso := strings.CutPrefix(body, "p"); iso {
		date, clock, _ := strings.Cut(period, "t")
		body = strings.ReplaceAll(date, "m", "mon") + clock
	} else if strings.Contains(body, " ") {
		// With spaces each amount has its own sign, as in SQL; without, one covers all, as in Go.
		body, negative = s, false
	}
	return parseAmounts(body, negative)
}

// parseAmounts reads one or more amounts, and returns their sum or its negative.
func parseAmounts(s string, negated bool) (Interval, error) {
	if s == "" {
		return Interval{}, errSyntax
	}
	var sum intervalSum
	for s != "" {
		amount, unit, rest, err := cutAmount(s)
		if err != nil {
			return Interval{}, err
		}
		sum.add(amount, unit)
		s = trimBlanks(strings.TrimPrefix(rest, ", "))
	}
	return sum.interval(negated)
}

// intervalSum adds up amounts exactly.
type intervalSum struct{ months, micros Decimal }

func (s *intervalSum) add(amount Decimal, unit Interval) {
	s.months = s.months.plus(mustTimes(amount, unit.Months))
	s.micros = s.micros.plus(mustTimes(amount, unit.Micros))
}

func (s *intervalSum) interval(negated bool) (Interval, error) {
	months, err := wholeAmount(s.months.withSign(negated))
	if err != nil {
		return Interval{}, err
	}
	micros, err := wholeAmount(s.micros.withSign(negated))
	return Interval{Months: months, Micros: micros}, err
}

// Amounts have this type, which leaves room to multiply by any unit.
const amountPrecision, amountScale = 25, 9

func amountOf(whole, billionths int) Decimal {
	return Upscale(DecimalOf(int64(whole)), amountScale).plus(DecimalOf(int64(billionths)))
}

func mustTimes(amount Decimal, unit int64) Decimal {
	product, _ := amount.times(DecimalOf(unit))
	return product
}

func wholeAmount(amount Decimal) (int64, error) {
	whole, err := RescaleExactly(amount, amountScale, 0, MaxPrecision)
	n, fits := FitDecimal[int64](whole)
	if err == nil && !fits {
		err = ErrRange
	}
	return n, err
}

// cutAmount reads a number and its unit, or a clock reading as seconds.
func cutAmount(s string) (amount Decimal, unit Interval, rest string, err error) {
	rest = strings.TrimLeft(s, "+-.0123456789")
	if strings.HasPrefix(rest, ":") {
		in := cursor{rest: s}
		negative := in.sign() < 0
		seconds := in.number(1, 10) * 3600
		in.expectAny(":")
		minutes, second, nanos := in.number(2, 2), 0, 0
		if in.skipAny(":") {
			second, nanos = in.number(2, 2), in.fraction()
		}
		if in.failed || in.inexact || minutes > 59 || second > 59 {
			return amount, unit, "", errSyntax
		}
		amount = amountOf(seconds+minutes*60+second, nanos)
		return amount.withSign(negative), Interval{Micros: microsPerSecond}, in.rest, nil
	}
	if amount, err = ParseDecimal(s[:len(s)-len(rest)], amountPrecision, amountScale); err != nil {
		return amount, unit, "", err
	}
	word := trimBlanks(rest)
	rest = strings.TrimLeft(word, "abcdefghijklmnopqrstuvwxyzµ")
	unit, known := intervalUnits[word[:len(word)-len(rest)]]
	if !known {
		err = errSyntax
	}
	return amount, unit, rest, err
}

// ParseDuration reads an interval that has a fixed length.
func ParseDuration(s string) (int64, error) {
	interval, err := ParseInterval(s)
	if err == nil && interval.Months != 0 {
		err = errMonths
	}
	return interval.Micros, err
}

// AppendDuration appends a duration or a time of day like 01:30:00.25, with as many hours as it takes.
func AppendDuration(dst []byte, micros int64) []byte {
	if micros < 0 {
		dst = append(dst, '-')
	}
	seconds, fraction := magnitude(micros)/microsPerSecond, magnitude(micros)%microsPerSecond
	return appendClock(dst, seconds/3600, int(seconds/60%60), int(seconds%60), int(fraction)*1000)
}
