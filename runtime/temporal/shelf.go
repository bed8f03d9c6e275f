package temporal

import (
	"container/heap"
	"fmt"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// shelf keeps whole chunks in scratch files, as they are in memory but for a light compression. Rows mostly come due in
// about the order in which they came, so a chunk is written once and read once, where Pebble would sort and compact
// each row.
type shelf struct {
	folder string
	chunks byLeastTime[*shelved]
	// last is the file that takes the next chunk. It is nil if there is none yet, or it is full.
	last         *shelfFile
	dictionaries column.Dictionaries
	// dictionaryRoom is how many bytes of dictionaries the chunks on the shelf may keep in memory.
	dictionaryRoom int
	scratch        *flow.Rows
	// dumped has the vectors of a chunk, and buffer the same compressed.
	dumped, buffer []byte
}

// shelfFile is closed once none of its chunks is needed, so a job that does not end frees its disk as it goes.
type shelfFile struct {
	*disk.Scratch
	size   int64
	chunks int
}

const shelfFileBytes = 256 << 20

// shelved is a chunk on the shelf.
type shelved struct {
	file   *shelfFile
	offset int64
	// size is how much of the file it takes, and bytes about how much memory.
	size, bytes int
	prefix      string
	// least is the least time of its rows, and arrivals the first and the last of their arrivals.
	least    int64
	arrivals span
}

func (s *shelved) leastTime() int64 { return s.least }

func shelfFailed(err error) error {
	return fmt.Errorf("keeping a temporal join's state in a scratch file: %w", err)
}

// put copies the rows that are left of a chunk, which must be in the order of their arrival.
func (s *shelf) put(c *chunk, pool *flow.RowPool) error {
	if len(s.chunks) == 0 {
		s.dictionaries = column.Dictionaries{Room: s.dictionaryRoom}
	}
	if s.scratch == nil {
		s.scratch = pool.Get()
	}
	var positions, times, arrivals column.Fixed[int64]
	for _, row := range c.left {
		positions.Append(c.rows.Positions[row])
		times.Append(c.times[row])
		arrivals.Append(c.arrival(row))
	}
	// Workers may be reading the batch, and Dump may change the vectors that it is given.
	copied := withKeys(s.scratch)
	for i, vector := range withKeys(c.rows) {
		copied[i].Reset()
		if vector.Len() == len(c.left) {
			copied[i].AppendRange(vector, 0, vector.Len())
		} else if vector.Len() > 0 {
			copied[i].Gather(vector, c.left)
		}
	}
	s.dumped = column.Dump(s.dumped[:0], append(copied, &positions, &times, &arrivals), &s.dictionaries)
	s.buffer = s2.Encode(s.buffer[:cap(s.buffer)], s.dumped)
	return s.write(&shelved{
		bytes: len(s.dumped), prefix: c.prefix, least: c.least, arrivals: portion{c.batch, c.left}.span(),
	})
}

func withKeys(rows *flow.Rows) []column.Vector {
	return append(slices.Clip(rows.Vectors), &rows.Keys)
}

func (s *shelf) write(chunk *shelved) error {
	if s.last == nil {
		file, err := disk.NewScratch(s.folder)
		if err != nil {
			return shelfFailed(err)
		}
		s.last = &shelfFile{Scratch: file}
	}
	file := s.last
	if _, err := file.Write(s.buffer); err != nil {
		return shelfFailed(err)
	}
	chunk.file, chunk.offset, chunk.size = file, file.size, len(s.buffer)
	file.size += int64(len(s.buffer))
	file.chunks++
	if file.size >= shelfFileBytes {
		s.last = nil
	}
	heap.Push(&s.chunks, chunk)
	return nil
}

// read returns a chunk as a batch of its own, and leaves it on the shelf.
func (s *shelf) read(from *shelved, pool *flow.RowPool) (*chunk, error) {
	s.buffer = column.Resize(s.buffer, from.size)
	_, err := from.file.ReadAt(s.buffer, from.offset)
	if err == nil {
		s.dumped, err = s2.Decode(s.dumped[:cap(s.dumped)], s.buffer)
	}
	if err != nil {
		return nil, shelfFailed(err)
	}
	rows := pool.Get()
	positions := column.Fixed[int64]{Values: rows.Positions}
	var times, arrivals column.Fixed[int64]
	column.Load(append(withKeys(rows), &positions, &times, &arrivals), s.dumped, &s.dictionaries)
	rows.Len, rows.Positions = positions.Len(), positions.Values
	b := &batch{rows: rows, prefix: from.prefix, times: times.Values, arrivals: arrivals.Values, wasShelved: true}
	return &chunk{batch: b, left: counting(rows.Len), least: from.least, size: rows.Len}, nil
}

// takeDue takes the chunks that have a row up to a watermark, in the order of their least times. Each must be
// given to free.
func (s *shelf) takeDue(watermark int64) (due []*shelved) {
	for len(s.chunks) > 0 && s.chunks[0].least <= watermark {
		due = append(due, s.chunks[0])
		heap.Pop(&s.chunks)
	}
	return due
}

// free drops errors, as nothing in a file that it closes is needed.
func (s *shelf) free(chunks ...*shelved) {
	for _, c := range chunks {
		c.file.chunks--
		if c.file.chunks > 0 {
			continue
		}
		_ = c.file.Close()
		if c.file == s.last {
			s.last = nil
		}
	}
}

func (s *shelf) close() {
	s.free(s.chunks...)
	if s.last != nil {
		_ = s.last.Close()
	}
	s.chunks, s.last = nil, nil
}
