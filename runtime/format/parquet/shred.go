package parquet

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/rle"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// shredded is a vector's values for one leaf, and the levels that place them.
type shredded struct {
	values  column.Vector
	rows    []int32 // the rows of values that the page holds; nil for all
	entries int
	// absent counts the entries without a value, if values has only the others. rows is then nil.
	absent int
	levels []byte // encoded, as a page starts
	// tableRows counts the rows that the entries belong to. It is set only for a copy.
	tableRows int

	buffer []int32
	nulls  []uint64 // what rows and levels were made from, if the column is flat
}

// count returns the number of entries that have a value.
func (s *shredded) count() int {
	if s.rows != nil {
		return len(s.rows)
	}
	return s.entries - s.absent
}

// hasLevelsOf reports whether the previous column's levels serve this column too. The columns of a left join have the
// same NULLs.
func (s *shredded) hasLevelsOf(l *leaf, v column.Vector) bool {
	return len(l.steps) == 0 && l.def > 0 && len(s.nulls) > 0 && s.entries == v.Len() &&
		slices.Equal(s.nulls, v.NullMask().Words)
}

func (s *shredded) shred(l *leaf, v column.Vector) error {
	nulls := v.NullMask().Words
	s.values, s.absent = v, 0
	if s.hasLevelsOf(l, v) {
		return nil
	}
	s.rows, s.entries, s.levels, s.nulls = nil, v.Len(), s.levels[:0], s.nulls[:0]
	switch {
	case len(l.steps) > 0:
		return s.shredNested(l)
	case l.def > 0:
		s.shredFlat()
		s.nulls = append(s.nulls, nulls...)
	}
	return nil
}

// shredFlat needs no level encoder: the levels are one repeated run, or the validity bitmap as a bit-packed run.
func (s *shredded) shredFlat() {
	nulls := s.values.NullMask()
	s.levels = append(s.levels, 0, 0, 0, 0)
	if !nulls.Any() {
		s.levels = append(binary.AppendUvarint(s.levels, uint64(s.entries)<<1), 1)
	} else {
		size := (s.entries + 7) / 8
		s.levels = binary.AppendUvarint(s.levels, uint64(size)<<1|1)
		end := len(s.levels) + size
		rows, n := column.Resize(s.buffer, s.entries), 0
		for first := 0; first < s.entries; first += 64 {
			valid := ^uint64(0) >> max(first+64-s.entries, 0)
			if first/64 < len(nulls.Words) {
				valid &^= nulls.Words[first/64]
			}
			s.levels = binary.LittleEndian.AppendUint64(s.levels, valid)
			for ; valid != 0; valid &= valid - 1 {
				rows[n], n = int32(first+bits.TrailingZeros64(valid)), n+1
			}
		}
		s.levels, s.rows, s.buffer = s.levels[:end], rows[:n], rows
	}
	binary.LittleEndian.PutUint32(s.levels, uint32(len(s.levels)-4))
}

// entry is a row of the vector being walked, or -1 once a NULL or an empty list has ended its way down.
type entry struct {
	row int
	levels
}

// walk returns a leaf's entries for a vector of its column, and the vector that they are rows of.
func walk(l *leaf, values column.Vector) ([]entry, column.Vector) {
	entries := make([]entry, values.Len())
	for row := range entries {
		entries[row].row = row
	}
	t, required, depth := l.root.Type, l.root.NotNull, uint8(0)
	for _, step := range l.steps {
		define(entries, values, required)
		if list, isList := values.(column.ListVector); isList {
			depth++
			entries, values = expand(entries, list, depth), list.Child()
		}
		if t.Kind != schema.List {
			values = values.(column.Set).Vectors()[step]
		}
		t, required = t.Fields[step].Type, t.Kind == schema.Map && step == 0
	}
	define(entries, values, required)
	return entries, values
}

func (s *shredded) shredNested(l *leaf) (err error) {
	if s.shredFull(l) {
		return nil
	}
	var entries []entry
	entries, s.values = walk(l, s.values)
	reps, defs := make([]uint8, len(entries)), make([]uint8, len(entries))
	s.rows, s.entries = make([]int32, 0, len(entries)), len(entries)
	for i, e := range entries {
		reps[i], defs[i] = e.rep, e.def
		if e.row >= 0 {
			s.rows = append(s.rows, int32(e.row))
		}
	}
	if s.levels, err = appendLevels(s.levels, reps, l.rep); err == nil {
		s.levels, err = appendLevels(s.levels, defs, l.def)
	}
	return err
}

// shredFull is the quick way for a leaf in at most one list, if nothing on the way to it is NULL or empty. Every value
// is then an entry at the leaf's own level, and the repetition levels are a bitmap. It reports false for any other.
func (s *shredded) shredFull(l *leaf) bool {
	values, t := s.values, l.root.Type
	var list column.ListVector
	for _, step := range l.steps {
		if values.NullMask().Any() || l.rep > 1 {
			return false
		}
		if t.Kind != schema.Struct {
			list = values.(column.ListVector)
			values = list.Child()
		}
		if t.Kind != schema.List {
			values = values.(column.Set).Vectors()[step]
		}
		t = t.Fields[step].Type
	}
	if values.NullMask().Any() || list != nil && !s.appendRepetitions(list) {
		return false
	}
	s.values, s.entries = values, values.Len()
	if l.def > 0 {
		run := append(binary.AppendUvarint(nil, uint64(s.entries)<<1), l.def)
		s.levels = append(binary.LittleEndian.AppendUint32(s.levels, uint32(len(run))), run...)
	}
	return true
}

// appendRepetitions starts the levels with a bit for each element, which is clear for the first of its list. It reports
// false if a list is empty.
func (s *shredded) appendRepetitions(list column.ListVector) bool {
	size := (list.Child().Len() + 7) / 8
	header := binary.AppendUvarint(nil, uint64(size)<<1|1)
	levels := append(binary.LittleEndian.AppendUint32(s.levels, uint32(len(header)+size)), header...)
	levels = slices.Grow(levels, size)[:len(levels)+size]
	bitmap := levels[len(levels)-size:]
	fill(bitmap, 0xFF)
	for row := range list.Len() {
		from, to := list.Span(row)
		if from == to {
			return false
		}
		bitmap[from/8] &^= 1 << (from % 8)
	}
	s.levels = levels
	return true
}

func define(entries []entry, v column.Vector, required bool) {
	nulls := v.NullMask()
	for i := range entries {
		switch row := entries[i].row; {
		case row < 0 || required:
		case nulls.IsNull(row):
			entries[i].row = -1
		default:
			entries[i].def++
		}
	}
}

func expand(entries []entry, list column.ListVector, depth uint8) []entry {
	expanded := make([]entry, 0, len(entries)+list.Child().Len())
	for _, e := range entries {
		from, to := 0, 0
		if e.row >= 0 {
			from, to = list.Span(e.row)
		}
		if from == to {
			expanded = append(expanded, entry{-1, e.levels})
		}
		for ; from < to; from, e.rep = from+1, depth {
			expanded = append(expanded, entry{from, levels{def: e.def + 1, rep: e.rep}})
		}
	}
	return expanded
}

func appendLevels(dst []byte, levels []uint8, greatest uint8) ([]byte, error) {
	if greatest == 0 {
		return dst, nil
	}
	encoded, err := (&rle.Encoding{BitWidth: bits.Len8(greatest)}).EncodeLevels(nil, levels)
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(encoded))), encoded...), err
}
