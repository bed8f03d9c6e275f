package state

import (
	"github.com/cockroachdb/pebble/v2"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Ceilings is Floors in the other direction: for each key it yields the first entry that is not before it.
func (s *Spill) Ceilings(keys *column.Bytes, order []int32, yield func(n int32, k, v []byte)) error {
	first := keys.At(0)[0]
	return s.iterate([]byte{first}, []byte{first + 1}, func(iterator *pebble.Iterator) error {
		for _, n := range order {
			if !iterator.SeekGE(value.Raw(keys.At(int(n)))) {
				if err := iterator.Error(); err != nil {
					return failed(err)
				}
				continue
			}
			v, err := iterator.ValueAndErr()
			if err != nil {
				return failed(err)
			}
			yield(n, iterator.Key(), v)
		}
		return nil
	})
}
