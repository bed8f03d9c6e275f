package sorter

import (
	"container/heap"
	"context"
	"sort"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/flow"
)

// cursor is a run that is being merged.
type cursor struct {
	*run
	number int
	// loaded are its blocks in memory, the first of which is taken up to from.
	loaded []*flow.Rows
	from   int
	// last is the greatest key that is loaded.
	last string
}

// cursors is a heap of the cursors that may have more blocks. The one that needs its next block soonest is on top.
type cursors []*cursor

func (h cursors) Len() int      { return len(h) }
func (h cursors) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *cursors) Push(c any)   { *h = append(*h, c.(*cursor)) }

func (h cursors) Less(i, j int) bool {
	return h[i].last < h[j].last || h[i].last == h[j].last && h[i].number < h[j].number
}

func (h *cursors) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}

// merge works in rounds. Each takes from every run the rows up to a key that no unloaded row
// precedes, and sorts those as it would a run. So rows move a range at a time, and rounds overlap.
func (s *Sorter) merge(
	ctx context.Context, runs []*run, pool *flow.RowPool, blockBytes int, emit func(*flow.Rows) error,
) error {
	var all, open cursors
	for number, r := range runs {
		all = append(all, &cursor{run: r, number: number})
	}
	open = append(open, all...)
	for len(open) > 0 && ctx.Err() == nil {
		if err := s.load(&open); err != nil {
			return err
		}
		round := s.wholes.Get()
		for _, c := range all {
			c.take(round, open)
		}
		if round.Len == 0 {
			continue
		}
		err := s.sort(round, size(round), pool, blockBytes, func(blocks []*flow.Rows) (err error) {
			for i := 0; i < len(blocks) && err == nil; i++ {
				err = emit(blocks[i])
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	if err := s.queue.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// load reads about a run's worth of blocks, and at first one of each run.
func (s *Sorter) load(open *cursors) error {
	for bytes := 0; len(*open) > 0 && (bytes < s.runBytes/2 || (*open)[0].last == ""); {
		c := (*open)[0]
		block, err := c.next(&s.blocks)
		if err != nil {
			return err
		} else if block == nil {
			heap.Pop(open)
			continue
		}
		// The copy outlives the block. No key is empty.
		c.loaded, c.last, bytes = append(c.loaded, block), strings.Clone(block.Keys.At(block.Len-1)), bytes+s.blockBytes
		heap.Fix(open, 0)
	}
	return nil
}

// take moves to round the loaded rows that come before every row still to be loaded.
func (c *cursor) take(round *flow.Rows, open cursors) {
	for len(c.loaded) > 0 {
		block := c.loaded[0]
		to := block.Len
		if len(open) > 0 {
			bound := open[0]
			to = sort.Search(block.Len, func(row int) bool {
				k := block.Keys.At(row)
				return k > bound.last || k == bound.last && c.number > bound.number
			})
		}
		if to > c.from {
			appendRange(round, block, c.from, to)
			c.from = to
		}
		if to < block.Len {
			return
		}
		block.Release()
		c.loaded[0], c.loaded, c.from = nil, c.loaded[1:], 0
	}
}
