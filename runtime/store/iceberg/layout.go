package iceberg

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lookupgen/lookupgen/runtime/internal/catalog"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/files"
)

// layoutOf holds the job's columns to the table's.
func (s *store) layoutOf(t *table.Table) (layout files.Layout, err error) {
	written, all, names := *s.table, t.Schema().Fields(), []string{}
	written.Columns, written.PartitionBy, layout.Table = slices.Clone(written.Columns), nil, &written
	for _, field := range all {
		names = append(names, field.Name)
	}
	fields := fieldsOf(all, nil)
	for i := range written.Columns {
		c := &written.Columns[i]
		at, err := schema.Find(c.Path()[0], names)
		if at < 0 || err != nil {
			return layout, cmp.Or(err, fmt.Errorf("%w; add it to the table, or leave it out of select",
				schema.Lacks([]string{schema.Quote(c.Name)}, names)))
		} else if !fits(c.Type, all[at]) {
			return layout, fmt.Errorf("column %s is %s in the table, and the job writes %s; cast it, "+
				"or declare it in the columns of %s (a nested one needs all of its parts, in order, "+
				"and each must allow NULL)",
				c.Name, all[at].Type, c.Type, s.table.Name)
		}
		c.Field, c.NotNull, layout.Fields = []string{names[at]}, all[at].Required, append(layout.Fields, fields[at])
	}
	for _, field := range all {
		if field.Required && placeOf(layout.Fields, field.ID) < 0 {
			return layout, fmt.Errorf("its column %s is required, and the job does not write it", field.Name)
		}
	}
	s.partitions, err = partitionsOf(t.Spec(), layout, s.table.PartitionBy)
	if len(s.sources) > 0 {
		layout.Partition = s.partitions.name
		layout.Screen = s.screen
	}
	return layout, err
}

func placeOf(fields []catalog.Field, id int) int {
	return slices.IndexFunc(fields, func(f catalog.Field) bool { return int(f.ID) == id })
}

// fits reports whether files that hold t are files of a field: it has the same parts in the same order, and each allows
// NULL.
func fits(t schema.Type, field iceberg.NestedField) bool {
	nested, isNested := field.Type.(iceberg.NestedType)
	if !isNested || !t.IsNested() {
		return field.Type.Equals(theirs(t, new(0)))
	}
	parts := nested.Fields()
	if t.Kind == schema.Map && len(parts) == 2 {
		parts[0].Required = false
	}
	return field.Type.Type() == theirs(t, new(0)).Type() &&
		slices.EqualFunc(t.Fields, parts, func(own schema.Field, part iceberg.NestedField) bool {
			return strings.EqualFold(own.Name, part.Name) && !part.Required && fits(own.Type, part)
		})
}
