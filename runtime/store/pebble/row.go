package pebble

import (
	"encoding/binary"
	"errors"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// A stored row has every column, the key's too, as a key may lose what equality ignores. Each is a
// uvarint, 0 for NULL or else its length plus one, and then its text. Strings and bytes are as they are.

func appendRow(dst []byte, columns []schema.Column, vectors []column.Vector, row int, speller *text.Writer) []byte {
	for i, v := range vectors {
		if v.IsNull(row) {
			dst = append(dst, 0)
			continue
		}
		dst = appendText(dst, speller.Spell(v, row, columns[i].Type))
	}
	return dst
}

// appendValue appends a value that is spelled already. nil is NULL.
func appendValue(dst, spelled []byte) []byte {
	if spelled == nil {
		return append(dst, 0)
	}
	return appendText(dst, value.View(spelled))
}

func appendText(dst []byte, spelled string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(spelled)+1)), spelled...)
}

var errDamagedRow = errors.New("a stored row is damaged")

// cutRow fills values from the row that stored starts with, and returns what follows it.
func cutRow(values [][]byte, stored []byte) (rest []byte, err error) {
	for i := range values {
		size, n := binary.Uvarint(stored)
		if n <= 0 || size > uint64(len(stored)-n+1) {
			return nil, errDamagedRow
		}
		values[i] = nil
		stored = stored[n:]
		if size > 0 {
			values[i] = stored[:size-1]
			stored = stored[size-1:]
		}
	}
	return stored, nil
}
