// Package sorter orders any number of rows by their keys, within a bound on memory. Rows of equal keys keep their
// order.
//
// Rows are gathered into runs small enough for the processor's caches, which are sorted side by
// side. Runs are held while there is room, and written to a scratch file after that.
package sorter

import (
	"context"
	"fmt"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/inorder"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// Sorter is not safe for concurrent use. It must be closed.
type Sorter struct {
	folder                      string
	runBytes, blockBytes, fanIn int
	memory                      int
	queue                       *inorder.Queue
	// Large and small buffers have pools of their own, or a block would hold a run's memory.
	wholes, blocks, pieces flow.RowPool
	scratch                chan *scratch

	gathered      *flow.Rows
	gatheredBytes int
	sorts         uint32

	// The queue's tasks finish into these.
	runs      []*run
	heldBytes int
	spill     *spill
}

// New returns a sorter that spills to a folder.
func New(options flow.Options, folder string) *Sorter {
	s := &Sorter{
		folder: folder, memory: options.Memory.Limit(), runBytes: min(max(options.Memory.Limit()/32, 256<<10), 4<<20),
	}
	s.blockBytes = min(s.runBytes/16, 64<<10)
	s.fanIn = min(max(options.Memory.Limit()/16/s.blockBytes, 8), 1024)
	s.queue, s.scratch = inorder.New(min(options.Threads+2, options.Memory.Limit()/8/s.runBytes)), make(chan *scratch,
		options.Threads)
	for range options.Threads {
		s.scratch <- new(scratch)
	}
	return s
}

type scratch struct {
	key.Sorter
	order []int32
}

// withKeys returns every vector of rows.
func withKeys(rows *flow.Rows) []column.Vector { return append(slices.Clip(rows.Vectors), &rows.Keys) }

// size returns about the memory that rows take.
func size(rows *flow.Rows) int { return rows.Size(0, rows.Len) + len(rows.Keys.Data) + 8*rows.Len }

func appendRange(to, rows *flow.Rows, from, end int) {
	to.AppendRange(rows, from, end)
	to.Keys.AppendRange(&rows.Keys, from, end)
}

// Add takes rows, and releases them.
func (s *Sorter) Add(rows *flow.Rows) error {
	defer rows.Release()
	if rows.Len == 0 {
		return nil
	} else if s.wholes.NewSet == nil {
		s.wholes.NewSet, s.blocks.NewSet, s.pieces.NewSet = rows.SetMaker(), rows.SetMaker(), rows.SetMaker()
	}
	if s.gathered == nil {
		s.gathered = s.wholes.Get()
	}
	appendRange(s.gathered, rows, 0, rows.Len)
	s.gatheredBytes += size(rows)
	if s.gatheredBytes < s.runBytes {
		return nil
	}
	return s.endRun()
}

func (s *Sorter) endRun() error {
	whole, bytes := s.gathered, s.gatheredBytes
	s.gathered, s.gatheredBytes = nil, 0
	if whole == nil {
		return nil
	}
	return s.sort(whole, bytes, &s.blocks, s.blockBytes, func(blocks []*flow.Rows) error {
		r := new(run)
		s.runs, s.heldBytes = append(s.runs, r), s.heldBytes+bytes
		if s.heldBytes <= s.memory/5 {
			r.held = blocks
			return nil
		}
		return s.write(r, blocks)
	})
}

// sort starts the task that cuts whole, in order, into blocks from a pool, and gives them to take.
func (s *Sorter) sort(
	whole *flow.Rows, bytes int, pool *flow.RowPool, blockBytes int, take func([]*flow.Rows) error,
) error {
	// Runs of like rows would all end their blocks at like keys, and so be merged in bursts. A first block of varying
	// length staggers them.
	s.sorts++
	blockRows := whole.Len/(bytes/blockBytes+1) + 1
	firstRows := min(int(uint64(s.sorts*0x9E3779B9)*uint64(blockRows)>>32)+1, whole.Len)
	return s.queue.Go(func() (func() error, error) {
		defer whole.Release()
		work := <-s.scratch
		defer func() { s.scratch <- work }()
		column.Warm(&whole.Keys)
		work.order = work.Sort(work.order, &whole.Keys)
		chunks := slices.AppendSeq([][]int32{work.order[:firstRows]}, slices.Chunk(work.order[firstRows:], blockRows))
		blocks, vectors := make([]*flow.Rows, len(chunks)), make([][]column.Vector, len(chunks))
		for n, rows := range chunks {
			blocks[n] = pool.Get()
			blocks[n].Len, vectors[n] = len(rows), withKeys(blocks[n])
		}
		// A column at a time, so that what is read at random stays in the cache.
		for i, source := range withKeys(whole) {
			column.Warm(source)
			for n, rows := range chunks {
				vectors[n][i].Gather(source, rows)
			}
		}
		return func() error { return take(blocks) }, nil
	})
}

func (s *Sorter) write(to *run, blocks []*flow.Rows) (err error) {
	if s.spill == nil {
		s.spill, err = newSpill(s.folder, s.memory/32)
	}
	for i := 0; i < len(blocks) && err == nil; i++ {
		err = s.spill.write(to, blocks[i])
	}
	if err != nil {
		return fmt.Errorf("spilling a sort past --memory: %w", err)
	}
	return nil
}

// Drain gives emit every row so far, in order, one call at a time. The sorter is then empty.
func (s *Sorter) Drain(ctx context.Context, emit func(*flow.Rows) error) error {
	err := s.endRun()
	if err == nil {
		err = s.queue.Wait()
	}
	for err == nil && len(s.runs) > s.fanIn {
		err = s.mergePass(ctx)
	}
	if err == nil {
		const pieceBytes = 1 << 20
		err = s.merge(ctx, s.runs, &s.pieces, pieceBytes, emit)
	}
	if err == nil {
		s.spill.close()
		s.runs, s.heldBytes, s.spill = nil, 0, nil
	}
	return err
}

// mergePass makes one run of every fanIn, in a new file.
func (s *Sorter) mergePass(ctx context.Context) error {
	runs, old := s.runs, s.spill
	defer old.close()
	s.runs, s.spill = nil, nil
	for some := range slices.Chunk(runs, s.fanIn) {
		merged := new(run)
		s.runs = append(s.runs, merged)
		if err := s.merge(ctx, some, &s.blocks, s.blockBytes, func(block *flow.Rows) error {
			return s.write(merged, []*flow.Rows{block})
		}); err != nil {
			return err
		}
	}
	return nil
}

// Close drops what was not drained.
func (s *Sorter) Close() {
	s.queue.Close()
	s.spill.close()
}
