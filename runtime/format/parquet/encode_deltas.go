package parquet

import (
	"encoding/binary"
	"math/bits"

	"github.com/parquet-go/parquet-go/encoding/delta"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// appendDeltaArrays appends a part's values in the encoding DELTA_BYTE_ARRAY: the length of the prefix that each value
// shares with the previous value, the lengths of the suffixes, and the suffixes. Spark 3.3 reads this encoding, but not
// DELTA_LENGTH_BYTE_ARRAY. Where values share little, every prefix is written as empty, which makes this encoding as
// quick to write as that one.
func (e *groupEncoder) appendDeltaArrays(page []byte, part *shredded, bounds *arrayBounds) (_ []byte, err error) {
	arrays, size := part.values.(*column.Bytes), 0
	e.lengths = column.Resize(e.lengths, part.count())
	for n := range e.lengths {
		array := arrays.At(part.row(n))
		// Most values are ruled out as bounds by their first bytes alone.
		if lead := leadOf(array); lead <= bounds.leastLead || lead >= bounds.greatestLead {
			bounds.add(array)
		}
		e.lengths[n] = int32(len(array))
		size += len(array)
	}
	if sharesPrefixes(part) {
		return e.appendSuffixes(page, part)
	}
	page, err = e.appendDeltas(appendZeroDeltas(page, part.count()), e.lengths)
	if arrays.Dict == nil && size == len(arrays.Data) {
		return append(page, arrays.Data...), err
	}
	for n := range e.lengths {
		page = append(page, arrays.At(part.row(n))...)
	}
	return page, err
}

// sharesPrefixes reports whether a quarter of the bytes of a part's first values repeat the start of the value before.
func sharesPrefixes(part *shredded) bool {
	const sample = 64
	arrays, previous := part.values.(*column.Bytes), ""
	shared, all := 0, 0
	for n := range min(part.count(), sample) {
		array := arrays.At(part.row(n))
		shared += commonPrefix(previous, array)
		all += len(array)
		previous = array
	}
	return 4*shared > all
}

func commonPrefix(a, b string) (length int) {
	const word = 8
	for x, y := value.Raw(a), value.Raw(b); len(x) >= word && len(y) >= word; x, y = x[word:], y[word:] {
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

// appendSuffixes is the rest of appendDeltaArrays for values that share prefixes. e.lengths has their whole lengths.
func (e *groupEncoder) appendSuffixes(page []byte, part *shredded) (_ []byte, err error) {
	arrays, previous := part.values.(*column.Bytes), ""
	e.prefixes = column.Resize(e.prefixes, len(e.lengths))
	for n := range e.prefixes {
		array := arrays.At(part.row(n))
		e.prefixes[n] = int32(commonPrefix(previous, array))
		e.lengths[n] -= e.prefixes[n]
		previous = array
	}
	page, err = e.appendDeltas(page, e.prefixes)
	if err == nil {
		page, err = e.appendDeltas(page, e.lengths)
	}
	for n, prefix := range e.prefixes {
		page = append(page, arrays.At(part.row(n))[prefix:]...)
	}
	return page, err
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
