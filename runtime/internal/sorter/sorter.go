// Package sorter orders any number of rows by their keys, within a bound on memory. Rows of equal keys keep their
// order.
//
// Rows are gathered into runs small enough for the processor's caches, which are sorted side by
// side. Runs are held while there is room, and written to a scratch file after that.
package sorter

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/internal/radix"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/inorder"
	"github.com/lookupgen/lookupgen/runtime/internal/memory"
)

// Sorter is not safe for concurrent use. It must be closed.
type Sorter struct {
	folder  string
	threads int
	memory  *memory.Pool
	// runBytes and blockBytes are the sizes of a run and of the blocks that it is cut into.
	runBytes, blockBytes int
	// mostRunBytes keeps a run in the processor's caches. mostFanIn is the most runs that are merged at once.
	mostRunBytes, mostFanIn int
	// mostBytes is the most working memory that it reserves, as other outputs may sort too.
	mostBytes int
	// queue is nil until Start, so that a sorter which is not needed reserves nothing.
	queue *inorder.Queue
	// Large and small buffers have pools of their own, or a block would hold a run's memory.
	wholes, blocks, pieces flow.RowPool
	scratch                chan *scratch

	gathered      *flow.Rows
	gatheredBytes int
	sorts         uint32

	// The queue's tasks finish into these. held is the reservation of the runs that are in memory.
	runs      []*run
	held      *memory.Reservation
	heldBytes int
	spill     *spill
}

// New returns a sorter that spills to a folder.
func New(options flow.Options, folder string) *Sorter {
	return &Sorter{
		folder: folder, threads: options.Threads, memory: options.Memory, held: options.Memory.NewSmallReservation(),
		mostRunBytes: 4 << 20, mostFanIn: 1024, mostBytes: options.Share(math.MaxInt, 4),
	}
}

// Start reserves the sorter's working memory, unless it has done so. The first Add calls it. A sorter that is sure to
// be needed should be started before the executor, as small runs are slow to merge.
func (s *Sorter) Start() {
	if s.queue != nil {
		return
	}
	// A task holds its run before it is sorted and after, and one more run is being gathered. With little memory the
	// runs get smaller, and then the tasks fewer.
	const leastRunBytes, leastTasks, largestBlock = 1 << 20, 2, 64 << 10
	mostTasks := s.threads + 2
	mostBytes := min((2*mostTasks+1)*s.mostRunBytes, s.mostBytes)
	reservation, bytes := s.memory.Reserve(1, (2*leastTasks+1)*leastRunBytes, mostBytes)
	s.runBytes = min(bytes/(2*leastTasks+1), s.mostRunBytes)
	s.blockBytes = min(s.runBytes/16, largestBlock)
	s.queue = inorder.New(min((bytes/s.runBytes-1)/2, mostTasks), reservation)
	s.scratch = make(chan *scratch, s.threads)
	for range s.threads {
		s.scratch <- new(scratch)
	}
}

type scratch struct {
	radix.Sorter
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
	}
	s.Start()
	if s.wholes.NewSet == nil {
		for _, pool := range []*flow.RowPool{&s.wholes, &s.blocks, &s.pieces} {
			pool.NewSet = rows.SetMaker()
		}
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
		s.runs = append(s.runs, r)
		if s.held.TryResize(s.heldBytes + bytes) {
			s.heldBytes += bytes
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
		s.spill, err = newSpill(s.folder, s.memory, 8*s.runBytes)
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
	if s.queue == nil {
		return nil
	}
	if err := cmp.Or(s.endRun(), s.queue.Wait()); err != nil {
		return err
	}
	// A merge has a block of each of its runs loaded.
	const leastFanIn = 64
	loaded, fanIn := s.memory.Reserve(s.blockBytes, leastFanIn, len(s.runs))
	defer loaded.Release()
	fanIn = min(fanIn, s.mostFanIn)
	for len(s.runs) > fanIn {
		if err := s.mergePass(ctx, fanIn); err != nil {
			return err
		}
	}
	const pieceBytes = 1 << 20
	if err := s.merge(ctx, s.runs, &s.pieces, pieceBytes, emit); err != nil {
		return err
	}
	s.dropRuns()
	return nil
}

func (s *Sorter) dropRuns() {
	s.spill.close()
	s.runs, s.spill = nil, nil
	s.blocks.Empty()
	s.pieces.Empty()
	s.heldBytes = 0
	s.held.Release()
}

// mergePass makes one run of every fanIn, in a new file.
func (s *Sorter) mergePass(ctx context.Context, fanIn int) error {
	runs, old := s.runs, s.spill
	defer old.close()
	s.runs, s.spill = nil, nil
	for some := range slices.Chunk(runs, fanIn) {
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
	if s.queue != nil {
		s.queue.Close()
	}
	s.dropRuns()
}
