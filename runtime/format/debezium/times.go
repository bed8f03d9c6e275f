package debezium

import (
	"math"
	"strconv"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// secondDigits has the digits of a second of each kind of count, by the end of its name.
var secondDigits = map[string]int{
	"Timestamp": 3, "MicroTimestamp": 6, "NanoTimestamp": 9, "Time": 3, "MicroTime": 6, "NanoTime": 9,
	"MicroDuration": 6, "NanoDuration": 9,
}

func spellCount(kind string, count int64, digits int) (string, error) {
	switch {
	case kind == "Date":
		if plain, isInfinite := infinityOfDays(count); isInfinite {
			return plain, nil
		}
		if count != int64(int32(count)) {
			return "", value.ErrRange
		}
		return string(value.AppendDate(nil, int32(count))), nil
	case strings.HasSuffix(kind, "Timestamp"):
		if plain, isInfinite := infinityOfTicks(count, digits); isInfinite {
			return plain, nil
		}
		return string(value.AppendTimestamp(nil, count, digits)), nil
	}
	micros, err := value.Recount(count, digits, 6)
	if err != nil {
		return "", value.ErrRange
	}
	return string(value.AppendDuration(nil, micros)), nil
}

// spellISO returns the plain text of a date or a time that is sent as a string. The kinds named Iso end in a Z,
// although they have no zone. A column that is declared as anything else gets the string as it is.
func spellISO(kind, spelled string, declared schema.Type) (plain string, isEncoded bool) {
	switch kind {
	case "IsoTime", "ZonedTime":
		if declared.Kind == schema.Time || declared.Kind == schema.Duration {
			return utcTime(spelled)
		}
	case "IsoDate", "IsoTimestamp", "ZonedTimestamp":
		if !declared.IsMoment() {
			break
		}
		if plain, isInfinite := infinityOfISO(spelled); isInfinite {
			return plain, true
		}
		if kind != "ZonedTimestamp" {
			spelled = strings.TrimSuffix(spelled, "Z")
		}
		return strings.TrimPrefix(spelled, "+"), true // Java puts a plus before a year of five digits.
	}
	return "", false
}

// utcTime returns the time of day in UTC, if a time has an offset.
func utcTime(spelled string) (plain string, hasOffset bool) {
	if clock, isUTC := strings.CutSuffix(spelled, "Z"); isUTC {
		return clock, true
	}
	if !strings.ContainsAny(spelled, "+-") {
		return "", false
	}
	m, err := value.ParseMoment("1970-01-01T" + spelled)
	if err != nil || !m.HasOffset {
		return "", false
	}
	ticks, err := m.Instant(6, nil)
	return string(value.AppendDuration(nil, value.TimeOf(ticks, 6))), err == nil
}

// PostgreSQL's connector sends infinity as a far time. These are from its PostgresValueConverter.java, and the driver's
// PGStatement.java.
const (
	infinity, minusInfinity = "infinity", "-infinity"
	// These are used in a count of any unit. A count of milliseconds may also hold a thousandth of these values.
	infiniteTicks, minusInfiniteTicks = 9223372036825200000, -9223372036832400000
	// These are -5877611-06-21 and the day after.
	infiniteDays, minusInfiniteDays = -2147472692, -2147472691
	shortestInfiniteCount           = len("2147483647")
)

// infiniteYears has the ISO 8601 prefixes of the infinite counts, read as microseconds, as milliseconds and as days. No
// database has such times.
var infiniteYears = [...]struct{ start, plain string }{
	{"+294247-01-10T04:00:25", infinity}, {"+294247-01-10T04:00:54", infinity}, {"+292278994-", infinity},
	{"-5877611-06-21", infinity}, {"+5877611-", infinity},
	{"-290308-", minusInfinity}, {"-292275055-", minusInfinity}, {"-5877611-06-22", minusInfinity},
}

func infinityOfISO(spelled string) (plain string, isInfinite bool) {
	if spelled == "" || spelled[0] != '+' && spelled[0] != '-' {
		return "", false
	}
	for _, far := range infiniteYears {
		if strings.HasPrefix(spelled, far.start) {
			return far.plain, true
		}
	}
	return "", false
}

func infinityOfTicks(count int64, digits int) (plain string, isInfinite bool) {
	switch {
	case count == infiniteTicks, count == math.MaxInt64, digits == 3 && count == infiniteTicks/1000:
		return infinity, true
	case count == minusInfiniteTicks, count == math.MinInt64, digits == 3 && count == minusInfiniteTicks/1000:
		return minusInfinity, true
	}
	return "", false
}

func infinityOfDays(count int64) (plain string, isInfinite bool) {
	const lastDayOfPostgres = 2145042905
	switch {
	case count == infiniteDays, count > lastDayOfPostgres && count <= math.MaxInt32:
		return infinity, true
	case count == minusInfiniteDays, count == math.MinInt32:
		return minusInfinity, true
	}
	return "", false
}

// infinityOfEpoch recognises an infinite count whose unit is known only from the column's format.
func infinityOfEpoch(raw, format string) (plain string, isInfinite bool) {
	count, err := strconv.ParseInt(raw, 10, 64)
	digits, isTicks := schema.EpochDigits[format]
	switch {
	case err != nil:
	case format == schema.EpochDays:
		return infinityOfDays(count)
	case isTicks:
		return infinityOfTicks(count, digits)
	}
	return "", false
}
