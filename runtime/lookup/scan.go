package lookup

import (
	"context"
	"fmt"
	"sync/atomic"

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

	loaded atomic.Pointer[snapshot[T]]
}

// snapshot is a table as one reading found it. It does not change.
type snapshot[T any] struct {
	columns T
	indexes []builtIndex
}

type builtIndex struct {
	keys   key.Index
	groups *groups // nil if no key repeats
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

// Index returns an index of the table.
func (s *Scanned[T]) Index(encode Encoder[T]) *Index[T] {
	index := &Index[T]{table: s, number: len(s.indexes), encode: encode}
	s.indexes = append(s.indexes, index)
	return index
}

// Table implements flow.Store.
func (s *Scanned[T]) Table() *schema.Table { return s.source.Table() }

// Settings implements flow.Store.
func (s *Scanned[T]) Settings() []*setting.Setting { return s.source.Settings() }

// Files implements flow.Local.
func (s *Scanned[T]) Files() []string {
	if local, ok := s.source.(flow.Local); ok {
		return local.Files()
	}
	return nil
}

// Open loads the table.
func (s *Scanned[T]) Open(ctx context.Context, options flow.Options) error {
	loaded, err := s.load(ctx, options)
	if err != nil {
		return fmt.Errorf("table %s: %w", s.Table().Name, err)
	}
	s.loaded.Store(loaded)
	return nil
}

// Index is a hash index of a scanned table. It implements Finder.
type Index[T any] struct {
	table  *Scanned[T]
	number int
	encode Encoder[T]
}

func (x *Index[T]) find(_ context.Context, _ *flow.Batch, keys *key.Batch, found *candidates) (*T, error) {
	loaded := x.table.loaded.Load()
	built := &loaded.indexes[x.number]
	found.answers, found.groups = built.keys.Find(keys, found.answers), built.groups
	return &loaded.columns, nil
}
