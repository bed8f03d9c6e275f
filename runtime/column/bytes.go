package column

import (
	"github.com/lookupgen/lookupgen/runtime/internal/machine"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Bytes is a vector of strings or byte strings, in one of two forms. Flat, row i
// is Data from Ends[i-1] up to Ends[i]. With a Dict, it is row Codes[i] of that.
// A Dict is flat, never empty and never changed, so vectors share it freely.
type Bytes struct {
	Nulls
	Data  []byte
	Ends  []int
	Dict  *Bytes
	Codes []int32
	lane  lane
}

// At returns the value of a row. It is valid until the vector changes.
func (v *Bytes) At(row int) string {
	if v.Dict != nil {
		v, row = v.Dict, int(v.Codes[row])
	}
	return value.View(v.Data[start(v.Ends, row):v.Ends[row]])
}

// WithRest is At for a loop that reads a constant size, and so needs no branch on the length. The result's
// capacity is the memory that follows the value, which may be read but means nothing.
func (v *Bytes) WithRest(row int) []byte {
	if v.Dict != nil {
		v, row = v.Dict, int(v.Codes[row])
	}
	return v.Data[StartOf(v.Ends, row):v.Ends[row]]
}

// StartOf returns where a row starts, which must exist. It has no branch on the row, as codes follow no pattern.
func StartOf(ends []int, row int) int {
	isLater := -row >> 63
	return ends[row+isLater] & isLater
}

// start is StartOf for any row up to the one after the last.
func start(ends []int, row int) int {
	if row == 0 {
		return 0
	}
	return ends[row-1]
}

// Append adds a value to a flat vector.
func (v *Bytes) Append(s string) {
	v.Data = append(v.Data, s...)
	v.Ends = append(v.Ends, len(v.Data))
}

// Extend adds a value to a flat vector. grown is its Data with that value appended.
func (v *Bytes) Extend(grown []byte) { v.Data, v.Ends = grown, append(v.Ends, len(grown)) }

// Put adds a value to a flat vector, or NULL if it is not known.
func (v *Bytes) Put(s string, known bool) {
	if !known {
		v.SetNull(len(v.Ends))
		s = ""
	}
	v.Append(s)
}

// AppendAll copies every row of src.
func (v *Bytes) AppendAll(src *Bytes) { v.AppendRange(src, 0, src.Len()) }

// Len implements Vector.
func (v *Bytes) Len() int { return len(v.Ends) + len(v.Codes) }

// Size implements Vector.
func (v *Bytes) Size(from, to int) int {
	const offsetSize = 4
	size := (to - from) * offsetSize
	if v.Dict == nil {
		return size + start(v.Ends, to) - start(v.Ends, from)
	}
	ends := v.Dict.Ends
	for _, code := range v.Codes[from:to] {
		size += lengthOf(ends, int(code))
	}
	for row := range v.Between(from, to) {
		size -= lengthOf(ends, int(v.Codes[row]))
	}
	return size
}

func lengthOf(ends []int, row int) int { return ends[row] - StartOf(ends, row) }

// Reset implements Vector.
func (v *Bytes) Reset() {
	v.clear()
	v.Data, v.Ends, v.Dict, v.Codes = v.Data[:0], v.Ends[:0], nil, v.Codes[:0]
}

// reserve implements Vector.
func (v *Bytes) reserve(parts []Vector) {
	size, rows := 0, 0
	for _, part := range parts {
		size, rows = size+len(part.(*Bytes).Data), rows+len(part.(*Bytes).Ends)
	}
	v.Data, v.Ends = Grow(v.Data, size), Grow(v.Ends, rows)
}

// AppendNull implements Vector.
func (v *Bytes) AppendNull() {
	if v.Dict == nil {
		v.Put("", false)
		return
	}
	v.SetNull(len(v.Codes))
	v.Codes = append(v.Codes, 0)
}

// AppendRange implements Vector. Codes stay codes while every row has one dictionary.
func (v *Bytes) AppendRange(src Vector, from, to int) {
	source := src.(*Bytes)
	if from == to {
		return
	}
	if v.Len() == 0 {
		v.Dict = source.Dict
	} else if v.Dict != source.Dict {
		v.Flatten()
	}
	v.copyRange(v.Len(), &source.Nulls, from, to)
	switch {
	case v.Dict != nil:
		v.Codes = appendAll(v.Codes, source.Codes[from:to])
	case source.Dict != nil:
		v.appendDecoded(source, from, to)
	default:
		first := start(source.Ends, from)
		v.Data = appendAll(v.Data, source.Data[first:source.Ends[to-1]])
		v.Ends = appendShifted(v.Ends, source.Ends[from:to], len(v.Data)-source.Ends[to-1])
	}
}

func appendShifted(ends, more []int, by int) []int {
	if by == 0 {
		return appendAll(ends, more)
	}
	ends = Grow(ends, len(more))
	added := ends[len(ends):][:len(more)]
	for i, end := range more {
		added[i] = end + by
	}
	return ends[:len(ends)+len(more)]
}

func (v *Bytes) appendDecoded(src *Bytes, from, to int) {
	for row := from; row < to; row++ {
		if src.IsNull(row) {
			v.Append("")
		} else {
			v.Append(src.At(row))
		}
	}
}

// Flatten gives up the dictionary, if there is one.
func (v *Bytes) Flatten() {
	if v.Dict != nil {
		coded := *v
		v.Dict, v.Codes = nil, v.Codes[:0]
		v.appendDecoded(&coded, 0, len(coded.Codes))
	}
}

// Gather implements Vector.
func (v *Bytes) Gather(src Vector, rows []int32) {
	source := src.(*Bytes)
	v.Reset()
	v.gather(&source.Nulls, rows)
	switch {
	case source.Dict != nil:
		v.Dict, v.Codes = source.Dict, gatherCodes(v.Codes, source, rows, &v.Nulls)
	case source.lane.data != nil:
		v.gatherStrings(source.lane, rows)
	case source.Len() == 0:
		v.Ends = Resize(v.Ends, len(rows))
		clear(v.Ends)
	default:
		v.gatherFlat(source, rows)
	}
}

// gatherFlat finds every length before it copies a byte. Neither loop then waits
// for the other's cache misses.
func (v *Bytes) gatherFlat(src *Bytes, rows []int32) {
	ends, starts, size := Resize(v.Ends, len(rows)), Resize(v.Codes, len(rows)), 0
	ahead := machine.AheadIn(src.Ends, rows)
	for i, row := range rows {
		ahead.Of(i)
		at := int(row &^ (row >> 31))
		first := StartOf(src.Ends, at)
		size += (src.Ends[at] - first) &^ int(row>>31)
		ends[i], starts[i] = size, int32(first)
	}
	ahead, v.Codes = machine.AheadIn(src.Data, starts), starts[:0]
	const short = 32
	data := Resize(v.Data, size+short)
	done := 0
	for i, row := range rows {
		ahead.Of(i)
		n := ends[i] - done
		first := src.Ends[row&^(row>>31)] - n
		if n <= short && first+short <= len(src.Data) {
			// A move of constant size needs no call; the next row overwrites the excess.
			moved := [short]byte(src.Data[first:])
			*(*[short]byte)(data[done:]) = moved
		} else {
			copy(data[done:], src.Data[first:first+n])
		}
		done += n
	}
	v.Data, v.Ends = data[:size], ends
}

// Swap implements Vector.
func (v *Bytes) Swap(other Vector) { swap(v, other.(*Bytes)) }

// New implements Vector.
func (*Bytes) New() Vector { return new(Bytes) }
