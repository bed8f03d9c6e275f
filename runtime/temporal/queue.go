package temporal

import (
	"cmp"
	"container/heap"
	"slices"
	"sync/atomic"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/sorter"
	"github.com/lookupgen/lookupgen/runtime/internal/state"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
)

// queue is the rows that wait. Those in memory stay in the batches that they came in.
type queue struct {
	chunks chunks
	// arrived counts the rows so far, which numbers them. rows counts those that wait, and bytes the memory of their
	// batches.
	arrived, rows int64
	bytes         int
	// latest is at least the time of every row that waits.
	latest int64
	// unrecorded are the chunks that came since the journal was last added to. It stays nil without a checkpoint.
	unrecorded map[*chunk]bool
	// kept is room for chunk.take.
	kept []int32

	stream  *feed
	spill   *state.Spill
	spilled spilledRows
	// shelf takes the chunks of at least leastShelved bytes. A watermark brings up to mostUnshelved bytes back at once.
	shelf                       shelf
	leastShelved, mostUnshelved int
	pool                        flow.RowPool
	options                     flow.Options
	// sorter and ranker put rows in order if some of them are spilled.
	sorter *sorter.Sorter
	ranker ranker
}

// batch is rows of the stream that were decoded together. Its keys, if it has any, are the text that they were read
// from.
type batch struct {
	rows   *flow.Rows
	prefix string
	times  []int64
	// first is the arrival of row 0. arrivals, unless it is nil, has the arrival of each row.
	first    int64
	arrivals []int64
	// isSorted is set if the rows come from a sorter, so that their keys have their order, their places and their text.
	isSorted bool
	// wasShelved is set if it has come back from the shelf.
	wasShelved bool
	// chunks counts the chunks that use it.
	chunks int
	bytes  int
	// holders counts its chunks, its portions in splits, and the input while more of its rows may be taken.
	holders atomic.Int32
}

// chunk is the rows of a batch that were taken in one round.
type chunk struct {
	*batch
	// left are the rows that still wait, and least their least time. They are in the order of
	// arrival for the first two watermarks that reach into them, which suits most, and after in the order of time.
	left    []int32
	least   int64
	touches int
	// size is how many rows it had at first, and start the arrival of the first.
	size  int
	start int64
}

const touchesUnsorted = 2

func (c *chunk) leastTime() int64 { return c.least }

type chunks = byLeastTime[*chunk]

// byLeastTime is a heap.
type byLeastTime[T interface{ leastTime() int64 }] []T

func (h byLeastTime[T]) Len() int           { return len(h) }
func (h byLeastTime[T]) Less(i, j int) bool { return h[i].leastTime() < h[j].leastTime() }
func (h byLeastTime[T]) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *byLeastTime[T]) Push(c any)        { *h = append(*h, c.(T)) }

func (h *byLeastTime[T]) Pop() any {
	*h = slices.Delete(*h, len(*h)-1, len(*h))
	return nil
}

func newQueue(stream *feed, spill *state.Spill, options flow.Options, room int) *queue {
	return &queue{
		shelf: shelf{dictionaryRoom: room / 16}, leastShelved: leastShelvedBytes, mostUnshelved: room / 2,
		stream: stream, spill: spill, pool: flow.RowPool{NewSet: stream.newSet}, options: options,
		latest:  ticks.Beginning,
		spilled: spilledRows{least: ticks.End, from: ticks.Beginning},
	}
}

// newBatch takes pending rows over. isInterleaved says whether rows of other partitions may arrive among them.
func newBatch(rows *flow.Rows, times []int64, isInterleaved bool) *batch {
	b := &batch{rows: rows, prefix: rows.Origin.Prefix, times: times}
	b.ref()
	if isInterleaved {
		b.arrivals = make([]int64, rows.Len)
	}
	return b
}

// number gives a range of a batch's rows the next arrivals.
func (q *queue) number(b *batch, from, to int) {
	if from == 0 {
		b.first = q.arrived
	}
	for row := from; row < to && b.arrivals != nil; row++ {
		b.arrivals[row] = q.arrived + int64(row-from)
	}
	q.arrived += int64(to - from)
}

// endTaking notes that no more chunks will be made of the batch, and that its split may be released.
func (b *batch) endTaking() {
	b.rows.Origin = flow.Origin{}
	b.unref()
}

// ref adds a holder.
func (b *batch) ref() { b.holders.Add(1) }

// unref removes a holder, on any goroutine. The last one gives the rows up for reuse.
func (b *batch) unref() {
	if b.holders.Add(-1) == 0 {
		b.rows.Release()
	}
}

func (b *batch) arrival(row int32) int64 {
	if b.arrivals != nil {
		return b.arrivals[row]
	}
	return b.first + int64(row)
}

// origin returns where a row was read, and its text if that was kept. Both may share the batch's memory.
func (b *batch) origin(row int32) (at flow.Place, source string) {
	if b.isSorted {
		return sortedOrigin(b.rows, row)
	}
	if b.rows.Keys.Len() > 0 {
		source = b.rows.Keys.At(int(row))
	}
	return flow.Place{Prefix: b.prefix, Position: b.rows.Positions[row]}, source
}

func (c *chunk) findLeast() {
	least, times := int64(ticks.End), c.times
	for _, row := range c.left {
		least = min(least, times[row])
	}
	c.least = least
}

// measure returns about the memory that rows take while they wait.
func measure(rows *flow.Rows) int {
	const bytesOfRow, bytesOfVector, bytesOfCode = 32, 160, 4
	bytes := bytesOfRow*rows.Len + bytesOfVector*(len(rows.Vectors)+3) + rows.Keys.Size(0, rows.Keys.Len())
	for _, vector := range rows.Vectors {
		// Codes count as strings of their dictionary's mean length, which spares looking each up.
		if text, isText := vector.(*column.Bytes); isText && text.Dict != nil {
			bytes += rows.Len * (bytesOfCode + len(text.Dict.Data)/max(text.Dict.Len(), 1))
		} else {
			bytes += vector.Size(0, rows.Len)
		}
	}
	return bytes
}

// use notes one more chunk of a batch.
func (q *queue) use(b *batch) {
	if b.bytes == 0 {
		b.bytes = measure(b.rows)
	}
	if b.chunks == 0 {
		q.bytes += b.bytes
	}
	b.chunks++
	b.ref()
}

// leave notes one chunk less.
func (q *queue) leave(b *batch) {
	b.chunks--
	if b.chunks == 0 {
		q.bytes -= b.bytes
	}
	b.unref()
}

// add queues a chunk whose rows are in the order of arrival.
func (q *queue) add(c *chunk) {
	if len(c.left) == 0 {
		return
	}
	c.size, c.start = len(c.left), c.arrival(c.left[0])
	least, latest, times := int64(ticks.End), q.latest, c.times
	for _, row := range c.left {
		least, latest = min(least, times[row]), max(latest, times[row])
	}
	c.least, q.latest = least, latest
	heap.Push(&q.chunks, c)
	q.use(c.batch)
	q.rows += int64(len(c.left))
	if q.unrecorded != nil {
		q.unrecorded[c] = true
	}
}

// take removes the rows up to a watermark from left, and returns them in memory that the chunk no longer writes to.
// room is memory that it may use meanwhile.
func (c *chunk) take(watermark int64, room *[]int32) (due []int32) {
	c.touches++
	if c.touches <= touchesUnsorted {
		*room = column.Resize(*room, len(c.left))
		all, kept, times := c.left, *room, c.times
		dueRows := 0
		// The loop has no branch, as which rows are due follows no pattern.
		for n, row := range all {
			all[dueRows], kept[n-dueRows] = row, row
			if times[row] <= watermark {
				dueRows++
			}
		}
		c.left = slices.Clone(kept[:len(all)-dueRows])
		c.findLeast()
		return all[:dueRows]
	}
	if c.touches == touchesUnsorted+1 {
		slices.SortFunc(c.left, func(a, b int32) int { return cmp.Compare(c.times[a], c.times[b]) })
	}
	n := 0
	for n < len(c.left) && c.times[c.left[n]] <= watermark {
		n++
	}
	due, c.left = c.left[:n], c.left[n:]
	if len(c.left) > 0 {
		c.least = c.times[c.left[0]]
	}
	slices.Sort(due)
	return due
}

func (q *queue) drop(c *chunk) {
	delete(q.unrecorded, c)
	q.leave(c.batch)
}

// shrink keeps a few rows that wait for long from holding their whole batch's memory.
func (q *queue) shrink(c *chunk) {
	slices.Sort(c.left)
	kept := q.copyRows(c.rows, c.left)
	b := &batch{rows: kept, prefix: c.prefix, times: make([]int64, kept.Len), arrivals: make([]int64, kept.Len)}
	b.wasShelved = c.wasShelved
	if c.rows.Keys.Len() > 0 {
		kept.Keys.Gather(&c.rows.Keys, c.left)
	}
	for n, row := range c.left {
		b.times[n], b.arrivals[n] = c.times[row], c.arrival(row)
		kept.Positions = append(kept.Positions, c.rows.Positions[row])
	}
	q.leave(c.batch)
	c.batch = b
	c.left = counting(kept.Len)
	c.size, c.touches = kept.Len, 0
	q.use(b)
}

// copyRows returns the columns of some rows, in no more memory than they need.
func (q *queue) copyRows(from *flow.Rows, rows []int32) *flow.Rows {
	copied := (&flow.RowPool{NewSet: q.pool.NewSet}).Get()
	for i, vector := range copied.Vectors {
		vector.Gather(from.Vectors[i], rows)
		if text, isText := vector.(*column.Bytes); isText {
			text.Flatten() // or it would hold on to the dictionary
		}
	}
	copied.Len = len(rows)
	return copied
}

// counting returns the numbers from 0 up to n.
func counting(n int) []int32 {
	numbers := make([]int32, n)
	for i := range numbers {
		numbers[i] = int32(i)
	}
	return numbers
}

func (q *queue) close() {
	q.closeSorter()
	q.shelf.close()
}

func (q *queue) closeSorter() {
	if q.sorter != nil {
		q.sorter.Close()
		q.sorter = nil
	}
}
