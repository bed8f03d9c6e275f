package lookup

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// asked is a table that one join asks for the keys of each batch. It implements flow.Joined.
type asked struct {
	store  Store
	newSet func() column.Set
	where  filter

	retries    int
	retryEvery time.Duration

	pool  *pool
	cache *cache
}

// Retry is how many Times a miss is looked up again, and how long to wait before each.
type Retry struct {
	Times int
	Every time.Duration
}

// RetryMisses asks again, past the cache, for keys that have no row.
func (a *asked) RetryMisses(retry Retry) {
	a.retries, a.retryEvery = retry.Times, retry.Every
}

// Table implements flow.Store.
func (a *asked) Table() *schema.Table { return a.store.Table() }

// Settings implements flow.Store.
func (a *asked) Settings() []*setting.Setting { return a.store.Settings() }

// Files implements flow.Joined.
func (*asked) Files() []string { return nil }

// Open implements flow.Joined.
func (a *asked) Open(ctx context.Context, options flow.Options) (waiting int, err error) {
	timed, cancel := context.WithTimeout(ctx, setting.Timeout.In(a.Table().Settings))
	defer cancel()
	readers, err := a.store.Check(timed, options)
	if err != nil {
		return 0, fmt.Errorf("table %s: %w", a.Table().Name, err)
	}
	// A small --memory must not refuse an ordinary batch.
	const leastRoom = 256 << 20
	a.pool, a.cache = newPool(a.store, readers, max(options.Memory.Limit(), leastRoom), options.Warn),
		newCache(a.Table().Settings)
	return readers, nil
}

// CheckFields implements flow.Joined.
func (a *asked) CheckFields() error {
	if check := a.store.LookupCaps().CheckFields; check != nil {
		return check()
	}
	return nil
}

// Measure implements flow.Joined.
func (a *asked) Measure(report flow.Report) {
	if a.cache != nil {
		report("cache_rows", float64(a.cache.results.WeightedSize()), "table", a.Table().Name)
	}
}

// Close implements flow.Joined.
func (a *asked) Close() error {
	a.cache.close()
	return errors.Join(a.pool.close(), a.store.Close())
}

func (a *asked) newAsker(params column.Set, fill func(rows []int32)) *asker {
	f := &asker{asked: a, params: params, fill: fill, rows: a.newSet(), fetched: a.newSet()}
	f.vectors, f.reply.vectors = f.rows.Vectors(), f.fetched.Vectors()
	if newScreen := a.store.LookupCaps().NewKeyScreen; newScreen != nil {
		f.screen = newScreen()
	}
	return f
}
