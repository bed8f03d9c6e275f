package iceberg

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lookupgen/lookupgen/runtime/internal/retry"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// newProperties keep the metadata small of a table that gets many commits.
func newProperties() iceberg.Properties {
	return iceberg.Properties{"format-version": "2", table.ManifestMergeEnabledKey: "true"}
}

// definition is what a new table is made from.
type definition struct {
	columns *iceberg.Schema
	spec    *iceberg.PartitionSpec
	order   table.SortOrder
}

func definitionOf(written *schema.Table) (definition, error) {
	lastID, fields := len(written.Columns), []iceberg.NestedField{}
	for i, c := range written.Columns {
		fields = append(fields, iceberg.NestedField{
			ID: i + 1, Name: c.Path()[0], Type: toIceberg(c.Type, &lastID), Required: c.NotNull,
		})
	}
	idOf := func(name string) int {
		return 1 + slices.IndexFunc(written.Columns, func(c schema.Column) bool { return c.Name == name })
	}
	var parts []iceberg.PartitionField
	for i, name := range written.PartitionBy {
		parts = append(parts, iceberg.PartitionField{
			SourceIDs: []int{idOf(name)}, FieldID: iceberg.PartitionDataIDStart + i, Name: fields[idOf(name)-1].Name,
			Transform: iceberg.IdentityTransform{},
		})
	}
	var keys []table.SortField
	for _, by := range written.SortedBy {
		keys = append(keys, table.SortField{
			SourceIDs: []int{idOf(by.Name)}, Transform: iceberg.IdentityTransform{},
			Direction: map[bool]table.SortDirection{true: table.SortDESC, false: table.SortASC}[by.Descending],
			NullOrder: map[bool]table.NullOrder{true: table.NullsFirst, false: table.NullsLast}[by.NullsFirst],
		})
	}
	order, err := table.NewSortOrder(min(len(keys), table.InitialSortOrderID), keys)
	return definition{iceberg.NewSchema(0, fields...), new(iceberg.NewPartitionSpec(parts...)), order}, err
}

// imagine returns the table that create would make, which no catalog has.
func (s *store) imagine(written *schema.Table) (*table.Table, error) {
	d, err := definitionOf(written)
	if err != nil {
		return nil, err
	}
	metadata, err := table.NewMetadata(d.columns, d.spec, d.order, s.Path(), newProperties())
	if err != nil {
		return nil, err
	}
	return s.tableOf(metadata, ""), nil
}

// isImagined reports whether a dry run is for a table that does not exist.
func (w *writer) isImagined() bool {
	return w.run.IsDryRun && w.base.MetadataLocation() == "" && w.base.CurrentSnapshot() == nil
}

func (s *store) createUnlessDry(run *tablelog.Run, written *schema.Table) (*table.Table, error) {
	if run.IsDryRun {
		return s.imagine(written)
	}
	return s.create(written)
}

// create makes the table. If another job makes it first, that table is used.
func (s *store) create(written *schema.Table) (*table.Table, error) {
	d, err := definitionOf(written)
	if err == nil {
		ctx := context.Background()
		err = retry.Do(ctx, s.table, s.warn, func(bool) error {
			return s.service.create(ctx, s.name(), d.columns, d.spec, d.order)
		})
	}
	if t, _ := s.load(); t != nil {
		return t, nil
	}
	return nil, cmp.Or(err, errors.New("it was made, and is gone"))
}
