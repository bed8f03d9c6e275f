package value

import (
	"errors"
	"math"
	"testing"
)

func TestInfinityIsReadAndWritten(t *testing.T) {
	layout := MustLayout("%d/%m/%Y")
	for text, sign := range map[string]int64{
		"infinity": 1, "+Infinity": 1, "INFINITY": 1, "-infinity": -1, "-Infinity": -1,
	} {
		want := map[int64]string{1: "infinity", -1: "-infinity"}[sign]
		for _, parse := range []func(string) (Moment, error){ParseMoment, layout.Parse} {
			m, err := parse(text)
			if err != nil {
				t.Fatalf("%q: %v", text, err)
			}
			days, err := m.Date()
			if err != nil || int64(days) != sign*math.MaxInt32 || string(AppendDate(nil, days)) != want {
				t.Errorf("%q is the date %d, %v", text, days, err)
			}
			for _, digits := range []int{0, 3, 6} {
				ticks, err := m.Instant(digits, MustZone("Asia/Tokyo"))
				if err != nil || ticks != sign*math.MaxInt64 || string(AppendInstant(nil, ticks, digits)) != want {
					t.Errorf("%q with %d digits is %d, %v", text, digits, ticks, err)
				}
			}
			if _, err := m.Timestamp(9); !errors.Is(err, errNoInfinity) {
				t.Errorf("%q with nine digits gives %v", text, err)
			}
		}
	}
	if got := string(AppendTimestamp(nil, math.MaxInt64, 9)); got != "2262-04-11T23:47:16.854775807" {
		t.Errorf("the last time of nine digits is printed as %s", got)
	}
}

func TestNothingFiniteBecomesInfinite(t *testing.T) {
	for name, compute := range map[string]func(*Eval) any{
		"a later date":         func(e *Eval) any { return AddDays(e, InfiniteDate-1, 1) },
		"an earlier date":      func(e *Eval) any { return SubDays(e, 0, InfiniteDate) },
		"a date past infinity": func(e *Eval) any { return AddDays(e, -1, -InfiniteDate) },
		"a later time":         func(e *Eval) any { return AddMicros(e, 0, Infinity) },
		"an earlier time":      func(e *Eval) any { return SubMicros(e, -Infinity+1, 1) },
		"an overflow":          func(e *Eval) any { return AddMicros(e, Infinity-1, 100) },
		"a zone's clock":       func(e *Eval) any { return WallClock(e, Infinity-3600e6, 6, MustZone("Etc/GMT-1")) },
		"a time's date":        func(e *Eval) any { return DateOf(e, InfiniteDate*secondsPerDay, 0) },
		"the last date's text": func(e *Eval) any { return DateFromText(e, "5881580-07-11") },
		"a later date's text":  func(e *Eval) any { return DateFromText(e, "9000000-01-01") },
		"the last time's text": func(e *Eval) any {
			return TimestampFromText(e, "294247-01-10 04:00:54.775807", 6, false)
		},
	} {
		var e Eval
		if got := compute(&e); e.Finish() == nil {
			t.Errorf("%s is %v", name, got)
		}
	}
}

func TestComparisonsAcrossDigitsKeepTheOrder(t *testing.T) {
	ascending := []int64{
		Uptick(Midnight(-InfiniteDate), DigitChange{0, 9}), Uptick(Midnight(-InfiniteDate+1), DigitChange{0, 9}),
		Unsaturated(-math.MaxInt64), Uptick(-math.MaxInt64/1000, DigitChange{6, 9}), Unsaturated(-1),
		Uptick(0, DigitChange{3, 9}),
		Uptick(math.MaxInt64/1000, DigitChange{6, 9}), Unsaturated(math.MaxInt64),
		Uptick(lastSecond, DigitChange{0, 9}), Uptick(Infinity, DigitChange{6, 9}),
	}
	for i := 1; i < len(ascending); i++ {
		if ascending[i-1] >= ascending[i] {
			t.Errorf("number %d is %d, and the next is %d", i-1, ascending[i-1], ascending[i])
		}
	}
	if Uptick(Midnight(InfiniteDate), DigitChange{0, 6}) != Infinity ||
		Uptick(-Infinity, DigitChange{3, 6}) != -Infinity {
		t.Error("an infinity differs from that of another type")
	}
}

func TestADurationHasNoInfinity(t *testing.T) {
	if got, err := Recount(math.MaxInt64, 3, 6); !errors.Is(err, ErrRange) {
		t.Errorf("the most milliseconds are %d microseconds, %v", got, err)
	}
	if got, err := Recount(math.MaxInt64, 6, 6); err != nil || got != math.MaxInt64 {
		t.Errorf("the most microseconds are %d, %v", got, err)
	}
}
