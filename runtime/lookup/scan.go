package lookup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/setting"
)

// Duplicates is what a repeated key in a scanned table does.
type Duplicates uint8

// The choices.
const (
	Fail Duplicates = iota
	KeepFirst
	KeepLast
)

// Encoder is a generated function that adds the key of each of a table's b.Len rows.
type Encoder[T any] func(table *T, b *flow.Batch, keys *key.Batch)

// Scanned is a table that is held in memory, with an index for each join to it. It implements flow.Joined.
type Scanned[T any] struct {
	source  flow.Source
	set     func(*T) column.Set
	where   func(table *T, b *flow.Batch, kept []int32) []int32
	indexes []*Index[T]

	// keyColumns is nil if the table has no key. Otherwise that is the first index.
	keyColumns []string
	duplicates Duplicates
	// versioned is set if the rows of a key are its versions. deletes may be nil.
	versioned bool
	deletes   func(table *T, b *flow.Batch, kept []int32) []int32

	loaded         atomic.Pointer[snapshot[T]]
	stopRefreshing func()
}

// snapshot is a table as one reading found it. It does not change.
type snapshot[T any] struct {
	columns T
	indexes []builtIndex
	history history
	rows    int
	at      time.Time
}

type builtIndex struct {
	keys   key.Index
	groups *groups // nil if no key repeats, and there are no bounds
	ranges *ranges
}

// Scan returns the table that source holds, in the generated struct T.
func Scan[T any, P column.SetOf[T]](source flow.Source) *Scanned[T] {
	return &Scanned[T]{source: source, set: func(columns *T) column.Set { return P(columns) }}
}

// Where leaves out of the table the rows that passing does not append to kept.
func (s *Scanned[T]) Where(passing func(table *T, b *flow.Batch, kept []int32) []int32) {
	s.where = passing
}

// Key declares the columns that identify a row, and returns the index by them. It must come before any Index.
func (s *Scanned[T]) Key(encode Encoder[T], duplicates Duplicates, columns ...string) *Index[T] {
	s.keyColumns, s.duplicates = columns, duplicates
	return s.Index(encode)
}

// Index returns an index of the table by a key, and within each key by up to two bounds.
func (s *Scanned[T]) Index(encode Encoder[T], bounds ...Encoder[T]) *Index[T] {
	index := &Index[T]{table: s, number: len(s.indexes), encode: encode, bounds: bounds}
	s.indexes = append(s.indexes, index)
	return index
}

// Table implements flow.Store.
func (s *Scanned[T]) Table() *schema.Table { return s.source.Table() }

// Settings implements flow.Store.
func (s *Scanned[T]) Settings() []*setting.Setting {
	return append(s.source.Settings(), setting.Refresh.Setting)
}

// Files implements flow.Local.
func (s *Scanned[T]) Files() []string {
	if local, ok := s.source.(flow.Local); ok {
		return local.Files()
	}
	return nil
}

// Open loads the table.
func (s *Scanned[T]) Open(ctx context.Context, options flow.Options) (waiting int, err error) {
	every := setting.Refresh.In(s.Table().Settings)
	if every > 0 && slices.Contains(s.Files(), "-") {
		return 0, setting.Misusef("table %s: standard input cannot be read again, so it has no refresh", s.Table().Name)
	}
	loaded, err := s.load(ctx, options)
	if err != nil {
		return 0, fmt.Errorf("table %s: %w", s.Table().Name, err)
	}
	s.loaded.Store(loaded)
	if _, tells := s.source.(flow.Changing); tells && flow.PaceOf(s.source) == flow.Endless && options.IsEndless {
		every = cmp.Or(every, time.Second)
	}
	if ctx, s.stopRefreshing = context.WithCancel(ctx); every > 0 {
		go s.refresh(ctx, options, every)
	}
	return 0, nil
}

// refresh swaps in a new snapshot, which each worker sees from its next batch.
func (s *Scanned[T]) refresh(ctx context.Context, options flow.Options, every time.Duration) {
	changing, tells := s.source.(flow.Changing)
	for pause := every; sleep(ctx, pause) == nil; {
		started, isStale, err := time.Now(), true, error(nil)
		if tells {
			isStale, err = changing.HasChanged(ctx)
		}
		if err == nil && isStale {
			var loaded *snapshot[T]
			if loaded, err = s.load(ctx, options); err == nil {
				s.loaded.Store(loaded)
			}
		}
		if err != nil && ctx.Err() == nil {
			options.Warn("table %s keeps its old rows, as its refresh failed: %v", s.Table().Name, err)
		}
		if tells { // a large table that keeps changing takes a fifth of the time
			pause = max(every, 4*time.Since(started))
		}
	}
}

// Measure implements flow.Measured.
func (s *Scanned[T]) Measure(report flow.Report) {
	loaded := s.loaded.Load()
	report("table_rows", float64(loaded.rows), "table", s.Table().Name)
	report("table_loaded_timestamp_seconds", float64(loaded.at.Unix()), "table", s.Table().Name)
}

// Close implements flow.Joined.
func (s *Scanned[T]) Close() error {
	s.stopRefreshing()
	return nil
}

// Index is a hash index of a scanned table. It implements Finder.
type Index[T any] struct {
	table  *Scanned[T]
	number int
	encode Encoder[T]
	bounds []Encoder[T]
}

func (x *Index[T]) find(_ context.Context, _ *flow.Batch, keys *key.Batch, found *candidates) (*T, error) { //nolint:unparam // a lookup's can fail
	loaded := x.table.loaded.Load()
	built := &loaded.indexes[x.number]
	found.answers, found.groups, found.ranges = built.keys.Find(keys, found.answers), built.groups, built.ranges
	return &loaded.columns, nil
}
