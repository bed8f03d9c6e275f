package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/deprecated"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/format/internal/columnar"
	"github.com/lookupgen/lookupgen/runtime/internal/convert"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// An INTERVAL is three unsigned numbers: months, days and milliseconds.
const intervalLength = 12

var errUnfitInterval = errors.New(
	"it is an INTERVAL with months, which have no fixed length, or with more days than a duration holds")

func (n *node) isInterval() bool {
	converted, isConverted := n.ConvertedType.Get()
	return isConverted && converted == deprecated.Interval && n.Type.V == meta.FixedLenByteArray &&
		n.TypeLength.V == intervalLength
}

func intervalMicros(raw []byte) int64 {
	months := binary.LittleEndian.Uint32(raw)
	days := binary.LittleEndian.Uint32(raw[4:])
	millis := binary.LittleEndian.Uint32(raw[8:])
	micros, err := columnar.Duration(int64(months), int64(days), int64(millis)*1e6)
	if err != nil {
		return unfit
	}
	return micros
}

// intervals returns durations as they are stored.
func intervals(durations []int64, report convert.Report) *column.Bytes {
	arrays := new(column.Bytes)
	for at, micros := range durations {
		if micros < 0 || micros%1000 != 0 {
			report(at, fmt.Errorf("%s is negative or finer than a millisecond, which an INTERVAL cannot be",
				value.AppendDuration(nil, micros)))
		}
		var raw [intervalLength]byte
		binary.LittleEndian.PutUint32(raw[4:], uint32(micros/columnar.MicrosOfDay))
		binary.LittleEndian.PutUint32(raw[8:], uint32(micros%columnar.MicrosOfDay/1000))
		arrays.Extend(append(arrays.Data, raw[:]...))
	}
	return arrays
}
