package temporal

import (
	"math/rand/v2"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
)

func TestVersionsInAnyOrderAreFoundAsTheLastOfTheirTime(t *testing.T) {
	random, last := rand.New(rand.NewPCG(1, 2)), map[int64]int32{}
	var h held
	for row := range int32(5000) {
		at := random.Int64N(2000)
		h.put("k", version{at, row})
		last[at] = row
		if row%500 != 499 {
			continue
		}
		for at, want := range last {
			if got, _ := h.find(0, at); got.row != want || h.count != len(last) {
				t.Fatalf("at %d is row %d of %d, and should be %d of %d", at, got.row, h.count, want, len(last))
			}
		}
	}
}

// Times mostly rise, as they do in a job, so that most answers come from a key's span.
func TestRisingTimesFindWhatAScanFinds(t *testing.T) {
	for seed := range uint64(300) {
		random, all, floor := rand.New(rand.NewPCG(seed, 3)), map[int64]int32{0: -1}, int64(0)
		var h held
		h.put("k", version{0, -1})
		for now := range int64(200) {
			at := max(now+random.Int64N(9)-4, floor)
			switch draw := random.IntN(100); {
			case draw == 0:
				at = ticks.End
				fallthrough
			case draw < 45:
				h.put("k", version{at, -1})
				all[at] = -1
			case draw < 48:
				h.compact(at)
				floor = at
			default:
				want := at
				for all[want] == 0 {
					want--
				}
				if got, _ := h.find(0, at); got.time != want {
					t.Fatalf("seed %d: at %d holds the version of %d, not of %d", seed, at, got.time, want)
				}
			}
		}
	}
}
