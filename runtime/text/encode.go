package text

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math"
	"strconv"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// PutBool writes a row of a vector, as do the other Put functions.
func PutBool(w *Writer, v *column.Fixed[bool], row int) {
	switch {
	case w.null(v.IsNull(row)):
	case w.csv != nil && w.csv.syntax.Dialect == connector.MySQLDialect: // MySQL would load true as 0.
		w.literal(value.AppendInt(w.Buffer, value.IntFromBool(v.At(row))))
	default:
		w.literal(strconv.AppendBool(w.Buffer, v.At(row)))
	}
}

// PutInt writes an integer.
func PutInt[T value.Integer](w *Writer, v *column.Fixed[T], row int) {
	if !w.null(v.IsNull(row)) {
		w.number(value.AppendInt(w.Buffer, v.At(row)))
	}
}

// PutFloat writes a float. JSON has no number for NaN and the infinities, so there they are strings.
func PutFloat[T value.Float](w *Writer, v *column.Fixed[T], row int) {
	if w.null(v.IsNull(row)) {
		return
	}
	if f := v.At(row); math.IsNaN(float64(f)) || math.IsInf(float64(f), 0) {
		w.word(value.AppendFloat(w.Buffer, f))
	} else {
		w.number(value.AppendFloat(w.Buffer, f))
	}
}

// PutDecimal writes a decimal, as an exact number.
func PutDecimal(w *Writer, v *column.Fixed[value.Decimal], row int, scale value.Scale) {
	if !w.null(v.IsNull(row)) {
		w.number(value.AppendDecimal(w.Buffer, v.At(row), scale))
	}
}

// PutString writes a string.
func PutString(w *Writer, v *column.Bytes, row int) {
	if !w.null(v.IsNull(row)) && (w.csv != nil || !w.shortJSON(v.WithRest(row))) {
		w.Text(v.At(row))
	}
}

// shortJSON is Text for a short string that JSON need not escape, and reports false for any other. It reads and moves
// a constant size, which takes no call, and no branch on the length.
func (w *Writer) shortJSON(s []byte) bool {
	const short = 24
	size := len(w.Buffer)
	if len(s) > short || cap(s) < short || cap(w.Buffer)-size < short+len(`"",`) {
		return false
	}
	from, to := (*[short]byte)(s[:short]), w.Buffer[size:size+short+len(`"",`)]
	hitsAt := func(at int) uint64 {
		word := binary.LittleEndian.Uint64(from[at:])
		binary.LittleEndian.PutUint64(to[1+at:], word)
		return stopsIn(word) &^ (math.MaxUint64 << (8 * uint(max(len(s)-at, 0))))
	}
	if hitsAt(0)|hitsAt(8)|hitsAt(16) != 0 {
		return false
	}
	to[0], to[1+len(s)], to[2+len(s)] = '"', '"', ','
	w.Buffer = w.Buffer[:size+len(s)+len(`"",`)]
	return true
}

// PutBytes writes bytes, with \xHH escapes unless the dialect has its own way.
func PutBytes(w *Writer, v *column.Bytes, row int) {
	switch {
	case w.null(v.IsNull(row)):
	case w.csv != nil && w.csv.bytes == rawBytes:
		if w.csv.isTranscoded && !isASCII(v.At(row)) {
			w.Err = errors.New("raw bytes cannot stand in a file that has an encoding; remove that setting")
		}
		w.Text(v.At(row))
	case w.csv != nil && w.csv.bytes == schema.Hex:
		w.scratch = hex.AppendEncode(append(w.scratch[:0], `\x`...), value.Raw(v.At(row)))
		w.Text(value.View(w.scratch))
	default:
		w.scratch = value.AppendEscaped(w.scratch[:0], v.At(row))
		w.Text(value.View(w.scratch))
	}
}

// PutJSON writes a JSON value as it is. In a line of JSON its line breaks, which can only be spacing, become spaces.
func PutJSON(w *Writer, v *column.Bytes, row int) {
	if w.csv != nil {
		PutString(w, v, row)
	} else if !w.null(v.IsNull(row)) {
		grown := append(w.Buffer, v.At(row)...)
		for i := len(w.Buffer); i < len(grown); i++ {
			if grown[i] == '\n' || grown[i] == '\r' {
				grown[i] = ' '
			}
		}
		w.literal(grown)
	}
}

func putWord[T any](w *Writer, v *column.Fixed[T], row int, spell func([]byte, T) []byte) {
	if !w.null(v.IsNull(row)) {
		w.word(spell(w.Buffer, v.At(row)))
	}
}

// PutDate writes a date.
func PutDate(w *Writer, v *column.Fixed[int32], row int) { putWord(w, v, row, value.AppendDate) }

// PutTime writes a time of day.
func PutTime(w *Writer, v *column.Fixed[int64], row int) { PutDuration(w, v, row) }

// PutDuration writes a duration.
func PutDuration(w *Writer, v *column.Fixed[int64], row int) {
	putWord(w, v, row, value.AppendDuration)
}

// PutUUID writes a UUID.
func PutUUID(w *Writer, v *column.Fixed[value.UUID], row int) { putWord(w, v, row, value.AppendUUID) }

// PutIP writes an address.
func PutIP(w *Writer, v *column.Fixed[value.IP], row int) { putWord(w, v, row, value.AppendIP) }

// PutCIDR writes a network.
func PutCIDR(w *Writer, v *column.Fixed[value.CIDR], row int) { putWord(w, v, row, value.AppendCIDR) }

// PutTimestamp writes a timestamp.
func PutTimestamp(w *Writer, v *column.Fixed[int64], row int, digits value.Digits) {
	if !w.null(v.IsNull(row)) {
		w.word(value.AppendTimestamp(w.Buffer, v.At(row), digits))
	}
}

// PutTimestamptz writes a timestamptz, in UTC.
func PutTimestamptz(w *Writer, v *column.Fixed[int64], row int, digits value.Digits) {
	switch {
	case w.null(v.IsNull(row)):
	case w.csv != nil && w.csv.syntax.Dialect == connector.MySQLDialect: // MySQL does not accept a Z.
		w.word(value.AppendTimestamp(w.Buffer, v.At(row), digits))
	default:
		w.word(value.AppendInstant(w.Buffer, v.At(row), digits))
	}
}
