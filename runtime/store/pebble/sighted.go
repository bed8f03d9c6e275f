package pebble

import (
	"context"

	"github.com/cockroachdb/pebble/v2"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// sighted keeps the stored rows of one request or split, from the position first on. It is a lookup.Reader around
// another.
type sighted struct {
	*reader
	iterator   *pebble.Iterator
	keys, rows column.Bytes
	first      int64
}

func (s *sighted) restart(first int64) {
	s.keys.Reset()
	s.rows.Reset()
	s.first = first
}

func (s *sighted) note(err error) error {
	if err == nil {
		s.keys.Append(value.View(s.iterator.Key()))
		s.rows.Append(value.View(s.iterator.Value()))
	}
	return err
}

func (s *sighted) Lookup(ctx context.Context, params column.Set, n int) (lookup.Cursor, error) {
	s.restart(0)
	found, err := s.reader.Lookup(ctx, params, n)
	return sightedCursor{found, s}, err
}

type sightedCursor struct {
	lookup.Cursor
	seen *sighted
}

func (c sightedCursor) Next(into []column.Vector) (int, error) {
	ordinal, err := c.Cursor.Next(into)
	return ordinal, c.seen.note(err)
}

type sightedRows struct {
	rawrows.Rows
	seen *sighted
}

func (r sightedRows) Next() ([][]byte, error) {
	values, err := r.Rows.Next()
	return values, r.seen.note(err)
}

type sightedScan struct {
	flow.Reader
	seen *sighted
}

func (s *sightedScan) Next(ctx context.Context) (flow.Split, error) {
	s.seen.restart(max(s.seen.first, 1) + int64(s.seen.keys.Len()))
	return s.Reader.Next(ctx)
}
