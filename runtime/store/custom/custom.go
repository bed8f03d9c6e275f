// Package custom is the store that is a pipeline's own Go code.
package custom

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/native"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
)

// Reader is a generated interface, with keys of type K and rows of type R.
type Reader[K, R any] interface {
	Lookup(ctx context.Context, keys []K, found func(key int, row R)) error
}

// Transient marks an error of a Lookup that may pass, so that the request is made again for up to retry_for.
func Transient(err error) error {
	if err == nil {
		return nil
	}
	return lookup.Transient{Err: err}
}

// Lookup returns the table that a reader serves, which may be nil until the job runs. Rows lack the columns of the
// keys.
func Lookup[KS, K, RS, R any](
	table *schema.Table, keys native.Fields[KS, K], rows native.Fields[RS, R], reader Reader[K, R],
) lookup.Store {
	return &store[KS, K, RS, R]{table, keys, rows, reader}
}

type store[KS, K, RS, R any] struct {
	table  *schema.Table
	keys   native.Fields[KS, K]
	rows   native.Fields[RS, R]
	reader Reader[K, R]
}

func (s *store[KS, K, RS, R]) Table() *schema.Table { return s.table }

func (s *store[KS, K, RS, R]) Settings() []*setting.Setting {
	return connector.Custom.Flags(connector.Lookup, nil, s.table)
}

func (*store[KS, K, RS, R]) LookupCaps() lookup.Caps { return lookup.Caps{} }

func (s *store[KS, K, RS, R]) Check(context.Context, flow.Options) (readers int, err error) {
	if s.reader == nil {
		return 0, setting.Misusef("it is custom, and the Options of this job have no reader for it")
	}
	return setting.Connections.In(s.table.Settings), nil
}

// NewReader returns the store itself, which keeps nothing between requests.
func (s *store[KS, K, RS, R]) NewReader(context.Context) (lookup.Reader, error) { return s, nil }

func (*store[KS, K, RS, R]) Close() error { return nil }

func (s *store[KS, K, RS, R]) Lookup(ctx context.Context, params column.Set, n int) (lookup.Cursor, error) {
	keys, rows := make([]K, n), new(RS)
	for i := range keys {
		s.keys.Read(any(params).(*KS), i, &keys[i])
	}
	c := &cursor{params: params.Vectors(), rows: any(rows).(column.Set).Vectors()}
	var mutex sync.Mutex
	var fault error
	var hasEnded bool
	err := s.callReader(ctx, keys, func(key int, row R) {
		mutex.Lock()
		defer mutex.Unlock()
		if hasEnded || fault != nil {
			return
		}
		if key < 0 || key >= n {
			fault = fmt.Errorf("its reader found a row for the key at %d, of %d", key, n)
		} else if err := s.rows.Append(rows, &row); err != nil {
			fault = rawrows.BadRow(s.table, c.params, key, err)
		}
		c.ordinals = append(c.ordinals, key)
	})
	mutex.Lock()
	defer mutex.Unlock()
	// A reader that gave up may not have said so, and half a result would pass as misses.
	hasEnded = true
	err = cmp.Or(err, ctx.Err())
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, Transient(err)
	} else if err = cmp.Or(err, fault); err != nil {
		return nil, err
	}
	for _, read := range s.table.Read() {
		c.parameters = append(c.parameters, slices.IndexFunc(s.table.Predicates, func(p schema.Predicate) bool {
			return p.Column == read.Name && read.Meta == schema.Data
		}))
	}
	return c, nil
}

// callReader turns a panic into an error, since it is on a goroutine where the reader's own program cannot recover it.
func (s *store[KS, K, RS, R]) callReader(ctx context.Context, keys []K, found func(int, R)) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("its reader panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	return s.reader.Lookup(ctx, keys, found)
}

type cursor struct {
	params, rows []column.Vector
	// parameters has, for each column that is read, its position among the parameters, or -1.
	parameters []int
	ordinals   []int
	next       int
}

func (c *cursor) Next(into []column.Vector) (ordinal int, err error) {
	if c.next == len(c.ordinals) {
		return 0, io.EOF
	}
	ordinal = c.ordinals[c.next]
	for i, vector := range into {
		if at := c.parameters[i]; at >= 0 {
			vector.AppendRange(c.params[at], ordinal, ordinal+1)
		} else {
			vector.AppendRange(c.rows[i], c.next, c.next+1)
		}
	}
	c.next++
	return ordinal, nil
}

func (*cursor) Close() error { return nil }
