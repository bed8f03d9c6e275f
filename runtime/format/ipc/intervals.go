package ipc

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/format/internal/columnar"
	"github.com/lookupgen/lookupgen/runtime/internal/convert"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// intervalReader returns a row of an array of intervals in microseconds.
type intervalReader func(a arrow.Array, row int) (int64, error)

var intervalReaders = map[arrow.Type]intervalReader{
	arrow.INTERVAL_MONTHS: func(a arrow.Array, row int) (int64, error) {
		return columnar.Duration(int64(a.(*array.MonthInterval).Value(row)), 0, 0)
	},
	arrow.INTERVAL_DAY_TIME: func(a arrow.Array, row int) (int64, error) {
		interval := a.(*array.DayTimeInterval).Value(row)
		return columnar.Duration(0, int64(interval.Days), int64(interval.Milliseconds)*1e6)
	},
	arrow.INTERVAL_MONTH_DAY_NANO: func(a arrow.Array, row int) (int64, error) {
		interval := a.(*array.MonthDayNanoInterval).Value(row)
		return columnar.Duration(int64(interval.Months), int64(interval.Days), interval.Nanoseconds)
	},
}

func intervalImporter(read intervalReader, as *schema.Column) (importer, error) {
	converter, err := convert.New(schema.Type{Kind: schema.Duration, Precision: 6}, *as)
	var durations column.Fixed[int64]
	return func(dst column.Vector, a arrow.Array, from, to int, hidden *column.Nulls, report convert.Report) {
		nulls := nullsOf(a, from, to, hidden)
		durations.Reset()
		for row := range to - from {
			if nulls.IsNull(row) {
				durations.AppendNull()
				continue
			}
			micros, err := read(a, from+row)
			if err != nil {
				report(dst.Len()+row, fmt.Errorf("column %s: cannot read %s: %w", as.Name, a.ValueStr(from+row), err))
			}
			durations.Put(micros, err == nil)
		}
		converter.Append(dst, &durations, report)
	}, err
}

// editIntervals returns an array with some rows replaced. For each row, picks has either the row's own number or the
// number of its new value in durations.
func editIntervals(old *array.MonthDayNanoInterval, durations *column.Fixed[int64], picks []int32) arrow.Array {
	builder := array.NewMonthDayNanoIntervalBuilder(memory.DefaultAllocator)
	defer builder.Release()
	for row, pick := range picks {
		micros := durations.Values[pick]
		switch {
		case durations.IsNull(int(pick)):
			builder.AppendNull()
		case int(pick) == row:
			builder.Append(old.Value(row))
		default:
			builder.Append(arrow.MonthDayNanoInterval{
				Days: int32(micros / columnar.MicrosOfDay), Nanoseconds: micros % columnar.MicrosOfDay * 1000,
			})
		}
	}
	return builder.NewArray()
}
