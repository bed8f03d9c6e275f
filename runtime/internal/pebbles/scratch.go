package pebbles

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// Scratch is a database that is of no use unless it is finished, so it has no log. It has one writer.
//
// Left to itself, Pebble answers a full disk by ending the process, or by trying again for ever while its writer
// waits. Here the first failure to write spoils the database: every later write, and Close, return that failure.
type Scratch struct {
	db *pebble.DB
	// health ends at the first failure, which is its cause.
	health       context.Context
	fail         context.CancelCauseFunc
	memTableSize int
	// unpaced counts the bytes that were written since the last look at Pebble's backlog.
	unpaced int
}

const leastMemTableBytes, mostMemTableBytes = 4 << 20, 128 << 20

// OpenScratch opens the database in a folder, or makes one there. Its cache and its two memtables take bytes together.
func OpenScratch(folder string, bytes int) (*Scratch, error) {
	return openScratch(vfs.Default, folder, bytes)
}

func openScratch(on vfs.FS, folder string, bytes int) (*Scratch, error) {
	s := &Scratch{memTableSize: min(max(bytes/3, leastMemTableBytes), mostMemTableBytes)}
	s.health, s.fail = context.WithCancelCause(context.Background())

	options := Options(bytes / 3)
	options.FS = guardedFS{on, s.fail}
	options.EventListener.BackgroundError = s.fail
	options.DisableWAL = true
	options.MemTableSize = uint64(s.memTableSize)
	options.CacheSize += 2 * int64(s.memTableSize) // Pebble takes the memtables out of it.
	// Nothing can wake a writer that Pebble has stalled, so Commit does the waiting in its place.
	options.MemTableStopWritesThreshold = math.MaxInt32
	options.L0StopWritesThreshold = math.MaxInt32

	db, err := pebble.Open(folder, options)
	if err != nil {
		return nil, cmp.Or(s.failure(), err)
	}
	s.db = db
	if s.failure() != nil {
		return nil, s.Close()
	}
	return s, nil
}

func (s *Scratch) failure() error { return context.Cause(s.health) }

// NewIter returns an iterator over what has been committed.
func (s *Scratch) NewIter(options *pebble.IterOptions) (*pebble.Iterator, error) {
	return s.db.NewIter(options)
}

// NewBatch returns a batch to give to Commit.
func (s *Scratch) NewBatch() *pebble.Batch { return s.db.NewBatch() }

// Files describes the files of each level, from the newest level to the oldest.
func (s *Scratch) Files() ([][]pebble.SSTableInfo, error) { return s.db.SSTables() }

// Commit writes a batch, and waits while Pebble's flushes or compactions are too far behind.
func (s *Scratch) Commit(batch *pebble.Batch) error {
	s.unpaced += batch.Len()
	if err := batch.Commit(pebble.NoSync); err != nil {
		return err
	}
	if s.unpaced < s.memTableSize/16 {
		return s.failure()
	}
	s.unpaced = 0
	return s.waitWhile(s.isBehind)
}

// isBehind applies the limits at which Pebble would stall a writer by default.
func (s *Scratch) isBehind(metrics *pebble.Metrics) bool {
	const mostMemTables, mostSublevels = 2, 12
	if metrics.Flush.NumInProgress > 0 && metrics.MemTable.Size > uint64(mostMemTables*s.memTableSize) {
		return true
	}
	return metrics.Compact.NumInProgress > 0 && metrics.Levels[0].Sublevels >= mostSublevels
}

func (s *Scratch) waitWhile(condition func(*pebble.Metrics) bool) error {
	for s.failure() == nil && condition(s.db.Metrics()) {
		time.Sleep(2 * time.Millisecond)
	}
	return s.failure()
}

// Flush puts everything that has been committed in files.
func (s *Scratch) Flush() error {
	flushed, err := s.db.AsyncFlush()
	if err != nil {
		return err
	}
	select {
	case <-flushed:
	case <-s.health.Done():
	}
	return s.failure()
}

// Compact moves the keys from first to last, both included, down to the oldest level.
func (s *Scratch) Compact(ctx context.Context, first, last []byte) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stop := context.AfterFunc(s.health, cancel)
	defer stop()

	end := append(last[:len(last):len(last)], 0)
	for {
		// Pebble goes only one level further than the oldest that has any of the keys.
		levels, err := s.db.SSTables(pebble.WithKeyRangeFilter(first, end))
		if err != nil || len(slices.Concat(levels[:len(levels)-1]...)) == 0 {
			return cmp.Or(s.failure(), err)
		}
		if err := s.db.Compact(ctx, first, end, true); err != nil {
			return cmp.Or(s.failure(), err)
		}
	}
}

// AwaitCompactions waits for those that Pebble has started of its own accord.
func (s *Scratch) AwaitCompactions() error {
	return s.waitWhile(func(metrics *pebble.Metrics) bool { return metrics.Compact.NumInProgress > 0 })
}

// Close returns nil only if everything that was flushed is safely in the folder.
func (s *Scratch) Close() error {
	err := s.db.Close()
	err = cmp.Or(s.failure(), err)
	s.fail(errors.New("the database is closed"))
	return err
}
