// Package ipc reads and writes Arrow's IPC files and streams.
package ipc

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/internal/columnar"
	"github.com/lookupgen/lookupgen/runtime/internal/convert"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// maxRecordBytes is the most that a record batch may take in a file.
const maxRecordBytes = 4 << 30

// Input returns the format for reading.
func Input() format.Input { return input{} }

type input struct{}

func (input) Format() *connector.Format { return connector.Arrow }

func (in input) Caps() format.InputCaps {
	return format.InputCaps{
		Describe: in.Describe, Survey: in.Survey, Rewrite: in.Rewrite, Inserter: in.Inserter,
		Required: in.Required, Gatherer: gatherer{},
	}
}

// records gives a file's record batches, each the caller's to release, and then io.EOF.
type records struct {
	schema *arrow.Schema
	// locate finds the next one, and leaves the reading of it to the result, which any goroutine may call.
	locate func() (located, error)
}

// located is a record batch that may have yet to be read.
type located struct {
	rows int64
	read func() (arrow.RecordBatch, error)
}

func alreadyRead(record arrow.RecordBatch) located {
	return located{record.NumRows(), func() (arrow.RecordBatch, error) { return record, nil }}
}

func (input) Open(object format.Object, table *schema.Table) (func() (format.Split, error), error) {
	file, err := open(object)
	if err != nil {
		return nil, fmt.Errorf("%s: it cannot be read as Arrow: %w", object.Name(), err)
	}
	if _, err := columnar.Bind(&split{fields: file.schema.Fields()}, object, table, 0); err != nil {
		return nil, err
	}
	var rowsBefore int64
	return func() (format.Split, error) {
		record, err := file.next()
		if err == io.EOF {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("%s: after row %d: %w", object.Name(), rowsBefore, err)
		}
		s := &split{fields: file.schema.Fields(), located: record, object: object, table: table, rowsBefore: rowsBefore}
		rowsBefore += record.rows
		return s, nil
	}, nil
}

func (r *records) next() (_ located, err error) {
	defer columnar.Recover(&err)
	return r.locate()
}

func (r *records) read() (arrow.RecordBatch, error) {
	record, err := r.next()
	if err != nil {
		return nil, err
	}
	return record.read()
}

func readOptions(buffers *recycler) []ipc.Option {
	return []ipc.Option{
		ipc.WithAllocator(buffers), ipc.WithBodySizeLimit(maxRecordBytes), ipc.WithEnsureNativeEndian(true),
	}
}

func open(object format.Object) (_ *records, err error) {
	defer columnar.Recover(&err)
	start, err := object.Peek(len(ipc.Magic))
	if err != nil {
		return nil, err
	}
	if !slices.Equal(start, ipc.Magic) {
		return openStream(object)
	}
	section, err := object.Random()
	if err != nil {
		return nil, err
	}
	v := newVerifier()
	blocks, err := v.footer(section)
	if err != nil {
		return nil, err
	}
	reader, err := ipc.NewFileReader(section, readOptions(v.buffers)...)
	if err != nil {
		return nil, err
	}
	done := 0
	return &records{reader.Schema(), func() (located, error) {
		if done == reader.NumRecords() {
			return located{}, io.EOF
		}
		object.Advance(1 / float64(reader.NumRecords()-done))
		done++
		if err := v.block(section, blocks[done-1]); err != nil {
			return located{}, err
		}
		record := locatedAt(reader, done-1, v.rows)
		if len(v.dictionaryViews) == 0 {
			return record, nil
		}
		// The library joins the parts of a dictionary as it reads a batch, so two goroutines cannot do that at once.
		read, err := record.read()
		if err != nil {
			return located{}, err
		}
		return alreadyRead(read), nil
	}}, nil
}

func locatedAt(reader *ipc.FileReader, n int, rows int64) located {
	return located{rows, func() (record arrow.RecordBatch, err error) {
		defer columnar.Recover(&err)
		record, err = reader.RecordBatchAt(n)
		if err == io.EOF || err == nil && record.NumRows() != rows {
			err = io.ErrUnexpectedEOF
		}
		return record, err
	}}
}

func openStream(object format.Object) (*records, error) {
	reader, err := newStreamReader(bufio.NewReader(object))
	if errors.Is(err, io.EOF) && !object.IsPipe() { // The caller would take io.EOF for the end of the table.
		return nil, errors.New("it is empty, and lacks even a schema")
	}
	if err != nil {
		return nil, err
	}
	return &records{reader.Schema(), func() (located, error) {
		if !reader.Next() {
			return located{}, cmp.Or(reader.Err(), io.EOF)
		}
		reader.RecordBatch().Retain()
		return alreadyRead(reader.RecordBatch()), nil
	}}, nil
}

// split is a record batch. It implements columnar.Source.
type split struct {
	fields []arrow.Field
	located
	// record is nil until Read. flat has the declared columns that are read from fields at the top of the file.
	record     arrow.RecordBatch
	flat       []bound
	object     format.Object
	table      *schema.Table
	rowsBefore int64
}

func (s *split) Names(path []int) []string {
	fields := s.fields
	for _, position := range path {
		record, isStruct := fields[position].Type.(*arrow.StructType)
		if !isStruct {
			return nil
		}
		fields = record.Fields()
	}
	return fieldNames(fields)
}

func (s *split) fieldAt(path []int) arrow.Field {
	field := s.fields[path[0]]
	for _, position := range path[1:] {
		field = field.Type.(*arrow.StructType).Field(position)
	}
	return field
}

func (s *split) Loader(path []int, as *schema.Column, parts *columnar.Parts) (columnar.Loader, error) {
	if len(path) == 1 {
		s.flat = append(s.flat, bound{as, path[0]})
	}
	appendRows, err := newImporter(s.fieldAt(path), as, parts, false)
	return s.loaderOf(path, appendRows), err
}

func (s *split) NullLoader(path []int, mismatch error) (columnar.Loader, error) {
	appendRows, err := nullImporter(s.fieldAt(path), mismatch)
	return s.loaderOf(path, appendRows), err
}

// loaderOf wraps the importer of the field at a path as a loader. A value whose type is not the declared type fails the
// file, and not just its row.
func (s *split) loaderOf(path []int, appendRows importer) columnar.Loader {
	for _, position := range slices.Backward(path[1:]) {
		appendRows = fieldImporter(position, appendRows)
	}
	done := 0
	return func(dst column.Vector, rows int, report convert.Report) (err error) {
		appendRows(dst, s.record.Column(path[0]), done, done+rows, nil, func(row int, fault error) {
			if errors.As(fault, new(columnar.Named)) {
				err = fault
			} else {
				report(row, fault)
			}
		})
		done += rows
		return err
	}
}

func (s *split) Count() int64 { return s.rows }

func (s *split) End() int64 { return s.rowsBefore + s.Count() + 1 }

func (*split) Bounds() format.Bounds { return nil }

func (s *split) Read(b *flow.Batch, set column.Set, limit int64, emit func() error) (err error) {
	s.record, err = s.read()
	if err != nil {
		return fmt.Errorf("%s: after row %d: %w", s.object.Name(), s.rowsBefore, err)
	}
	defer s.record.Release()
	columns, err := columnar.Bind(s, s.object, s.table, s.rowsBefore)
	if err != nil {
		return err
	}
	if b.PassThrough != nil && limit >= s.rows {
		defer b.Offer(s.verbatim(b.PassThrough))()
	}
	// The record is in memory already, so a batch of long rows costs no more than that again.
	return columns.Read(b, set, min(limit, s.Count()), 0, emit)
}

func (*split) Release() {}
