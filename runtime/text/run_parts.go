package text

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Parts is the scalars inside some consecutive values of a shallow nested column, a column for each field. The run
// notes where they are while it checks the values, which spares the decoder a second scan.
type Parts struct {
	owner *Cell
	// leaves has the cell of each field, or that of a list's element. spans has theirs for each element, and then those
	// of the members that no field wants. A struct that is no list's is one element.
	leaves []Cell
	spans  [][]span
	// cuts has one for each row of the run.
	cuts     []cut
	elements int

	// shown are the rows that the decoder has, and next is the field that it takes next.
	shown  []cut
	next   int
	column Column
	faults []partFault
}

// cut is which elements a row has. It counts only if the row's cell starts where it does.
type cut struct{ start, from, to int32 }

type partFault struct {
	element, field int
	err            error
}

// start makes the parts those of a cell, or if its type is not shallow, of none.
func (p *Parts) start(owner *Cell, rows int) {
	p.reset()
	p.owner = nil
	if !owner.typ.IsShallow() {
		return
	}
	p.owner = owner
	p.leaves = p.fields().cells
	p.cuts = column.Resize(p.cuts, rows)
	if len(p.spans) != len(p.leaves)+1 {
		p.spans = make([][]span, len(p.leaves)+1)
	}
}

func (p *Parts) reset() {
	clear(p.cuts)
	for _, spans := range p.spans {
		clear(spans[:p.elements])
	}
	p.elements = 0
}

// addElement adds one that has none of its fields so far, and returns p. It returns nil if there is no room.
func (p *Parts) addElement() *Parts {
	if p.elements == len(p.spans[0]) && !p.grow() {
		return nil
	}
	p.elements++
	return p
}

// mostPartSpans bounds the memory of a run's parts, since a span may be many times the size of its text.
const mostPartSpans = 1 << 18

func (p *Parts) grow() (hasGrown bool) {
	if p.elements*len(p.spans) > mostPartSpans/2 {
		return false
	}
	for i := range p.spans {
		p.spans[i] = append(p.spans[i], make([]span, p.elements+64)...)
	}
	return true
}

// The meanings of a gap, besides the field that the next scalar belongs to.
const (
	irregularGap = iota
	startsElement
	continuesElement
	endsValue
)

// The regular gaps of each shape of value, without their spaces. A colon stands for a key and its colon.
var (
	structGaps     = map[string]int{"{:": startsElement, ",:": continuesElement, "}": endsValue}
	listGaps       = map[string]int{"[": startsElement, ",": startsElement, "]": endsValue, "[]": endsValue}
	structListGaps = map[string]int{
		"[{:": startsElement, "},{:": startsElement, ",:": continuesElement, "}]": endsValue, "[]": endsValue,
	}
)

// interpret returns what a valid gap means after regular ones, and the field that follows it.
func (p *Parts) interpret(text string) (meaning, field int) {
	pieces := strings.Split(text, `"`)
	if len(pieces) == 3 {
		key := pieces[1]
		members := p.fields().object
		switch m := members.exact[key]; {
		case strings.Contains(key, `\`) || m == nil && members.folded[schema.Fold(key)] != nil:
			return irregularGap, 0
		case m == nil:
			field = len(p.leaves)
		default:
			field = m.cells[0].position
		}
		text = pieces[0] + pieces[2]
	}
	regular := structListGaps
	if p.owner.typ.Kind == schema.Struct {
		regular = structGaps
	} else if !p.isOfStructs() {
		regular = listGaps
	}
	return regular[strings.ReplaceAll(text, " ", "")], field
}

func (p *Parts) isOfStructs() bool {
	return p.owner.typ.Kind == schema.Struct || p.owner.inner.cells[0].typ.Kind == schema.Struct
}

// fields returns the cells of the scalars.
func (p *Parts) fields() *Fields {
	if p.owner.typ.Kind == schema.List && p.isOfStructs() {
		return p.owner.inner.cells[0].inner
	}
	return p.owner.inner
}

// Nested yields the rows of a nested column in order: either the parts of several, or the cell of one.
func (c *Column) Nested(yield func(*Parts, *Cell) bool) {
	p := &c.run.parts[c.cell.position]
	for row := 0; row < len(c.spans); {
		end := p.endOfCut(c.spans, row)
		if end == row {
			if !yield(nil, c.at(row)) {
				return
			}
			c.settle(row)
			row++
			continue
		}
		p.shown, p.next, p.column.run = p.cuts[row:end], 0, c.run
		if !yield(p, nil) {
			return
		}
		p.settle(row)
		row = end
	}
}

// endOfCut returns the end of the rows from one on that have been cut, and whose elements adjoin.
func (p *Parts) endOfCut(spans []span, first int) (end int) {
	if p.owner == nil {
		return first
	}
	for end = first; end < len(spans); end++ {
		s, own := spans[end], p.cuts[end]
		if s.shape != jsonNested || s.place != inBlock || s.from != own.start ||
			end > first && own.from != p.cuts[end-1].to {
			break
		}
	}
	return end
}

// Len returns how many elements the rows have.
func (p *Parts) Len() int { return int(p.shown[len(p.shown)-1].to - p.shown[0].from) }

// Column returns the next field of the elements.
func (p *Parts) Column() *Column {
	c, first := &p.column, int(p.shown[0].from)
	*c = Column{run: c.run, cell: &p.leaves[p.next], spans: p.spans[p.next][first:][:p.Len()], parts: p}
	p.next++
	return c.prepare()
}

// AppendEnds appends to the ends of a list those of the rows, whose elements have just brought its own to a length.
func (p *Parts) AppendEnds(ends []int, length int) []int {
	shift := length - int(p.shown[len(p.shown)-1].to)
	for _, row := range p.shown {
		ends = append(ends, int(row.to)+shift)
	}
	return ends
}

// settle rejects the shown rows that have a fault, each for the one that comes first in it. They start at a row of the
// run.
func (p *Parts) settle(first int) {
	if p.isOfStructs() {
		p.fields().objects += int64(p.Len())
	}
	slices.SortFunc(p.faults, func(a, b partFault) int { return cmp.Or(a.element-b.element, a.field-b.field) })
	row := 0
	for _, fault := range p.faults {
		for int(p.shown[row].to-p.shown[0].from) <= fault.element {
			row++
		}
		p.column.run.reject(first+row, fault.err)
	}
	p.faults = p.faults[:0]
}
