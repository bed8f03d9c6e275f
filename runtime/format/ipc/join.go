package ipc

import (
	"context"
	"errors"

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
	in, out := joiner.Tables()
	var pieces []*flow.Rows
	defer func() {
		for _, piece := range pieces {
			piece.Release()
		}
	}()
	whole := &split{fields: record.Schema().Fields(), record: kept{record}, object: nameless{}, table: in}
	rejects, err := joiner.JoinSplit(ctx, whole, func(piece *flow.Rows) { pieces = append(pieces, piece) })
	if err != nil {
		return nil, nil, err
	}
	e := exporter{buffers: new(recycler)}
	var fields []arrow.Field
	var arrays []arrow.Array
	for i, c := range out.Columns {
		var parts []column.Vector
		for _, piece := range pieces {
			parts = append(parts, piece.Vectors[i])
		}
		if parts == nil {
			parts = joiner.NewSet().Vectors()[i : i+1]
		}
		fields = append(fields, arrowField(c.Path()[0], c.Type, c.NotNull))
		arrays = append(arrays, array.MakeFromData(e.export(fields[i].Type, parts)))
	}
	if e.tooLarge {
		return nil, nil, errors.New("the result is over Arrow's limit of 2 GiB in one column")
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(arrays[0].Len())), rejects, nil
}

// kept is a record that its reader must not release.
type kept struct{ arrow.RecordBatch }

func (kept) Release() {}

// nameless is the object of a record that came from no file. It has only the methods that columnar.Bind calls.
type nameless struct{ format.Object }

func (nameless) Name() string                     { return "the record" }
func (nameless) Folders() map[string]*string      { return nil }
func (nameless) Partition() map[string]*string    { return nil }
func (nameless) IsNullFolder(*schema.Column) bool { return false }
func (nameless) Catalog() format.Catalog          { return nil }
