package pebble

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
	"github.com/lookupgen/lookupgen/runtime/update"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Target returns a table whose rows an update looks up, as Lookup does, and writes again whole.
func Target[S any, P column.SetOf[S]](table *schema.Table, appendPart func(P, []byte, int, int) []byte) update.Target {
	return &target{sink: sink{source: source{table}, appendPart: serializerOf(appendPart)}}
}

// ScannedTarget returns one for an update without a stream.
func ScannedTarget(table *schema.Table) update.Target {
	return &target{sink: sink{source: source{table}}}
}

type target struct {
	sink
	plan   *update.Plan
	fields []rawrows.Field
	// updatedAs has for each stored column its place among those that are updated, or -1.
	updatedAs []int
}

func (t *target) Settings() []*setting.Setting {
	return connector.Pebble.Flags(connector.Target, nil, t.table)
}

func (t *target) Caps() update.Caps { return update.Caps{SingleWriter: true, Claim: t.Claim} }

func (t *target) Open(_ context.Context, options flow.Options, plan *update.Plan) (epoch uint64, err error) {
	t.folder, t.mode, t.options, t.plan = connector.PebbleFolder.In(t.table.Settings), "upsert", options, plan
	if _, err = readManifest(t.folder); err == nil {
		err = t.lockFolder()
	}
	if err != nil {
		return 0, t.failed(err)
	}
	t.current = t.stored
	t.manifest, t.manifest.Generation = *t.current, ""
	if err = t.begin(); err == nil {
		err = t.placeColumns()
	}
	if err == nil {
		t.fields, err = t.manifest.fields(t.table)
	}
	return t.manifest.Epochs[options.CheckpointID], t.failed(err)
}

// placeColumns finds the updated columns among the stored ones, and gives every row those that are new.
func (t *target) placeColumns() error {
	var names []string
	for _, c := range t.manifest.Columns {
		names = append(names, c.Name)
	}
	t.updatedAs = slices.Repeat([]int{-1}, len(names))
	for i, c := range t.plan.Updated.Read() {
		switch at, err := schema.Find(c.Path()[0], names); {
		case err != nil:
			return err
		case at < 0 && !c.HasDefault:
			return schema.Lacks([]string{schema.Quote(c.Path()[0])}, names)
		case at < 0:
			t.manifest.Columns = append(slices.Clip(t.manifest.Columns), storedColumn{c.Path()[0], c.Type.String()})
			t.updatedAs = append(t.updatedAs, i)
		case slices.Contains(t.manifest.Key, names[at]):
			return fmt.Errorf("column %s is of its stored key, which cannot be assigned", c.Name)
		case t.manifest.Columns[at].Type != c.Type.String():
			return fmt.Errorf("column %s is stored as %s, and to be updated must be declared so, not %s", c.Name,
				t.manifest.Columns[at].Type, c.Type)
		default:
			t.updatedAs[at] = i
		}
	}
	return t.appendNulls(len(t.updatedAs) - len(names))
}

// appendNulls gives every row that many more columns.
func (t *target) appendNulls(columns int) error {
	if columns == 0 {
		return nil
	}
	iterator, err := t.db.NewIter(nil)
	if err != nil {
		return err
	}
	const batchBytes = 256 << 10
	nulls, batch := make([]byte, columns), t.db.NewBatch()
	for valid := iterator.First(); valid && err == nil; valid = iterator.Next() {
		t.written.add(iterator.Key(), len(iterator.Value()))
		err = copyRow(batch, iterator, nulls)
		if err == nil && batch.Len() >= batchBytes {
			err = t.db.Commit(batch)
			batch.Reset()
		}
	}
	if err == nil {
		err = t.db.Commit(batch)
	}
	return errors.Join(err, batch.Close(), iterator.Close())
}

func (t *target) Apply(ctx context.Context, pass *update.Pass) (func() error, error) {
	err := t.begin()
	var iterator *pebble.Iterator
	if err == nil {
		iterator, err = t.db.NewIter(nil)
	}
	if err != nil {
		return nil, t.failed(err)
	}
	seen, batch, evaluator := &sighted{iterator: iterator}, t.db.NewBatch(), pass.NewEvaluator(t.table, nil)
	keep := func() error {
		defer batch.Reset()
		return t.failed(t.db.Commit(batch))
	}
	if t.appendPart != nil {
		seen.reader = (&store{
			source: t.source, appendPart: t.appendPart, byKey: t.table.AsksByKey(), fields: t.fields,
		}).readerOf(iterator, len(t.updatedAs))
		err = evaluator.Lookup(ctx, seen, func(edits *flow.Edits) error {
			return t.rewrite(batch, seen, edits, pass.Work)
		})
	} else {
		// Without a stream no pass is run again, so it need not be held back.
		rows := newScan(iterator, len(t.updatedAs))
		err = evaluator.Scan(ctx, &sightedScan{
			&rawrows.Scan{Rows: sightedRows{rows, seen}, Table: t.table, Fields: t.fields}, seen,
		}, func(edits *flow.Edits) error {
			if err := t.rewrite(batch, seen, edits, pass.Work); err != nil {
				return err
			}
			return keep()
		})
	}
	return keep, t.failed(errors.Join(err, iterator.Close()))
}

// largestBatch is well below the 4 GiB at which Pebble panics.
const largestBatch = math.MaxInt32

// rewrite adds the rows that have edits to a batch.
func (t *target) rewrite(batch *pebble.Batch, seen *sighted, edits *flow.Edits, work *update.Work) error {
	work.Encoded(t.plan.Names()...)
	values := make([][]byte, len(t.updatedAs))
	for n, position := range edits.Positions {
		at := int(position - seen.first)
		_, _ = cutRow(values, value.Raw(seen.rows.At(at))) // it has been read
		t.row = t.row[:0]
		for i, u := range t.updatedAs {
			if u < 0 {
				t.row = appendValue(t.row, values[i])
			} else {
				t.row = appendRow(t.row, t.plan.Updated.Columns[u:], edits.Values[u:u+1], n, &t.speller)
			}
		}
		work.Wrote(len(t.row))
		t.written.add(value.Raw(seen.keys.At(at)), len(t.row))
		if batch.Len()+len(seen.keys.At(at))+len(t.row) > largestBatch {
			return errors.New("the rows that one batch of changes hits take over 2 GiB; lower --batch-rows")
		}
		if err := batch.Set(value.Raw(seen.keys.At(at)), t.row, nil); err != nil {
			return err
		}
	}
	return nil
}

func (t *target) Prepare(ctx context.Context, epoch uint64, _ *update.Work) error {
	return t.sink.Prepare(ctx, epoch)
}
