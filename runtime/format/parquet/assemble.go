package parquet

import (
	"fmt"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/format/internal/columnar"
	"github.com/lookupgen/lookupgen/runtime/format/internal/hybrid"
	"github.com/lookupgen/lookupgen/runtime/internal/convert"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// assembler builds vectors from the column chunks of one row group. It implements columnar.Source.
//
// Each entry of a leaf has two levels. An entry is a row of a vector if it
// repeats no deeper than the innermost list around that vector, and is defined
// at least as far as that list's elements; those levels are the vector's slot.
type assembler struct {
	*view
	group     int         // negative to check the columns and read nothing
	durations map[int]int // digits of a second, by leaf
	// bytes is the size of the chunks that are read.
	bytes   int64
	readers []*chunkReader
	// flat has the loaders of the declared columns that are leaves at the top of the file.
	flat []*leafLoader
	// parts belongs to the column that is being built.
	parts *columnar.Parts
}

// part is a loader, and a leaf under it whose levels describe the vectors above.
type part struct {
	load  columnar.Loader
	first *chunkReader
}

func (a *assembler) at(path []int) *node {
	n := a.root
	for _, position := range path {
		n = n.children[position]
	}
	return n
}

func (a *assembler) Names(path []int) []string {
	n := a.at(path)
	if repeated, _ := n.asList(); len(path) > 0 && (repeated != nil || n.isRepeated()) {
		return nil
	}
	return n.names()
}

func (a *assembler) Loader(path []int, as *schema.Column, parts *columnar.Parts) (columnar.Loader, error) {
	a.parts = parts
	p, err := a.build(a.at(path), as, levels{}, false)
	return p.load, err
}

func (a *assembler) NullLoader(path []int, mismatch error) (columnar.Loader, error) {
	p, err := a.buildNulls(a.at(path), levels{}, mismatch)
	return p.load, err
}

func (a *assembler) release() {
	for _, reader := range a.readers {
		reader.release()
	}
}

func (a *assembler) build(n *node, as *schema.Column, slot levels, isEntry bool) (part, error) {
	repeated, element := n.asList()
	defined := n.def
	if n.rep > slot.rep { // Old writers store a list as a repeated field with no group around it.
		repeated, element, defined = n, n, n.def-1
	} else if isEntry {
		repeated = nil
	}
	switch kind := as.Type.Kind; {
	case repeated != nil && (kind == schema.List || kind == schema.Map):
		inner, err := a.build(element, columnar.Element(as), repeated.levels, kind == schema.Map)
		return part{listLoader(inner, slot, defined, repeated.levels), inner.first}, err
	case repeated != nil:
		return a.buildNulls(n, slot, columnar.Mismatch(as, "a list or a map"))
	case len(n.children) > 0 && kind == schema.Struct:
		return a.buildStruct(n, as, slot, isEntry)
	case len(n.children) > 0 || !n.Type.Valid:
		return a.buildNulls(n, slot, columnar.Mismatch(as, "a struct"))
	}
	return a.buildLeaf(n, as, slot)
}

// eachEntry calls visit with the levels of each entry that the leaf last took.
func eachEntry(leaf *chunkReader, visit func(at levels)) {
	leaf.padDefs(leaf.taken)
	for i, def := range leaf.defs {
		at := levels{def: uint8(def)}
		if len(leaf.reps) > 0 {
			at.rep = uint8(leaf.reps[i])
		}
		visit(at)
	}
}

func (slot levels) holds(entry levels) bool { return entry.rep <= slot.rep && entry.def >= slot.def }

func listLoader(inner part, slot levels, defined uint8, elementSlot levels) columnar.Loader {
	var faults columnar.Faults
	return func(dst column.Vector, rows int, report convert.Report) error {
		list := dst.(column.ListVector)
		if err := inner.load(list.Child(), rows, faults.Add); err != nil {
			return err
		}
		elements, open, known := 0, false, false
		eachEntry(inner.first, func(entry levels) {
			if slot.holds(entry) {
				if open {
					list.EndAt(elements, known)
				}
				open, known = true, entry.def >= defined
			}
			if elementSlot.holds(entry) {
				elements++
			}
		})
		if open {
			list.EndAt(elements, known)
		}
		faults.ReportIn(list, report)
		return nil
	}
}

func (a *assembler) buildStruct(n *node, as *schema.Column, slot levels, isEntry bool) (part, error) {
	// A field that the file lacks has no loader. One of the guides tells which rows are NULL.
	fields := make([]part, len(as.Type.Fields))
	var guides []*chunkReader
	for i, field := range as.Type.Fields {
		position, err := a.parts.Find(as, i, n.names(), isEntry)
		if err == nil && position >= 0 {
			fields[i], err = a.build(n.children[position], columnar.Part(as, field.Name, field.Type), slot, false)
			guides = append(guides, fields[i].first)
		}
		if err != nil {
			return part{}, err
		}
	}
	if guides != nil {
		return part{structLoader(fields, guides[0], slot, n.def), guides[0]}, nil
	}
	guide, err := a.openLevels(n)
	load := structLoader(fields, guide, slot, n.def)
	return part{first: guide, load: func(dst column.Vector, rows int, report convert.Report) error {
		if err := guide.next(rows); err != nil {
			return err
		}
		return load(dst, rows, report)
	}}, err
}

func structLoader(fields []part, guide *chunkReader, slot levels, defined uint8) columnar.Loader {
	return func(dst column.Vector, rows int, report convert.Report) error {
		record := dst.(column.StructVector)
		vectors := record.Vectors()
		for i, field := range fields {
			if field.load == nil {
				continue
			}
			if err := field.load(vectors[i], rows, report); err != nil {
				return err
			}
		}
		eachEntry(guide, func(entry levels) {
			if slot.holds(entry) {
				if entry.def < defined {
					record.NullMask().SetNull(record.Len())
				}
				record.Extend(1)
			}
		})
		for i, field := range fields {
			if field.load == nil {
				columnar.AppendNulls(vectors[i], record.Len())
			}
			if vectors[i].Len() != record.Len() {
				return damaged("the fields of a struct differ in length")
			}
		}
		return nil
	}
}

func (a *assembler) buildLeaf(n *node, as *schema.Column, slot levels) (part, error) {
	stored, known := n.stored(as.Type)
	if digits, isDuration := a.durations[n.leaf]; isDuration && stored.Kind == schema.Int64 &&
		as.Type.Kind == schema.Duration {
		stored = schema.Type{Kind: schema.Duration, Precision: digits}
	}
	if !known {
		return a.buildNulls(n, slot, columnar.Mismatch(as, fmt.Sprint(n.Type.V, " ", n.logical())))
	}
	converter, err := convert.New(stored, *as)
	if err != nil {
		return a.buildNulls(n, slot, err)
	}
	reader, err := a.open(n, stored)
	leaf := &leafLoader{chunkReader: reader, as: as, slot: slot, converter: converter, calendar: a.calendarOf(n)}
	if len(n.path) == 1 && n.rep == 0 && a.group >= 0 {
		a.flat = append(a.flat, leaf)
	}
	return part{leaf.load, reader}, err
}

// open returns the reader of a leaf's chunk, which is nil if nothing is to be read.
func (a *assembler) open(n *node, stored schema.Type) (*chunkReader, error) {
	if a.group < 0 {
		return nil, nil
	}
	file, chunk, err := a.chunk(a.group, n.leaf)
	if err != nil {
		return nil, err
	}
	if chunk.FilePath != "" {
		return nil, fmt.Errorf("column %q is kept in another file, %s", n.path[0], chunk.FilePath)
	}
	a.bytes += chunk.MetaData.TotalUncompressedSize
	reader := newChunkReader(file, &chunk.MetaData, n, stored)
	a.readers = append(a.readers, reader)
	return reader, nil
}

// openLevels opens the first leaf under a node, only for its levels.
func (a *assembler) openLevels(n *node) (*chunkReader, error) {
	leaves := n.leaves()
	if len(leaves) == 0 {
		return nil, damaged("a struct has no fields")
	}
	if _, isKnown := plainKinds[leaves[0].Type.V]; !isKnown && leaves[0].Type.V != meta.Int96 {
		return nil, damaged("a column has a type that Parquet lacks")
	}
	return a.open(leaves[0], leaves[0].physical())
}

type leafLoader struct {
	*chunkReader
	as        *schema.Column
	slot      levels
	converter *convert.Converter
	calendar  *hybrid.Calendar // nil unless the values are in a hybrid calendar
	spread    column.Vector
	rows      []int32
}

func (l *leafLoader) load(dst column.Vector, rows int, report convert.Report) error {
	if err := l.next(rows); err != nil {
		return err
	}
	values := l.dense
	if values.Len() < l.taken {
		values = l.withNulls()
	}
	fail := func(row int, err error) { report(row, fmt.Errorf("column %s: %w", l.as.Name, err)) }
	switch {
	case l.leaf.Type.V == meta.Int96:
		reportUnfit(values, fmt.Errorf("an INT96 timestamp has more digits or years than %s holds", l.stored), fail)
	case l.stored.Kind == schema.Duration && l.leaf.isInterval():
		reportUnfit(values, errUnfitInterval, fail)
	}
	if l.calendar != nil {
		l.calendar.Rebase(values, l.stored, hybrid.ToGregorian, fail)
	}
	l.converter.Move(dst, values, report)
	return nil
}

func reportUnfit(values column.Vector, err error, report convert.Report) {
	for row, ticks := range values.(*column.Fixed[int64]).Values {
		if ticks == unfit {
			report(row, err)
		}
	}
}

// withNulls returns the values that were taken, with a NULL for each row that has none.
func (l *leafLoader) withNulls() column.Vector {
	l.rows = l.rows[:0]
	var next int32
	for _, def := range l.defs {
		if def == int32(l.leaf.def) {
			l.rows, next = append(l.rows, next), next+1
		} else if def >= int32(l.slot.def) {
			l.rows = append(l.rows, -1)
		}
	}
	if l.spread == nil {
		l.spread = l.dense.New()
	}
	l.spread.Gather(l.dense, l.rows)
	return l.spread
}
