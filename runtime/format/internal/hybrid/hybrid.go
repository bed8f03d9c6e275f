// Package hybrid converts the dates and timestamps of files that Spark wrote in its legacy calendar.
package hybrid

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/convert"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// The keys by which Spark tells that a file counts days in the hybrid calendar.
const (
	versionKey  = "org.apache.spark.version"
	zoneKey     = "org.apache.spark.timeZone"
	dateTimeKey = "org.apache.spark.legacyDateTime"
	int96Key    = "org.apache.spark.legacyINT96"
)

// IsKey reports whether CalendarsOf may ask for a key of a file's metadata.
func IsKey(key string) bool {
	return key == versionKey || key == zoneKey || key == dateTimeKey || key == int96Key
}

// Calendar is the calendar of java.util: Julian up to 1582-10-04 and Gregorian from the next day, 1582-10-15. Ours is
// Gregorian throughout. Before 1900, java.util also has other offsets than the zone database, which Spark corrects with
// tables that depend on its release. So such a timestamp is known only in a zone whose offset has never changed.
type Calendar struct {
	zone string
	// offset is in seconds east of UTC, and holds if isFixed is set.
	offset  int64
	isFixed bool
}

// Calendars has the hybrid calendar of a file's dates and timestamps, and the hybrid calendar of its INT96 values.
// Either is nil if the values are already Gregorian.
type Calendars struct{ DateTime, Int96 *Calendar }

// CalendarsOf returns the calendars that a file's metadata declares.
func CalendarsOf(metadata map[string]string) (c Calendars) {
	_, isOldDateTime := metadata[dateTimeKey]
	_, isOldInt96 := metadata[int96Key]
	if version := metadata[versionKey]; version != "" {
		var major, minor int
		read, _ := fmt.Sscanf(version, "%d.%d", &major, &minor)
		isOldDateTime = isOldDateTime || read == 2 && major < 3
		isOldInt96 = isOldInt96 || read == 2 && (major < 3 || major == 3 && minor < 1)
	}
	if !isOldDateTime && !isOldInt96 {
		return c
	}
	hybrid := &Calendar{zone: metadata[zoneKey]}
	hybrid.offset, hybrid.isFixed = fixedOffset(hybrid.zone)
	if isOldDateTime {
		c.DateTime = hybrid
	}
	if isOldInt96 {
		c.Int96 = hybrid
	}
	return c
}

var offsetZone = regexp.MustCompile(`^(?:UTC|GMT|UT)?([+-])(\d\d?)(?::?(\d\d))?$`)

// fixedOffset returns the offset of a Java zone, if the zone has only ever had one offset.
func fixedOffset(zone string) (seconds int64, isFixed bool) {
	if parts := offsetZone.FindStringSubmatch(zone); parts != nil {
		hours, _ := strconv.ParseInt(parts[1]+parts[2], 10, 64)
		minutes, _ := strconv.ParseInt(parts[1]+"0"+parts[3], 10, 64)
		return hours*3600 + minutes*60, true
	}
	switch zone {
	case "Z", "UT":
		return 0, true
	case "", "Local": // Go gives these names a meaning of its own.
		return 0, false
	}
	location, err := time.LoadLocation(zone)
	if err != nil {
		return 0, false
	}
	epoch := time.Unix(0, 0).In(location)
	start, end := epoch.ZoneBounds()
	_, offset := epoch.Zone()
	return int64(offset), start.IsZero() && end.IsZero()
}

const (
	secondsOfDay = 24 * 60 * 60
	// firstGregorianDay is 1582-10-15, and firstAgreedSecond 1900-01-01 in UTC.
	firstGregorianDay = -141427
	firstAgreedSecond = -2208988800
	// julianMarchOfYear0 is the day of 0000-03-01 in the Julian calendar. Years that start in March end with their leap
	// day.
	julianMarchOfYear0 = -719470
	daysOfFourYears    = 4*365 + 1
)

func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

// ToGregorian converts a day of the hybrid calendar to the Gregorian day with the same year, month and day of the
// month. Days count from 1970.
func ToGregorian(day int64) (int64, error) {
	if day >= firstGregorianDay {
		return day, nil
	}
	year := floorDiv(4*(day-julianMarchOfYear0)+3, daysOfFourYears)
	dayOfYear := day - julianMarchOfYear0 - floorDiv(year*daysOfFourYears, 4)
	date := time.Date(int(year), time.March, 1+int(dayOfYear), 0, 0, 0, 0, time.UTC)
	if dayOfYear == 365 && date.Month() != time.February {
		return 0, fmt.Errorf(
			"it is February 29 of %d in Spark's legacy calendar, a day that only the Julian calendar has", year+1)
	}
	return date.Unix() / secondsOfDay, nil
}

// FromGregorian is the inverse of ToGregorian.
func FromGregorian(day int64) (int64, error) {
	if day >= firstGregorianDay {
		return day, nil
	}
	date := time.Unix(day*secondsOfDay, 0).UTC()
	year := date.Year()
	if date.Month() < time.March {
		year--
	}
	dayOfYear := day - time.Date(year, time.March, 1, 0, 0, 0, 0, time.UTC).Unix()/secondsOfDay
	hybrid := julianMarchOfYear0 + floorDiv(int64(year)*daysOfFourYears, 4) + dayOfYear
	if hybrid >= firstGregorianDay {
		return 0, errors.New(
			"the file is in Spark's legacy calendar, which lacks the days from 1582-10-05 to 1582-10-14")
	}
	return hybrid, nil
}

// Rebase moves the dates or the timestamps of a vector, in place, by ToGregorian or FromGregorian. Infinity stays as it
// is.
func (h *Calendar) Rebase(
	values column.Vector, t schema.Type, move func(day int64) (int64, error), report convert.Report,
) {
	switch values := values.(type) {
	case *column.Fixed[int32]:
		for row, day := range values.Values {
			if day >= firstGregorianDay || day == -math.MaxInt32 || values.IsNull(row) {
				continue
			}
			moved, err := move(int64(day))
			if err == nil && moved <= -math.MaxInt32 {
				err = value.ErrRange
			}
			if err != nil {
				report(row, err)
			}
			values.Values[row] = int32(moved)
		}
	case *column.Fixed[int64]:
		firstAgreed := firstAgreedSecond * int64(math.Pow10(t.Precision))
		for row, ticks := range values.Values {
			// The least count stands for an INT96 that does not fit, which its reader reports.
			if ticks >= firstAgreed || value.IsInfinite(ticks, t.Precision) || ticks == math.MinInt64 ||
				values.IsNull(row) {
				continue
			}
			moved, err := h.moveInstant(ticks, t.Precision, move)
			if err != nil {
				report(row, err)
			}
			values.Values[row] = moved
		}
	}
}

// moveInstant moves a timestamp from before 1900 by as many days as its date in the writer's zone moves.
func (h *Calendar) moveInstant(ticks int64, digits int, move func(day int64) (int64, error)) (int64, error) {
	const advice = "have Spark write the file again with its datetimeRebaseModeInWrite and int96RebaseModeInWrite " +
		"set to CORRECTED"
	switch {
	case h.zone == "":
		return 0, errors.New("it is before 1900 in Spark's legacy calendar, where it depends on the writer's time " +
			"zone, which the file does not record; " + advice)
	case !h.isFixed:
		return 0, fmt.Errorf("it is before 1900 in Spark's legacy calendar, where Java's offsets of %s are not those "+
			"of the zone database; %s", h.zone, advice)
	}
	m := value.MomentOf(ticks, digits)
	if m.Seconds < math.MinInt32*secondsOfDay {
		return 0, value.ErrRange
	}
	day := floorDiv(m.Seconds+h.offset, secondsOfDay)
	moved, err := move(day)
	if err != nil {
		return 0, err
	}
	m.Seconds += (moved - day) * secondsOfDay
	return m.Timestamp(digits)
}
