package ipc

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lookupgen/lookupgen/internal/fuzzing"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// streamOf returns a stream whose column d has these values, which are in JSON.
func streamOf(t *testing.T, stored arrow.DataType, values string) []byte {
	t.Helper()
	column, _, err := array.FromJSON(memory.DefaultAllocator, stored, strings.NewReader(values))
	fuzzing.Must(t, err)
	fields := arrow.NewSchema([]arrow.Field{{Name: "d", Type: stored, Nullable: true}}, nil)
	var stream bytes.Buffer
	w := ipc.NewWriter(&stream, ipc.WithSchema(fields))
	fuzzing.Must(t, w.Write(array.NewRecordBatch(fields, []arrow.Array{column}, int64(column.Len()))))
	fuzzing.Must(t, w.Close())
	return stream.Bytes()
}

func TestEachKindOfIntervalIsADurationUnlessItHasMonths(t *testing.T) {
	table := &schema.Table{Name: "t", Columns: []schema.Column{{Name: "d", Type: schema.Of(schema.Duration)}}}
	for _, c := range []struct {
		stored       arrow.DataType
		values, want string
		rejects      int
	}{
		{arrow.FixedWidthTypes.MonthInterval, `[{"months":0},null,{"months":1}]`, "00:00:00", 1},
		{
			arrow.FixedWidthTypes.DayTimeInterval, `[{"days":-1,"milliseconds":500},null,{"days":2000000000}]`,
			"-23:59:59.5", 1,
		},
		{
			arrow.FixedWidthTypes.MonthDayNanoInterval,
			`[{"days":2,"nanoseconds":1000},null,{"months":-1},{"nanoseconds":1},{"days":106751991,` +
				`"nanoseconds":80000000000000}]`, "48:00:00.000001", 3,
		},
	} {
		stream := streamOf(t, c.stored, c.values)
		got := fuzzing.Read(t, input{}, fuzzing.Object(stream), table)
		if !slices.Equal(got.Rows, []string{`{"d":"` + c.want + `"}`, `{"d":null}`}) ||
			len(got.Tally.Rejects) != c.rejects || got.Err != nil {
			t.Errorf("%s is read as %s", c.stored, got)
		}
		fields, err := input{}.Describe(fuzzing.Object(stream))
		if err != nil || fields[0].Type.Kind != schema.Duration {
			t.Errorf("%s is described as %v: %v", c.stored, fields, err)
		}
	}
}
