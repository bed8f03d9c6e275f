package text

import (
	"slices"
	"unsafe"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/marks"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Run is the cells of some consecutive records of a block, which a generated decoder reads a column at a time.
//
// Regular records are cut straight into it, by CutJSON or CutCSV. Any other is cut into the cells of a Row, and added
// by Keep.
type Run struct {
	row  *Row
	text string
	// spans has room for size rows of each column in turn.
	spans     []span
	size, len int
	// copied has the text of the spans that are not in the block.
	copied []byte
	reject func(row int, err error)
	column Column
	next   int

	stops, nonDigits marks.Marks
	isMarked         bool
	leads            leads
	gaps             gaps
	// parts has one for each column.
	parts []Parts
}

// span is where a cell's text is. With a fifth field the compiler would not keep one in registers.
type span struct {
	from, to int32
	shape    shape
	place    place
}

type place uint8

const (
	inBlock place = iota
	// plain is text that needs no more than parsing. It is in the block, without any quotes, and slack bytes follow it.
	plain
	copied
)

// slack is how many bytes at a block's end are left to a Row, so that the loops over a run may read past a cell without
// a check.
const slack = 256

// Start prepares the run for a block. row describes the block's records. reject is called for each row that cannot be
// read.
func (r *Run) Start(row *Row, block string, reject func(row int, err error)) {
	const spansInCache, fewestRows, mostRows = 8192, 16, 512
	r.row, r.text, r.reject, r.isMarked = row, block, reject, false
	r.size = min(max(spansInCache/max(len(row.cells), 1), fewestRows), mostRows)
	r.spans = column.Resize(r.spans, r.size*(len(row.cells)+1)) // the last column takes the fields that no other does
	if len(r.parts) != len(row.cells) {
		r.parts = make([]Parts, len(row.cells))
	}
	for i := range r.parts {
		r.parts[i].start(&row.cells[i], r.size)
	}
}

// Reset empties the run.
func (r *Run) Reset() {
	clear(r.spans)
	for i := range r.parts {
		r.parts[i].reset()
	}
	r.len, r.next, r.copied = 0, 0, r.copied[:0]
}

// Len returns the number of its records.
func (r *Run) Len() int { return r.len }

// Room returns how many more records the run can take.
func (r *Run) Room() int { return r.size - r.len }

// Keep adds the record that is in the row's cells.
func (r *Run) Keep() {
	for i := range r.row.cells {
		c, s := &r.row.cells[i], span{shape: r.row.cells[i].shape}
		from, to, found := c.Span(r.text)
		switch {
		case !found:
		case from < 0 || to > len(r.text)-slack || c.text == "":
			s.from, s.place = int32(len(r.copied)), copied
			r.copied = append(r.copied, c.text...)
			s.to = int32(len(r.copied))
		default:
			s = spanOf(from, to, c.shape)
		}
		r.spans[i*r.size+r.len] = s
	}
	r.len++
}

func spanOf(from, to int, found shape) span {
	switch found {
	case jsonString:
		return span{int32(from + 1), int32(to - 1), found, plain}
	case bare, quoted, jsonLiteral:
		return span{int32(from), int32(to), found, plain}
	}
	return span{int32(from), int32(to), found, inBlock}
}

// Column is the cells of one column of a run.
type Column struct {
	run   *Run
	cell  *Cell
	spans []span
	block unsafe.Pointer
	// parts is nil unless its rows are the elements of a nested column.
	parts *Parts
}

// Column returns the run's next column.
func (r *Run) Column() *Column {
	c := &r.column
	*c = Column{run: r, cell: &r.row.cells[r.next], spans: r.spans[r.next*r.size:][:r.len]}
	r.next++
	return c.prepare()
}

// prepare leaves to the cell whatever a setting may read in another way. It returns c.
func (c *Column) prepare() *Column {
	r := c.run
	c.block = blockOf(r.text)
	for row := 0; row < len(c.spans) && !c.cell.verbatim; row++ {
		if s := &c.spans[row]; s.place == plain &&
			(c.cell.format != "" || c.cell.zone != nil || !r.row.marks.isUsual() && c.cell.typ.IsNumber() ||
				slices.Contains(c.cell.nulls, r.text[s.from:s.to])) {
			*s = s.whole()
		}
	}
	return c
}

// whole returns the span with any quotes of JSON, as a Cell has them.
func (s span) whole() span {
	if s.place == plain && s.shape == jsonString {
		s.from, s.to = s.from-1, s.to+1
	}
	s.place &^= plain
	return s
}

// Cells yields the cell of each row.
func (c *Column) Cells(yield func(*Cell) bool) {
	for row := range c.spans {
		if !yield(c.at(row)) {
			return
		}
		c.settle(row)
	}
}

// at returns the cell of a row. Call settle after reading the cell.
func (c *Column) at(row int) *Cell {
	s, text := c.spans[row].whole(), c.run.text
	if s.place == copied {
		text = value.View(c.run.copied)
	}
	c.run.row.Begin()
	c.cell.text, c.cell.shape = text[s.from:s.to], s.shape
	return c.cell
}

func (c *Column) settle(row int) {
	switch err := c.run.row.err; {
	case err == nil:
	case c.parts != nil:
		c.parts.faults = append(c.parts.faults, partFault{row, c.cell.position, err})
	default:
		c.run.reject(row, err)
	}
}

func blockOf(text string) unsafe.Pointer { return unsafe.Pointer(unsafe.StringData(text)) }

// load returns the eight bytes at a position of a block.
func load(block unsafe.Pointer, at int) uint64 { return *(*uint64)(unsafe.Add(block, at)) }

// peek returns the byte at a position of a block.
func peek(block unsafe.Pointer, at int) byte { return *(*byte)(unsafe.Add(block, at)) }
