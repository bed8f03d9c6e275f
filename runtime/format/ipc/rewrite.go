package ipc

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/lookupgen/lookupgen/runtime/internal/rowedit"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/internal/columnar"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Rewrite is a format.Rewrite. The columns that change take the plain layout of their types, and the other
// arrays are written as they were read, less the rows that are deleted.
func (input) Rewrite(
	to io.Writer, object format.Object, table *schema.Table, columns []*schema.Column, edits *rowedit.Stream,
) (rows int64, err error) {
	defer columnar.Recover(&err)
	w := &writer{seekless: isStream(object)}
	if !edits.KeepsRows {
		object, err = rereadable(object)
	}
	var file *records
	if err == nil {
		file, err = open(object)
	}
	if err != nil {
		return 0, err
	}
	fields, places := file.schema.Fields(), make([]int, len(columns))
	for i, c := range columns {
		field := arrowField(c.Path()[0], c.Type, false)
		places[i], _ = schema.Find(field.Name, fieldNames(fields))
		if held := format.AsInTable(object, c).Type; places[i] < 0 && !held.Equal(c.Type) {
			return 0, fmt.Errorf("%s: column %q is %s in its dataset, and to be updated must be declared so, not %s",
				object.Name(), c.Name, held, c.Type)
		} else if places[i] < 0 {
			places[i], fields = len(fields), append(fields, field)
			continue
		}
		old := &fields[places[i]]
		if arrow.TypeEqual(old.Type, field.Type) || keepsIntervals(old.Type, c) {
			old.Nullable = old.Nullable || !c.NotNull
		} else {
			field.Name = old.Name
			*old = field
		}
	}
	edits, picker, deletes, err := surveyDeletes(object, file.schema, places, edits)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", object.Name(), err)
	}
	metadata := file.schema.Metadata()
	if deletes {
		metadata = withoutClaims(metadata)
	}
	w.schema = arrow.NewSchema(fields, &metadata)
	w.options = writeOptions(w.schema, table.Settings)
	err = w.Begin(to)
	if err == nil {
		err = file.each(func(record arrow.RecordBatch, before int64) error {
			s := &split{
				fields: file.schema.Fields(), located: alreadyRead(record), record: record,
				object: object, rowsBefore: before,
			}
			written, err := w.rewrite(s, columns, places, edits, picker)
			rows += int64(written)
			return err
		})
	}
	if err == nil {
		_, err = w.End()
	}
	return rows, cmp.Or(edits.Err(), err)
}

// isStream reports whether an object is in the format without a footer.
func isStream(object format.Object) bool {
	start, _ := object.Peek(len(ipc.Magic)) // open reports it
	return !slices.Equal(start, ipc.Magic)
}

// each gives use the record batches, each with the number of rows before it.
func (r *records) each(use func(record arrow.RecordBatch, before int64) error) error {
	for before := int64(0); ; {
		record, err := r.read()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		err = use(record, before)
		before += record.NumRows()
		record.Release()
		if err != nil {
			return err
		}
	}
}

// keepsIntervals reports whether a column keeps its stored type, which is the one interval type that holds every
// duration.
func keepsIntervals(stored arrow.DataType, c *schema.Column) bool {
	return stored.ID() == arrow.INTERVAL_MONTH_DAY_NANO && c.Type.Kind == schema.Duration
}

// isPartOf reports whether a stored type equals the declared type, apart from struct fields that it lacks and parts
// that have no type. Such a column loses nothing when it is rewritten in the declared type.
func isPartOf(stored, declared schema.Type) bool {
	if stored.Kind == schema.Null || stored.Equal(declared) {
		return true
	}
	if !stored.IsNested() || stored.Kind != declared.Kind {
		return false
	}
	for _, part := range stored.Fields {
		if !slices.ContainsFunc(declared.Fields, func(f schema.Field) bool {
			return f.Name == part.Name && isPartOf(part.Type, f.Type)
		}) {
			return false
		}
	}
	return true
}

// rewrite writes a record batch with its edits, and returns how many rows it has left. p is nil if no row of the file
// is deleted.
func (w *writer) rewrite(
	s *split, columns []*schema.Column, places []int, edits *rowedit.Stream, p *picker,
) (_ int, err error) {
	e, rows := exporter{buffers: &w.buffers}, int(s.Count())
	defer e.free()
	arrays := append(slices.Clone(s.record.Columns()), make([]arrow.Array, w.schema.NumFields()-len(s.fields))...)
	some, from, to := edits.Take(s.End())
	for i, c := range columns {
		if places[i] >= len(s.fields) && edits.Like == nil { // There are no edits, and the column is only added.
			arrays[places[i]] = array.MakeArrayOfNull(memory.DefaultAllocator, w.schema.Field(places[i]).Type, rows)
			continue
		}
		values, picks := edits.Like[i].New(), slices.Repeat([]int32{-1}, rows)
		if places[i] < len(s.fields) {
			stored := typeOf(s.fields[places[i]])
			changesType := !arrow.TypeEqual(s.fields[places[i]].Type, w.schema.Field(places[i]).Type)
			if changesType && !isPartOf(stored, c.Type) && !hasOnlyNulls(s.record.Column(places[i])) {
				return 0, fmt.Errorf("%s: column %q is stored as %s, and to be updated must be declared so, not %s",
					s.object.Name(), c.Name, stored, c.Type)
			}
			load, unfit := s.Loader(places[i:i+1], c, new(columnar.Parts))
			if unfit != nil {
				return 0, unfit
			}
			failure := load(values, rows, func(row int, fault error) {
				unfit = fmt.Errorf("row %d: %w", s.rowsBefore+int64(row)+1, fault)
			})
			err = cmp.Or(err, failure, unfit)
			for row := range picks {
				picks[row] = int32(row)
			}
		}
		for n := from; n < to; n++ {
			if !some.Deletes(n) {
				picks[some.Positions[n]-s.rowsBefore-1] = int32(values.Len() + n - from)
			}
		}
		if some != nil {
			values.AppendRange(some.Values[i], from, to)
		}
		if keepsIntervals(w.schema.Field(places[i]).Type, c) {
			arrays[places[i]] = editIntervals(arrays[places[i]].(*array.MonthDayNanoInterval),
				values.(*column.Fixed[int64]), picks)
			continue
		}
		edited := values.New()
		edited.Gather(values, picks)
		arrays[places[i]] = array.MakeFromData(e.export(w.schema.Field(places[i]).Type, []column.Vector{edited}))
	}
	if e.tooLarge {
		return 0, errors.New("a record batch would be over Arrow's limit of 2 GiB in one column")
	} else if err != nil {
		return 0, err
	}
	left := rowsLeft(s, some, from, to)
	if len(left) == 0 && rows > 0 {
		return 0, nil
	}
	// Even a batch that loses no row is picked, as a writer that cut it from a larger array may have left other rows in
	// its buffers: in their padding, or behind its views.
	for i := 0; i < len(arrays) && p != nil; i++ {
		arrays[i] = array.MakeFromData(p.pick(arrays[i].Data(), left, strconv.Itoa(i)))
	}
	return len(left), w.records.Write(array.NewRecordBatch(w.schema, arrays, int64(len(left))))
}
