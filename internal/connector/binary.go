package connector

import (
	"github.com/lookupgen/lookupgen/internal/setting"
)

// The binary formats.
var (
	Parquet = &Format{
		Name:    "parquet",
		InFiles: Roles{Source: nil, Sink: columnarOutput, Target: nil},

		IsColumnar:    true,
		HasStatistics: true,
		TakesPatches:  true,

		extensions: []string{".parquet"},
	}
	Arrow = &Format{
		Name:    "arrow",
		InFiles: Roles{Source: nil, Sink: columnarOutput, Target: nil},

		IsColumnar: true,

		extensions: []string{".arrow", ".arrows", ".feather", ".ipc"},
		compressions: compressions{
			lacks:   []string{"snappy", "gzip"},
			refusal: "the Arrow format has no %s compression, only zstd, lz4 and none",
		},
	}
	// Avro's strings may spell NULL, but its numbers are not text, so it takes no other setting of text.
	Avro = &Format{
		Name:       "avro",
		InFiles:    Roles{Source: {Nulls.Setting}, Sink: nil},
		InMessages: Roles{Source: {Registry.Setting, Nulls.Setting}, Sink: {Registry.Setting}},

		RecordsNameFields: true,

		extensions: []string{".avro"},
		compressions: compressions{
			lacks:   []string{"lz4"},
			refusal: "the Avro format has no %s compression, only snappy, gzip (its deflate), zstd and none",
		},
	}
)

var columnarOutput = settings{MaxBatchRows.Setting, MaxBatchBytes.Setting}

// The settings of Parquet and Arrow.
var (
	MaxBatchRows = setting.Define(setting.Setting{
		Name: "layout.max_batch_rows", Default: "131072", Help: "the most rows in a row group or record batch",
	}, setting.ParseCount)
	MaxBatchBytes = setting.Define(setting.Setting{
		Name: "layout.max_batch_bytes", Default: "16MiB", Help: "the most bytes in one, before encoding",
	}, setting.ParseSize)
)
