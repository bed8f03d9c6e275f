package avro

import (
	"testing"

	"github.com/lookupgen/lookupgen/internal/fuzzing"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/internal/formattest"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

func TestConformance(t *testing.T) {
	formattest.Run(t, formattest.Format{
		Input:        func(*schema.Table) format.Input { return Input(fuzzing.ByRows[*Reader]) },
		Output:       func(*schema.Table) format.Output { return Output() },
		Compressions: []string{"none", "snappy", "gzip", "zstd"},
		NeedsHeader:  true,
		Truncation:   formattest.NoticedInsideRecords,
	})
}
