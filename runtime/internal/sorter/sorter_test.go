package sorter

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/memory"
	"github.com/lookupgen/lookupgen/runtime/key"
)

type numbered struct{ N column.Fixed[int] }

func (c *numbered) Vectors() []column.Vector { return []column.Vector{&c.N} }

func TestRowsLeaveAsAStableSortOrdersThem(t *testing.T) {
	pool := &flow.RowPool{NewSet: func() column.Set { return new(numbered) }}
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 1))
		s := New(flow.Options{Threads: 3, Memory: memory.NewPool(1 << (18 + 4*(seed%3)))}, t.TempDir())
		s.mostRunBytes, s.mostFanIn = 16<<10, 2+int(seed)
		// Some keys share more than the radix sort looks at, and with few distinct ones, ties span many blocks.
		start, distinct := strings.Repeat("x", []int{0, 7, 300}[random.IntN(3)]), []int{1, 3, 1000, 1 << 40}[seed%4]
		for _, count := range []int{0, 1, random.IntN(20000)} {
			var keys []string
			for len(keys) < count {
				rows := pool.Get()
				for range min(1+random.IntN(300), count-len(keys)) {
					n := random.IntN(distinct)
					keys = append(keys,
						string(key.AppendInt(key.AppendString(nil, start+strings.Repeat("\x00", n%3)), int64(n))))
					rows.Set.(*numbered).N.Append(len(keys) - 1)
					rows.Keys.Append(keys[len(keys)-1])
					rows.Len++
				}
				if err := s.Add(rows); err != nil {
					t.Fatal(err)
				}
			}
			var got, want []int
			err := s.Drain(context.Background(), func(rows *flow.Rows) error {
				got = append(got, rows.Set.(*numbered).N.Values...)
				rows.Release()
				return nil
			})
			for n := range keys {
				want = append(want, n)
			}
			slices.SortStableFunc(want, func(a, b int) int { return strings.Compare(keys[a], keys[b]) })
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("seed %d: %d rows came of %d, or in another order: %v", seed, len(got), count, err)
			}
		}
		s.Close()
		if reserved := s.memory.Reserved(); reserved != 0 {
			t.Errorf("seed %d: %d bytes are still reserved", seed, reserved)
		}
	}
}
