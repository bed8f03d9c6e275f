package temporal

import (
	"cmp"
	"container/heap"
	"context"
	"slices"
	"sort"
)

// portion is the rows of a batch that are due, in the order of arrival.
type portion struct {
	*batch
	due []int32
}

func (p portion) firstArrival() int64 { return p.arrival(p.due[0]) }

// release gives the rows up to a watermark to the output. steps are the values that the watermark took on its way.
func (q *queue) release(ctx context.Context, watermark int64, steps []int64, to *output) error {
	shelved := q.shelf.takeDue(watermark)
	defer q.shelf.free(shelved...)
	mostBytes := q.bytes + q.mostUnshelved
	// Rows leave step by step, so a long way can be taken in parts that each bring little back to memory.
	for len(steps) > 0 {
		fitting := countWithin(shelved, min(q.mostUnshelved, unshelvedAtOnce))
		if fitting == len(shelved) {
			break
		}
		earlier, _ := slices.BinarySearch(steps, shelved[fitting].least)
		last := max(earlier-1, 0)
		reached := sort.Search(len(shelved), func(n int) bool { return shelved[n].least > steps[last] })
		if err := q.releasePart(ctx, steps[last], steps[:last], shelved[:reached], mostBytes, to); err != nil {
			return err
		}
		shelved, steps = shelved[reached:], steps[last+1:]
	}
	return q.releasePart(ctx, watermark, steps, shelved, mostBytes, to)
}

// releasePart is release for a watermark that reaches these chunks of the shelf. They come back to memory only if the
// queue then takes no more than mostBytes, as their rows that are not yet due will stay there.
func (q *queue) releasePart(
	ctx context.Context, watermark int64, steps []int64, shelved []*shelved, mostBytes int, to *output,
) error {
	if len(shelved) > 0 && countWithin(shelved, mostBytes-q.bytes) == len(shelved) {
		if err := q.unshelve(shelved); err != nil {
			return err
		}
		shelved = nil
	}
	portions, touched := q.takeDue(watermark)
	isSorting, err := q.sortSpilled(watermark, steps)
	switch {
	case err != nil:
	case !isSorting && len(shelved) == 0:
		err = q.releaseFromMemory(portions, steps, to)
	case !isSorting && len(steps) == 0 && areApart(portions, shelved):
		err = q.releaseInTurn(watermark, portions, shelved, to)
	default:
		q.startSorting(steps)
		err = q.releaseSorted(ctx, watermark, portions, shelved, to)
	}
	if err == nil {
		err = q.spill.Flush()
	}
	if err != nil {
		return err
	}
	for _, c := range touched {
		if len(c.left) == 0 {
			q.drop(c)
		} else if len(c.left) < c.size/8 {
			q.shrink(c)
		}
	}
	return nil
}

// takeDue takes the rows in memory up to a watermark out of their chunks, and returns those chunks too.
func (q *queue) takeDue(watermark int64) (portions []portion, touched []*chunk) {
	for len(q.chunks) > 0 && q.chunks[0].least <= watermark {
		c := q.chunks[0]
		due := c.take(watermark, &q.kept)
		q.rows -= int64(len(due))
		portions = append(portions, portion{c.batch, due})
		touched = append(touched, c)
		if len(c.left) == 0 {
			heap.Pop(&q.chunks)
		} else {
			heap.Fix(&q.chunks, 0)
		}
	}
	slices.SortFunc(portions, func(a, b portion) int { return cmp.Compare(a.firstArrival(), b.firstArrival()) })
	return portions, touched
}

// areInterleaved reports whether some rows of a portion arrived after the first of the next, as the rows of a topic's
// partitions do.
func areInterleaved(portions []portion) bool {
	for i := 1; i < len(portions); i++ {
		before := portions[i-1]
		if before.arrival(before.due[len(before.due)-1]) > portions[i].firstArrival() {
			return true
		}
	}
	return false
}

// releaseFromMemory releases the rows that are due when none of them is spilled.
func (q *queue) releaseFromMemory(portions []portion, steps []int64, to *output) error {
	if len(portions) > 0 && (len(steps) > 0 || areInterleaved(portions)) {
		return to.addDue(portions, slices.Clone(steps))
	}
	// Rows that are in order already, as all are at the end, go a batch at a time, and so to many workers.
	for len(portions) > 0 {
		count := countFitting(portions, q.options.BatchRows)
		if err := to.addDue(portions[:count], nil); err != nil {
			return err
		}
		portions = portions[count:]
	}
	return nil
}

// countFitting returns how many portions have no more than some rows together. That is at least one.
func countFitting(portions []portion, rows int) int {
	for i, p := range portions {
		rows -= len(p.due)
		if rows < 0 {
			return max(i, 1)
		}
	}
	return len(portions)
}
