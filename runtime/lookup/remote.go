package lookup

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// remoteTable is a table in which one join looks up the keys of each batch. It implements flow.Joined.
type remoteTable struct {
	store  Store
	newSet func() column.Set
	where  filter

	join atomic.Value

	retry Retry
	parks bool
	lot   int

	readers *readerPool
	cache   *cache
	// resident is nil unless the table may be copied to memory.
	resident *resident
}

// Retry is how many Times a miss is looked up again, and how long to wait before each.
type Retry struct {
	Times int
	Every time.Duration
}

// ParkMisses says that the job has a lot for the rows that RetryMisses would wait with.
func (t *remoteTable) ParkMisses(lot int) { t.parks, t.lot = true, lot }

// RetryMisses looks up again, past the cache, the keys that have no row.
func (t *remoteTable) RetryMisses(retry Retry) {
	t.retry = retry
}

// Join returns the name of its join, once that has a worker.
func (t *remoteTable) Join() string {
	name, _ := t.join.Load().(string)
	return name
}

// Table implements flow.Store.
func (t *remoteTable) Table() *schema.Table { return t.store.Table() }

// Settings implements flow.Store.
func (t *remoteTable) Settings() []*setting.Setting { return t.store.Settings() }

// Files implements flow.Joined.
func (*remoteTable) Files() []string { return nil }

// IsLive implements flow.Joined.
func (t *remoteTable) IsLive() bool { return !t.store.LookupCaps().IsSnapshot }

// Open implements flow.Joined.
func (t *remoteTable) Open(ctx context.Context, options flow.Options) (waiting int, err error) {
	timed, cancel := context.WithTimeout(ctx, setting.Timeout.In(t.Table().Settings))
	defer cancel()
	readers, err := t.store.Check(timed, options)
	if isYetToBeMade(err, options) {
		t.store = missingStore{t.store}
		readers = 1
	} else if err != nil {
		return 0, fmt.Errorf("table %s: %w", t.Table().Name, err)
	}
	// A small --memory must not refuse an ordinary batch.
	const leastRoom = 256 << 20
	t.readers = newReaderPool(t.store, readers, max(options.Memory.Limit(), leastRoom), options.Warn)
	t.cache = newCache(t.Table().Settings)
	if t.retry.Times == 0 && t.cache == nil && err == nil {
		t.resident = newResident(t.store, options.Memory)
	}
	return readers, nil
}

// CheckFields implements flow.Joined.
func (t *remoteTable) CheckFields() error {
	if check := t.store.LookupCaps().CheckFields; check != nil {
		return check()
	}
	return nil
}

// Measure implements flow.Joined.
func (t *remoteTable) Measure(report flow.Report) {
	if t.cache != nil {
		report("cache_rows", float64(t.cache.results.WeightedSize()), "table", t.Table().Name)
	}
}

// Close implements flow.Joined.
func (t *remoteTable) Close() error {
	t.cache.close()
	t.resident.close()
	return errors.Join(t.readers.close(), t.store.Close())
}

func (t *remoteTable) newFinder(params column.Set, fill func(rows []int32)) *remoteFinder {
	f := &remoteFinder{remoteTable: t, params: params, fill: fill, rows: t.newSet(), fetched: t.newSet()}
	f.vectors, f.reply.vectors = f.rows.Vectors(), f.fetched.Vectors()
	if newScreen := t.store.LookupCaps().NewKeyScreen; newScreen != nil {
		f.screen = newScreen()
	}
	return f
}
