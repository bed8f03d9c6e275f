package table

import (
	"encoding/binary"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// Keying is one way to key a table. It adds the key of each of b.Len rows.
//
// In a table that has several, each row is a version of one key of each, and a stored key starts with the number of
// its keying.
type Keying func(rows column.Set, b *flow.Batch, keys *key.Batch)

// encodedKeys is what a keying has made of some rows.
type encodedKeys struct {
	key.Batch
	// hasKey is negative for the rows that have no key.
	hasKey []int32
}

func (e *encodedKeys) encode(keying Keying, rows column.Set, b *flow.Batch) {
	e.Reset()
	keying(rows, b, &e.Batch)
	e.hasKey = e.Keyed(e.hasKey)
}

const lengthBytes = 4

// appendKeys appends a row's stored keys. A NULL one is empty, and each of several comes after its length.
func appendKeys(dst []byte, keyings []encodedKeys, row int) []byte {
	if len(keyings) == 1 {
		if keyings[0].hasKey[row] < 0 {
			return dst
		}
		return keyings[0].Append(dst, row)
	}
	for number := range keyings {
		start := len(dst)
		dst = binary.BigEndian.AppendUint32(dst, 0)
		if keys := &keyings[number]; keys.hasKey[row] >= 0 {
			dst = keys.Append(binary.AppendUvarint(dst, uint64(number)), row)
		}
		binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-lengthBytes))
	}
	return dst
}

// nthKey returns one of the several keys that appendKeys has appended.
func nthKey(keys string, number int) string {
	for {
		end := lengthBytes + int(binary.BigEndian.Uint32([]byte(keys[:lengthBytes])))
		if number == 0 {
			return keys[lengthBytes:end]
		}
		keys = keys[end:]
		number--
	}
}

// storedKeys returns some rows' keys as the table stores them. They are valid until the next call.
func (f *Finder) storedKeys(s *Snapshot, keys *key.Batch) *column.Bytes {
	texts := keys.AsBytes(&f.spareKeys)
	if len(s.table.definition.Keyings) == 1 {
		return texts
	}
	f.numbered.Reset()
	for row := range texts.Len() {
		k := binary.AppendUvarint(f.numbered.Data, uint64(f.Keying))
		f.numbered.Extend(append(k, texts.At(row)...))
	}
	return &f.numbered
}
