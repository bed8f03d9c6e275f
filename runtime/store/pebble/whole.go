package pebble

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
)

// whole is the capability of lookup.Caps. A generation never changes, so a copy of it stays true.
func (s *store) whole() *lookup.Whole {
	levels, err := s.generation.db.SSTables(pebble.WithProperties())
	if err != nil || !s.byKey || len(s.table.Predicates) != len(s.table.Key) {
		return nil // A lookup reports a table that cannot be read.
	}
	whole := &lookup.Whole{AppendKey: s.appendKey}
	var starts [][]byte
	for _, file := range slices.Concat(levels...) {
		whole.Rows += int(file.Properties.NumEntries)
		whole.Bytes += int(file.Properties.RawKeySize)
		starts = append(starts, file.Smallest.UserKey)
	}
	slices.SortFunc(starts, bytes.Compare)
	starts = slices.CompactFunc(starts, bytes.Equal)
	for n, start := range starts {
		bounds := new(pebble.IterOptions)
		if n > 0 {
			bounds.LowerBound = start
		}
		if n+1 < len(starts) {
			bounds.UpperBound = starts[n+1]
		}
		whole.Parts = append(whole.Parts, s.partOf(bounds))
	}
	return whole
}

func (s *store) appendKey(params column.Set, k []byte, row int) []byte {
	for part := range s.table.Predicates {
		k = s.appendPart(params, k, part, row)
	}
	return k
}

func (s *store) partOf(bounds *pebble.IterOptions) lookup.Part {
	return func(ctx context.Context, into func(k []byte) ([]column.Vector, error)) error {
		iterator, err := s.generation.db.NewIterWithContext(ctx, bounds)
		if err != nil {
			return err
		}
		decoder, values := rawrows.NewDecoder(s.table, s.fields), make([][]byte, len(s.generation.Columns))
		for valid := iterator.First(); valid && err == nil; valid = iterator.Next() {
			var vectors []column.Vector
			if vectors, err = into(iterator.Key()); err == nil {
				err = currentRow(iterator, values)
			}
			if err == nil {
				err = decoder.Append(vectors, values)
			}
		}
		return errors.Join(err, iterator.Close())
	}
}
