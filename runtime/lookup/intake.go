package lookup

import (
	"fmt"
	"math"
	"sync"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/arena"
	"github.com/lookupgen/lookupgen/runtime/internal/intern"
	"github.com/lookupgen/lookupgen/runtime/internal/memory"
)

// intake gathers the rows of a table as they are read. It moves them to an arena once the tables' memory has no room
// for them. It must be closed.
type intake struct {
	rows *rowset
	// parts has the pieces of each vector while they are in memory, and bytes what they will take.
	parts [][]column.Vector
	bytes int
	// settled counts the first rows, which were in the table before, and have no place.
	settled int
	places  []run
	// positions has the position of each of the other rows. scratch is nil until the rows are in an arena.
	positions []int64
	scratch   *arena.Arena
}

// run is consecutive rows whose places have one prefix.
type run struct {
	prefix string
	rows   int
}

// mostRows leaves room among the numbers of rows for those that a change log adds.
const mostRows = math.MaxInt32 / 2

func (s *scanned) newIntake(pool *memory.Pool) *intake {
	in := &intake{rows: s.newRowset()}
	in.rows.room = pool.NewTableReservation()
	in.parts = make([][]column.Vector, len(in.rows.vectors))
	return in
}

// add takes rows that were read at some positions. It keeps the vectors, unless the rows are in an arena afterwards.
func (in *intake) add(vectors []column.Vector, prefix string, positions []int64) error {
	if in.rows.length+len(positions) >= mostRows {
		return fmt.Errorf("it has more than %d rows, which is the limit of a table that is scanned; "+
			"write it to a pebble table, and look it up there", mostRows)
	}
	in.addValues(vectors, len(positions))
	if in.scratch == nil {
		in.positions = column.Grow(in.positions, len(positions))
	}
	in.positions = arena.Append(in.scratch, in.positions, positions...)
	if last := len(in.places) - 1; last < 0 || in.places[last].prefix != prefix {
		in.places = append(in.places, run{prefix: prefix})
	}
	in.places[len(in.places)-1].rows += len(positions)
	return nil
}

// addSettled takes rows that were in the table before. They must come before any others.
func (in *intake) addSettled(vectors []column.Vector, rows int) {
	in.addValues(vectors, rows)
	in.settled += rows
}

// addAll copies the rows of another intake, which is finished and has no settled ones.
func (in *intake) addAll(other *intake) error {
	first, stride := 0, other.rows.stride()
	for _, place := range other.places {
		for end := first + place.rows; first < end; {
			to := min(first+stride, end)
			copied := make([]column.Vector, len(other.rows.vectors))
			for i, vector := range other.rows.vectors {
				copied[i] = vector.New()
			}
			column.AppendRanges(copied, other.rows.vectors, first, to)
			if err := in.add(copied, place.prefix, other.positions[first:to]); err != nil {
				return err
			}
			first = to
		}
	}
	return nil
}

func (in *intake) addValues(vectors []column.Vector, rows int) {
	if in.rows.arena == nil {
		in.bytes += bytesOf(vectors, rows)
		if !in.rows.room.TryResize(in.bytes) {
			in.spill()
		}
	}
	if in.rows.arena != nil {
		in.rows.append(vectors, rows)
		return
	}
	in.addParts(vectors, rows)
}

// addParts keeps some vectors in memory, whatever room there is.
func (in *intake) addParts(vectors []column.Vector, rows int) {
	for i, vector := range vectors {
		in.parts[i] = append(in.parts[i], vector)
	}
	in.rows.length += rows
}

func (in *intake) spill() {
	r := in.rows
	r.arena, in.scratch = arena.New(), arena.New()
	for i, parts := range in.parts {
		for _, part := range parts {
			column.AppendIn(r.arena, r.vectors[i:i+1], []column.Vector{part}, 0, part.Len())
			part.Swap(part.New()) // frees it now
		}
	}
	in.parts = nil
	r.room.Release()
}

// finish joins each vector's pieces. If the table will not change, strings that repeat become a dictionary, whose codes
// then travel to the sink.
func (in *intake) finish(isFinal bool) {
	const mostDistinct, fewRows = 1 << 14, 1 << 12
	var columns sync.WaitGroup
	for i, parts := range in.parts {
		concat := func() {
			if strings, ok := in.rows.vectors[i].(*column.Bytes); ok && isFinal {
				intern.Concat(strings, parts, min(in.rows.length, mostDistinct))
			} else {
				column.Concat(in.rows.vectors[i], parts)
			}
			for _, part := range parts {
				part.Swap(part.New()) // frees it now
			}
		}
		if in.rows.length < fewRows {
			concat()
		} else {
			columns.Go(concat)
		}
	}
	columns.Wait()
	in.parts = nil
}

// locate names the place where a row was read.
func (in *intake) locate(row int64) string {
	n := int(row) - in.settled
	if n < 0 {
		return unplaced(row)
	}
	places := in.places
	for left := n; left >= places[0].rows; places = places[1:] {
		left -= places[0].rows
	}
	return flow.Place{Prefix: places[0].prefix, Position: in.positions[n]}.String()
}

// unplaced stands for the place of a row that has been in a followed table for some time.
func unplaced(int64) string { return "an earlier row" }

// take leaves the closing of the rows to the caller.
func (in *intake) take() { in.rows = nil }

// close frees the places, and the rows unless they were taken.
func (in *intake) close() {
	in.rows.close()
	in.scratch.Close()
}
