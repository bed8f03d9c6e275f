package hybrid

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// The Julian calendar is counted out here a day at a time, back from its last.
func TestEveryJulianDayKeepsItsDate(t *testing.T) {
	year, month, day := 1582, time.October, 4
	for hybrid := int64(firstGregorianDay - 1); year > -900; hybrid-- {
		date := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
		got, err := ToGregorian(hybrid)
		back, _ := FromGregorian(got)
		if exists := date.Day() == day; exists != (err == nil) ||
			exists && (got != date.Unix()/secondsOfDay || back != hybrid) {
			t.Fatalf("%d-%d-%d, day %d, becomes %d and then %d: %v", year, month, day, hybrid, got, back, err)
		}
		day--
		if day > 0 {
			continue
		}
		last := time.Date(year, month, 0, 0, 0, 0, 0, time.UTC)
		year, month, day = last.Date()
		if month == time.February && year%4 == 0 {
			day = 29
		}
	}
	for day := int64(firstGregorianDay - 10); day < firstGregorianDay; day++ {
		if _, err := FromGregorian(day); err == nil {
			t.Errorf("day %d is in the gap of 1582", day)
		}
	}
}

func calendarsWith(pairs ...string) Calendars {
	metadata := map[string]string{}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		metadata["org.apache.spark."+key] = value
	}
	return CalendarsOf(metadata)
}

func TestTheMetadataTellsTheCalendar(t *testing.T) {
	for keys, want := range map[string][2]bool{
		"": {}, "version=3.1.0": {}, "version=10.0.0 timeZone=UTC": {}, "version=2.4.8": {true, true},
		"version=3.0.3":                {false, true},
		"version=3.5.1 legacyDateTime": {true, false}, "version=4.1.2 legacyINT96": {false, true},
	} {
		c := calendarsWith(strings.Fields(keys)...)
		if got := [2]bool{c.DateTime != nil, c.Int96 != nil}; got != want {
			t.Errorf("with %q, dates and INT96s are hybrid: %v", keys, got)
		}
	}
}

// The seconds are on each side of a switch in Spark's julian-gregorian-rebase-micros.json.
func TestAnOldTimestampIsRebasedInItsZoneOrRefused(t *testing.T) {
	for _, c := range []struct {
		zone           string
		seconds, shift int64
		fault          string
	}{
		{"UTC", -62135769600, 172800, ""}, {"Etc/UTC", -12219292801, -864000, ""}, {"Z", -12219292800, 0, ""},
		{"Etc/GMT+5", -12219274801, -864000, ""}, {"-05:00", -12219274801, -864000, ""}, {"GMT-5", -12219274800, 0, ""},
		{"-00:30", -12219291001, -864000, ""}, {"+05:30", -12219312600, 0, ""},
		{"America/Los_Angeles", firstAgreedSecond, 0, ""}, {"", firstAgreedSecond, 0, ""}, {"", -math.MaxInt64, 0, ""},
		{"America/Los_Angeles", firstAgreedSecond - 1, 0, "offsets of America/Los_Angeles"},
		{"", firstAgreedSecond - 1, 0, "does not record"},
	} {
		values, fault := &column.Fixed[int64]{Values: []int64{c.seconds}}, ""
		calendarsWith("legacyINT96", "timeZone="+c.zone).Int96.Rebase(values, schema.TimestamptzOf(0), ToGregorian,
			func(_ int, err error) { fault = err.Error() })
		if (fault == "") != (c.fault == "") || !strings.Contains(fault, c.fault) ||
			fault == "" && values.Values[0] != c.seconds+c.shift {
			t.Errorf("%+v moves by %d: %s", c, values.Values[0]-c.seconds, fault)
		}
	}
}
