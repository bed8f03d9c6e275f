package redis

import (
	"context"

	"github.com/lookupgen/lookupgen/runtime/internal/rowedit"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
	"github.com/lookupgen/lookupgen/runtime/update"
)

// Target returns hashes that are updated. They change only at a commit, so no expression may read a column that is
// updated.
func Target(table *schema.Table) update.Target {
	return &target{sink: sink{store: newStore(table), updates: true}}
}

type target struct {
	sink
	plan *update.Plan
}

func (t *target) Settings() []*setting.Setting {
	return connector.Redis.Flags(connector.Target, nil, t.table)
}

func (t *target) Caps() update.Caps { return update.Caps{NoEpoch: true, NewKeyScreen: t.newKeyScreen} }

func (t *target) Open(ctx context.Context, options flow.Options, plan *update.Plan) (uint64, error) {
	t.plan = plan
	return t.sink.Open(ctx, options)
}

func (t *target) Apply(ctx context.Context, pass *update.Pass) (func() error, error) {
	var all []*rowedit.Edits
	err := pass.NewEvaluator(t.table, nil).Lookup(ctx, retryingReader{t}, func(edits *rowedit.Edits) error {
		all = append(all, edits)
		return nil
	})
	return func() (err error) {
		for i := 0; i < len(all) && err == nil; i++ {
			pass.Encoded(t.plan.Names()...)
			err = t.add(all[i].Keys, t.plan.Updated.Read(), all[i].Values, len(all[i].Positions))
		}
		return endpoint.Writing(t.table, err)
	}, endpoint.Writing(t.table, err)
}

func (t *target) Prepare(ctx context.Context, epoch uint64, work *update.Work) error {
	work.Wrote(t.bytes)
	t.bytes = 0
	return t.sink.Prepare(ctx, epoch)
}

// retryingReader retries transient failures, on the target's own connection.
type retryingReader struct{ *target }

func (p retryingReader) Lookup(ctx context.Context, params column.Set, n int) (found lookup.Cursor, err error) {
	err = p.withRetries(ctx, func(ctx context.Context) (err error) {
		found, err = newReader(p.store, p.client).Lookup(ctx, params, n)
		return err
	})
	return found, err
}

func (retryingReader) Close() error { return nil }
