// Package evolution has the rules by which a dataset takes rows with other columns than it has. A job applies them to
// the dataset's records, and the command diff to two specs.
package evolution

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Difference is how the columns that a job writes differ from those of its dataset.
type Difference struct {
	// Merged has the dataset's columns, and then the added ones.
	Merged []schema.Field
	// Added are written and not in the dataset, and Lacked the other way round.
	Added, Lacked []string
	IsReordered   bool
}

// Compare refuses what no setting allows. The order of the columns of partitionBy does not count.
func Compare(stored, written []schema.Field, partitionBy []string) (d Difference, err error) {
	d.Merged = slices.Clone(stored)
	var positions []int
	for _, f := range written {
		at := Find(stored, f.Name)
		if at < 0 {
			d.Added = append(d.Added, f.Name)
			at = len(d.Merged)
			d.Merged = append(d.Merged, f)
		}
		known := d.Merged[at]
		unified, agree := Unify(known.Type, f.Type)
		switch {
		case known.Name != f.Name:
			return d, fmt.Errorf("its column %q is written as %q; spell it alike", known.Name, f.Name)
		case !agree:
			return d, fmt.Errorf("column %q cannot change from %s to %s; cast it", f.Name, known.Type, f.Type)
		}
		d.Merged[at].Type = unified
		if !slices.Contains(partitionBy, f.Name) {
			positions = append(positions, at)
		}
	}
	for _, f := range d.Merged {
		if Find(written, f.Name) < 0 {
			d.Lacked = append(d.Lacked, f.Name)
		}
	}
	d.IsReordered = !slices.IsSorted(positions)
	return d, nil
}

// Refusal returns the error for a difference that only new_columns allows, or nil.
func (d Difference) Refusal() error {
	switch {
	case d.Added != nil:
		return fmt.Errorf("it has no column %q; %s", d.Added[0], connector.NewColumnsAdvice)
	case d.Lacked != nil:
		return fmt.Errorf("the job lacks the column %q; to leave NULL there, set new_columns to add", d.Lacked[0])
	case d.IsReordered:
		return errors.New("the columns are in another order; to allow that, set new_columns to add")
	}
	return nil
}

// Find returns the position of a name as readers would find it, or -1.
func Find(fields []schema.Field, name string) int {
	if at := slices.IndexFunc(fields, func(f schema.Field) bool { return f.Name == name }); at >= 0 {
		return at
	}
	return slices.IndexFunc(fields, func(f schema.Field) bool { return schema.Fold(f.Name) == schema.Fold(name) })
}

// Unify returns the type that two types stand for, if they differ only in parts that one of them does not know. Such a
// part has kind Null, and comes from adopted files that do not tell its type.
func Unify(a, b schema.Type) (_ schema.Type, agree bool) {
	switch {
	case a.Kind == schema.Null:
		return b, true
	case b.Kind == schema.Null:
		return a, true
	case !a.IsNested() || a.Kind != b.Kind || len(a.Fields) != len(b.Fields):
		return a, a.Equal(b)
	}
	a.Fields = slices.Clone(a.Fields)
	for i, part := range b.Fields {
		a.Fields[i].Type, agree = Unify(a.Fields[i].Type, part.Type)
		if !agree || a.Fields[i].Name != part.Name {
			return a, false
		}
	}
	return a, true
}
