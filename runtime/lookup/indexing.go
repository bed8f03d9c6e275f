package lookup

import (
	"errors"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/arena"
	"github.com/lookupgen/lookupgen/runtime/internal/machine"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// builtIndex is an index of some rows. It does not change.
type builtIndex struct {
	keys   key.Index
	groups *groups // nil if no key repeats, and there are no bounds
	ranges *Ranges
	// rankings has one for each of the index's orders, unless groups is nil.
	rankings []*rankings
}

// indexing is some rows of a table that are being indexed. The indexes go where the rows are.
type indexing struct {
	*scanned
	rows *rowset
	// locate names the place where a row was read.
	locate func(row int64) string
	// states is nil unless some rows may be hidden. The table's key may then repeat, and only its index has those.
	states []state
	// isBrief is set if the indexes will soon be replaced.
	isBrief bool
	// scratch is for what the indexes do not keep.
	scratch *arena.Arena
}

func (x *indexing) buildAll() ([]builtIndex, error) {
	x.scratch = x.rows.arena.Like()
	defer x.scratch.Close()
	indexes := make([]builtIndex, len(x.indexes))
	for number := range indexes {
		if err := x.build(number, &indexes[number]); err != nil {
			return nil, err
		}
		for _, memory := range indexes[number].keys.Memory() {
			if x.rows.arena == nil {
				machine.ExpectRandomReads(memory)
			}
		}
	}
	return indexes, nil
}

// interleave speeds up the gathering of the rows, and of some more, if they are in memory.
func (x *indexing) interleave(spare int) *column.Lanes {
	var gathered []column.Vector
	for i, c := range x.Table().Read() {
		if c.Gathered && x.rows.arena == nil {
			gathered = append(gathered, x.rows.vectors[i])
		}
	}
	return column.Interleave(gathered, spare)
}

// encodeKeys returns each row's key in an index. Their memory is in an arena.
func (x *indexing) encodeKeys(number int, in *arena.Arena) (*key.Batch, error) {
	all := new(key.Batch)
	keys := all
	if in != nil {
		keys = new(key.Batch)
	}
	return all, x.rows.inBatches(func(columns column.Set, b *flow.Batch, first int) error {
		keys.Reset()
		keys.Grow(b.Len)
		x.indexes[number].encode(columns, b, keys)
		isLeftOut := func(row int) bool { return number > 0 && x.states != nil && x.states[first+row].kind() == hidden }
		for row := 0; row < b.Len && x.states != nil; row++ {
			if isLeftOut(row) {
				keys.Drop(row)
			}
		}
		for _, reject := range b.Tally.Rejects {
			at := x.locate(int64(first) + reject.Position)
			if isLeftOut(int(reject.Position)) {
				continue
			}
			keys.Drop(int(reject.Position))
			if x.bad.skips && at == unplaced(reject.Position) { // It was counted as it came.
				continue
			}
			if err := x.bad.skip(at, reject.Message); err != nil {
				return err
			}
		}
		if in != nil {
			all.AppendIn(in, keys)
		}
		return nil
	})
}

func (x *indexing) encodeBounds(number int) *Bounds {
	in, all := x.rows.arena, new(Bounds)
	bounds := all
	if in != nil {
		bounds = new(Bounds)
	}
	_ = x.rows.inBatches(func(columns column.Set, b *flow.Batch, _ int) error { // A bound that fails has no key.
		bounds.Reset()
		x.indexes[number].bounds(columns, b, bounds)
		if in != nil {
			all.First.AppendIn(in, &bounds.First)
			all.Second.AppendIn(in, &bounds.Second)
		}
		return nil
	})
	return all
}

func (x *indexing) build(number int, built *builtIndex) error {
	in := x.rows.arena
	keys, err := x.encodeKeys(number, in)
	if err != nil {
		return err
	}
	built.keys = key.Index{Arena: in, IsBrief: x.isBrief}
	firsts := built.keys.Build(keys, arena.Make[int32](x.scratch, x.rows.length))
	repeat := firstRepeat(firsts)
	switch {
	case x.indexes[number].bounds != nil:
		built.ranges = newRanges(firsts, x.encodeBounds(number), in)
		built.groups = &built.ranges.groups
	case repeat < 0:
	case number > 0 || x.keyColumns == nil || x.states != nil:
		built.groups = &groups{arena: in}
		built.groups.build(firsts, len(firsts))
	case x.duplicates == Fail:
		return errors.New(x.describeRepeat(int(firsts[repeat]), repeat) +
			"; set duplicates to first or last to keep one, or drop key to match them all")
	default:
		x.keep(x.survivors(firsts), nil)
		return x.build(number, built)
	}
	if built.groups != nil {
		for _, order := range x.indexes[number].orders {
			built.rankings = append(built.rankings, newRankings(x.rows.columns, built, order, in))
		}
	}
	return nil
}

// keep is that of the rows. It must come before any index is built, and rows must last as long as locate is used.
func (x *indexing) keep(rows []int32, sources map[int32][]int32) {
	x.rows.keep(rows, sources)
	locate := x.locate
	x.locate = func(row int64) string { return locate(int64(rows[row])) }
}

func firstRepeat(firsts []int32) int {
	for row, first := range firsts {
		if first >= 0 && int(first) != row {
			return row
		}
	}
	return -1
}

// survivors returns the one row of each key that stays, and the rows without a key.
func (x *indexing) survivors(firsts []int32) []int32 {
	chosen := arena.Append(x.scratch, nil, firsts...)
	for row, first := range firsts {
		if first >= 0 && x.duplicates == KeepLast {
			chosen[first] = int32(row)
		}
	}
	kept := arena.Make[int32](x.scratch, len(firsts))[:0]
	for row, first := range firsts {
		if first < 0 || chosen[first] == int32(row) {
			kept = append(kept, int32(row))
		}
	}
	return kept
}

func (x *indexing) describeRepeat(first, second int) string {
	return x.locate(int64(second)) + ": the key " + x.keyOf(x.rows.vectors, second) + " is a duplicate of " +
		x.locate(int64(first))
}

// keyOf spells the key of a row.
func (s *scanned) keyOf(vectors []column.Vector, row int) string {
	columns, ofKey := s.keyVectors(vectors)
	return text.RowJSON(columns, ofKey, row)
}

// keyVectors returns the columns of the key, and those of some vectors that are theirs.
func (s *scanned) keyVectors(vectors []column.Vector) (columns []*schema.Column, ofKey []column.Vector) {
	for i, c := range s.Table().Read() {
		if slices.Contains(s.keyColumns, c.Name) && c.Meta != schema.Absence {
			columns, ofKey = append(columns, c), append(ofKey, vectors[i])
		}
	}
	return columns, ofKey
}
