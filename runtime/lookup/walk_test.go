package lookup

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/key"
)

func TestAWalkFindsWhatTryingEveryRowFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 120 {
		// With a long middle, the first eight bytes of the keys leave many ties.
		middle := strings.Repeat("m", 9*(trial%2))
		add := func(to *Bounds, low, high int) {
			keyOf := func(n int, k []byte) []byte {
				return key.AppendInt(append(key.AppendInt(k, int8(n>>6)), middle...), int16(n))
			}
			to.First.End(keyOf(low, append(to.First.Begin(), key.Known)))
			to.Second.End(keyOf(-high, append(to.Second.Begin(), key.Known)))
		}
		var table, probes Bounds
		groupCount, width := 1+trial/2%2*2, []int{1, 30, 3000}[trial%3]
		firsts := make([]int32, groupCount+random.IntN(600))
		for row := range firsts {
			firsts[row] = int32(row % groupCount)
			low := random.IntN(3000)
			if trial%5 == 0 { // Each lies inside the one before.
				add(&table, row, 3000-row)
			} else {
				add(&table, low, low+random.IntN(width))
			}
		}
		asked := make([]int32, 100)
		for row := range asked {
			at := random.IntN(3400) - 200
			asked[row] = int32(random.IntN(groupCount))
			add(&probes, at, at)
		}
		r := NewRanges(firsts, &table)
		var s starts
		s.find(r, asked, &probes)
		for row, group := range asked {
			var want []int32
			for indexed, own := range firsts {
				if own == group && r.Holds(int32(indexed), &probes, row) {
					want = append(want, int32(indexed))
				}
			}
			if got := r.Append(nil, group, &probes, row); !slices.Equal(got, want) {
				t.Fatalf("trial %d: probe %d finds %v, not %v", trial, row, got, want)
			}
			if alone := r.walk(group, &probes, row); int(s.positions[row]) != alone.to {
				t.Fatalf("trial %d: in a batch, probe %d starts at %d, not %d", trial, row, s.positions[row], alone.to)
			}
		}
	}
}
