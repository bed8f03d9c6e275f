package value

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

// The results here are DuckDB's. Those that it agrees on without an error are in e2e/testdata/expressions.sql.

func TestFunctionsFailPastTheirDomains(t *testing.T) {
	one, network := IntArg(DecimalOf(int8(1))), CIDR{Bits: 8}
	for want, calls := range map[string][]func(*Eval){
		"limit": {
			func(e *Eval) { PadLeft(e, "a", 1<<40, "x") },
			func(e *Eval) { PadRight(e, "a", MaxWidth+1, "x") },
			func(e *Eval) { Printf(e, "%99999999999999999999d", one) },
			func(e *Eval) { Printf(e, "%.*f", IntArg(DecimalOf(int64(1<<40))), FloatArg(1)) },
			func(e *Eval) { Printf(e, "%*d", IntArg(DecimalOf(int64(math.MinInt64))), one) },
		},
		"empty string":   {func(e *Eval) { PadLeft(e, "a", 2, "") }},
		"does not print": {func(e *Eval) { Printf(e, "%s", one) }, func(e *Eval) { Printf(e, "%é", one) }},
		"argument 2":     {func(e *Eval) { Printf(e, "%d%d", one) }},
		"ends inside":    {func(e *Eval) { Printf(e, "100%", one) }},
		"hexadecimal":    {func(e *Eval) { Unhex(e, "z") }, func(e *Eval) { Unhex(e, "0x11") }},
		"base64":         {func(e *Eval) { FromBase64(e, "YQ") }, func(e *Eval) { FromBase64(e, "YQ==\n") }},
		"UTF-8":          {func(e *Eval) { URLDecode(e, "%ff") }},
		"negative":       {func(e *Eval) { ShiftLeft[int8](e, -1, 0) }, func(e *Eval) { ShiftLeft[int8](e, 0, -1) }},
		"overflows": {
			func(e *Eval) { ShiftLeft[int32](e, 1, 31) },
			func(e *Eval) { ShiftLeft[uint8](e, 128, 1) },
			func(e *Eval) { ShiftLeft[int64](e, 1, 64) },
			func(e *Eval) { ShiftLeftDecimal(e, Decimal{Lo: 1}, Decimal{Lo: 127}) },
			func(e *Eval) { DateDiff(e, InMicroseconds, -Infinity+1, 6, Infinity-1, 6) },
		},
		"logarithm": {func(e *Eval) { Log10(e, 0) }, func(e *Eval) { Log2(e, -1) }},
		"no angle":  {func(e *Eval) { Sin(e, math.Inf(1)) }},
		"-1 and 1":  {func(e *Eval) { Acos(e, 1.0000001) }},
		"no day":    {func(e *Eval) { MakeDate(e, 2023, 2, 29) }, func(e *Eval) { MakeDate(e, math.MinInt64, 1, 1) }},
		"no time": {
			func(e *Eval) { MakeTimestamp(e, 2024, 1, 1, 24, 0, 1) },
			func(e *Eval) { MakeTimestamp(e, 2024, 1, 1, 1, 1, -0.5) },
			func(e *Eval) { MakeTimestamp(e, 2024, 1, 1, 1, 1, math.NaN()) },
		},
		"beyond the range": {
			func(e *Eval) { MakeDate(e, 5881580, 7, 11) },
			func(e *Eval) { MakeTimestamp(e, 300000, 1, 1, 0, 0, 0) },
			func(e *Eval) { TimestampFromMicros(e, Infinity) },
			func(e *Eval) { TimestampFromSeconds(e, 1e13) },
			func(e *Eval) { TimestampFromSeconds(e, math.NaN()) },
			func(e *Eval) { TimeBucket(e, microsPerDay, -Infinity+1, 0) },
		},
		"more than zero": {func(e *Eval) { TimeBucket(e, 0, 1, 0) }},
		"0 to 32 bits":   {func(e *Eval) { SetMasklen(e, network, 33) }, func(e *Eval) { SetMasklen(e, network, -1) }},
		"unknown time zone": {
			func(e *Eval) { ZoneNamed(e, "") },
			func(e *Eval) { ZoneNamed(e, "Local") },
			func(e *Eval) { ZoneNamed(e, "localtime") },
			func(e *Eval) { ZoneNamed(e, "Europe/../UTC") },
		},
	} {
		for i, call := range calls {
			var e Eval
			call(&e)
			if err := e.Finish(); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("call %d of %q gives %v", i, want, err)
			}
		}
	}
}

func TestFunctionsAtTheEdgesOfTheirDomains(t *testing.T) {
	e := new(Eval)
	for i, c := range []struct {
		got  any
		want string
	}{
		{PadLeft(e, "abc", math.MinInt64, "x"), ""},
		{PadLeft(e, "abc", 2, ""), "ab"},
		{Printf(e, "%-05d|%08.3d|%.d", IntArg(one), IntArg(one), IntArg(Decimal{Lo: 1234})), "00001|00000001|1.234"},
		{Printf(e, "%F|%+f|%.0f", FloatArg(math.Inf(-1)), FloatArg(math.NaN()), FloatArg(2.5)), "-INF|+nan|2"},
		{ShiftRight[int32](-8, 31), "-1"},
		{ShiftRight[int32](-8, 32), "0"},
		{ShiftLeft[int32](e, 0, 100), "0"},
		{ShiftLeftDecimal(e, one, Decimal{Lo: 65}), "{0 2}"},
		{TruncInt[int8](-128, math.MinInt64), "0"},
		{TruncInt[int64](math.MinInt64, -1), "-9223372036854775800"},
		{fmt.Sprintf("%.12g", Acos(e, 1-1.0/(1<<53))), "1.49011611938e-08"},
		{TextFromTimestamp(e, MakeTimestamp(e, 2024, 1, 1, 23, 59, 60.5), 6, false), "2024-01-02 00:00:00.5"},
		{TimestampFromSeconds(e, 0.0000025), "2"},
		{TimeBucket(e, math.MaxInt64, -Infinity, 1), fmt.Sprint(-Infinity)},
		{ZoneNamed(e, "america/new_york"), "America/New_York"},
	} {
		if got := fmt.Sprint(c.got); got != c.want {
			t.Errorf("case %d is %s, not %s", i, got, c.want)
		}
	}
	if err := e.Finish(); err != nil {
		t.Error(err)
	}
}

func TestLog10IsExactForPowersOfTen(t *testing.T) {
	for n := -300; n <= 300; n++ {
		if got := Log10(new(Eval), math.Pow10(n)); got != float64(n) {
			t.Errorf("log10(1e%d) is %v", n, got)
		}
	}
}

func TestAMemoLastsAsLongAsTheStringsDo(t *testing.T) {
	var e Eval
	var memo Memo[string]
	var renewed []bool
	for _, step := range []func(){
		func() {}, func() {}, func() { _ = e.Finish() }, e.Hold, func() { _ = e.Finish() }, e.Release,
	} {
		step()
		renewed = append(renewed, memo.Renew(&e))
	}
	if got := fmt.Sprint(renewed); got != "[true false true false false true]" {
		t.Error(got)
	}
}

func TestTextFunctionsAllocateNothingForARow(t *testing.T) {
	e := new(Eval)
	if allocations := testing.AllocsPerRun(100, func() {
		Printf(e, "%-8s|%05d|%,.2f|%g", TextArg("é"), IntArg(one), FloatArg(1234.5), FloatArg(0.1))
		URLDecode(e, URLEncode(e, PadLeft(e, "é", 9, "a b")))
		FromBase64(e, ToBase64(e, Unhex(e, "abc")))
		ZoneNamed(e, "Europe/Paris")
		_ = e.Finish()
	}); allocations > 0 {
		t.Errorf("a row allocates %v times", allocations)
	}
}
