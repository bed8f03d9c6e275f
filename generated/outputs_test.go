package generated_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lookupgen/lookupgen/generated/triage"
	"github.com/lookupgen/lookupgen/runtime/format/ipc"
)

func openTriage(ctx context.Context) *triage.Joiner {
	joiner, err := triage.NewJoiner(ctx, triage.Options{
		Args: []string{"--products.path", "../specs/triage/products.csv"},
	})
	if err != nil {
		log.Fatal(err)
	}
	return joiner
}

func Example_severalOutputs() {
	ctx := context.Background()
	joiner := openTriage(ctx)
	defer func() { _ = joiner.Close() }()
	routed, rejects, err := joiner.Join(ctx, []triage.Input{
		{ID: 1, SKU: new("tea"), Qty: new(int32(120)), Boxes: new(int32(4))},
		{ID: 2, SKU: new("tea"), Qty: new(int32(120)), Boxes: new(int32(0))},
		{ID: 3, SKU: new("jam")},
		{ID: 4, SKU: new("mug")},
	})
	for _, row := range routed.Matched {
		fmt.Println("matched", row.ID, *row.Title)
	}
	for _, row := range routed.Unknown {
		fmt.Println("unknown", row.ID, *row.SKU)
	}
	for _, row := range routed.Bulk {
		fmt.Println("bulk", row.ID, *row.PerBox)
	}
	stats := joiner.Stats()
	fmt.Println(rejects[0].Index, stats.RowsWritten, stats.Outputs["matched"].RowsWritten, err)
	// Output:
	// matched 1 Green tea
	// matched 4 Stoneware mug
	// unknown 3 jam
	// bulk 1 30
	// 1 4 2 <nil>
}

func Example_severalArrowRecords() {
	ctx := context.Background()
	joiner := openTriage(ctx)
	defer func() { _ = joiner.Close() }()
	number := arrow.PrimitiveTypes.Int64
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{
		{Name: "id", Type: number}, {Name: "sku", Type: arrow.BinaryTypes.String},
		{Name: "qty", Type: number}, {Name: "boxes", Type: number},
	}, nil), strings.NewReader(`[{"id": 1, "sku": "tea", "qty": 1, "boxes": 1}, {"id": 2, "sku": "jam"}]`))
	if err != nil {
		fmt.Println(err)
		return
	}
	records, _, err := ipc.Route(ctx, joiner, record)
	fmt.Println(records["matched"].Column(1), records["unknown"].Column(1), records["bulk"].NumRows(), err)
	// Output:
	// ["Green tea"] ["jam"] 0 <nil>
}
