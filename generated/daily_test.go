package generated_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"strings"
	"testing"
	"time"

	"github.com/lookupgen/lookupgen/generated/daily"
)

func april(day int) time.Time { return time.Date(2026, 4, day, 0, 0, 0, 0, time.UTC) }

// Each job has its own parameters, so two of them can be open at once.
func Example_parameters() {
	ctx := context.Background()
	var joiners []*daily.Joiner
	for _, params := range []daily.Params{{Day: april(2)}, {Day: april(3), Floor: new(json.Number("10"))}} {
		joiner, err := daily.NewJoiner(ctx, daily.Options{
			Params: params, Args: []string{"--prices.path", "../specs/daily/prices.csv"},
		})
		if err != nil {
			log.Fatal(err)
		}
		joiners = append(joiners, joiner)
	}
	for _, joiner := range joiners {
		totals, _, err := joiner.Join(ctx, []daily.Input{
			{ID: 1, Day: april(2), SKU: "tea", Quantity: 1},
			{ID: 2, Day: april(3), SKU: "tea", Quantity: 1},
			{ID: 3, Day: april(3), SKU: "tea", Quantity: 2},
		})
		fmt.Println(len(totals), totals[0].ID, totals[0].Total, err, joiner.Close())
	}
	// Output:
	// 1 1 7.40 <nil> <nil>
	// 1 3 15.80 <nil> <nil>
}

func TestRunTakesParametersFromItsFieldsAndFlags(t *testing.T) {
	for _, c := range []struct {
		params  daily.Params
		flags   []string
		written int64
		says    string
	}{
		{params: daily.Params{Day: april(2)}, written: 2},
		{params: daily.Params{Day: april(2)}, flags: []string{"--param", "day=2026-04-03"}, written: 3},
		{params: daily.Params{Floor: new(json.Number("48"))}, flags: []string{"--param", "day=2026-04-03"}, written: 2},
		{says: `parameter "day" is missing`},
		{params: daily.Params{Day: april(2).Add(time.Hour)}, says: `parameter "day"`},
		{params: daily.Params{Day: april(2), Floor: new(json.Number("0.001"))}, says: `parameter "floor"`},
	} {
		stats, err := daily.Run(t.Context(), daily.Options{Params: c.params, Args: append(c.flags,
			"--orders.path", "../specs/daily/orders/", "--prices.path", "../specs/daily/prices.csv",
			"--totals.path", t.TempDir()+"/totals/")})
		if stats.RowsWritten != c.written || (err == nil) != (c.says == "") ||
			!strings.Contains(fmt.Sprint(err), c.says) {
			t.Errorf("%+v wrote %d rows: %v", c, stats.RowsWritten, err)
		}
	}
}
