package temporal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/pebbles"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// entryFunc is given an entry of the state, which is valid until it returns.
type entryFunc func(k, v []byte) error

// spill is the Pebble database of the state that is not in memory. It lasts for one run: a checkpoint has a journal of
// its own.
type spill struct {
	memory int
	// folder is made when it is first needed. Unless it has been set by then, it is that of temporary.
	folder    string
	temporary *pebbles.TempFolder
	db        *pebbles.Scratch

	// Entries are gathered, and written in order, which Pebble takes several times faster.
	keys, values column.Bytes
	sorter       key.Sorter
	order        []int32
}

func failed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("keeping a temporal join's state in Pebble: %w", err)
}

func (s *spill) open() (err error) {
	if s.db != nil {
		return nil
	}
	if err := s.makeFolder(); err != nil {
		return err
	}
	s.db, err = pebbles.OpenScratch(filepath.Clean(s.folder), s.memory/2)
	return err
}

// makeFolder makes one that only its owner can read.
func (s *spill) makeFolder() (err error) {
	if s.folder != "" {
		return os.MkdirAll(s.folder, 0o700)
	}
	pebbles.RemoveAbandoned()
	s.temporary, err = pebbles.NewTempFolder()
	if err == nil {
		s.folder = s.temporary.Path
	}
	return err
}

// put takes effect by flush at the latest. Of entries with one key the last wins.
func (s *spill) put(k, v []byte) error {
	s.keys.Append(value.View(k))
	s.values.Append(value.View(v))
	if len(s.keys.Data)+len(s.values.Data) < min(s.memory/32, 4<<20) {
		return nil
	}
	return s.flush()
}

func (s *spill) flush() error {
	if s.keys.Len() == 0 {
		return nil
	}
	s.order = s.sorter.Sort(s.order, &s.keys)
	err := s.write(func(batch *pebble.Batch) (err error) {
		for i := 0; i < len(s.order) && err == nil; i++ {
			err = batch.Set(value.Raw(s.keys.At(int(s.order[i]))), value.Raw(s.values.At(int(s.order[i]))), nil)
		}
		return err
	})
	s.keys.Reset()
	s.values.Reset()
	return err
}

func (s *spill) write(fill func(*pebble.Batch) error) error {
	if err := s.open(); err != nil {
		return failed(err)
	}
	batch := s.db.NewBatch()
	err := fill(batch)
	if err == nil {
		err = s.db.Commit(batch)
	}
	return failed(errors.Join(err, batch.Close()))
}

func (s *spill) remove(keys *column.Bytes) error {
	defer keys.Reset()
	return s.write(func(batch *pebble.Batch) (err error) {
		for i := 0; i < keys.Len() && err == nil; i++ {
			err = batch.Delete(value.Raw(keys.At(i)), nil)
		}
		return err
	})
}

func (s *spill) removeRange(from, to []byte) error {
	return s.write(func(batch *pebble.Batch) error { return batch.DeleteRange(from, to, nil) })
}

// iterate gives use an iterator over the keys from one up to another, which may be nil.
func (s *spill) iterate(from, to []byte, use func(*pebble.Iterator) error) error {
	iterator, err := s.db.NewIter(&pebble.IterOptions{LowerBound: from, UpperBound: to})
	if err != nil {
		return failed(err)
	}
	err = use(iterator)
	return errors.Join(err, failed(iterator.Close()))
}

func (s *spill) scan(from, to []byte, yield entryFunc) error {
	return s.iterate(from, to, func(iterator *pebble.Iterator) error {
		for valid := iterator.First(); valid; valid = iterator.Next() {
			v, err := iterator.ValueAndErr()
			if err = failed(err); err == nil {
				err = yield(iterator.Key(), v)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// close drops errors, as nothing in it is needed. Even a job that has not spilled clears up after those that were
// killed.
func (s *spill) close() {
	if s.db != nil {
		_ = s.db.Close()
	}
	if s.temporary != nil {
		_ = s.temporary.Remove()
	} else if s.folder != "" {
		_ = os.RemoveAll(s.folder)
	}
	pebbles.RemoveAbandoned()
}
