package iceberg

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lookupgen/lookupgen/runtime/internal/retry"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// newProperties keep the metadata small of a table that gets many commits.
func newProperties() iceberg.Properties {
	return iceberg.Properties{"format-version": "2", table.ManifestMergeEnabledKey: "true"}
}

// create makes the table. If another job makes it first, that table is used.
func (s *store) create() (*table.Table, error) {
	lastID, fields := len(s.table.Columns), []iceberg.NestedField{}
	for i, c := range s.table.Columns {
		fields = append(fields, iceberg.NestedField{
			ID: i + 1, Name: c.Path()[0], Type: toIceberg(c.Type, &lastID), Required: c.NotNull,
		})
	}
	idOf := func(name string) int {
		return 1 + slices.IndexFunc(s.table.Columns, func(c schema.Column) bool { return c.Name == name })
	}
	var parts []iceberg.PartitionField
	for i, name := range s.table.PartitionBy {
		parts = append(parts, iceberg.PartitionField{
			SourceIDs: []int{idOf(name)}, FieldID: iceberg.PartitionDataIDStart + i, Name: fields[idOf(name)-1].Name,
			Transform: iceberg.IdentityTransform{},
		})
	}
	var keys []table.SortField
	for _, by := range s.table.SortedBy {
		keys = append(keys, table.SortField{
			SourceIDs: []int{idOf(by.Name)}, Transform: iceberg.IdentityTransform{},
			Direction: map[bool]table.SortDirection{true: table.SortDESC, false: table.SortASC}[by.Descending],
			NullOrder: map[bool]table.NullOrder{true: table.NullsFirst, false: table.NullsLast}[by.NullsFirst],
		})
	}
	order, err := table.NewSortOrder(min(len(keys), table.InitialSortOrderID), keys)
	if err == nil {
		ctx := context.Background()
		err = retry.Do(ctx, s.table, s.warn, func(bool) error {
			return s.service.create(ctx, s.name(), iceberg.NewSchema(0, fields...),
				new(iceberg.NewPartitionSpec(parts...)), order)
		})
	}
	if t, _ := s.load(); t != nil {
		return t, nil
	}
	return nil, cmp.Or(err, errors.New("it was made, and is gone"))
}
