// Package catalog is what Parquet needs to know of a table that numbers its columns and deletes rows beside its files,
// as Iceberg does.
package catalog

import "github.com/lookupgen/lookupgen/runtime/schema"

// Field is a column, or a part of one, as the table has it now.
type Field struct {
	ID   int32
	Name string
	// Aliases are its names in files that have no numbers.
	Aliases []string
	// Type has a part of kind Null where none of ours holds the values.
	Type     schema.Type
	Parts    []Field
	Required bool
	// Filled is set if a file that lacks it has some other value than NULL.
	Filled bool
}

// Metrics sum up a file. The maps are by the ID of a scalar.
type Metrics struct {
	Rows                 int64
	Offsets              []int64
	Sizes, Values, Nulls map[int]int64
	// Least and Greatest are in Iceberg's spelling of single values, and lack a field for which they are not sure.
	Least, Greatest map[int][]byte
}
