package temporal

import (
	"math/rand/v2"
	"testing"
)

func TestVersionsInAnyOrderAreFoundAsTheLastOfTheirTime(t *testing.T) {
	random, last := rand.New(rand.NewPCG(1, 2)), map[int64]int32{}
	var h held
	for row := range int32(5000) {
		at := random.Int64N(2000)
		h.put("k", version{at, row})
		if last[at] = row; row%500 != 499 {
			continue
		}
		for at, want := range last {
			if got, _ := h.find(0, at); got.row != want || h.count != len(last) {
				t.Fatalf("at %d is row %d of %d, and should be %d of %d", at, got.row, h.count, want, len(last))
			}
		}
	}
}
