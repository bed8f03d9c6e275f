// Package columnar is what Parquet and Arrow share: finding a table's columns in a file, and reading them in batches.
package columnar

import (
	"fmt"
	"sort"
	"strconv"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/convert"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// Loader appends the next rows of a column to dst, which is empty.
type Loader func(dst column.Vector, rows int, report convert.Report) error

// Source is a run of a file's rows.
type Source interface {
	// Names returns the names of the fields at a path, which is empty for the file's own.
	// It returns nil if what is there is no struct.
	Names(path []int) []string
	// Loader returns the loader of the field at a path, as the declared column.
	Loader(path []int, as *schema.Column) (Loader, error)
}

// Columns is a table's columns, bound to a run of rows.
type Columns struct {
	object  format.Object
	columns []*schema.Column
	loaders []Loader
	present []bool
	row     int64 // of the file, from 1
}

// Bind finds the table's columns in source, whose first row follows rowsBefore others in its file.
func Bind(source Source, object format.Object, table *schema.Table, rowsBefore int64) (*Columns, error) {
	c := &Columns{object: object, row: rowsBefore + 1}
	for i := range table.Columns {
		if err := c.bind(source, &table.Columns[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", object.Name(), err)
		}
	}
	return c, nil
}

func (c *Columns) bind(source Source, declared *schema.Column) error {
	path, names, err := find(source, declared.Path())
	folder, inFolder := format.FolderValue(c.object, declared)
	present := path != nil || inFolder
	switch {
	case err != nil:
		return err
	case !present && declared.Required():
		return schema.Lacks([]string{schema.Quote(declared.Name)}, names)
	case declared.Unread:
		return nil
	}
	var load Loader
	switch {
	case declared.Meta == schema.Absence:
		load = constant(declared, new(strconv.FormatBool(!present)))
	case declared.Meta == schema.FileName:
		load = constant(declared, new(c.object.Name()))
	case declared.Meta == schema.LineNumber:
		load, err = c.rowNumbers(declared)
	case path == nil || format.IsPartition(c.object, declared):
		load = constant(declared, folder)
	default:
		load, err = source.Loader(path, declared)
	}
	c.columns, c.loaders, c.present = append(c.columns, declared), append(c.loaders, load), append(c.present, present)
	return err
}

// find returns the path of a field, or nil and the names where it should have been.
func find(source Source, field []string) (path []int, names []string, err error) {
	for _, name := range field {
		names = source.Names(path)
		position, err := schema.Find(name, names)
		if position < 0 || err != nil {
			return nil, names, err
		}
		path = append(path, position)
	}
	return path, nil, nil
}

// constant loads the same text, or NULL, into every row.
func constant(declared *schema.Column, spelled *string) Loader {
	row := text.NewRow([]*schema.Column{declared}, nil)
	return func(dst column.Vector, rows int, report convert.Report) error {
		one := dst.New()
		if spelled == nil || declared.Type.IsNested() {
			one.AppendNull()
		} else {
			row.At(0).SetQuoted(*spelled)
			row.At(0).AppendTo(one)
		}
		dst.Gather(one, make([]int32, rows))
		for i := 0; i < rows && row.Err() != nil; i++ {
			report(i, row.Err())
		}
		return nil
	}
}

func (c *Columns) rowNumbers(declared *schema.Column) (Loader, error) {
	converter, err := convert.New(schema.Of(schema.Int64), *declared)
	var numbers column.Fixed[int64]
	return func(dst column.Vector, rows int, report convert.Report) error {
		numbers.Reset()
		for i := range rows {
			numbers.Append(c.row + int64(i))
		}
		converter.Append(dst, &numbers, report)
		return nil
	}, err
}

// batchBytes is about the most that a batch of long rows should hold.
const batchBytes = 4 << 20

// Read implements flow.Split's Read for the next rows, which have about rowBytes each.
func (c *Columns) Read(b *flow.Batch, set column.Set, rows, rowBytes int64, emit func() error) error {
	vectors := set.Vectors()
	b.Origin = flow.Origin{
		Prefix: c.object.Name() + ":",
		Text:   func(_ int64, row int) string { return text.RowJSON(c.columns, vectors, row) },
	}
	step := max(1, min(int64(b.MaxRows), batchBytes/max(rowBytes, 1)))
	for ; rows > 0; rows -= step {
		b.Reset()
		b.Len = int(min(rows, step))
		for i := range b.Len {
			b.Positions = append(b.Positions, c.row+int64(i))
		}
		faults, err := c.load(vectors, b.Len)
		if err != nil {
			return fmt.Errorf("%s: %w", c.object.Name(), err)
		}
		for _, fault := range faults {
			b.Reject(fault.row, flow.Malformed, fault.err)
		}
		b.Tally.Read += int64(b.Len)
		c.row += int64(b.Len)
		if err := emit(); err != nil {
			return err
		}
	}
	return nil
}

func (c *Columns) load(vectors []column.Vector, rows int) (faults Faults, err error) {
	defer Recover(&err)
	for i, declared := range c.columns {
		if err := c.loaders[i](vectors[i], rows, faults.Add); err != nil {
			return nil, fmt.Errorf("column %s: %w", declared.Name, err)
		}
		if vectors[i].Len() != rows {
			return nil, fmt.Errorf("the file is damaged: column %s has the wrong number of rows", declared.Name)
		}
		if declared.NotNull && c.present[i] {
			for row := range vectors[i].NullMask().Between(0, rows) {
				faults.Add(row, text.NotNullError(declared.Name, "NULL"))
			}
		}
	}
	return faults, nil
}

// Recover turns a panic into an error. The decoding libraries trust the lengths
// and offsets in a file, and panic when those are wrong.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the file is damaged: %v", cause)
	}
}

// Faults collects the rows that could not be converted.
type Faults []fault

type fault struct {
	row int
	err error
}

// Add is a convert.Report.
func (f *Faults) Add(row int, err error) { *f = append(*f, fault{row, err}) }

// ReportIn reports the faults of a list's elements as those of its rows, and forgets them.
func (f *Faults) ReportIn(list column.ListVector, report convert.Report) {
	for _, element := range *f {
		report(sort.Search(list.Len(), func(row int) bool {
			_, end := list.Span(row)
			return end > element.row
		}), element.err)
	}
	*f = nil
}

// Part returns a field of a nested column, or its element, as a column of its own.
func Part(of *schema.Column, name string, t schema.Type) *schema.Column {
	return &schema.Column{Name: of.Name + "." + name, Type: t, Format: of.Format, Zone: of.Zone}
}

// FindPart returns the position of a struct's nth declared field among the stored names.
// The fields of a map's entries go by position, as writers name them in many ways.
func FindPart(of *schema.Column, n int, names []string, isEntry bool) (int, error) {
	if isEntry && len(names) == 2 {
		return n, nil
	}
	name := of.Type.Fields[n].Name
	position, err := schema.Find(name, names)
	if position < 0 {
		return 0, schema.Lacks([]string{of.Name + "." + name}, names)
	}
	return position, err
}

// Mismatch returns the error for a column that is stored as something else.
func Mismatch(declared *schema.Column, stored any) error {
	return fmt.Errorf("column %s is stored as %v, which cannot be read as %s", declared.Name, stored, declared.Type)
}
