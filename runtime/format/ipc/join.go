package ipc

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/job"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Join is a joiner's Join for an Arrow record. The record's columns are found and converted as a file's columns are.
// The caller keeps ownership of the record.
func Join[In, Out any](
	ctx context.Context, joiner *job.Joiner[In, Out], record arrow.RecordBatch,
) (arrow.RecordBatch, []job.Reject, error) {
	records, rejects, err := joinRecord(ctx, joiner, record)
	if err != nil {
		return nil, nil, err
	}
	return records[0], rejects, nil
}

// Route is Join for a job with several outputs. It returns a record for each, by the name of its table.
func Route[In, Out any](
	ctx context.Context, joiner *job.Router[In, Out], record arrow.RecordBatch,
) (map[string]arrow.RecordBatch, []job.Reject, error) {
	records, rejects, err := joinRecord(ctx, joiner, record)
	if err != nil {
		return nil, nil, err
	}
	_, outputs := joiner.Tables()
	byName := map[string]arrow.RecordBatch{}
	for i, table := range outputs {
		byName[table.Name] = records[i]
	}
	return byName, rejects, nil
}

// splitJoiner is a job.Joiner or a job.Router.
type splitJoiner interface {
	Tables() (in *schema.Table, outputs []*schema.Table)
	NewSet(output int) column.Set
	JoinSplit(ctx context.Context, split flow.Split, take func(output int, piece *flow.Rows)) ([]job.Reject, error)
}

// joinRecord returns a record for each of the joiner's outputs.
func joinRecord(
	ctx context.Context, joiner splitJoiner, record arrow.RecordBatch,
) ([]arrow.RecordBatch, []job.Reject, error) {
	in, outputs := joiner.Tables()
	pieces := make([][]*flow.Rows, len(outputs))
	defer func() {
		for _, piece := range slices.Concat(pieces...) {
			piece.Release()
		}
	}()
	whole := &split{fields: record.Schema().Fields(), located: alreadyRead(kept{record}), object: nameless{}, table: in}
	rejects, err := joiner.JoinSplit(ctx, whole, func(output int, piece *flow.Rows) {
		pieces[output] = append(pieces[output], piece)
	})
	if err != nil {
		return nil, nil, err
	}
	records := make([]arrow.RecordBatch, len(outputs))
	for output, table := range outputs {
		var sets [][]column.Vector
		for _, piece := range pieces[output] {
			sets = append(sets, piece.Vectors)
		}
		if sets == nil {
			sets = append(sets, joiner.NewSet(output).Vectors())
		}
		records[output], err = recordOf(table, sets)
		if err != nil {
			return nil, nil, err
		}
	}
	return records, rejects, nil
}

// recordOf returns the rows of one or more sets of a table's vectors as one record.
func recordOf(table *schema.Table, sets [][]column.Vector) (arrow.RecordBatch, error) {
	e := exporter{buffers: new(recycler)}
	var fields []arrow.Field
	var arrays []arrow.Array
	for i, c := range table.Columns {
		var parts []column.Vector
		for _, vectors := range sets {
			parts = append(parts, vectors[i])
		}
		fields = append(fields, arrowField(c.Path()[0], c.Type, c.NotNull))
		arrays = append(arrays, array.MakeFromData(e.export(fields[i].Type, parts)))
	}
	if e.tooLarge {
		return nil, errors.New("the result is over Arrow's limit of 2 GiB in one column")
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(arrays[0].Len())), nil
}

// kept is a record that its reader must not release.
type kept struct{ arrow.RecordBatch }

func (kept) Release() {}

// nameless is the object of a record that came from no file. It has only the methods that columnar.Bind calls.
type nameless struct{ format.Object }

func (nameless) Name() string                  { return "the record" }
func (nameless) Folders() map[string]*string   { return nil }
func (nameless) Partition() map[string]*string { return nil }
func (nameless) Sparse() []schema.Field        { return nil }

func (nameless) IsNullFolder(*schema.Column) bool { return false }
func (nameless) Catalog() format.Catalog          { return nil }
