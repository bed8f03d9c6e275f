package parquet

import (
	"cmp"
	"errors"
	"math"
	"slices"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/catalog"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// NumberedOutput returns the format for writing a table that has a catalog. It takes a field for each column written.
func NumberedOutput(fields []catalog.Field) format.Output { return output{fields: fields} }

// number gives the elements that newFileSchema made the ids of their fields, and returns the remaining elements.
func number(elements []meta.SchemaElement, fields []catalog.Field) []meta.SchemaElement {
	for _, field := range fields {
		element := &elements[0]
		element.FieldID, elements = field.ID, elements[1:]
		switch {
		case field.Type.Kind == schema.List || field.Type.Kind == schema.Map:
			elements = elements[1:]
		case field.Type.IsInteger(): // Iceberg has only integers of the plain sizes.
			element.LogicalType.Value, element.ConvertedType = nil, meta.SchemaElement{}.ConvertedType
		case field.Type.Kind == schema.Decimal && element.Type.V == meta.FixedLenByteArray:
			element.TypeLength.Set(leastBytes(element.Precision.V))
		}
		elements = number(elements, field.Parts)
	}
	return elements
}

// leastBytes returns the fewest bytes that hold a signed number of some digits, which is how Iceberg stores a wide
// decimal.
func leastBytes(digits int32) int32 {
	const signBit = 1
	return int32(math.Ceil((float64(digits)*math.Log2(10) + signBit) / 8))
}

// conform makes a view show its table's current names and columns, and hide its deleted rows.
func (v *view) conform(object format.Object) (err error) {
	numbered := object.Catalog()
	if numbered == nil {
		return nil
	}
	v.fields = numbered.Fields()
	if !slices.ContainsFunc(v.root.children, func(n *node) bool { return n.FieldID != 0 }) &&
		!slices.ContainsFunc(v.fields, func(f catalog.Field) bool { return f.Aliases != nil }) {
		return errors.New("its columns have no field ids, and the table no schema.name-mapping.default to find them by")
	}
	v.root.label(v.fields)
	names := v.root.names()
	for _, field := range v.fields {
		_, inFolder := format.FolderValue(object, &schema.Column{Name: field.Name})
		if slices.Contains(names, field.Name) || inFolder || field.Filled || field.Type.Holds(schema.Null) {
			continue
		}
		stored := field.Name
		for slices.Contains(v.root.storedNames(), stored) {
			// The file has a column of this name that was dropped or renamed.
			stored += "_"
		}
		elements := newFileSchema(&schema.Table{
			Columns: []schema.Column{{Name: stored, Type: field.Type}},
		}).elements[1:]
		number(elements, []catalog.Field{field})
		if err := v.addColumn(elements, ""); err != nil {
			return err
		}
	}
	v.tableDeletes, err = numbered.Deleted()
	return err
}

// label finds the catalog's field for each of a node's children. A child without a field gets a name that no spec can
// ask for.
func (n *node) label(fields []catalog.Field) {
	repeated, element := n.asList()
	if repeated != nil && len(fields) == 1 {
		element.field = &fields[0]
		element.label(fields[0].Parts)
		return
	}
	for _, child := range cmp.Or(repeated, n).children {
		at := slices.IndexFunc(fields, func(f catalog.Field) bool {
			return child.FieldID == f.ID || child.FieldID == 0 && slices.Contains(f.Aliases, child.Name)
		})
		child.shownAs = "\x00" + child.Name
		if at >= 0 {
			child.field, child.shownAs = &fields[at], fields[at].Name
			child.label(fields[at].Parts)
		}
	}
}

// markTableDeletes marks the rows of a row group that the table has deleted.
func (v *view) markTableDeletes(g int, mark func(row int)) {
	first, _ := slices.BinarySearch(v.tableDeletes, v.rowsBefore[g]+1)
	for _, position := range v.tableDeletes[first:] {
		if position > v.rowsBefore[g+1] {
			break
		}
		mark(int(position - v.rowsBefore[g] - 1))
	}
}
