package table

import (
	"container/heap"
	"slices"
)

// expiry estimates, from a sample of their times, how many versions the watermark has passed since the last pruning.
type expiry struct {
	samples       timeHeap
	added, passed int
}

const sampleEvery = 16

func (e *expiry) add(t int64) {
	e.added++
	if e.added%sampleEvery == 0 {
		heap.Push(&e.samples, t)
	}
}

func (e *expiry) passedBy(t int64) int {
	for len(e.samples) > 0 && e.samples[0] <= t {
		heap.Pop(&e.samples)
		e.passed += sampleEvery
	}
	return e.passed
}

type timeHeap []int64

func (h timeHeap) Len() int           { return len(h) }
func (h timeHeap) Less(i, j int) bool { return h[i] < h[j] }
func (h timeHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *timeHeap) Push(t any)        { *h = append(*h, t.(int64)) }

func (h *timeHeap) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}

// PruneIfDue calls Prune when that is worth its cost. Pruning reads every version, of quiet keys too, so it waits until
// half of them are passed: then it costs two reads for each. isFull says that the table may otherwise be spilled.
func (t *Table) PruneIfDue(passed int64, isFull bool) error {
	// Each key costs a cache miss too, so it also waits for a few versions of each, while those take little memory.
	const fewOfKey, fewInAll = 4, 1 << 16
	m := t.memory
	expired := t.expiry.passedBy(passed)
	if 2*expired > t.Count() && (isFull || expired >= min(fewOfKey*len(m.spans), fewInAll)) {
		return t.Prune(passed)
	}
	const fewUnusedRows = 1024
	if m.rows > 2*m.count+fewUnusedRows { // most rows were replaced, or were read back from the spill
		t.compact(passed)
	}
	return nil
}

// Prune keeps, of each key's versions up to a time, only the newest. Earlier snapshots keep all that they had.
func (t *Table) Prune(passed int64) error {
	t.expiry.passed = 0
	t.compact(passed)
	return t.pruneSpilled(passed)
}

// compact moves the table to new memory, with only the versions that are needed after a time, and only their rows.
func (t *Table) compact(passed int64) {
	t.mergeStrays()
	old := t.memory
	m := t.newMemory(old.keys)
	m.spans = make([]span, len(old.spans))
	m.heads = make([]head, len(old.spans))
	m.versions = make([]version, 0, min(len(old.versions), 4*old.count))
	rows := make([]int32, 0, len(old.spans))
	for code := range m.spans {
		list := old.list(int32(code))
		start := len(m.versions)
		for at := max(after(list, passed)-1, 0); at < len(list); at++ {
			if isReplaced(list, at) {
				continue
			}
			kept := version{time: list[at].time, row: list[at].row}
			if stored := kept.stored(); stored >= 0 {
				kept.row = likeHidden(int32(len(rows)), kept.row)
				rows = append(rows, stored)
			}
			m.versions = append(m.versions, kept)
		}
		m.heads[code] = headOf(m.versions[start:])
		length := len(m.versions) - start
		// The key is likely to get as many versions again as it has lost.
		const mostSpare = 8
		room := length + min(len(list)-length, mostSpare)
		m.versions = slices.Grow(m.versions, room-length)[:start+room]
		m.spans[code] = span{start: start, length: int32(length), room: int32(room)}
		m.count += length
	}
	m.puts = 1 // all that were kept have the sequence number 0
	for i, vector := range m.vectors {
		// A small table soon grows back, and taking its room at once spares growing in many steps.
		const smallBytes = 8 << 20
		if old.size < smallBytes {
			vector.AppendRange(old.vectors[i], 0, old.rows)
		}
		vector.Gather(old.vectors[i], rows)
	}
	m.grew(len(rows))
	t.memory = m
	t.retired += old.bytes()
}

// likeHidden returns a row, which it hides if another is hidden.
func likeHidden(row, other int32) int32 {
	if other < 0 {
		return hide(row)
	}
	return row
}
