package keyset

import (
	"encoding/binary"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// BenchmarkNewKeys has as much room for each key as 50 million have with a --memory of 256MiB.
func BenchmarkNewKeys(b *testing.B) {
	const count, batch, room = 10_000_000, 1024, 17 << 20
	var keys column.Bytes
	hashes, times := make([]uint64, batch), make([]int64, batch)
	for b.Loop() {
		s := New(Config{Room: room})
		for first := 0; first < count; first += batch {
			keys.Reset()
			for n := range batch {
				keys.Extend(binary.BigEndian.AppendUint64(keys.Data, uint64(first+n)))
				hashes[n] = s.Hash(value.Raw(keys.At(n)))
			}
			if err := s.Find(&keys, hashes, times); err != nil {
				b.Fatal(err)
			}
			for n, hash := range hashes {
				s.Add(value.Raw(keys.At(n)), hash, 0)
			}
			if err := s.Tidy(); err != nil {
				b.Fatal(err)
			}
		}
		s.Close()
	}
}
