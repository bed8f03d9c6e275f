package temporal

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
)

func TestARankCountsTheStepsBeforeATime(t *testing.T) {
	var s steps
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 4))
		// Most are close together, and a few anywhere.
		draw := func() int64 {
			if random.IntN(20) == 0 {
				return int64(random.Uint64()) >> (seed % 64)
			}
			return random.Int64N(100)
		}
		var all []int64
		s.reset()
		for range 3 {
			more := make([]int64, random.IntN(30))
			for i := range more {
				more[i] = draw()
			}
			slices.Sort(more)
			s.add(more...)
			all = append(all, more...)
		}
		var r ranker
		r.reset(s.between(ticks.Beginning, ticks.End))
		slices.Sort(all)
		for _, at := range append(slices.Clone(all), draw(), draw(), draw()) {
			if want, _ := slices.BinarySearch(all, at); int(r.rank(at)) != want {
				t.Fatalf("seed %d: %d steps are before %d, not %d", seed, want, at, r.rank(at))
			}
		}
	}
}
