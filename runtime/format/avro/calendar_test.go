package avro

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/internal/fuzzing"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

func TestSparksLegacyCalendarIsReadAsSparkWasGivenIt(t *testing.T) {
	const written = `{"type":"record","name":"Row","fields":[
		{"name":"day","type":{"type":"int","logicalType":"date"}},
		{"name":"at","type":{"type":"long","logicalType":"timestamp-micros"}}]}`
	// The first is 0001-01-01 in the Julian calendar, and the second its 1000-02-29.
	var records []byte
	for _, day := range []int64{-719164, -354221, 20546} {
		records = binary.AppendVarint(binary.AppendVarint(records, day), day*86_400_000_000)
	}
	metadata := []string{schemaKey, written, "org.apache.spark.legacyDateTime", "", "org.apache.spark.timeZone", "UTC"}
	file, marker := binary.AppendVarint([]byte(magic), int64(len(metadata)/2)), make([]byte, markerBytes)
	for _, text := range metadata {
		file = appendBytes(file, text)
	}
	file = slices.Concat(file, []byte{0}, marker, appendBytes(binary.AppendVarint(nil, 3), string(records)), marker)
	table := &schema.Table{
		Columns: []schema.Column{
			{Name: "day", Type: schema.Of(schema.Date)}, {Name: "at", Type: schema.TimestamptzOf(6)},
		},
	}
	got := fuzzing.Read(t, Input(fuzzing.ByRows[*Reader]), fuzzing.Object(file), table)
	want := []string{
		`{"day":"0001-01-01","at":"0001-01-01T00:00:00Z"}`, `{"day":"2026-04-03","at":"2026-04-03T00:00:00Z"}`,
	}
	if !slices.Equal(got.Rows, want) || len(got.Tally.Rejects) != 1 ||
		!strings.Contains(got.Tally.Rejects[0].Message, "February 29 of 1000") {
		t.Errorf("it is read as %s", got)
	}
}
