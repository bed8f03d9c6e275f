package temporal

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/internal/state"
)

// leastShelvedBytes keeps what the shelf knows of its chunks small beside them. The shelf copies a chunk whole,
// which mostShelvedBytes keeps small beside the state.
const leastShelvedBytes, mostShelvedBytes = 32 << 10, 16 << 20

// unshelvedAtOnce is how much a watermark brings back at a time, if its steps allow that.
const unshelvedAtOnce = 4 << 20

// countWithin returns how many of the first chunks take no more than some bytes together.
func countWithin(chunks []*shelved, bytes int) int {
	for n, c := range chunks {
		bytes -= c.bytes
		if bytes < 0 {
			return n
		}
	}
	return len(chunks)
}

// shelveAll moves to the shelf the batches that suit it, each as one chunk. One that has been there already does not,
// as its rows come due over so long a time that it would be read again and again.
func (q *queue) shelveAll() error {
	whole := map[*batch]*chunk{}
	for _, c := range q.chunks {
		if whole[c.batch] == nil {
			whole[c.batch] = &chunk{batch: c.batch}
		}
		whole[c.batch].left = append(whole[c.batch].left, c.left...)
	}
	suits := func(b *batch) bool {
		bytes := b.bytes * len(whole[b].left) / b.rows.Len
		return !b.wasShelved && bytes >= q.leastShelved && b.bytes <= mostShelvedBytes
	}
	var kept, moved chunks
	for _, c := range q.chunks {
		if suits(c.batch) {
			moved = append(moved, c)
		} else {
			kept = append(kept, c)
		}
	}
	q.chunks = kept
	heap.Init(&q.chunks)
	for _, c := range moved {
		if all := whole[c.batch]; all != nil {
			delete(whole, c.batch)
			slices.Sort(all.left)
			all.findLeast()
			if err := q.shelf.put(all, &q.pool); err != nil {
				return err
			}
		}
		q.drop(c)
	}
	return nil
}

// shelvedEntries yields the entry of every row on the shelf.
func (q *queue) shelvedEntries(yield state.EntryFunc) error {
	for _, from := range q.shelf.chunks {
		c, err := q.shelf.read(from, &q.pool)
		if err == nil {
			err = q.chunkEntries(c, yield)
		}
		if err != nil {
			return err
		}
		c.rows.Release()
	}
	return nil
}

// unshelve brings chunks back to memory.
func (q *queue) unshelve(due []*shelved) error {
	for _, from := range due {
		c, err := q.shelf.read(from, &q.pool)
		if err != nil {
			return err
		}
		heap.Push(&q.chunks, c)
		q.use(c.batch)
	}
	return nil
}

// passShelved gives take the rows of a chunk that are up to a watermark, and moves the others to Pebble. It is for a
// watermark that reaches more chunks than memory holds.
func (q *queue) passShelved(from *shelved, watermark int64, take func(portion) error) error {
	c, err := q.shelf.read(from, &q.pool)
	if err != nil {
		return err
	}
	q.use(c.batch)
	defer q.leave(c.batch)
	due := c.take(watermark, &q.kept)
	q.rows -= int64(len(due))
	if err := take(portion{c.batch, due}); err != nil {
		return err
	}
	return q.chunkEntries(c, q.putSpilled)
}

// span is the first and the last of some arrivals.
type span struct{ first, last int64 }

func (p portion) span() span { return span{p.firstArrival(), p.arrival(p.due[len(p.due)-1])} }

// areApart reports whether no rows of the portions or the chunks arrived among those of another.
func areApart(portions []portion, due []*shelved) bool {
	var spans []span
	for _, p := range portions {
		spans = append(spans, p.span())
	}
	for _, c := range due {
		spans = append(spans, c.arrivals)
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	for i := 1; i < len(spans); i++ {
		if spans[i-1].last > spans[i].first {
			return false
		}
	}
	return true
}

// releaseInTurn releases rows that areApart and leave in the order of their arrival, a chunk at a time.
func (q *queue) releaseInTurn(watermark int64, portions []portion, due []*shelved, to *output) error {
	slices.SortFunc(due, func(a, b *shelved) int { return cmp.Compare(a.arrivals.first, b.arrivals.first) })
	for _, from := range due {
		earlier := 0
		for earlier < len(portions) && portions[earlier].firstArrival() < from.arrivals.first {
			earlier++
		}
		if err := q.releaseFromMemory(portions[:earlier], nil, to); err != nil {
			return err
		}
		portions = portions[earlier:]
		err := q.passShelved(from, watermark, func(p portion) error { return to.addDue([]portion{p}, nil) })
		if err != nil {
			return err
		}
	}
	return q.releaseFromMemory(portions, nil, to)
}
