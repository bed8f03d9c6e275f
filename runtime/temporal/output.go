package temporal

import (
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/engine"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// output gathers rows that are due into batches, and takes those through the pipeline.
type output struct {
	engine.Inline
	batch   *flow.Batch
	vectors []column.Vector
	scratch []column.Vector
	// A row's position in the batch is its place here.
	places []flow.Place
	tables []*table
}

func newOutput(inline engine.Inline, stream *schema.Table, tables []*table) *output {
	o := &output{tables: tables, Inline: inline, batch: inline.Batch(), vectors: inline.Batch().Columns}
	for _, v := range o.vectors {
		o.scratch = append(o.scratch, v.New())
	}
	o.batch.Origin = flow.Origin{
		Locate: func(position int64) flow.Place { return o.places[position] },
		Text:   func(_ int64, row int) string { return text.RowJSON(stream.Read(), o.vectors, row) },
	}
	return o
}

// add takes some rows of vectors, which came from where locate says.
func (o *output) add(vectors []column.Vector, rows []int32, locate func(row int32) flow.Place) error {
	// What would not fit starts the next batch, so that rows are seldom copied twice.
	if o.batch.Len+len(rows) > o.batch.MaxRows {
		if err := o.end(); err != nil {
			return err
		}
	}
	for i, v := range o.vectors {
		if o.batch.Len == 0 {
			v.Gather(vectors[i], rows)
		} else {
			o.scratch[i].Gather(vectors[i], rows)
			v.AppendRange(o.scratch[i], 0, len(rows))
		}
	}
	for _, row := range rows {
		o.batch.Positions, o.places = append(o.batch.Positions, int64(len(o.places))), append(o.places, locate(row))
	}
	o.batch.Len += len(rows)
	return nil
}

// end processes the rows so far.
func (o *output) end() (err error) {
	if o.batch.Len > 0 {
		err = o.Process()
	}
	o.batch.Reset()
	o.places = o.places[:0]
	for _, t := range o.tables {
		t.dropFetched()
	}
	return err
}
