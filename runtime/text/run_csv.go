package text

import (
	"unsafe"

	"math/bits"

	"github.com/lookupgen/lookupgen/runtime/internal/marks"
)

// FieldMap is how the records of a CSV file map to cells.
type FieldMap struct {
	Separator byte
	// Cells has, for each field, the two cells that receive it, which may be the same cell. A field that no cell
	// receives goes to the position after the last cell.
	Cells [][2]int
	// Header is the header's text. A record that repeats it is not a row.
	Header string
}

// byteOrderMark starts the header of another file that was appended.
const byteOrderMark = "\ufeff"

// CutCSV is CutJSON for CSV. A regular record is one line that has every field and some value, and quotes only around
// whole fields.
func (r *Run) CutCSV(from, most int, f *FieldMap) (rows, end int) {
	class := marks.Class{One: f.Separator, Other: '"', First: '\n', More: '\r' - '\n'}
	if !r.isMarked {
		r.isMarked = true
		r.stops.Find(r.text, class)
	}
	block, last := unsafe.Pointer(unsafe.StringData(r.text)), len(r.text)-2*slack
	for end = from; rows < most; rows, end = rows+1, from {
		spans, hasValue, to, ahead, base := r.spans[r.len:], false, 0, uint64(0), 0
		for field, cells := range f.Cells {
			if from > last {
				return rows, end
			}
			// Taking marks off a word, and not loading them for each field, keeps a field from waiting for the one
			// before.
			if ahead == 0 {
				ahead, base = r.stops.From(from), from
			}
			to, ahead = base+bits.TrailingZeros64(ahead|1<<marks.Reach), ahead&(ahead-1)
			s := span{int32(from), int32(to), bare, plain}
			if to == from {
				s.shape, s.place = null, inBlock
			}
			if next := peek(block, to); next != f.Separator && next != '\n' {
				if s, to = r.cutField(from, class); to < 0 {
					return rows, end
				}
				ahead = 0
			}
			if (peek(block, to) == f.Separator) != (field < len(f.Cells)-1) {
				return rows, end
			}
			hasValue = hasValue || to > from && peek(block, from) > ' '
			spans[cells[0]*r.size], spans[cells[1]*r.size], from = s, s, to+1
		}
		if peek(block, to) == '\r' && peek(block, from) == '\n' {
			from++
		}
		if !hasValue || r.text[end:to] == f.Header || peek(block, end) == byteOrderMark[0] {
			return rows, end
		}
		r.len++
	}
	return rows, end
}

// cutField cuts a field that is long or quoted, or is the last before a carriage return. It returns where that ends, or
// -1 if it is not regular.
func (r *Run) cutField(from int, class marks.Class) (s span, end int) {
	last, isQuoted := len(r.text)-2*slack, r.text[from] == '"'
	end = from
	if isQuoted {
		end++
	}
	for end = r.stops.Near(end); end < last && (!class.Has(r.text[end]) || isQuoted && r.text[end] == class.One); {
		end = r.stops.Near(end + 1)
	}
	switch {
	case isQuoted && r.text[end] == '"':
		s, end = spanOf(from+1, end, quoted), end+1
	case isQuoted:
		return s, -1
	case end == from:
		s = spanOf(from, end, null)
	default:
		s = spanOf(from, end, bare)
	}
	if next := r.text[end]; next != class.One && next != '\n' && next != '\r' {
		return s, -1
	}
	return s, end
}
