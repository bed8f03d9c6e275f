package sqlstore

import (
	"context"
	"errors"
	"fmt"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
	"github.com/lookupgen/lookupgen/runtime/value"
)

type lookupStore struct{ *store }

func (s lookupStore) Settings() []*setting.Setting { return s.flags(connector.Lookup) }

func (lookupStore) LookupCaps() lookup.Caps { return lookup.Caps{} }

func (s lookupStore) Check(ctx context.Context, options flow.Options) (readers int, err error) {
	conn, query, err := s.openForReading(ctx, options.Warn)
	if err != nil {
		return 0, err
	}
	s.query, s.bound = bind(query)
	s.spellings = newSpellings(s.driver.Dialect, query)
	return setting.Connections.In(s.table.Settings), s.failure(conn.Close())
}

func (s lookupStore) NewReader(ctx context.Context) (lookup.Reader, error) {
	conn, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	return s.readerOn(conn), nil
}

func (lookupStore) Close() error { return nil }

type reader struct {
	store      *store
	conn       Conn
	decoder    *rawrows.Decoder
	parameters Parameters
}

func (s *store) readerOn(conn Conn) *reader {
	const afterOrdinal = 1
	return &reader{store: s, conn: conn, decoder: rawrows.NewDecoder(s.table, s.fields(s.query, afterOrdinal))}
}

func (r *reader) Lookup(ctx context.Context, params column.Set, n int) (lookup.Cursor, error) {
	vectors := withBound(params.Vectors(), r.store.bound, n)
	if err := r.parameters.set(r.store.driver, r.store.query, vectors, n); err != nil {
		return nil, err
	}
	if err := r.addSpellings(ctx); err != nil {
		return nil, err
	}
	rows, err := r.conn.Query(ctx, r.store.query, &r.parameters)
	if err != nil {
		return nil, r.store.failure(err)
	}
	return &cursor{r, rows}, nil
}

// addSpellings makes the request ask for each key in every way that the table may spell it.
func (r *reader) addSpellings(ctx context.Context) error {
	for i, known := range r.store.spellings {
		if known == nil {
			continue
		}
		spellingsOf, err := known.current(ctx, r.conn)
		if errors.As(err, new(slowSurveyError)) {
			return err
		}
		if err != nil {
			return r.store.failure(err)
		}
		r.parameters.expand(i, spellingsOf)
	}
	return nil
}

func (r *reader) Close() error { return r.store.failure(r.conn.Close()) }

type cursor struct {
	reader *reader
	rows   rawrows.Rows
}

func (c *cursor) Next(into []column.Vector) (ordinal int, err error) {
	r := c.reader
	values, err := c.rows.Next()
	if err != nil {
		return 0, r.store.failure(err)
	}
	n, err := value.ParseInt[int32](value.View(values[0]))
	if err != nil || n < 1 || int(n) > len(r.parameters.Rows) {
		return 0, fmt.Errorf("the server answered for the key numbered %q", values[0])
	}
	ordinal = r.parameters.ordinal(int(n) - 1)
	if err := r.decoder.Append(into, values); err != nil {
		return 0, rawrows.BadRow(r.store.table, r.parameters.Vectors, ordinal, err)
	}
	return ordinal, nil
}

func (c *cursor) Close() error { return c.reader.store.failure(c.rows.Close()) }

// timedReader gives each request the table's timeout, up to the end of its rows.
type timedReader struct {
	lookup.Reader
	table *schema.Table
}

func (r *timedReader) Lookup(ctx context.Context, params column.Set, n int) (lookup.Cursor, error) {
	ctx, cancel := context.WithTimeout(ctx, setting.Timeout.In(r.table.Settings))
	found, err := r.Reader.Lookup(ctx, params, n)
	if err != nil {
		cancel()
		return nil, err
	}
	return timedCursor{found, cancel}, nil
}

type timedCursor struct {
	lookup.Cursor
	cancel func()
}

func (c timedCursor) Close() error {
	defer c.cancel()
	return c.Cursor.Close()
}
