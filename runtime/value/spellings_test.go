package value

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

// readInstant returns text as a timestamptz that is printed again.
func readInstant(text string, digits int) (string, error) {
	m, err := ParseMoment(text)
	if err != nil {
		return "", err
	}
	ticks, err := m.Instant(digits, nil)
	return string(AppendInstant(nil, ticks, digits)), err
}

func TestTimesAsToolsWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		"2026-01-15 09:30:00.000 America/New_York":        "2026-01-15T14:30:00Z",
		"2026-07-15 09:30 America/New_York":               "2026-07-15T13:30:00Z",
		"2026-07-15 9:30 PM America/New_York":             "2026-07-16T01:30:00Z",
		"2026-11-01 01:30:00 America/New_York":            "2026-11-01T06:30:00Z",
		"2026-01-15 09:30 America/Argentina/Buenos_Aires": "2026-01-15T12:30:00Z",
		"2026-01-15 09:30 Etc/GMT+5":                      "2026-01-15T14:30:00Z",
		"2026-01-15 09:30 Singapore":                      "2026-01-15T01:30:00Z",
		"2026-07-15T09:30[Europe/Paris]":                  "2026-07-15T07:30:00Z",
		"2026-07-15T09:30+02:00[Europe/Paris]":            "2026-07-15T07:30:00Z",
		"2026-10-25T02:30+02:00[Europe/Paris]":            "2026-10-25T00:30:00Z",
		"2026-07-15T09:30+05:00[Europe/Paris]":            "2026-07-15T04:30:00Z",
		"2026-07-15T09:30Z[UTC]":                          "2026-07-15T09:30:00Z",
		"2026-01-15T09:30+01:00[CET]":                     "2026-01-15T08:30:00Z",
		"2026-01-15 09:30:00 -0600 CST":                   "2026-01-15T15:30:00Z",
		"2026-01-15 09:30:00 +0000 UTC":                   "2026-01-15T09:30:00Z",
		"0044-03-15 BC":                                   "-0043-03-15T00:00:00Z",
		"0001-02-29 10:00:00+01 BC":                       "0000-02-29T09:00:00Z",
		"0044-03-15 (BC) 10:00:00+00":                     "-0043-03-15T10:00:00Z",
		"-0221-09-04":                                     "-0221-09-04T00:00:00Z",
		"+10183-09-21T01:02":                              "10183-09-21T01:02:00Z",
		"14.03.2026":                                      "2026-03-14T00:00:00Z",
		"3.4.2026 09:30":                                  "2026-04-03T09:30:00Z",
		"2026.04.03":                                      "2026-04-03T00:00:00Z",
	} {
		if got, err := readInstant(text, 6); err != nil || got != want {
			t.Errorf("%q is read as %s, %v", text, got, err)
		}
	}
}

func TestAFormatIsOnlySuggestedWhereItMayHelp(t *testing.T) {
	for _, text := range []string{
		"03/04/2026", "14.03.26", "03.14.2026", "14.03.20261", "1.2.3.4", "-14.03.2026", "+20260403", "0000-01-01 BC",
		"-0044-03-15 BC",
		"2026-04-03 15:30 PM", "2026-04-03 15:30 Uhr", "2026-04-03 15:30[]", "2026-04-03 15:30 x Europe/Paris",
		"infinite", "--infinity",
	} {
		if _, err := ParseMoment(text); !errors.Is(err, ErrNotISO) {
			t.Errorf("%q gives %v", text, err)
		}
	}
	for zone, cause := range map[string]string{
		"CST": "abbreviation", "IST": "abbreviation", "CET": "abbreviation", "EST": "abbreviation",
		"ACST": "abbreviation", "+01 BCE": "abbreviation",
		"Mars/Olympus": "not known", "Local": "not known", "/etc/localtime": "not known", "Europe/../UTC": "not known",
		"right/UTC":           "not known",
		"+01:00 Mars/Olympus": "not known",
	} {
		_, err := ParseMoment("2026-04-03 09:30 " + zone)
		if errors.Is(err, ErrNotISO) || !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("%s gives %v", zone, err)
		}
	}
}

func TestZonesAreKeptUpToABound(t *testing.T) {
	var cache zoneCache
	buffer := []byte("Asia/Tokyo")
	first, err := cache.load(View(buffer))
	if err != nil {
		t.Fatal(err)
	}
	clear(buffer)
	if again, _ := cache.load("Asia/Tokyo"); again != first {
		t.Error("a zone is loaded twice")
	}
	cache.count.Store(mostZones)
	for _, name := range arealessZones {
		_, err := cache.load(name)
		if _, isKept := cache.loaded.Load(name); err != nil || isKept {
			t.Errorf("%s gives %v, and is kept: %t", name, err, isKept)
		}
	}
}

func TestTheEndOfTimeIsTheLastInstantOf9999(t *testing.T) {
	for _, c := range []struct {
		rest   string
		digits int
		want   string
	}{
		{".9999999", 6, ".999999Z"}, {".9999999", 3, ".999Z"}, {".9999999", 0, "Z"}, {".999999", 3, ".999Z"},
		{".999", 0, "Z"},
		{".997", 0, "Z"}, {".999999999", 6, ".999999Z"}, {".999999999999", 6, ".999999Z"},
		{".9999999 +00:00", 6, ".999999Z"}, {".9999999-05:00", 6, ".999999Z"}, {".9999999+02:00", 3, ".999Z"},
		{".997", 6, ".997Z"}, {".999", 6, ".999Z"},
	} {
		if got, err := readInstant("9999-12-31 23:59:59"+c.rest, c.digits); err != nil ||
			got != "9999-12-31T23:59:59"+c.want {
			t.Errorf("%s with %d digits is read as %s, %v", c.rest, c.digits, got, err)
		}
	}
	for _, text := range []string{
		"9999-12-31 23:59:59.9999998", "9999-12-31 23:59:58.9999999", "2026-12-31 23:59:59.9999999",
		"9999-12-31 23:59:59.0000001",
	} {
		if got, err := readInstant(text, 6); !errors.Is(err, ErrInexact) {
			t.Errorf("%q is read as %s, %v", text, got, err)
		}
	}
}

func TestDurationsAsToolsWriteThem(t *testing.T) {
	const day, clock = 24 * time.Hour, 2*time.Hour + 3*time.Minute + 4*time.Second
	for want, texts := range map[time.Duration][]string{
		-5 * time.Minute: {
			"-1 days +23:55:00", "-1 day, 23:55:00", "PT-5M", "P-1DT23H55M0S", "-PT300S", "@ 5 mins ago",
			"INTERVAL '-05' MINUTE", "-0 00:05:00.000",
		},
		12 * time.Minute: {
			"0 days 00:12:00", "0:12:00", "INTERVAL '00:12' HOUR TO MINUTE", "interval '12:00' minute to second",
		},
		22 * time.Hour:  {"1 day -02:00:00", "P1DT-2H", "@ 1 day -2 hours"},
		-22 * time.Hour: {"-1 days +02:00:00", "@ 1 day -2 hours ago"},
		-26 * time.Hour: {
			"@ 1 day 2 hours ago", "-2 days, 22:00:00", "INTERVAL '-1 02' DAY TO HOUR",
			"INTERVAL -'1 02:00' DAY TO MINUTE", "-1d -2h",
		},
		day + clock: {
			"INTERVAL '1 02:03:04' DAY TO SECOND", "INTERVAL '26:03:04' HOUR TO SECOND", "+01 02:03:04.000000",
		},
		-day - clock:     {"INTERVAL '-1 02:03:04' DAY TO SECOND", "-1 02:03:04"},
		3 * day:          {"INTERVAL '3' DAY", "INTERVAL '72' HOUR"},
		-time.Second / 2: {"INTERVAL '-00.5' SECOND", "PT-0.5S", "-1 day, 23:59:59.500000"},
		0:                {"@ 0", "PT0S"},
	} {
		for _, text := range texts {
			if got, err := ParseDuration(text); err != nil || got != want.Microseconds() {
				t.Errorf("%q is read as %d, %v", text, got, err)
			}
		}
	}
	for _, text := range []string{
		"INTERVAL '1-2' YEAR TO MONTH", "INTERVAL '1 24' DAY TO HOUR", "INTERVAL '1 02' HOUR TO DAY",
		"INTERVAL '1.5' DAY", "INTERVAL '1' WEEK",
		"INTERVAL '0-0 1' YEAR TO DAY", "INTERVAL '0.0000001' SECOND", "INTERVAL '999999999999999' DAY", "interval",
		"@ ago", "1 day,", "+-01:00", "1 2",
	} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q is read as %d", text, got)
		}
	}
}
