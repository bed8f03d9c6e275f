package keyset

import (
	"bufio"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// run is a file of entries, in the order of the top halves of their hashes. Of two with one key, the newer is first.
type run struct {
	savedRun
	file disk.File
	// isSaved is set once a token has named the file.
	isSaved bool

	filter filter
	// firsts has the top half of each block's first hash, and starts where the block is. The entries that share that
	// half share a block.
	firsts []uint32
	starts []int64
	// latest has the greatest time of each scope.
	latest []int64
}

// blockIndexBytes is the memory that a block takes in firsts and starts.
const blockIndexBytes = 12

// readBlock returns the entries among which a hash would be, in the memory of buffer.
func (r *run) readBlock(buffer []byte, hash uint64) ([]byte, error) {
	block, isFirst := slices.BinarySearch(r.firsts, uint32(hash>>32))
	if !isFirst {
		block--
	}
	if block < 0 {
		return buffer[:0], nil
	}
	end := r.Size
	if block+1 < len(r.starts) {
		end = r.starts[block+1]
	}
	buffer = column.Resize(buffer, int(end-r.starts[block]))
	if _, err := r.file.ReadAt(buffer, r.starts[block]); err != nil {
		return nil, fmt.Errorf("reading the keys on disk: %w", err)
	}
	return buffer, nil
}

// indexer makes what a run keeps in memory, from its entries in order.
type indexer struct {
	set *Set
	run *run
	// A block ends at the first new hash after blockBytes.
	blockBytes, nextBlock int64
	size, entries         int64
	last                  uint32
}

// newIndexer returns the indexer of a run of at most some entries, in a set whose runs will have a total.
func (s *Set) newIndexer(r *run, entries int64, total extent) *indexer {
	const leastBlockBytes = 1 << 10
	share := float64(s.filterRoom()) * float64(entries) / float64(max(total.entries, 1))
	r.filter = newFilter(int(min(int64(share), entries*mostFilterBits/8) / 8))
	r.latest = slices.Repeat([]int64{Absent}, len(s.floors))
	blocks := int64(s.blockIndexRoom() / blockIndexBytes)
	return &indexer{set: s, run: r, blockBytes: max(total.bytes/blocks, leastBlockBytes)}
}

func (x *indexer) add(e entry, hash uint64) {
	r, top := x.run, uint32(hash>>32)
	if x.size == 0 || x.size >= x.nextBlock && top != x.last {
		r.firsts = append(r.firsts, top)
		r.starts = append(r.starts, x.size)
		x.nextBlock = x.size + x.blockBytes
	}
	r.filter.add(hash)
	scope := x.set.scopeOf(e.key)
	r.latest[scope] = max(r.latest[scope], e.time)
	x.last = top
	x.size += int64(len(e.encoded))
	x.entries++
}

// writeRun adds a run of at most some entries, which fill gives in order. It leaves out those that have expired.
func (s *Set) writeRun(most, total extent, fill func(add func(entry, uint64)) error) error {
	r, err := s.createRun()
	if err != nil {
		return err
	}
	s.runs = append(s.runs, r)
	x, sum := s.newIndexer(r, most.entries, total), crc32.NewIEEE()
	out := bufio.NewWriterSize(io.MultiWriter(r.file, sum), bufferBytes)
	err = fill(func(e entry, hash uint64) {
		if s.isLive(e) {
			x.add(e, hash)
			_, _ = out.Write(e.encoded) // Flush returns the error.
		}
	})
	if err != nil {
		return err
	}
	r.Size, r.Entries = x.size, x.entries
	err = out.Flush()
	r.Checksum = sum.Sum32()
	return err
}

func (s *Set) createRun() (*run, error) {
	if s.stored != nil {
		return s.stored.createRun()
	}
	file, err := disk.NewScratch("")
	if err != nil {
		return nil, err
	}
	return &run{file: file}, nil
}

// discard closes a run. A file that a commit has named stays until the next commit.
func (s *Set) discard(r *run) {
	_ = r.file.Close() // Whatever is wanted of it has been synced.
	if s.stored != nil {
		s.stored.discard(r)
	}
}

// head is the next entry of a run that is being merged.
type head struct {
	reader entryReader
	entry  entry
	hash   uint64
}

// mergeRuns gives add the entries of some runs, which are oldest first, in the order of one run.
func (s *Set) mergeRuns(runs []*run, add func(entry, uint64)) error {
	var heads []*head
	advance := func(n int) (err error) {
		h := heads[n]
		h.entry, err = h.reader.next()
		if err == io.EOF {
			heads = slices.Delete(heads, n, n+1)
			return nil
		}
		h.hash = s.Hash(h.entry.key)
		return err
	}
	for _, r := range slices.Backward(runs) {
		reader := entryReader{from: io.NewSectionReader(r.file, 0, r.Size), isTimed: s.config.IsTimed}
		heads = append(heads, &head{reader: reader})
		if err := advance(len(heads) - 1); err != nil {
			return err
		}
	}
	for len(heads) > 0 {
		least := 0
		for n, h := range heads {
			if h.hash>>32 < heads[least].hash>>32 {
				least = n
			}
		}
		add(heads[least].entry, heads[least].hash)
		if err := advance(least); err != nil {
			return err
		}
	}
	return nil
}
