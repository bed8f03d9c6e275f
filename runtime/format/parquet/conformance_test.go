package parquet_test

import (
	"testing"

	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/internal/formattest"
	"github.com/lookupgen/lookupgen/runtime/format/ipc"
	"github.com/lookupgen/lookupgen/runtime/format/parquet"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

func TestConformance(t *testing.T) {
	formattest.Run(t, formattest.Format{
		Input:        func(*schema.Table) format.Input { return parquet.Input(ipc.Schemas{}) },
		Output:       func(*schema.Table) format.Output { return parquet.Output(ipc.Schemas{}) },
		Compressions: []string{"none", "snappy", "gzip", "zstd", "lz4"},
		NeedsHeader:  true,
		Truncation:   formattest.AlwaysNoticed,
	})
}
