package ipc

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/format/internal/columnar"
	"github.com/lookupgen/lookupgen/runtime/internal/convert"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// importer appends an array's rows in [from, to) to dst. hidden, which may be nil, marks the rows that are NULL because
// a struct above them is NULL. Its row 0 is the array's row from.
type importer func(dst column.Vector, a arrow.Array, from, to int, hidden *column.Nulls, report convert.Report)

// nullsOf returns the NULL rows in [from, to), numbered so that from is 0.
func nullsOf(a arrow.Array, from, to int, hidden *column.Nulls) *column.Nulls {
	nulls := new(column.Nulls)
	if hidden != nil {
		nulls.Words = append(nulls.Words, hidden.Words...)
	}
	if validity := a.NullBitmapBytes(); len(validity) > 0 && a.NullN() != 0 {
		for row, bit := 0, a.Data().Offset()+from; row < to-from; row, bit = row+1, bit+1 {
			if validity[bit/8]>>(bit%8)&1 == 0 {
				nulls.SetNull(row)
			}
		}
	}
	return nulls
}

// checkUnstored limits the number of values that take no bytes in a file and are imported at once. Only lists and
// dictionaries can reach the limit.
func checkUnstored(values int) {
	const most = 1 << 22 // This is also the greatest --batch-rows.
	if values > most {
		panic(fmt.Sprintf("the lists of a batch, or a dictionary, have more than the limit of %d values that are "+
			"only NULL or in runs", most))
	}
}

func newImporter(field arrow.Field, as *schema.Column, parts *columnar.Parts, isEntry bool) (importer, error) {
	kind := as.Type.Kind
	switch t := field.Type.(type) {
	case *arrow.NullType:
		return importAbsent, nil
	case arrow.ExtensionType:
		inner, err := newImporter(arrow.Field{Type: t.StorageType()}, as, parts, isEntry)
		return func(dst column.Vector, a arrow.Array, from, to int, hidden *column.Nulls, report convert.Report) {
			inner(dst, a.(array.ExtensionArray).Storage(), from, to, hidden, report)
		}, err
	case *arrow.DictionaryType, *arrow.RunEndEncodedType:
		inner, err := newImporter(arrow.Field{Type: codedType(t), Metadata: field.Metadata}, as, parts, isEntry)
		if codedType(t).ID() == arrow.NULL {
			return inner, err
		}
		return (&codedImporter{values: inner}).append, err
	case arrow.ListLikeType:
		if kind == schema.List || kind == schema.Map {
			inner, err := newImporter(t.ElemField(), columnar.Element(as), parts, kind == schema.Map)
			return listImporter(inner), err
		}
	case *arrow.StructType:
		if kind == schema.Struct {
			return structImporter(t, as, parts, isEntry)
		}
	default:
		scalars, err := scalarImporter(field, as)
		if err != nil {
			return nullImporter(field, err)
		}
		return scalars, nil
	}
	return nullImporter(field, columnar.Mismatch(as, field.Type))
}

// nullImporter imports an array whose type does not match the declared type. A writer that sees only NULLs guesses
// their type, so NULLs are accepted. For any value, the importer reports mismatch as a columnar.Named.
func nullImporter(field arrow.Field, mismatch error) (importer, error) {
	if _, isUnion := field.Type.(arrow.UnionType); isUnion { // A union has no validity bitmap of its own.
		return nil, mismatch
	}
	return func(dst column.Vector, a arrow.Array, from, to int, hidden *column.Nulls, report convert.Report) {
		checkUnstored(to - from)
		first := dst.Len()
		nulls := nullsOf(a, from, to, hidden)
		columnar.AppendNulls(dst, to-from)
		for row := range to - from {
			if !nulls.IsNull(row) && a.DataType().ID() != arrow.NULL {
				report(first+row, columnar.Named{Err: mismatch})
			}
		}
	}, nil
}

// importAbsent is the importer of the null type, and of a field that the file's struct lacks.
func importAbsent(dst column.Vector, _ arrow.Array, from, to int, _ *column.Nulls, _ convert.Report) {
	checkUnstored(to - from)
	columnar.AppendNulls(dst, to-from)
}

func scalarImporter(field arrow.Field, as *schema.Column) (importer, error) {
	if read := intervalReaders[field.Type.ID()]; read != nil {
		return intervalImporter(read, as)
	}
	stored, view := scalarOf(field.Type)
	if view == nil {
		return nil, columnar.Mismatch(as, field.Type)
	}
	if arrow.TypeEqual(field.Type, arrowTypes[schema.UUID]) && as.Type.Kind == schema.String && field.HasMetadata() {
		return nil, columnar.Mismatch(as, schema.UUID)
	}
	converter, err := convert.New(stored, *as)
	return func(dst column.Vector, a arrow.Array, from, to int, hidden *column.Nulls, report convert.Report) {
		if from < to {
			values := view(a, from, to)
			*values.NullMask() = *nullsOf(a, from, to, hidden)
			converter.Append(dst, values, report)
		}
	}, err
}

func listImporter(elements importer) importer {
	var faults columnar.Faults
	return func(dst column.Vector, a arrow.Array, from, to int, hidden *column.Nulls, report convert.Report) {
		list, stored, nulls := dst.(column.ListVector), a.(array.ListLike), nullsOf(a, from, to, hidden)
		child := list.Child()
		// Rows whose elements adjoin are imported together.
		first, last, size := 0, 0, child.Len()
		for row := from; row < to; row++ {
			if !nulls.IsNull(row - from) {
				start, end := stored.ValueOffsets(row)
				if start < 0 || end < start || int(end) > stored.ListValues().Len() {
					panic("a list lies outside its elements")
				}
				if int(start) != last {
					elements(child, stored.ListValues(), first, last, nil, faults.Add)
					first = int(start)
				}
				last, size = int(end), size+int(end-start)
			}
			list.EndAt(size, !nulls.IsNull(row-from))
		}
		elements(child, stored.ListValues(), first, last, nil, faults.Add)
		faults.ReportIn(list, report)
	}
}

func fieldNames(fields []arrow.Field) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}

func structImporter(t *arrow.StructType, as *schema.Column, parts *columnar.Parts, isEntry bool) (importer, error) {
	fields := make([]importer, len(as.Type.Fields))
	for i, field := range as.Type.Fields {
		position, err := parts.Find(as, i, fieldNames(t.Fields()), isEntry)
		if err != nil {
			return nil, err
		}
		if position < 0 {
			fields[i] = importAbsent
			continue
		}
		inner, err := newImporter(t.Field(position), columnar.Part(as, field.Name, field.Type), parts, false)
		if err != nil {
			return nil, err
		}
		fields[i] = fieldImporter(position, inner)
	}
	return func(dst column.Vector, a arrow.Array, from, to int, hidden *column.Nulls, report convert.Report) {
		record := dst.(column.StructVector)
		for i, vector := range record.Vectors() {
			fields[i](vector, a, from, to, hidden, report)
		}
		for row := range nullsOf(a, from, to, hidden).Between(0, to-from) {
			record.NullMask().SetNull(record.Len() + row)
		}
		record.Extend(to - from)
	}, nil
}

// fieldImporter imports one field of a struct array.
func fieldImporter(position int, inner importer) importer {
	return func(dst column.Vector, a arrow.Array, from, to int, hidden *column.Nulls, report convert.Report) {
		inner(dst, a.(*array.Struct).Field(position), from, to, nullsOf(a, from, to, hidden), report)
	}
}

func codedType(t arrow.DataType) arrow.DataType {
	if dictionary, ok := t.(*arrow.DictionaryType); ok {
		return dictionary.ValueType
	}
	return t.(*arrow.RunEndEncodedType).Encoded()
}

// codedImporter imports an array whose rows refer to values: a dictionary, or runs. It converts each value once.
type codedImporter struct {
	values    importer
	source    arrow.Array
	converted column.Vector
	faults    map[int]error
}

func (c *codedImporter) append(
	dst column.Vector, a arrow.Array, from, to int, hidden *column.Nulls, report convert.Report,
) {
	var source arrow.Array
	var position func(row int) int
	if dictionary, ok := a.(*array.Dictionary); ok {
		source, position = dictionary.Dictionary(), dictionary.GetValueIndex
		if from < to {
			position(to - 1) // This panics on a damaged length, before anything is allocated.
		}
	} else {
		checkUnstored(to - from)
		source, position = a.(*array.RunEndEncoded).Values(), a.(*array.RunEndEncoded).GetPhysicalIndex
	}
	if source != c.source {
		c.source, c.converted, c.faults = source, dst.New(), map[int]error{}
		c.values(c.converted, source, 0, source.Len(), nil, func(row int, err error) { c.faults[row] = err })
	}
	nulls, rows := nullsOf(a, from, to, hidden), make([]int32, to-from)
	for i := range rows {
		rows[i] = -1
		if nulls.IsNull(i) {
			continue
		}
		at := position(from + i)
		if at < 0 || at >= source.Len() {
			panic(fmt.Sprintf("a row refers to value %d of %d", at, source.Len()))
		}
		rows[i] = int32(at)
		if len(c.faults) > 0 && c.faults[at] != nil {
			report(dst.Len()+i, c.faults[at])
		}
	}
	gathered := dst.New()
	gathered.Gather(c.converted, rows)
	dst.AppendRange(gathered, 0, len(rows))
}
