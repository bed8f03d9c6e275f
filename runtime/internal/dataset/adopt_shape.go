package dataset

import (
	"fmt"
	"slices"

	"github.com/lookupgen/lookupgen/internal/evolution"
	"github.com/lookupgen/lookupgen/internal/hive"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// inspected is a file of an adoption that has bytes, and its columns.
type inspected struct {
	entry
	columns []schema.Field
}

// shapeOf returns the shape of the files that a dataset is to have.
func (a *adopter) shapeOf(present []entry) (shape, error) {
	recorded := a.Last.Shape
	if len(present) == 0 {
		return recorded, nil
	}
	partitions, err := partitionsOf(present)
	if err != nil {
		return shape{}, err
	}
	if recorded.Format != a.Format.Name {
		if recorded.Format != "" && slices.ContainsFunc(present, func(e entry) bool { return !e.Adopted }) {
			return shape{}, fmt.Errorf("it holds %s, and the job's format is %s", recorded, a.Format.Name)
		}
		recorded = shape{}
	}
	files, err := a.inspect(present)
	if err != nil {
		return shape{}, err
	}
	columns := a.columnsOf(files, recorded, partitions)
	if columns == nil {
		return shape{}, nil
	}
	next := shape{Format: a.Format.Name, Columns: spellFields(columns), PartitionBy: partitions}
	for _, f := range files {
		lacked, isReordered := differenceOf(f.columns, columns, partitions)
		next.makeUneven(a.Last.Number+1, lacked, isReordered)
	}
	if next.UnevenSince > 0 && recorded.UnevenSince > 0 && len(a.record.Adopt) == 0 {
		next.UnevenSince = recorded.UnevenSince
	}
	return next, nil
}

// partitionsOf returns the columns that the files' folders name, which must be the same for all.
func partitionsOf(files []entry) (columns []string, err error) {
	first := folderNames(files[0].Logical())
	for _, e := range files {
		if !slices.Equal(folderNames(e.Logical()), first) {
			return nil, fmt.Errorf("%s and %s are not partitioned alike; move a file that is not data out of "+
				"the folder, or start its name with _", files[0].Logical(), e.Logical())
		}
	}
	for _, spelled := range first {
		for name := range hive.Folders(spelled + "=/") {
			columns = append(columns, name)
		}
	}
	return columns, nil
}

func (a *adopter) inspect(present []entry) (files []inspected, err error) {
	for _, e := range present {
		if e.Bytes > 0 {
			files = append(files, inspected{entry: e})
		}
	}
	err = disk.ForEach(a.disk, len(files), func(i int) (err error) {
		files[i].columns, err = a.Inspect(files[i].describe(a.disk, a.root))
		return err
	})
	return slices.DeleteFunc(files, func(f inspected) bool { return f.columns == nil }), err
}

// columnsOf returns the columns of all the files and their folders. They keep the recorded order.
func (a *adopter) columnsOf(files []inspected, recorded shape, partitions []string) (columns []schema.Field) {
	before := recorded.fields()
	var names []string
	isNoted := map[string]bool{}
	note := func(name string) {
		if !isNoted[schema.Fold(name)] {
			isNoted[schema.Fold(name)] = true
			names = append(names, name)
		}
	}
	for _, f := range before {
		isInFile := func(file inspected) bool { return evolution.Find(file.columns, f.Name) >= 0 }
		if len(files) == 0 || slices.Contains(recorded.Sparse, f.Name) || slices.Contains(partitions, f.Name) ||
			slices.ContainsFunc(files, isInFile) {
			note(f.Name)
		}
	}
	for _, f := range files {
		for _, c := range f.columns {
			note(c.Name)
		}
	}
	if len(files) == 0 && names == nil && !a.HasAllColumns {
		return nil
	}
	for i := 0; i < len(a.Known) && len(files) == 0 && before == nil; i++ {
		note(a.Known[i].Name)
	}
	for _, name := range partitions {
		note(name)
	}
	for _, name := range names {
		columns = append(columns, schema.Field{Name: name, Type: a.typeOf(name, files, before, partitions)})
	}
	if before == nil && !a.Format.IsSeparated {
		a.orderAsKnown(columns)
	}
	return columns
}

// orderAsKnown gives columns the job's order, if the job has them all. Readers find them by name.
func (a *adopter) orderAsKnown(columns []schema.Field) {
	if !slices.ContainsFunc(columns, func(c schema.Field) bool { return evolution.Find(a.Known, c.Name) < 0 }) {
		slices.SortFunc(columns, func(x, y schema.Field) int {
			return evolution.Find(a.Known, x.Name) - evolution.Find(a.Known, y.Name)
		})
	}
}

// typeOf returns the type of a column: the recorded one, or else the job's, if the files store it so. Otherwise it is
// the type in the first file that tells one.
func (a *adopter) typeOf(name string, files []inspected, before []schema.Field, partitions []string) schema.Type {
	var stored []schema.Type
	isOwn := false
	for _, f := range files {
		at := evolution.Find(f.columns, name)
		switch {
		case at < 0 || slices.Contains(partitions, name):
		case !f.Adopted && evolution.Find(before, name) >= 0:
			isOwn = true
		default:
			stored = append(stored, f.columns[at].Type)
		}
	}
	var chosen schema.Type
	for _, preferred := range [][]schema.Field{a.Known, before} {
		if at := evolution.Find(preferred, name); at >= 0 && !preferred[at].Type.Holds(schema.Null) {
			t := preferred[at].Type
			if len(stored) == 0 || slices.ContainsFunc(stored, func(s schema.Type) bool { return mayStore(s, t) }) {
				chosen = t
			}
		}
	}
	if isOwn {
		chosen = before[evolution.Find(before, name)].Type
	}
	for _, t := range stored {
		unified, agree := evolution.Unify(chosen, t)
		if agree {
			chosen = unified
		} else if !mayStore(t, chosen) && !slices.Contains(a.found.Mixed, name) {
			a.found.Mixed = append(a.found.Mixed, name)
		}
	}
	return chosen
}

// mayStore reports whether a file that was written from a type may describe itself as stored. A type of which a file
// keeps less than a spec says is taken on trust.
func mayStore(stored, written schema.Type) bool {
	switch {
	case stored.Kind == schema.Null:
		return true
	case written.Kind == schema.IP || written.Kind == schema.CIDR || written.Kind == schema.JSON:
		return stored.Kind == schema.String || stored.Kind == written.Kind
	case written.IsTimestamp():
		return stored.Kind == written.Kind
	case written.IsNested() && stored.Kind == written.Kind:
		return slices.EqualFunc(stored.Fields, written.Fields, func(a, b schema.Field) bool {
			return a.Name == b.Name && mayStore(a.Type, b.Type)
		})
	}
	return stored.Equal(written)
}

// differenceOf returns the columns of a table that a file lacks, and whether it has the others in another order.
func differenceOf(file, table []schema.Field, partitions []string) (lacked []string, isReordered bool) {
	var positions []int
	for _, c := range table {
		switch at := evolution.Find(file, c.Name); {
		case slices.Contains(partitions, c.Name):
		case at < 0:
			lacked = append(lacked, c.Name)
		default:
			positions = append(positions, at)
		}
	}
	return lacked, !slices.IsSorted(positions)
}
