package tablelog

import "github.com/lookupgen/lookupgen/runtime/schema"

// Selection is a condition on partition columns, to which an overwrite is confined.
type Selection struct {
	// Columns are the written columns that it names.
	Columns []*schema.Column
	// Holds reports whether it is true of a partition. It takes the value of each column as a Hive folder spells it,
	// and nil for NULL.
	Holds func(values []*string) (bool, error)
}

// ReplacesSelected reports whether the next commit replaces the partitions of the run's Selection, and no others. An
// overwrite does that only in its first.
func (r *Run) ReplacesSelected() bool { return r.Selection != nil && !r.hasCommitted }
