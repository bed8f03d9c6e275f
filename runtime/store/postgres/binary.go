package postgres

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
	"github.com/lookupgen/lookupgen/runtime/store/internal/sqlstore"
	"github.com/lookupgen/lookupgen/runtime/value"
)

var bigEndian = binary.BigEndian

var elementOIDs = map[string]uint32{"bytea": 17, "int8": 20, "text": 25}

// encodeArrays returns each parameter as an array in the binary format: dimensions,
// a flag for NULLs, the elements' type, length and lower bound, and then each element after its size.
func encodeArrays(arrays [][]byte, parameters *sqlstore.Parameters) [][]byte {
	arrays = column.Resize(arrays, len(parameters.Texts))
	for i := range arrays {
		element := sqltext.PostgresElement(parameters.Types[i].Type)
		texts := &parameters.Texts[i]
		array := arrays[i][:0]
		for _, word := range [...]uint32{1, 1, elementOIDs[element], uint32(len(parameters.Rows)), 1} {
			array = bigEndian.AppendUint32(array, word)
		}
		for _, row := range parameters.Rows {
			switch spelled := texts.At(row); {
			case texts.IsNull(row):
				array = bigEndian.AppendUint32(array, math.MaxUint32)
			case element == "int8":
				n, _ := value.ParseInt[int64](spelled) // The text was made from an integer.
				array = bigEndian.AppendUint64(bigEndian.AppendUint32(array, 8), uint64(n))
			default:
				array = append(bigEndian.AppendUint32(array, uint32(len(spelled))), spelled...)
			}
		}
		arrays[i] = array
	}
	return arrays
}

var errChanged = errors.New("its type has changed on the server since the job began")

// fixed returns the reader of a binary value of one size.
func fixed[T any](size int, read func(raw []byte) (T, bool)) func(column.Vector, []byte) error {
	return func(v column.Vector, raw []byte) error {
		if len(raw) != size {
			v.AppendNull()
			return errChanged
		}
		decoded, known := read(raw)
		v.(*column.Fixed[T]).Put(decoded, known)
		if !known {
			return value.ErrRange
		}
		return nil
	}
}

// PostgreSQL counts days and microseconds from 2000, and its infinities are the least and greatest counts.
const days2000, micros2000 = 10957, 10957 * 86400 * 1_000_000

var timestampReader = fixed(8, func(raw []byte) (int64, bool) {
	micros := int64(bigEndian.Uint64(raw))
	switch micros {
	case math.MaxInt64:
		return value.Infinity, true
	case math.MinInt64:
		return -value.Infinity, true
	}
	return micros + micros2000, micros < value.Infinity-micros2000
})

var dateReader = fixed(4, func(raw []byte) (int32, bool) {
	days := int32(bigEndian.Uint32(raw))
	switch days {
	case math.MaxInt32:
		return value.InfiniteDate, true
	case math.MinInt32:
		return -value.InfiniteDate, true
	}
	return days + days2000, days < value.InfiniteDate-days2000
})

var binaryReaders = map[schema.Kind]func(column.Vector, []byte) error{
	schema.Bool:  fixed(1, func(raw []byte) (bool, bool) { return raw[0] != 0, true }),
	schema.Int16: fixed(2, func(raw []byte) (int16, bool) { return int16(bigEndian.Uint16(raw)), true }),
	schema.Int32: fixed(4, func(raw []byte) (int32, bool) { return int32(bigEndian.Uint32(raw)), true }),
	schema.Int64: fixed(8, func(raw []byte) (int64, bool) { return int64(bigEndian.Uint64(raw)), true }),
	schema.Float32: fixed(4, func(raw []byte) (float32, bool) {
		return math.Float32frombits(bigEndian.Uint32(raw)), true
	}),
	schema.Float64: fixed(8, func(raw []byte) (float64, bool) {
		return math.Float64frombits(bigEndian.Uint64(raw)), true
	}),
	schema.UUID:        fixed(16, func(raw []byte) (value.UUID, bool) { return value.UUID(raw), true }),
	schema.Date:        dateReader,
	schema.Timestamp:   timestampReader,
	schema.Timestamptz: timestampReader,
	schema.Bytes:       rawrows.AppendBytes,
}

// binaryReader is for a column that has its declared type. Any other comes as text, whose parsers check that it fits.
func binaryReader(declared *schema.Column, live *sqltext.Live) func(column.Vector, []byte) error {
	if t := declared.Type; t.Kind != live.Kind || t.IsTimestamp() && t.Precision != 6 || declared.Format != "" ||
		declared.Nulls != nil {
		return nil
	}
	return binaryReaders[live.Kind]
}
