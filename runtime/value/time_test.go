package value

import (
	"testing"
	"time"
)

func TestTimestampsAgreeWithPackageTime(t *testing.T) {
	random := seeded()
	var days DayCache
	for range trials {
		digits := 3 * random.IntN(4)
		instant := time.Unix(0, random.Int64()-1<<62).UTC().Truncate(time.Duration(powers64[9-digits]))
		want, text := instant.UnixNano()/int64(powers64[9-digits]), instant.Format(time.RFC3339Nano)
		if printed := string(AppendInstant(nil, want, digits)); printed != text {
			t.Fatalf("%s is printed as %s", text, printed)
		}
		// One character may change, and then the quick way must agree with the general one or give up.
		changed := []byte(text[:len(text)-1])
		if random.IntN(2) == 0 {
			changed[random.IntN(len(changed))] = "0369:-. /\xb0"[random.IntN(10)]
		}
		m, err := ParseMoment(string(changed))
		general, _ := m.Timestamp(digits)
		quick, ok := days.Quick(string(changed), digits)
		if ok && (err != nil || quick != general) || string(changed)+"Z" == text && (!ok || general != want) {
			t.Fatalf("%q is read as %d, %v, and quickly as %d, %t", changed, general, err, quick, ok)
		}
	}
}

func TestMomentSpellings(t *testing.T) {
	for _, text := range []string{
		"2026-04-03 15:30", "2026-04-03t15:30:00,0Z", "2026/4/3 3:30 PM", "20260403T153000", "3 April 2026 15:30 UTC",
		"Apr 3, 2026 21:00+05:30", "03-APR-2026 07:30-0800", " 2026-04-03T15:30:00.000000000000 ",
	} {
		m, err := ParseMoment(text)
		if seconds, _ := m.Instant(0, nil); err != nil || seconds != 1775230200 {
			t.Errorf("%q is read as %d, %v", text, seconds, err)
		}
	}
	for _, text := range []string{
		"03/04/2026", "26-04-03", "2026-02-29", "2026-04-03 24:00", "2026-04-03 15", "2026-04-03 15:30 CET",
		"2026-04-03T15:30:00.0000000001",
	} {
		if _, err := ParseMoment(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func TestDurationSpellings(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"1h30m": 90 * time.Minute, "-1h30m": -90 * time.Minute, "2 days 01:00:00": 49 * time.Hour,
		"1 day -1 hour": 23 * time.Hour,
		"P1DT2H":        26 * time.Hour, "-00:00:01.5": -1500 * time.Millisecond, "100:00": 100 * time.Hour,
		"1.5 ms": 1500 * time.Microsecond,
	} {
		got, err := ParseDuration(text)
		if again, _ := ParseDuration(string(AppendDuration(nil, got))); err != nil || got != want.Microseconds() ||
			again != got {
			t.Errorf("%q is read as %d, %v, and again as %d", text, got, err, again)
		}
	}
	for _, text := range []string{"", "5", "1 month", "P1M", "0.1us", "1:99", "9999999999 weeks"} {
		if _, err := ParseDuration(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func TestAYearOfFewDigitsIsNotGuessed(t *testing.T) {
	for _, text := range []string{"24-02-29", "024-02-29"} {
		if moment, err := ParseMoment(text); err == nil {
			t.Errorf("%s is read as %v", text, moment)
		}
	}
}
