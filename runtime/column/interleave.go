package column

import (
	"math/bits"
	"unsafe"

	"github.com/lookupgen/lookupgen/runtime/internal/machine"
)

// Gathering from a large table costs a cache miss for each column of each row.
// Interleave keeps a second copy of the columns with each row's values side by
// side, so that the first column's miss serves them all.

// lane is where a vector's values are in such a copy.
type lane struct {
	data   []byte // starts at the first row's value
	stride int
	width  int
}

// A string has a lane if none is longer than longestInLane: its bytes follow its length, in one byte.
const longestInLane = 31

// laned is a vector that may have a lane.
type laned interface {
	Vector
	// laneWidth returns the width that the rows from one on need, or 0 if they cannot have a lane.
	laneWidth(from int) int
	// fillLane fills the rows in [from, to). adoptLane is called after the last fillLane.
	fillLane(l lane, from, to int)
	adoptLane(l lane)
}

// Lanes is such a copy of some vectors.
type Lanes struct {
	byVector map[laned]lane
	// rows is how many it has, and capacity how many fit.
	rows, capacity int
}

// Interleave speeds up Gather from vectors of one length. They must not change afterwards, unless spare is more than 0
// and Extend is called after each append. It returns nil if they are too small to gain by a copy.
func Interleave(vectors []Vector, spare int) *Lanes {
	const cachedBytes, cacheLine = 4 << 20, 64
	widths, stride := make([]int, len(vectors)), 0
	for i, v := range vectors {
		if strings, ok := v.(*Bytes); ok && spare > 0 { // An append would end its dictionary.
			strings.Flatten()
		}
		if v, ok := v.(laned); ok {
			widths[i] = v.laneWidth(0)
			stride += widths[i]
		}
	}
	if len(vectors) == 0 || stride*vectors[0].Len() < cachedBytes {
		return nil
	}
	if stride < cacheLine { // so that no row lies across two lines
		stride = 1 << bits.Len(uint(stride-1))
	}
	all := &Lanes{byVector: map[laned]lane{}, rows: vectors[0].Len(), capacity: vectors[0].Len() + spare}
	// The slack lets the last string be read at the full width.
	data, offset := make([]byte, stride*all.capacity+longestInLane+1), 0
	for i, v := range vectors {
		if widths[i] > 0 {
			all.byVector[v.(laned)] = lane{data[offset:], stride, widths[i]}
			offset += widths[i]
		}
	}
	machine.ExpectRandomReads(data)
	// A stretch stays in the cache while each column is written to it.
	machine.InStretches(all.rows, max(256<<10/stride, 1), func(from, to int) {
		for v, l := range all.byVector {
			v.fillLane(l, from, to)
		}
	})
	for v, l := range all.byVector {
		v.adoptLane(l)
	}
	return all
}

// Extend copies the rows that have been appended. A vector whose new rows do not fit gives up its lane. The Lanes may
// be nil.
func (all *Lanes) Extend() {
	if all == nil {
		return
	}
	from := all.rows
	for v, l := range all.byVector {
		all.rows = v.Len()
		if width := v.laneWidth(from); all.rows > all.capacity || width == 0 || width > l.width {
			v.adoptLane(lane{})
			delete(all.byVector, v)
		} else {
			v.fillLane(l, from, all.rows)
		}
	}
}

func (v *Fixed[T]) adoptLane(l lane) { v.lane = l }

func (v *Bytes) adoptLane(l lane) { v.lane = l }

func (v *Fixed[T]) laneWidth(int) int { return v.Size(0, 1) }

func (v *Fixed[T]) fillLane(l lane, from, to int) {
	for row := from; row < to; row++ {
		*inLane[T](l, int32(row)) = v.Values[row]
	}
}

// inLane returns a row's place, or for a negative row, the first row's.
func inLane[T any](l lane, row int32) *T {
	return (*T)(unsafe.Pointer(&l.data[int(row&^(row>>31))*l.stride]))
}

func (l lane) ahead(rows []int32) machine.Ahead {
	return machine.AheadInRows(unsafe.Pointer(&l.data[0]), l.stride, len(l.data)/l.stride, rows)
}

func gatherLane[T any](dst []T, l lane, rows []int32) {
	ahead := l.ahead(rows)
	for i, row := range rows {
		ahead.Of(i)
		dst[i] = *inLane[T](l, row)
	}
}

func (v *Bytes) laneWidth(from int) int {
	if v.Dict != nil { // a narrow row may halve the copy
		return [...]int{1, 1, 2, 4, 4}[(bits.Len(uint(v.Dict.Len()-1))+7)/8]
	}
	longest := 0
	for row := from; row < len(v.Ends); row++ {
		longest = max(longest, v.Ends[row]-start(v.Ends, row))
	}
	if longest > longestInLane {
		return 0
	}
	return 1 + longest
}

func (v *Bytes) fillLane(l lane, from, to int) {
	for row := from; row < to; row++ {
		switch {
		case v.Dict == nil:
			l.data[row*l.stride] = byte(copy(l.data[row*l.stride+1:], v.At(row)))
		case l.width == 1:
			*inLane[uint8](l, int32(row)) = uint8(v.Codes[row])
		case l.width == 2:
			*inLane[uint16](l, int32(row)) = uint16(v.Codes[row])
		default:
			*inLane[int32](l, int32(row)) = v.Codes[row]
		}
	}
}

// gatherCodes is gatherValues for the codes of a vector.
func gatherCodes(dst []int32, src *Bytes, rows []int32, nulls *Nulls) []int32 {
	switch src.lane.width {
	case 1:
		return gatherNarrow[uint8](dst, src.lane, rows)
	case 2:
		return gatherNarrow[uint16](dst, src.lane, rows)
	}
	return gatherValues(dst, src.Codes, src.lane, rows, nulls)
}

func gatherNarrow[T uint8 | uint16](dst []int32, l lane, rows []int32) []int32 {
	dst = Resize(dst, len(rows))
	ahead := l.ahead(rows)
	for i, row := range rows {
		ahead.Of(i)
		dst[i] = int32(*inLane[T](l, row))
	}
	return dst
}

// gatherStrings finds every length first, and so the room that it needs.
func (v *Bytes) gatherStrings(l lane, rows []int32) {
	ends, size := Resize(v.Ends, len(rows)), 0
	ahead := l.ahead(rows)
	for i, row := range rows {
		ahead.Of(i)
		size += int(*inLane[uint8](l, row)) &^ int(row>>31)
		ends[i] = size
	}
	data := Resize(v.Data, size+longestInLane+1)
	switch longest := l.width - 1; {
	case longest <= 15:
		moveStrings[[15]byte](data, ends, l, rows)
	case longest <= 23:
		moveStrings[[23]byte](data, ends, l, rows)
	default:
		moveStrings[[longestInLane]byte](data, ends, l, rows)
	}
	v.Data, v.Ends = data[:size], ends
}

// moveStrings moves a whole Block for each string, which needs no call; the next string overwrites the excess.
func moveStrings[Block any](data []byte, ends []int, l lane, rows []int32) {
	l.data = l.data[1:]
	done := 0
	for i, row := range rows {
		moved := *inLane[Block](l, row)
		*(*Block)(unsafe.Pointer(&data[done])), done = moved, ends[i]
	}
}

// Prefetch brings some rows of the first few vectors of fixed values into the cache. It passes over those that are
// interleaved, which are read only by Gather.
func Prefetch(vectors []Vector, rows []int32) {
	left := 4
	for _, v := range vectors {
		if fixed, ok := v.(interface{ prefetch([]int32) bool }); ok && left > 0 && fixed.prefetch(rows) {
			left--
		}
	}
}

func (v *Fixed[T]) prefetch(rows []int32) bool {
	if v.lane.data == nil {
		machine.Prefetch(v.Values, rows)
	}
	return v.lane.data == nil
}

// Warm reads a vector from start to end, which is the quickest way into the cache for one that will be read at random.
func Warm(v Vector) {
	switch v := v.(type) {
	case *Bytes:
		warm(v.Data, Reinterpret[byte](v.Ends), Reinterpret[byte](v.Codes))
	case interface{ Raw() []byte }:
		warm(v.Raw())
	}
}

//go:noinline
func warm(buffers ...[]byte) (sum byte) { //nolint:unparam // without the sum the compiler would drop the reads
	for _, buffer := range buffers {
		for at := 0; at < len(buffer); at += 64 {
			sum += buffer[at]
		}
	}
	return sum
}
