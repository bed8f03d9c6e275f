package update

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/internal/rowedit"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/lookup"
)

// Lookup asks a reader for the rows that the changes may hit, and gives take the edits of each request. A row's
// position is its number in the request, from 0.
func (e *Evaluator) Lookup(ctx context.Context, reader lookup.Reader, take func(*rowedit.Edits) error) error {
	c := e.pass.output.changes
	for asking := range slices.Chunk(e.pass.keyed, batchOfLookups) {
		column.ResetAll(c.Params.Vectors())
		c.Ask(asking)
		c.Pipeline.Batch.Tally.Take() // a key that fails has been rejected already
		cursor, err := reader.Lookup(ctx, c.Params, len(asking))
		if err != nil {
			return err
		}
		edits, err := e.Split(ctx, &reply{e, cursor, asking})
		if err = cmp.Or(err, cursor.Close()); err == nil && edits != nil {
			err = take(edits)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// reply is the rows of a request, as a split.
type reply struct {
	evaluator *Evaluator
	cursor    lookup.Cursor
	asking    []int32
}

func (r *reply) Count() int64 { return int64(len(r.asking)) }

func (*reply) Release() {}

func (r *reply) Read(b *flow.Batch, set column.Set, _ int64, emit func() error) (err error) {
	e, vectors := r.evaluator, set.Vectors()
	b.Origin = flow.Origin{Prefix: e.table.Name + ":"}
	for position := int64(0); err == nil; {
		b.Reset()
		for e.askedFor = e.askedFor[:0]; b.Len < b.MaxRows; position++ {
			var ordinal int
			if ordinal, err = r.cursor.Next(vectors); err != nil {
				break
			}
			b.Len++
			b.Positions = append(b.Positions, position)
			e.askedFor = append(e.askedFor, r.asking[ordinal])
		}
		if err == nil || err == io.EOF {
			err = cmp.Or(emit(), err)
		}
	}
	if err == io.EOF {
		return nil
	}
	return err
}

// Scan gives take the edits of each split of a reading.
func (e *Evaluator) Scan(ctx context.Context, reading flow.Reader, take func(*rowedit.Edits) error) error {
	for {
		split, err := reading.Next(ctx)
		if err == io.EOF {
			return nil
		}
		var edits *rowedit.Edits
		if err == nil {
			edits, err = e.Split(ctx, split)
		}
		if err == nil && edits != nil {
			err = take(edits)
		}
		if err != nil {
			return err
		}
	}
}
