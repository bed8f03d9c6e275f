package lookup

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/setting"
)

// Asked is a table that one join asks for the keys of each batch. It implements flow.Joined.
type Asked[T any] struct {
	store Store
	set   func(*T) column.Set
	where func(table *T, b *flow.Batch, kept []int32) []int32

	retries    int
	retryEvery time.Duration

	pool  *pool
	cache *cache
}

// Ask returns the table that store holds, whose rows it reads into the generated struct T.
func Ask[T any, P column.SetOf[T]](store Store) *Asked[T] {
	return &Asked[T]{store: store, set: func(columns *T) column.Set { return P(columns) }}
}

// Where leaves out of the table the rows that passing does not append to kept.
func (a *Asked[T]) Where(passing func(table *T, b *flow.Batch, kept []int32) []int32) {
	a.where = passing
}

// RetryMisses asks again, past the cache, for keys that have no row.
func (a *Asked[T]) RetryMisses(times int, every time.Duration) {
	a.retries, a.retryEvery = times, every
}

// Table implements flow.Store.
func (a *Asked[T]) Table() *schema.Table { return a.store.Table() }

// Settings implements flow.Store.
func (a *Asked[T]) Settings() []*setting.Setting { return a.store.Settings() }

// Open implements flow.Joined.
func (a *Asked[T]) Open(ctx context.Context, options flow.Options) (waiting int, err error) {
	timed, cancel := context.WithTimeout(ctx, setting.Timeout.In(a.Table().Settings))
	defer cancel()
	readers, err := a.store.Check(timed, options)
	if err != nil {
		return 0, fmt.Errorf("table %s: %w", a.Table().Name, err)
	}
	// A small --memory must not refuse an ordinary batch.
	const leastRoom = 256 << 20
	a.pool, a.cache = newPool(a.store, readers, max(options.Memory, leastRoom), options.Warn), newCache(a.Table().Settings)
	return readers, nil
}

// Measure implements flow.Measured.
func (a *Asked[T]) Measure(report flow.Report) {
	if a.cache != nil {
		report("cache_rows", float64(a.cache.results.WeightedSize()), "table", a.Table().Name)
	}
}

// Close implements flow.Joined.
func (a *Asked[T]) Close() error {
	a.cache.close()
	return errors.Join(a.pool.close(), a.store.Close())
}

// With returns one worker's finder. fill appends to params the parameters of these rows of its batch.
func (a *Asked[T]) With(params column.Set, fill func(rows []int32)) Finder[T] {
	f := &asker[T]{Asked: a, params: params, fill: fill}
	f.vectors, f.reply.vectors = a.set(&f.rows).Vectors(), a.set(&f.fetched).Vectors()
	return f
}
