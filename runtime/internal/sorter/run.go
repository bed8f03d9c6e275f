package sorter

import (
	"encoding/binary"
	"fmt"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/memory"
)

// run is blocks of rows in order: either held, or from one offset up to another in a spill.
type run struct {
	held     []*flow.Rows
	spill    *spill
	from, to int64
}

// spill is a scratch file of blocks, each after its size.
type spill struct {
	file         *disk.Scratch
	size         int64
	buffer       []byte
	dictionaries column.Dictionaries
	// reservation is the room for the dictionaries, which stay in memory.
	reservation *memory.Reservation
}

const sizeBytes = 8

func newSpill(folder string, pool *memory.Pool, mostDictionaryBytes int) (*spill, error) {
	file, err := disk.NewScratch(folder)
	if err != nil {
		return nil, err
	}
	reservation, room := pool.Reserve(1, 0, mostDictionaryBytes)
	return &spill{file: file, dictionaries: column.Dictionaries{Room: room}, reservation: reservation}, nil
}

// write releases a block, and adds it to the last run of the file or to a new one.
func (s *spill) write(to *run, block *flow.Rows) error {
	defer block.Release()
	if to.spill == nil {
		to.spill, to.from = s, s.size
	}
	s.buffer = column.Dump(column.Resize(s.buffer, sizeBytes), withKeys(block), &s.dictionaries)
	binary.LittleEndian.PutUint64(s.buffer, uint64(len(s.buffer)-sizeBytes))
	n, err := s.file.Write(s.buffer)
	s.size += int64(n)
	to.to = s.size
	return err
}

func (s *spill) read(at int64, size int) error {
	s.buffer = column.Resize(s.buffer, size)
	if _, err := s.file.ReadAt(s.buffer, at); err != nil {
		return fmt.Errorf("reading back a sort: %w", err)
	}
	return nil
}

func (s *spill) close() {
	if s != nil {
		s.reservation.Release()
		_ = s.file.Close() // nothing in it is needed
	}
}

// next returns the run's next block, or nil.
func (r *run) next(pool *flow.RowPool) (block *flow.Rows, err error) {
	if len(r.held) > 0 {
		block, r.held[0], r.held = r.held[0], nil, r.held[1:]
		return block, nil
	} else if r.from == r.to {
		return nil, nil
	}
	if err = r.spill.read(r.from, sizeBytes); err == nil {
		err = r.spill.read(r.from+sizeBytes, int(binary.LittleEndian.Uint64(r.spill.buffer)))
	}
	if err != nil {
		return nil, err
	}
	block, r.from = pool.Get(), r.from+sizeBytes+int64(len(r.spill.buffer))
	column.Load(withKeys(block), r.spill.buffer, &r.spill.dictionaries)
	block.Len = block.Keys.Len()
	return block, nil
}
