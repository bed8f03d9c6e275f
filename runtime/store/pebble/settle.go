package pebble

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// settle compacts the table to one level, so that a seek reads one block, and checks that no key repeats.
func (s *sink) settle(ctx context.Context) error {
	iterator, err := s.db.NewIter(nil)
	if err != nil {
		return err
	}
	var end []byte
	if iterator.Last() {
		end = append(slices.Clone(iterator.Key()), 0)
	}
	if err = iterator.Close(); err != nil || end == nil {
		return err
	}
	if err = s.db.Compact(ctx, nil, end, true); err != nil || s.mode == "upsert" {
		return err
	}
	if iterator, err = s.db.NewIter(nil); err != nil {
		return err
	}
	values := make([][]byte, len(s.manifest.Columns))
	for valid := iterator.First(); valid && err == nil; valid = iterator.Next() {
		var rest []byte
		if rest, err = cutRow(values, iterator.Value()); len(rest) > 0 {
			err = s.repeatedKey(values)
		}
	}
	return errors.Join(err, iterator.Close())
}

func (s *sink) repeatedKey(values [][]byte) error {
	var parts []string
	for i, c := range s.manifest.Columns {
		if slices.Contains(s.manifest.Key, c.Name) {
			parts = append(parts, fmt.Sprintf("%s = %.80q", c.Name, values[i]))
		}
	}
	return fmt.Errorf("the key %s is a duplicate; set write to upsert to keep the last row of each key", strings.Join(parts, ", "))
}
