package parquet

import (
	"encoding/binary"
	"math/bits"

	"github.com/parquet-go/parquet-go/encoding/delta"

	"github.com/lookupgen/lookupgen/runtime/column"
)

// appendDeltaArrays appends a part's values in the encoding DELTA_BYTE_ARRAY: the length of the prefix that each value
// shares with the previous value, the lengths of the suffixes, and the suffixes. Spark 3.3 reads this encoding, but not
// DELTA_LENGTH_BYTE_ARRAY. Where values share little, every prefix is written as empty, which makes this encoding as
// quick to write as that one.
func (e *groupEncoder) appendDeltaArrays(page []byte, part *shredded, bounds *arrayBounds) (_ []byte, err error) {
	data := e.measureArrays(part)
	bounds.addAll(data, e.lengths)
	if !sharesPrefixes(data, e.lengths) {
		page, err = e.appendDeltas(appendZeroDeltas(page, len(e.lengths)), e.lengths)
		return append(page, data...), err
	}
	suffixes := e.cutPrefixes(data)
	page, err = e.appendDeltas(page, e.prefixes)
	if err == nil {
		page, err = e.appendDeltas(page, e.lengths)
	}
	return append(page, suffixes...), err
}

// measureArrays sets e.lengths to those of a part's values, and returns the values one after another.
func (e *groupEncoder) measureArrays(part *shredded) (data []byte) {
	arrays := part.values.(*column.Bytes)
	e.lengths = column.Resize(e.lengths, part.count())
	if arrays.Dict == nil && measureFlat(e.lengths, arrays.Ends, part.rows) == len(arrays.Data) {
		return arrays.Data
	}
	e.joined = e.joined[:0]
	for n := range e.lengths {
		array := arrays.At(part.row(n))
		e.lengths[n] = int32(len(array))
		e.joined = append(e.joined, array...)
	}
	return e.joined
}

// measureFlat sets the lengths of some rows, or of the first ones if rows is nil. It returns their sum.
func measureFlat(lengths []int32, ends []int, rows []int32) (size int) {
	for n := range lengths {
		row := n
		if rows != nil {
			row = int(rows[n])
		}
		length := ends[row] - column.StartOf(ends, row)
		lengths[n] = int32(length)
		size += length
	}
	return size
}

// sharesPrefixes reports whether a quarter of the bytes of the first values repeat the start of the value before.
func sharesPrefixes(data []byte, lengths []int32) bool {
	const sample = 64
	var previous []byte
	shared, all := 0, 0
	for _, length := range lengths[:min(len(lengths), sample)] {
		array := data[all:][:length]
		shared += commonPrefix(previous, array)
		all += len(array)
		previous = array
	}
	return 4*shared > all
}

func commonPrefix(a, b []byte) (length int) {
	const word = 8
	for x, y := a, b; len(x) >= word && len(y) >= word; x, y = x[word:], y[word:] {
		if differing := binary.LittleEndian.Uint64(x) ^ binary.LittleEndian.Uint64(y); differing != 0 {
			return length + bits.TrailingZeros64(differing)/8
		}
		length += word
	}
	for length < len(a) && length < len(b) && a[length] == b[length] {
		length++
	}
	return length
}

// cutPrefixes sets e.prefixes to what each value shares with the one before, takes that off e.lengths, and returns the
// suffixes one after another.
func (e *groupEncoder) cutPrefixes(data []byte) []byte {
	const short = 32
	e.prefixes, e.suffixes = column.Resize(e.prefixes, len(e.lengths)), column.Resize(e.suffixes, len(data)+short)
	prefixes, suffixes := e.prefixes, e.suffixes
	before, at, done := 0, 0, 0
	word := func(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }
	for n, length := range e.lengths {
		end, prefix := at+int(length), 0
		if length <= short && at+2*short <= len(data) {
			// Reading and moving at a constant size needs no call, and no branch on a length.
			previous, own := (*[short]byte)(data[before:]), (*[2 * short]byte)(data[at:])
			for prefix < short {
				differing := word(previous[prefix&24:]) ^ word(own[prefix&24:])
				prefix += bits.TrailingZeros64(differing) / 8
				if differing != 0 {
					break
				}
			}
			prefix = min(prefix, at-before, int(length))
			moved := [short]byte(own[prefix:])
			*(*[short]byte)(suffixes[done:]) = moved
		} else {
			prefix = commonPrefix(data[before:at], data[at:end])
			copy(suffixes[done:], data[at+prefix:end])
		}
		prefixes[n], e.lengths[n] = int32(prefix), length-int32(prefix)
		before, at, done = at, end, done+int(length)-prefix
	}
	return suffixes[:done]
}

// appendDeltas appends numbers in the encoding DELTA_BINARY_PACKED.
func (e *groupEncoder) appendDeltas(page []byte, numbers []int32) (_ []byte, err error) {
	e.values, err = new(delta.BinaryPackedEncoding).EncodeInt32(e.values, numbers)
	return append(page, e.values...), err
}

// appendZeroDeltas is appendDeltas for count zeros.
func appendZeroDeltas(page []byte, count int) []byte {
	const blockValues, miniblocks, firstValue = 128, 4, 0
	for _, field := range [...]int{blockValues, miniblocks, count, firstValue} {
		page = binary.AppendUvarint(page, uint64(field))
	}
	// Each block of the later values is its least difference and the width of each miniblock, all of which are zero.
	blocks := (max(count-1, 0) + blockValues - 1) / blockValues
	return append(page, make([]byte, blocks*(1+miniblocks))...)
}
