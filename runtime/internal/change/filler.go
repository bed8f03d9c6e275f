package change

import (
	"encoding/binary"
	"errors"

	"github.com/zeebo/xxh3"
)

// PostgreSQL sends only the replica identity of a deleted row, and Debezium fills its other NOT NULL columns with "", 0
// or the epoch. A key of such a value is real only if the table has a row of that key which agrees with whatever else
// the delete says.

// ErrFiller is the error for a delete whose key may be filler.
var ErrFiller = errors.New(`the key of this delete may be the filler ("", 0 or the epoch) that Debezium puts in ` +
	`place of a value which it was not sent; ` +
	"set the source table's REPLICA IDENTITY to FULL, or make its primary key this table's key")

// A field's digest is a hash of its name, followed by a hash of its value.
const nameBytes, fieldBytes = 4, 8

// AppendField adds the digest of a field to the Fields of a record.
func AppendField(fields []byte, name, value string) []byte {
	fields = binary.LittleEndian.AppendUint32(fields, uint32(xxh3.HashString(name)))
	return binary.LittleEndian.AppendUint32(fields, uint32(xxh3.HashString(value)))
}

// IsConfirmedBy reports whether a Doubtful delete is of its key, given the newest row that the key has.
func (r *Record) IsConfirmedBy(newest *Record) bool {
	if newest.Kind != Snapshot && r.Changed < newest.Changed {
		return true // it is delivered again, and was confirmed the first time
	}
	for rest := r.Fields; len(rest) >= fieldBytes; rest = rest[fieldBytes:] {
		if contradicts(newest.Fields, rest[:fieldBytes]) {
			return false
		}
	}
	return true
}

// contradicts reports whether fields have another value for one field. They may lack it, as a table can gain columns.
func contradicts(fields, field string) bool {
	for ; len(fields) >= fieldBytes; fields = fields[fieldBytes:] {
		if fields[:nameBytes] == field[:nameBytes] {
			return fields[:fieldBytes] != field
		}
	}
	return false
}
