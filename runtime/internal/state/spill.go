// Package state keeps an operator's state outside memory, as entries of a key and a value: in a Spill for the length of
// one run, and in a Journal of the checkpoint for the runs after it.
package state

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lookupgen/lookupgen/runtime/internal/radix"

	"github.com/cockroachdb/pebble/v2"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/pebbles"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// EntryFunc is given an entry, which is valid until it returns.
type EntryFunc = func(k, v []byte) error

// Spill is a Pebble database, which is opened when the first entry comes. It has one writer, and must be closed.
type Spill struct {
	// Folder is where the database is made. If it is empty by then, a temporary folder is used.
	Folder string

	// memory is the bytes that its buffers may take.
	memory    int
	temporary *pebbles.TempFolder
	db        *pebbles.Scratch

	// Up to bufferBytes of entries are gathered and written in order, which Pebble takes several times faster.
	bufferBytes  int
	keys, values column.Bytes
	sorter       radix.Sorter
	order        []int32
}

// NewSpill returns an empty spill, whose buffers take about this many bytes.
func NewSpill(memory int) *Spill { return &Spill{memory: memory} }

func failed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("keeping a temporal join's state in Pebble: %w", err)
}

func (s *Spill) open() (err error) {
	if err := s.makeFolder(); err != nil {
		return err
	}
	const mostBuffered = 4 << 20
	s.bufferBytes = min(s.memory/6, mostBuffered)
	s.db, err = pebbles.OpenScratch(filepath.Clean(s.Folder), s.memory)
	return err
}

// makeFolder makes a folder that only its owner can read.
func (s *Spill) makeFolder() (err error) {
	if s.Folder != "" {
		return os.MkdirAll(s.Folder, 0o700)
	}
	pebbles.RemoveAbandoned()
	s.temporary, err = pebbles.NewTempFolder()
	if err == nil {
		s.Folder = s.temporary.Path
	}
	return err
}

// Put takes effect by Flush at the latest. Of entries with one key, the last wins.
func (s *Spill) Put(k, v []byte) error {
	if s.db == nil {
		if err := s.open(); err != nil {
			return failed(err)
		}
	}
	s.keys.Append(value.View(k))
	s.values.Append(value.View(v))
	if len(s.keys.Data)+len(s.values.Data) < s.bufferBytes {
		return nil
	}
	return s.Flush()
}

// Flush writes the entries that Put has gathered. The methods below may be used only once some have been written.
func (s *Spill) Flush() error {
	if s.keys.Len() == 0 {
		return nil
	}
	defer s.keys.Reset()
	defer s.values.Reset()
	s.order = s.sorter.Sort(s.order, &s.keys)
	return s.write(func(batch *pebble.Batch) error {
		for _, n := range s.order {
			if err := batch.Set(value.Raw(s.keys.At(int(n))), value.Raw(s.values.At(int(n))), nil); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Spill) write(fill func(*pebble.Batch) error) error {
	batch := s.db.NewBatch()
	err := fill(batch)
	if err == nil {
		err = s.db.Commit(batch)
	}
	return failed(errors.Join(err, batch.Close()))
}

// Remove removes the entries that have these keys.
func (s *Spill) Remove(keys *column.Bytes) error {
	return s.write(func(batch *pebble.Batch) error {
		for n := range keys.Len() {
			if err := batch.Delete(value.Raw(keys.At(n)), nil); err != nil {
				return err
			}
		}
		return nil
	})
}

// RemoveRange removes the entries with keys from one up to another.
func (s *Spill) RemoveRange(from, to []byte) error {
	return s.write(func(batch *pebble.Batch) error { return batch.DeleteRange(from, to, nil) })
}

func (s *Spill) iterate(from, to []byte, use func(*pebble.Iterator) error) error {
	iterator, err := s.db.NewIter(&pebble.IterOptions{LowerBound: from, UpperBound: to})
	if err != nil {
		return failed(err)
	}
	err = use(iterator)
	return errors.Join(err, failed(iterator.Close()))
}

// Scan yields in order the entries with keys from one up to another, which may be nil.
func (s *Spill) Scan(from, to []byte, yield EntryFunc) error {
	return s.iterate(from, to, func(iterator *pebble.Iterator) error {
		for valid := iterator.First(); valid; valid = iterator.Next() {
			v, err := iterator.ValueAndErr()
			if err != nil {
				return failed(err)
			}
			if err := yield(iterator.Key(), v); err != nil {
				return err
			}
		}
		return nil
	})
}

// Floors yields, for each of the keys in the order given, the last entry that is not after it, if there is one. The
// keys share their first byte, and only entries with that byte count. Floors may be called from any goroutine.
func (s *Spill) Floors(keys *column.Bytes, order []int32, yield func(n int32, k, v []byte)) error {
	var past []byte
	return s.seekEach(keys, order, yield, func(iterator *pebble.Iterator, key string) bool {
		past = append(past[:0], key...)
		past = append(past, 0)
		return iterator.SeekLT(past)
	})
}

// Ceilings is Floors in the other direction: for each key it yields the first entry that is not before it.
func (s *Spill) Ceilings(keys *column.Bytes, order []int32, yield func(n int32, k, v []byte)) error {
	return s.seekEach(keys, order, yield, func(iterator *pebble.Iterator, key string) bool {
		return iterator.SeekGE(value.Raw(key))
	})
}

// seekEach yields the entry that seek finds for each key, if it finds one.
func (s *Spill) seekEach(
	keys *column.Bytes, order []int32, yield func(n int32, k, v []byte), seek func(*pebble.Iterator, string) bool,
) error {
	first := keys.At(0)[0]
	return s.iterate([]byte{first}, []byte{first + 1}, func(iterator *pebble.Iterator) error {
		for _, n := range order {
			if !seek(iterator, keys.At(int(n))) {
				if err := iterator.Error(); err != nil {
					return failed(err)
				}
				continue
			}
			v, err := iterator.ValueAndErr()
			if err != nil {
				return failed(err)
			}
			yield(n, iterator.Key(), v)
		}
		return nil
	})
}

// Close drops errors, as nothing in the spill is needed. Even a job that has not spilled clears up after jobs that were
// killed.
func (s *Spill) Close() {
	if s.db != nil {
		_ = s.db.Close()
	}
	if s.temporary != nil {
		_ = s.temporary.Remove()
	} else if s.Folder != "" {
		_ = os.RemoveAll(s.Folder)
	}
	pebbles.RemoveAbandoned()
}
