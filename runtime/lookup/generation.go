package lookup

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/arena"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// A table that changes is a generation. Its rows are only added to. A change ends the rows of its key, and adds new
// ones. Indexes never change, so new rows get a small segment with indexes of its own, and a join looks in every
// segment. Segments are merged so that each is many times the size of the next, and there are only a few.

// kind is what a row is to a join.
type kind uint32

// The kinds.
const (
	shown kind = iota
	hidden
	// A bad row rejects the rows that find it.
	bad
)

// state is a row's kind, and above that the number of the first snapshot that lacks the row.
type state uint32

const kindBits = 2

func endingAt(sequence uint32, k kind) state { return state(sequence<<kindBits) | state(k) }

// current returns the state of a row that no change has ended.
func current(k kind) state { return endingAt(math.MaxUint32>>kindBits, k) }

func (s state) kind() kind { return kind(s & (1<<kindBits - 1)) }

func (s state) isIn(sequence uint32) bool { return uint32(s>>kindBits) > sequence }

// kindIn returns the row's kind in a snapshot.
func (s state) kindIn(sequence uint32) kind {
	if !s.isIn(sequence) {
		return hidden
	}
	return s.kind()
}

// segment indexes some rows of a table.
type segment struct {
	// numbers has the table's row for each of its own. It is nil in the first segment, where they are the same.
	numbers []int32
	indexes []builtIndex
	// copied has those rows, and the arena of the indexes. It is nil in the first segment.
	copied *rowset
}

// generation is changed by one goroutine. Any other must lock the guard to read its rows, states or faults.
type generation struct {
	guard  sync.RWMutex
	rows   *rowset
	lanes  *column.Lanes
	states []state
	// records is the position of the vector of records, or -1.
	records int
	// faults says what is wrong with the bad rows whose records do not.
	faults map[int32]string

	segments []*segment
	// sequence is the number of the latest snapshot.
	sequence uint32
	// counts has the number of rows of each kind in that.
	counts [bad + 1]int
	// churn counts the rows that have been added or ended since the first segment was built, which has firstRows.
	churn, firstRows int
}

// newGeneration takes over rows that have their states.
func newGeneration(x *indexing, faults map[int32]string) (*generation, error) {
	indexes, err := x.buildAll()
	if err != nil {
		return nil, err
	}
	g := &generation{
		rows: x.rows, records: change.Position(x.Table()), faults: faults, segments: []*segment{{indexes: indexes}},
		states: arena.Append(x.rows.arena, nil, x.states...), firstRows: x.rows.length,
	}
	g.lanes = x.interleave(g.firstRows / 3) // which is more than are added before a compaction is due
	for _, s := range g.states {
		g.counts[s.kind()]++
	}
	return g, nil
}

func (g *generation) snapshot() *snapshot {
	return &snapshot{
		rows: g.rows, segments: g.segments, generation: g, sequence: g.sequence,
		shown: g.counts[shown], bad: g.counts[bad],
	}
}

// faultOf returns the place of a bad row, and what is wrong with it.
func faultOf(rows *rowset, records int, faults map[int32]string, row int32) (at, message string) {
	fault, isKnown := faults[row]
	if !isKnown {
		fault = change.Parse(rows.vectors[records].(*column.Bytes).At(int(row))).Fields
	}
	at, message, _ = strings.Cut(fault, faultSeparator)
	return at, message
}

// rejection returns the error for a row of the stream that has found a bad row.
func (g *generation) rejection(row int32) error {
	at, message := faultOf(g.rows, g.records, g.faults, row)
	return fmt.Errorf("the latest change of its key, at %s, is bad: %s", at, message)
}

// rowsOf returns, in order, the rows that the table has for some keys, hidden ones too.
func (g *generation) rowsOf(keys *key.Batch) (rows []int32) {
	var answers []int32
	for _, s := range g.segments {
		built := &s.indexes[0]
		answers = built.keys.Find(keys, answers)
		for n, answer := range answers {
			if answer < 0 {
				continue
			}
			found := answers[n : n+1]
			if built.groups != nil {
				found = built.groups.rowsOf(answer)
			}
			for _, row := range found {
				if s.numbers != nil {
					row = s.numbers[row]
				}
				if g.states[row].isIn(g.sequence) {
					rows = append(rows, row)
				}
			}
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

// copyTo gives an intake the rows of a snapshot, which has only some of the first. It may run on any goroutine.
func (g *generation) copyTo(in *intake, sequence uint32, length, stride int) {
	var rows []int32
	for first := 0; first < length; first += stride {
		g.guard.RLock()
		rows = rows[:0]
		for row := first; row < min(first+stride, length); row++ {
			if g.states[row].isIn(sequence) {
				rows = append(rows, int32(row))
			}
		}
		vectors := g.rows.gather(rows)
		g.guard.RUnlock()
		in.addSettled(vectors, len(rows))
	}
}

// replace ends some rows, and adds those of x in their place.
func (g *generation) replace(ended []int32, x *indexing, faults map[int32]string) error {
	first := g.rows.length
	g.change(ended, x, faults)
	numbers := make([]int32, x.rows.length)
	for n := range numbers {
		numbers[n] = int32(first + n)
	}
	return g.addSegment(numbers, x)
}

func (g *generation) change(ended []int32, x *indexing, faults map[int32]string) {
	g.guard.Lock()
	defer g.guard.Unlock()
	g.sequence++
	for _, row := range ended {
		g.counts[g.states[row].kind()]--
		g.states[row] = endingAt(g.sequence, g.states[row].kind())
	}
	for _, s := range x.states {
		g.counts[s.kind()]++
	}
	for row, fault := range faults {
		g.faults[int32(g.rows.length)+row] = fault
	}
	g.states = arena.Append(g.rows.arena, g.states, x.states...)
	g.rows.append(x.rows.vectors, x.rows.length)
	g.lanes.Extend()
	g.churn += len(ended) + x.rows.length
}

// addSegment indexes the rows that were added, together with those of the newest segments that are not much larger.
func (g *generation) addSegment(added []int32, from *indexing) error {
	const fewRows, ratio = 256, 8
	kept, size := len(g.segments), len(added)
	for ; kept > 1 && len(g.segments[kept-1].numbers) <= max(fewRows, ratio*size); kept-- {
		size += len(g.segments[kept-1].numbers)
	}
	s := &segment{copied: from.newRowset()}
	s.copied.arena = g.rows.arena.Like()
	s.numbers = arena.Make[int32](s.copied.arena, size)[:0]
	for _, merged := range g.segments[kept:] {
		for _, row := range merged.numbers {
			if g.states[row].isIn(g.sequence) {
				s.numbers = append(s.numbers, row)
			}
		}
	}
	earlier := int64(len(s.numbers))
	s.numbers = append(s.numbers, added...)
	x := &indexing{scanned: from.scanned, rows: s.copied, isBrief: true, locate: func(row int64) string {
		if row < earlier {
			return unplaced(row)
		}
		return from.locate(row - earlier)
	}}
	x.states = arena.Make[state](s.copied.arena, len(s.numbers))
	for n, row := range s.numbers {
		x.states[n] = g.states[row]
	}
	for some := range slices.Chunk(s.numbers, g.rows.stride()) {
		s.copied.append(g.rows.gather(some), len(some))
	}
	var err error
	if s.indexes, err = x.buildAll(); err != nil {
		return err
	}
	g.segments = g.segments[:kept:kept] // which snapshots share
	if len(s.numbers) > 0 {
		g.segments = append(g.segments, s)
	}
	return nil
}
