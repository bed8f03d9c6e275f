package temporal

import (
	"cmp"
	"container/heap"
	"context"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/sorter"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
)

// queue is the rows that wait. Those in memory stay in the batches that they came in, and arrived after all that are spilled.
type queue struct {
	chunks chunks
	// arrived counts the rows so far, which numbers them. rows counts those that wait, and bytes the memory of chunks.
	arrived, rows int64
	bytes         int
	// unrecorded are the chunks that came since the journal was last added to. It stays nil without a checkpoint.
	unrecorded map[*chunk]bool
	due        []portion

	spill   *spill
	spilled spilledRows
	pool    flow.RowPool
	options flow.Options
	sorter  *sorter.Sorter
}

// chunk is rows that arrived together.
type chunk struct {
	rows   *flow.Rows
	prefix string
	times  []int64
	// first is the arrival of row 0. arrivals, unless it is nil, has that of each row.
	first    int64
	arrivals []int64
	// left are the rows that still wait, and least their least time. They are in the order of
	// arrival for the first two watermarks that reach into them, which suits most, and after that of time.
	left    []int32
	least   int64
	touches int
	bytes   int
}

const touchesUnsorted = 2

// portion is the rows of a chunk that are due, in the order of arrival.
type portion struct {
	*chunk
	due []int32
}

// chunks is a heap by least time.
type chunks []*chunk

func (h chunks) Len() int           { return len(h) }
func (h chunks) Less(i, j int) bool { return h[i].least < h[j].least }
func (h chunks) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *chunks) Push(c any)        { *h = append(*h, c.(*chunk)) }

func (h *chunks) Pop() any {
	(*h)[len(*h)-1], *h = nil, (*h)[:len(*h)-1]
	return nil
}

func newQueue(newSet func() column.Set, spill *spill, options flow.Options) *queue {
	return &queue{spill: spill, pool: flow.RowPool{NewSet: newSet}, options: options, spilled: spilledRows{least: ticks.End, from: ticks.Beginning}}
}

// newChunk numbers rows, and takes them over. The caller lists in left those that are to wait, and then adds it.
func (q *queue) newChunk(rows *flow.Rows, times []int64) *chunk {
	c := &chunk{rows: rows, prefix: rows.Origin.Prefix, times: times, first: q.arrived, left: make([]int32, 0, rows.Len)}
	q.arrived += int64(rows.Len)
	return c
}

func (c *chunk) arrival(row int32) int64 {
	if c.arrivals != nil {
		return c.arrivals[row]
	}
	return c.first + int64(row)
}

func (c *chunk) locate(row int32) flow.Place {
	return flow.Place{Prefix: c.prefix, Position: c.rows.Positions[row]}
}

func (c *chunk) findLeast() {
	c.least = ticks.End
	for _, row := range c.left {
		c.least = min(c.least, c.times[row])
	}
}

func (c *chunk) measure() int {
	const bytesOfRow, bytesOfVector = 32, 160
	c.bytes = c.rows.Size(0, c.rows.Len) + bytesOfRow*c.rows.Len + bytesOfVector*(len(c.rows.Vectors)+3)
	return c.bytes
}

func (q *queue) add(c *chunk) {
	if c.rows.Origin = (flow.Origin{}); len(c.left) == 0 {
		c.rows.Release()
		return
	}
	c.findLeast()
	heap.Push(&q.chunks, c)
	if q.rows, q.bytes = q.rows+int64(len(c.left)), q.bytes+c.measure(); q.unrecorded != nil {
		q.unrecorded[c] = true
	}
}

// take removes the rows up to a watermark from left, and returns them.
func (c *chunk) take(watermark int64) (due []int32) {
	if c.touches++; c.touches <= touchesUnsorted {
		all, kept, n := c.left, make([]int32, len(c.left)), 0
		due = all[:0]
		for _, row := range all {
			if c.times[row] <= watermark {
				due = append(due, row)
			} else {
				kept[n], n = row, n+1
			}
		}
		c.left = kept[:n]
		c.findLeast()
		return due
	}
	if c.touches == touchesUnsorted+1 {
		slices.SortFunc(c.left, func(a, b int32) int { return cmp.Compare(c.times[a], c.times[b]) })
	}
	n := 0
	for n < len(c.left) && c.times[c.left[n]] <= watermark {
		n++
	}
	if due, c.left = c.left[:n], c.left[n:]; len(c.left) > 0 {
		c.least = c.times[c.left[0]]
	}
	slices.Sort(due)
	return due
}

// release gives the rows up to a watermark to the output, in the order of their arrival.
func (q *queue) release(ctx context.Context, watermark int64, to *output) error {
	if err := q.releaseSpilled(ctx, watermark, to); err != nil {
		return err
	}
	for q.due = q.due[:0]; len(q.chunks) > 0 && q.chunks[0].least <= watermark; {
		c := q.chunks[0]
		if q.due = append(q.due, portion{c, c.take(watermark)}); len(c.left) == 0 {
			heap.Pop(&q.chunks)
		} else {
			heap.Fix(&q.chunks, 0)
		}
	}
	slices.SortFunc(q.due, func(a, b portion) int { return cmp.Compare(a.first, b.first) })
	for _, p := range q.due {
		if err := to.add(p.rows.Vectors, p.due, p.locate); err != nil {
			return err
		}
		if q.rows -= int64(len(p.due)); len(p.left) == 0 {
			q.drop(p.chunk)
		} else if len(p.left) < p.rows.Len/8 {
			q.shrink(p.chunk)
		}
	}
	clear(q.due)
	return to.end()
}

func (q *queue) drop(c *chunk) {
	q.bytes -= c.bytes
	delete(q.unrecorded, c)
	c.rows.Release()
}

// shrink keeps a few rows that wait for long from holding their whole batch's memory.
func (q *queue) shrink(c *chunk) {
	slices.Sort(c.left)
	kept := (&flow.RowPool{NewSet: q.pool.NewSet}).Get()
	for i, vector := range kept.Vectors {
		vector.Gather(c.rows.Vectors[i], c.left)
		if text, isText := vector.(*column.Bytes); isText {
			text.Flatten() // nor their dictionaries
		}
	}
	times, arrivals := make([]int64, len(c.left)), make([]int64, len(c.left))
	for n, row := range c.left {
		times[n], arrivals[n], kept.Positions = c.times[row], c.arrival(row), append(kept.Positions, c.rows.Positions[row])
	}
	c.rows.Release()
	kept.Len, q.bytes = len(times), q.bytes-c.bytes
	c.rows, c.times, c.arrivals, c.left, c.touches = kept, times, arrivals, make([]int32, len(times)), 0
	for row := range c.left {
		c.left[row] = int32(row)
	}
	q.bytes += c.measure()
}

func (q *queue) close() {
	if q.sorter != nil {
		q.sorter.Close()
	}
}
