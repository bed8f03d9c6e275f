package parquet

import (
	"encoding/binary"
	"math"
	"strings"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/format/internal/columnar"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// maxBoundBytes keeps long values out of the footer. A chunk with a longer bound has none.
const maxBoundBytes = 1024

// encodeArrays encodes a chunk of byte arrays, of any length or a fixed one.
func (e *groupEncoder) encodeArrays(values int) error {
	e.strings = column.Resize(e.strings, len(e.parts))
	for i := range e.parts {
		e.parts[i].values = asBytes(&e.strings[i], e.parts[i].values, e.leaf.length)
	}
	bounds := e.newBounds()
	defer bounds.set(&e.chunk.Statistics)
	if dictionary := e.codeArrays(values); dictionary != nil {
		e.page = e.appendArrays(e.page[:0], &shredded{values: dictionary, entries: dictionary.Len()}, &bounds)
		return e.writeCoded(e.page, dictionary.Len())
	}
	if e.leaf.physical == meta.ByteArray && values >= dictionarySample && !e.withoutDeltas && !e.plainArrays {
		return e.writeData(meta.DeltaByteArray, func(page []byte, part int) ([]byte, error) {
			return e.appendDeltaArrays(page, &e.parts[part], &bounds)
		})
	}
	return e.writeData(meta.Plain, func(page []byte, part int) ([]byte, error) {
		return e.appendArrays(page, &e.parts[part], &bounds), nil
	})
}

// asBytes returns v as the bytes that are stored, in spare if they are not v's own. A decimal takes decimalBytes.
func asBytes(spare *column.Bytes, v column.Vector, decimalBytes int) *column.Bytes {
	spare.Reset()
	switch v := v.(type) {
	case *column.Bytes:
		return v
	case *column.Fixed[value.UUID]:
		for i := range v.Values {
			spare.Append(value.View(v.Values[i][:]))
		}
	case *column.Fixed[value.Decimal]:
		var raw [fixedLength]byte
		for _, d := range v.Values {
			spare.Append(value.View(d.AppendBigEndian(raw[:0])[fixedLength-decimalBytes:]))
		}
	default:
		columnar.SpellAddresses(spare, v)
	}
	return spare
}

// row returns where the nth value of the part is in its vector.
func (s *shredded) row(n int) int {
	if s.rows != nil {
		return int(s.rows[n])
	}
	return n
}

func (e *groupEncoder) appendArrays(page []byte, part *shredded, bounds *arrayBounds) []byte {
	arrays, fixed := part.values.(*column.Bytes), e.leaf.physical != meta.ByteArray
	for n := range part.count() {
		array := arrays.At(part.row(n))
		bounds.add(array)
		if fixed {
			page = append(page, array...)
		} else {
			page = appendPrefixed(page, array)
		}
	}
	return page
}

// codeArrays fills e.codes and returns their dictionary, if the values repeat enough. Otherwise it returns nil.
func (e *groupEncoder) codeArrays(values int) *column.Bytes {
	most := mostDistinct(values)
	if e.alwaysCoded {
		most = values
	}
	if e.neverCoded || most == 0 {
		return nil
	}
	e.codes = column.Resize(e.codes, values)
	if shared := e.sharedDictionary(); shared != nil && shared.Len() <= most && len(shared.Data) <= maxDictionaryBytes {
		return e.keepUsed(shared)
	}
	if e.internArrays(most) {
		return &e.distinct.Values
	}
	return nil
}

// sharedDictionary returns the dictionary that every part has, or nil. That may have a value twice, which the reader of
// a categorical column refuses, so a chunk that is alwaysCoded takes none.
func (e *groupEncoder) sharedDictionary() *column.Bytes {
	shared := e.parts[0].values.(*column.Bytes).Dict
	for i := range e.parts {
		if e.parts[i].values.(*column.Bytes).Dict != shared || e.alwaysCoded {
			return nil
		}
	}
	return shared
}

// keepUsed fills e.codes without a look at any string, and returns the part of the shared dictionary that they use.
func (e *groupEncoder) keepUsed(shared *column.Bytes) *column.Bytes {
	e.renumbered = column.Resize(e.renumbered, shared.Len())
	clear(e.renumbered)
	renumbered, codes := e.renumbered, e.codes
	for i := range e.parts {
		copyCodes(codes, &e.parts[i])
		codes = codes[e.parts[i].count():]
	}
	for _, code := range e.codes {
		renumbered[code] = 1
	}
	e.used.Reset()
	for code, isUsed := range renumbered {
		renumbered[code] = int32(e.used.Len())
		if isUsed == 1 {
			e.used.Append(shared.At(code))
		}
	}
	for n := 0; n < len(e.codes) && e.used.Len() < shared.Len(); n++ {
		e.codes[n] = renumbered[e.codes[n]]
	}
	return &e.used
}

// internArrays fills e.codes, unless more than most values are distinct.
func (e *groupEncoder) internArrays(most int) bool {
	e.distinct.Reset(min(most, dictionarySample)) // It grows if it must, and a small one stays in the cache.
	const stride = 1024
	fits := func(done int) bool {
		distinct := e.distinct.Values.Len()
		return e.alwaysCoded || distinct <= most && (distinct <= mostInSample || done > dictionarySample) &&
			len(e.distinct.Values.Data) <= maxDictionaryBytes
	}
	done := 0
	for i := range e.parts {
		part := &e.parts[i]
		arrays := part.values.(*column.Bytes)
		codes := e.codes[done:][:part.count()]
		if arrays.Dict != nil {
			copyCodes(codes, part)
			e.distinct.Translate(codes, arrays.Dict)
		}
		for from := 0; from < len(codes) && arrays.Dict == nil; from += stride {
			if !fits(done + from) {
				return false
			}
			e.distinct.CodeAll(codes[from:min(from+stride, len(codes))], arrays, part.rows, from)
		}
		done += len(codes)
		if !fits(done) {
			return false
		}
	}
	return true
}

// copyCodes starts codes with those of a part that has a dictionary.
func copyCodes(codes []int32, part *shredded) {
	arrays := part.values.(*column.Bytes)
	if part.rows == nil {
		copy(codes, arrays.Codes)
	}
	for n, row := range part.rows {
		codes[n] = arrays.Codes[row]
	}
}

// arrayBounds finds the least and the greatest of some byte arrays. Only addAll copies them.
type arrayBounds struct {
	signed                  bool // they are two's complement integers of one length
	seen                    bool
	least, greatest         string
	leastLead, greatestLead uint64
}

func (e *groupEncoder) newBounds() arrayBounds {
	return arrayBounds{signed: e.leaf.typ.Kind == schema.Decimal}
}

// leadOf returns the first eight bytes of s as a word of the same order.
func leadOf(s string) (lead uint64) {
	if len(s) >= 8 {
		return uint64(s[0])<<56 | uint64(s[1])<<48 | uint64(s[2])<<40 | uint64(s[3])<<32 |
			uint64(s[4])<<24 | uint64(s[5])<<16 | uint64(s[6])<<8 | uint64(s[7])
	}
	for i := range len(s) {
		lead |= uint64(s[i]) << (56 - 8*i)
	}
	return lead
}

func (b *arrayBounds) less(x, y string) bool {
	if b.signed && (x[0]^y[0]) >= 0x80 {
		return x[0] > y[0]
	}
	return x < y
}

func (b *arrayBounds) add(array string) {
	if !b.seen || b.less(array, b.least) {
		b.least, b.leastLead = array, leadOf(array)
	}
	if !b.seen || b.less(b.greatest, array) {
		b.greatest, b.greatestLead = array, leadOf(array)
	}
	b.seen = true
}

// addAll adds unsigned arrays of some lengths, which are in data one after another.
func (b *arrayBounds) addAll(data []byte, lengths []int32) {
	from := 0
	for _, length := range lengths {
		to := from + int(length)
		// Most values are ruled out as bounds by their first bytes alone.
		var lead uint64
		if from+8 <= len(data) {
			lead = binary.BigEndian.Uint64(data[from:]) &^ (math.MaxUint64 >> (8 * uint64(length)))
		}
		if lead <= b.leastLead || lead >= b.greatestLead {
			b.add(value.View(data[from:to]))
		}
		from = to
	}
	// The memory may be used again.
	b.least, b.greatest = strings.Clone(b.least), strings.Clone(b.greatest)
}

func (b *arrayBounds) set(s *meta.Statistics) {
	if b.seen && max(len(b.least), len(b.greatest)) <= maxBoundBytes {
		s.MinValue, s.MaxValue = append([]byte{}, b.least...), append([]byte{}, b.greatest...)
	}
}
