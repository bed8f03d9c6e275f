package iceberg

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/catalog"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// layout matches the job's columns with the table's, and refuses any that the table cannot take.
func (w *writer) layout() (layout tablelog.Layout, err error) {
	written := *w.table
	written.Columns = slices.Clone(written.Columns)
	written.PartitionBy = nil
	layout.Table = &written
	all := w.columns.Fields()
	var names []string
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
			return layout, fmt.Errorf("column %q is %s in the table, and the job writes %s; cast it, "+
				"or declare it in the columns of %q (a nested one needs all of its parts, in order, "+
				"and each must allow NULL)",
				c.Name, all[at].Type, c.Type, w.table.Name)
		}
		c.Field = []string{names[at]}
		c.NotNull = all[at].Required
		layout.Fields = append(layout.Fields, fields[at])
	}
	for _, field := range all {
		if field.Required && indexOf(layout.Fields, field.ID) < 0 {
			return layout, fmt.Errorf("its column %q is required, and the job does not write it", field.Name)
		}
	}
	w.partitions, err = partitionsOf(w.base.Spec(), layout, w.table.PartitionBy)
	if len(w.sources) > 0 {
		layout.Partition = w.partitions.name
	}
	layout.Screen = func(vectors []column.Vector, n int, report func(int, error)) {
		w.screen(vectors, n, report)
		screenRequired(written.Columns, vectors, report)
	}
	return layout, err
}

// screenRequired reports the NULLs in columns that the table requires.
func screenRequired(columns []schema.Column, vectors []column.Vector, report func(int, error)) {
	for i, c := range columns {
		if !c.NotNull {
			continue
		}
		for row := range vectors[i].NullMask().Between(0, vectors[i].Len()) {
			report(row, fmt.Errorf("column %q is NULL, but is required in the table", c.Name))
		}
	}
}

func indexOf(fields []catalog.Field, id int) int {
	return slices.IndexFunc(fields, func(f catalog.Field) bool { return int(f.ID) == id })
}

// fits reports whether files that hold t are files of a field: it has the same parts in the same order, and each allows
// NULL.
func fits(t schema.Type, field iceberg.NestedField) bool {
	nested, isNested := field.Type.(iceberg.NestedType)
	if !isNested || !t.IsNested() {
		return field.Type.Equals(toIceberg(t, new(0)))
	}
	parts := nested.Fields()
	if t.Kind == schema.Map && len(parts) == 2 {
		parts[0].Required = false
	}
	return field.Type.Type() == toIceberg(t, new(0)).Type() &&
		slices.EqualFunc(t.Fields, parts, func(own schema.Field, part iceberg.NestedField) bool {
			return strings.EqualFold(own.Name, part.Name) && !part.Required && fits(own.Type, part)
		})
}
