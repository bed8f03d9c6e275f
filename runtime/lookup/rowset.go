package lookup

import (
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/arena"
	"github.com/lookupgen/lookupgen/runtime/internal/memory"
)

// rowset is rows of a table, in memory or in an arena.
type rowset struct {
	columns column.Set
	// notes has one for each row if the rows are changes.
	notes column.Fixed[note]
	// vectors are those of the columns, and then the notes if there are any.
	vectors []column.Vector
	length  int
	newSet  func() column.Set
	// arena is nil while the rows are in memory. room is then the reservation for them, or nil if they need none.
	arena *arena.Arena
	room  *memory.Reservation
}

func (s *scanned) newRowset() *rowset {
	r := &rowset{columns: s.newSet(), newSet: s.newSet}
	r.vectors = r.columns.Vectors()
	if s.isLatestState() {
		r.vectors = append(slices.Clip(r.vectors), &r.notes)
	}
	return r
}

// append copies rows to the end.
func (r *rowset) append(vectors []column.Vector, rows int) {
	column.AppendIn(r.arena, r.vectors, vectors, 0, rows)
	r.length += rows
}

// bytesOf returns about the memory that rows take on their way into a table: their values twice, and their places and
// an index.
func bytesOf(vectors []column.Vector, rows int) int {
	const overhead = 56
	bytes := overhead * rows
	for _, vector := range vectors {
		bytes += 2 * vector.Size(0, rows)
	}
	return bytes
}

// stride returns how many rows to copy at a time, so that the copy is small.
func (r *rowset) stride() int {
	const mostRows, mostBytes = 1 << 14, 4 << 20
	return min(mostBytes*r.length/max(bytesOf(r.vectors, r.length), 1), mostRows-1) + 1
}

// inBatches lets generated code, which starts at row 0 and appends to slices on the heap, see every row. A batch has
// the rows from first on, at positions from 0.
func (r *rowset) inBatches(use func(columns column.Set, b *flow.Batch, first int) error) error {
	b := new(flow.Batch)
	if r.arena == nil {
		b.Number(r.length)
		return use(r.columns, b, 0)
	}
	columns := r.newSet()
	vectors := columns.Vectors()
	for first, stride := 0, r.stride(); first < r.length; first += stride {
		b.Number(min(stride, r.length-first))
		b.Tally = flow.Tally{}
		column.ResetAll(vectors)
		column.AppendRanges(vectors, r.vectors, first, first+b.Len)
		if err := use(columns, b, first); err != nil {
			return err
		}
	}
	return nil
}

// gather returns new vectors with some of the rows.
func (r *rowset) gather(rows []int32) []column.Vector {
	gathered := make([]column.Vector, len(r.vectors))
	for i, vector := range r.vectors {
		gathered[i] = vector.New()
		gathered[i].Gather(vector, rows)
	}
	return gathered
}

// keep leaves only some rows, which are in ascending order. sources has, for each row that takes values from others,
// the row from which each vector takes its own.
func (r *rowset) keep(rows []int32, sources map[int32][]int32) {
	if len(rows) == r.length && len(sources) == 0 {
		return
	}
	old, stride := r.arena, r.stride()
	r.arena = old.Like()
	defer old.Close()
	for i, vector := range r.vectors {
		kept, part := vector.New(), vector.New()
		if old == nil {
			kept.Gather(vector, sourceRows(rows, sources, i))
			vector.Swap(kept)
			continue
		}
		for some := range slices.Chunk(rows, stride) {
			part.Gather(vector, sourceRows(some, sources, i))
			column.AppendIn(r.arena, []column.Vector{kept}, []column.Vector{part}, 0, len(some))
		}
		vector.Swap(kept)
	}
	r.length = len(rows)
	if old == nil && r.room != nil {
		r.room.Resize(bytesOf(r.vectors, r.length))
	}
}

// sourceRows returns the rows from which one vector takes the values of some rows.
func sourceRows(rows []int32, sources map[int32][]int32, vector int) []int32 {
	if len(sources) == 0 {
		return rows
	}
	rows = slices.Clone(rows)
	for n, row := range rows {
		if from := sources[row]; from != nil {
			rows[n] = from[vector]
		}
	}
	return rows
}

// close frees rows that nothing reads any more. They may be nil.
func (r *rowset) close() {
	if r != nil {
		r.room.Release()
		r.arena.Close()
	}
}
