package generated_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lookupgen/lookupgen/generated/orders"
	"github.com/lookupgen/lookupgen/runtime/format/ipc"
)

func open(ctx context.Context) *orders.Joiner {
	joiner, err := orders.NewJoiner(ctx, orders.Options{Args: []string{
		"--customers.path", "../specs/orders/customers.json", "--products.path", "../specs/orders/products.csv",
	}})
	if err != nil {
		log.Fatal(err)
	}
	return joiner
}

func Example_typedRows() {
	ctx, placed := context.Background(), time.Date(2026, 3, 2, 23, 0, 0, 0, time.FixedZone("", -2*3600))
	joiner := open(ctx)
	defer func() { _ = joiner.Close() }()
	joined, rejects, err := joiner.Join(ctx, []orders.Input{
		{ID: 1, Placed: placed, Customer: new(int32(2)), SKU: "tea-01", Quantity: 3},
		{ID: 2, Placed: placed.Add(time.Nanosecond), SKU: "MUG-07", Quantity: 1},
		{ID: 3, Placed: placed, SKU: "MUG-07", Quantity: 1},
	})
	for _, row := range joined {
		fmt.Println(row.ID, row.Day.Format(time.DateOnly), row.Customer, row.Country != nil, row.Total)
	}
	fmt.Println(rejects[0].Index, rejects[0].Reason, joiner.Stats().Joins["customers"].Hits, err)
	// Output:
	// 1 2026-03-03 Dune Lodge true 22.20
	// 3 2026-03-03 guest false 12.00
	// 1 malformed 1 <nil>
}

func Example_arrowRecords() {
	ctx := context.Background()
	joiner := open(ctx)
	defer func() { _ = joiner.Close() }()
	number := arrow.PrimitiveTypes.Int64
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{
		{Name: "sku", Type: arrow.BinaryTypes.LargeString}, {Name: "id", Type: number},
		{Name: "customer", Type: number},
		{Name: "quantity", Type: number}, {Name: "placed", Type: arrow.FixedWidthTypes.Timestamp_s},
	}, nil), strings.NewReader(
		`[{"sku": "POT-03", "id": 1, "customer": 3, "quantity": 2, "placed": "2026-03-02T00:00:00Z"}]`))
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, given := range []arrow.RecordBatch{record, record.NewSlice(0, 0)} {
		joined, _, err := ipc.Join(ctx, joiner, given)
		fmt.Println(joined.NumRows(), joined.Column(2), joined.Column(5), err)
	}
	// Output:
	// 1 ["Corner Books"] [97.9] <nil>
	// 0 [] [] <nil>
}
