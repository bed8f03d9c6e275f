package generated_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lookupgen/lookupgen/generated/baskets"
)

func Example_lineItems() {
	ctx := context.Background()
	joiner, err := baskets.NewJoiner(ctx, baskets.Options{
		Args: []string{"--products.path", "../specs/baskets/products.csv"},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = joiner.Close() }()
	line := func(sku string, qty int32) *baskets.InputItemsElement {
		return &baskets.InputItemsElement{SKU: &sku, Qty: &qty}
	}
	priced, rejects, err := joiner.Join(ctx, []baskets.Input{
		{ID: 1, Items: []*baskets.InputItemsElement{line("MUG-07", 2), line("GONE", 1), line("TEA-01", 1)}},
		{ID: 2},
	})
	first, second := priced[0], priced[1]
	fmt.Println(*first.Total, *first.Items[2].Title, *first.Unknown[0])
	fmt.Println(second.Total, second.Items == nil, len(rejects), err)
	// Output:
	// 31.40 Green tea 2
	// <nil> true 0 <nil>
}
