package pebble

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
)

// serializer is a generated function that appends the order-preserving bytes of one part of a key.
type serializer func(set column.Set, k []byte, part, row int) []byte

func serializerOf[S any, P column.SetOf[S]](appendPart func(P, []byte, int, int) []byte) serializer {
	return func(set column.Set, k []byte, part, row int) []byte { return appendPart(set.(P), k, part, row) }
}

// Lookup returns a table that is asked for keys. Its predicates are equalities on a prefix
// of the key, in order, and then bounds on the next column. appendPart serializes their parameters.
func Lookup[S any, P column.SetOf[S]](table *schema.Table, appendPart func(P, []byte, int, int) []byte) lookup.Store {
	return &store{source: source{table}, appendPart: serializerOf(appendPart), byKey: table.AsksByKey()}
}

type store struct {
	source
	appendPart serializer
	byKey      bool
	generation *generation
	fields     []rawrows.Field
}

func (s *store) Settings() []*setting.Setting {
	return connector.Pebble.Flags(connector.Lookup, nil, s.table)
}

func (s *store) LookupCaps() lookup.Caps { return lookup.Caps{IsSnapshot: true, Whole: s.whole} }

func (s *store) Check(_ context.Context, options flow.Options) (readers int, err error) {
	s.generation, s.fields, err = s.open(options)
	return options.Threads, err
}

func (s *store) NewReader(context.Context) (lookup.Reader, error) {
	iterator, err := s.generation.db.NewIter(nil)
	if err != nil {
		return nil, err
	}
	return s.readerOf(iterator, len(s.generation.Columns)), nil
}

func (s *store) readerOf(iterator *pebble.Iterator, columns int) *reader {
	return &reader{
		store: s, iterator: iterator, decoder: rawrows.NewDecoder(s.table, s.fields), values: make([][]byte, columns),
	}
}

func (s *store) Close() error { return s.generation.close() }

// reader seeks a request's keys in their order, so that neighbours share the blocks that they load.
type reader struct {
	store    *store
	iterator *pebble.Iterator
	decoder  *rawrows.Decoder
	values   [][]byte

	params []column.Vector
	keys   []byte
	spans  []span
	next   int
	// inside is set if the iterator is at a row of spans[next].
	inside bool
}

// span is the keys from low on that are below high, or if it is closed, start with high.
type span struct {
	low, high []byte
	closed    bool
	ordinal   int
}

func (r *reader) Lookup(_ context.Context, params column.Set, n int) (lookup.Cursor, error) {
	r.params = params.Vectors()
	r.keys = r.keys[:0]
	r.spans = r.spans[:0]
	r.next = 0
	r.inside = false
	for row := range n {
		if s, possible := r.spanOf(params, row); possible {
			r.spans = append(r.spans, s)
		}
	}
	slices.SortFunc(r.spans, func(a, b span) int { return bytes.Compare(a.low, b.low) })
	return cursor{r}, nil
}

func (r *reader) spanOf(params column.Set, row int) (s span, possible bool) {
	var prefix []byte
	s = span{closed: true, ordinal: row}
	for part, predicate := range r.store.table.Predicates {
		start := len(r.keys)
		r.keys = r.store.appendPart(params, append(r.keys, prefix...), part, row)
		switch k := r.keys[start:len(r.keys):len(r.keys)]; predicate.Operator {
		case "=":
			prefix = k
			s.low = k
			s.high = k
		case ">=":
			s.low = k
		case ">":
			// The least key after all that start with k.
			for len(k) > 0 && k[len(k)-1] == 0xFF {
				k = k[:len(k)-1]
			}
			if len(k) == 0 {
				return s, false
			}
			k[len(k)-1]++
			s.low = k
		default:
			s.high = k
			s.closed = predicate.Operator == "<="
		}
	}
	return s, true
}

func (r *reader) Close() error { return r.iterator.Close() }

type cursor struct{ reader *reader }

func (c cursor) Next(into []column.Vector) (ordinal int, err error) {
	r := c.reader
	for ; r.next < len(r.spans); r.next++ {
		s := &r.spans[r.next]
		if r.inside {
			r.inside = !r.store.byKey && r.iterator.Next()
		} else {
			r.inside = r.iterator.SeekGE(s.low)
		}
		r.inside = r.inside && s.holds(r.iterator.Key())
		if r.inside {
			if err = currentRow(r.iterator, r.values); err == nil {
				err = r.decoder.Append(into, r.values)
			}
			if err != nil {
				err = rawrows.BadRow(r.store.table, r.params, s.ordinal, err)
			}
			return s.ordinal, err
		}
		if err := r.iterator.Error(); err != nil {
			return 0, err
		}
	}
	return 0, io.EOF
}

func (s *span) holds(k []byte) bool {
	return bytes.Compare(k, s.high) < 0 || s.closed && bytes.HasPrefix(k, s.high)
}

func (cursor) Close() error { return nil }
