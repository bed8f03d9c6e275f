package flow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Fields is what is known of the declared fields that records lack. One that no record has is likely misspelt.
type Fields struct {
	// Decoded counts the records that should have every field, which deletes need not.
	// Absent counts, by column, those that lacked its field.
	Decoded int64
	Absent  map[string]int64
	// parts has, for each field of a struct that some record had, whether it was in any of those objects.
	parts map[part]bool
}

// part is a field of a column's struct, named like contact.phone.
type part struct{ column, name string }

// CountRecords implements text.FieldCounter.
func (f *Fields) CountRecords(records int64) { f.Decoded += records }

// CountAbsent implements text.FieldCounter.
func (f *Fields) CountAbsent(column string, records int64) {
	if f.Absent == nil {
		f.Absent = map[string]int64{}
	}
	f.Absent[column] += records
}

// NotePart implements text.FieldCounter.
func (f *Fields) NotePart(column, name string, isPresent bool) {
	if f.parts == nil {
		f.parts = map[part]bool{}
	}
	f.parts[part{column, name}] = f.parts[part{column, name}] || isPresent
}

func (f *Fields) add(other *Fields) {
	f.Decoded += other.Decoded
	for column, records := range other.Absent {
		f.CountAbsent(column, records)
	}
	for each, isPresent := range other.parts {
		f.NotePart(each.column, each.name, isPresent)
	}
}

// neverSeen returns the columns, and the parts of columns, whose field no record has had. A column is named as itself.
func (f *Fields) neverSeen() (unseen []part) {
	for column, records := range f.Absent {
		if records >= f.Decoded {
			unseen = append(unseen, part{column, column})
		}
	}
	for each, isPresent := range f.parts {
		if !isPresent {
			unseen = append(unseen, each)
		}
	}
	slices.SortFunc(unseen, func(a, b part) int { return strings.Compare(a.name, b.name) })
	return unseen
}

// WarnOfAbsent warns of each field that no record of a table has had, and returns whether there was anything to warn
// of.
func (t *Tally) WarnOfAbsent(table string, warn func(string, ...any)) (warned bool) {
	if t.OtherTables > 0 && t.OtherTables == t.Read {
		warn("no change in the log of %s is of its source_table, so it has no rows", table)
		return true
	}
	unseen := t.neverSeen()
	for _, each := range unseen {
		warn("no row of %s has a field for the column %s, so it is NULL throughout", table, each.name)
	}
	return unseen != nil
}

// CheckEssential returns an error if no record of a table has had the field of an Essential column, or of one of its
// UsedParts.
func (f *Fields) CheckEssential(table *schema.Table) error {
	const problem = "no row of %s has a field for the column %s, which is a key or is assigned to stored rows; %s"
	for _, each := range f.neverSeen() {
		switch c := table.Column(each.column); {
		case !c.Essential:
		case each.name == each.column:
			return fmt.Errorf(problem, table.Name, each.name, `if the data names it otherwise, say so with "field:"; `+
				`if it may be missing, and is then to be NULL, add "default: null"`)
		case slices.Contains(c.UsedParts, each.name):
			return fmt.Errorf(problem, table.Name, each.name,
				fmt.Sprintf(`if it may be missing, and is then to be NULL, give the column %q "default: null"`, c.Name))
		}
	}
	return nil
}
