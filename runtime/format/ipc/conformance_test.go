package ipc

import (
	"testing"

	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/internal/formattest"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

func TestConformance(t *testing.T) {
	file := formattest.Format{
		Input:        func(*schema.Table) format.Input { return Input() },
		Output:       func(*schema.Table) format.Output { return Output() },
		Compressions: []string{"none", "zstd", "lz4"},
		NeedsHeader:  true,
		Truncation:   formattest.AlwaysNoticed,
	}
	t.Run("file", func(t *testing.T) { formattest.Run(t, file) })

	stream := file
	stream.Seekless = true
	stream.Truncation = formattest.NoticedInsideRecords
	t.Run("stream", func(t *testing.T) { formattest.Run(t, stream) })
}
