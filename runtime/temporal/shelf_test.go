package temporal

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
)

// playShelf gives a join rows whose times lie up to spread apart in a batch, and moves its watermark by random steps.
// It returns the rows as they left, and the most chunks that were on the shelf.
func playShelf(t *testing.T, state string, seed uint64, spread int64) (joined []string, mostShelved int) {
	h, random := newHarness(t, state, 64<<10), rand.New(rand.NewPCG(seed, 2))
	h.queue.leastShelved = 256
	var now, watermark int64
	for batch := range 120 {
		times := make([]int64, 1+random.IntN(60))
		for i := range times {
			times[i] = now + 1 + random.Int64N(spread)
		}
		rows := h.batch("k", "", times...)
		values := &rows.Set.(*events).Value
		values.Reset()
		for i := range times {
			values.Append(fmt.Sprint(batch, ".", i))
		}
		h.give(h.inputOf(h.stream), rows)
		h.version("k", fmt.Sprint(batch), now)
		now += 10
		mostShelved = max(mostShelved, len(h.queue.shelf.chunks))
		entries := 0
		h.must(h.queue.entries(func(_, _ []byte) error { entries++; return nil }))
		if int64(entries) < h.queue.rows {
			t.Fatalf("%d rows wait, and a checkpoint would get %d", h.queue.rows, entries)
		}
		if random.IntN(25) > 0 {
			continue
		}
		var steps []int64
		for target := watermark + random.Int64N(now-watermark); watermark < target; watermark++ {
			if seed%2 == 0 && random.IntN(20) == 0 {
				steps = append(steps, watermark+1)
			}
		}
		h.watermark = watermark
		h.must(h.releaseDue(t.Context(), slices.DeleteFunc(steps, func(step int64) bool { return step == watermark })))
	}
	joined = h.reach(ticks.End)
	if h.queue.rows != 0 || len(h.queue.shelf.chunks) > 0 || h.queue.shelf.last != nil {
		t.Errorf("at the end %d rows wait, or the shelf has a file", h.queue.rows)
	}
	return joined, mostShelved
}

func TestRowsLeaveTheShelfAsTheyLeaveMemory(t *testing.T) {
	for seed := range uint64(12) {
		spread := []int64{5, 40, 2000}[seed%3]
		want, _ := playShelf(t, "memory", seed, spread)
		got, shelved := playShelf(t, "auto", seed, spread)
		if !slices.Equal(got, want) || shelved < 10 {
			t.Errorf("seed %d: with up to %d chunks on the shelf, the rows are\n%.600s\nnot\n%.600s", seed, shelved,
				fmt.Sprint(got), fmt.Sprint(want))
		}
	}
}
