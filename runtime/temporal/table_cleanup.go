package temporal

import (
	"bytes"
	"container/heap"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// ripening estimates, from a sample of their times, how many versions the watermark has passed since the last clean-up.
type ripening struct {
	samples     times
	added, ripe int
}

const sampleEvery = 16

func (r *ripening) add(t int64) {
	r.added++
	if r.added%sampleEvery == 0 {
		heap.Push(&r.samples, t)
	}
}

func (r *ripening) upTo(t int64) int {
	for len(r.samples) > 0 && r.samples[0] <= t {
		heap.Pop(&r.samples)
		r.ripe += sampleEvery
	}
	return r.ripe
}

type times []int64

func (h times) Len() int           { return len(h) }
func (h times) Less(i, j int) bool { return h[i] < h[j] }
func (h times) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *times) Push(t any)        { *h = append(*h, t.(int64)) }

func (h *times) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}

// cleanUp keeps, of each key's versions up to the watermark, only the newest. It reads them all, quiet keys too, so
// unless it is forced it waits until the watermark has passed half of them: then it costs two reads for each that has
// come due.
func (t *table) cleanUp(watermark int64, digits int, force bool) error {
	passed := ticks.Latest(watermark, digits, t.clock.Digits(), false)
	// Each key costs a cache miss too, so it also waits for a few versions of each, as long as those take little
	// memory.
	const fewOfKey, fewInAll = 4, 1 << 16
	ripe := t.ripening.upTo(passed)
	if !force && (2*ripe <= t.held.count+t.spilled || ripe < min(fewOfKey*len(t.held.versions), fewInAll)) {
		if t.held.rows > 2*t.held.count+1024 { // rows that were replaced, or fetched from the spill
			t.held.compact(passed)
		}
		return nil
	}
	t.ripening.ripe = 0
	t.held.compact(passed)
	if t.spilled == 0 {
		return nil
	}
	const removedAtOnce = 4096
	var doomed column.Bytes
	var last []byte
	t.spilled = 0
	err := t.spill.scan([]byte{t.number}, []byte{t.number + 1}, func(k, _ []byte) error {
		if start := k[:len(k)-timeBytes]; bytes.HasPrefix(last, start) && timeAt(k[len(start):]) <= passed {
			doomed.Append(value.View(last))
		} else {
			t.spilled++
		}
		last = append(last[:0], k...)
		if doomed.Len() < removedAtOnce {
			return nil
		}
		return t.spill.remove(&doomed)
	})
	if err != nil {
		return err
	}
	return t.spill.remove(&doomed)
}
