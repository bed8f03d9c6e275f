package file_test

import (
	"testing"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/ipc"
	"github.com/lookupgen/lookupgen/runtime/format/json"
	"github.com/lookupgen/lookupgen/runtime/format/parquet"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/file"
	"github.com/lookupgen/lookupgen/runtime/store/internal/storetest"
	"github.com/lookupgen/lookupgen/runtime/update"
)

func TestConformance(t *testing.T) {
	dataset := func(input format.Input, output format.Output) storetest.Store {
		return storetest.Store{
			Descriptor: connector.File,
			NewTable:   func(t *testing.T) setting.Values { return setting.Values{"path": {t.TempDir() + "/items/"}} },
			Source:     func(table *schema.Table) flow.Source { return file.Source(table, input) },
			Sink:       func(table *schema.Table) flow.Sink { return file.Sink(table, output) },
			Target:     func(table *schema.Table) update.Target { return file.Target(table, input) },
		}
	}
	// An update patches Parquet files, and writes the files of any other format again.
	t.Run("parquet", func(t *testing.T) {
		storetest.Run(t, dataset(parquet.Input(ipc.Schemas{}), parquet.Output(nil)))
	})
	t.Run("json", func(t *testing.T) {
		input := json.Input(storetest.Decode[*json.Reader])
		storetest.Run(t, dataset(input, json.Output((*storetest.Columns).EncodeJSON)))
	})
}
