package custom_test

import (
	"context"
	"slices"
	"testing"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/native"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/custom"
	"github.com/lookupgen/lookupgen/runtime/store/internal/storetest"
)

// item is what generated code would give the user for a row. It lacks the column of the key.
type item struct {
	Name  *string
	Score *float64
	Day   *int32
}

// items is a user's reader.
type items map[int64]item

func (stored items) Lookup(_ context.Context, ids []int64, found func(key int, row item)) error {
	for n, id := range slices.Backward(ids) { // The order of the rows is free.
		if row, has := stored[id]; has {
			found(n, row)
		}
	}
	return nil
}

func pointer[T any](n storetest.Nullable[T]) *T {
	if !n.Valid {
		return nil
	}
	return &n.Value
}

var keyFields = native.Fields[storetest.Keys, int64]{
	native.Column("id", native.Fixed(native.Plain[int64]()),
		func(k *storetest.Keys, id *int64) (*column.Fixed[int64], *int64) { return &k.ID, id }),
}

var rowFields = native.Fields[storetest.Columns, item]{
	native.Column("name", native.Pointer(native.Text(native.String())),
		func(c *storetest.Columns, r *item) (*column.Bytes, **string) { return &c.Name, &r.Name }),
	native.Column("score", native.Pointer(native.Fixed(native.Plain[float64]())),
		func(c *storetest.Columns, r *item) (*column.Fixed[float64], **float64) { return &c.Score, &r.Score }),
	native.Column("day", native.Pointer(native.Fixed(native.Plain[int32]())),
		func(c *storetest.Columns, r *item) (*column.Fixed[int32], **int32) { return &c.Day, &r.Day }),
}

func TestConformance(t *testing.T) {
	var stored items
	storetest.Run(t, storetest.Store{
		Descriptor: connector.Custom,
		NewTable: func(*testing.T) setting.Values {
			stored = items{}
			return setting.Values{}
		},
		Lookup: func(table *schema.Table) lookup.Store { return custom.Lookup(table, keyFields, rowFields, stored) },
		Load: func(rows []storetest.Row) {
			for _, row := range rows {
				stored[row.ID] = item{pointer(row.Name), pointer(row.Score), pointer(row.Day)}
			}
		},
	})
}
