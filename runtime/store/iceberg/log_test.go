package iceberg

import (
	"testing"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/filestore/logtest"
)

func TestIcebergIsATableLog(t *testing.T) {
	logtest.Run(t, func(folder string, table *schema.Table) tablelog.Log {
		table.Settings = setting.Values{"url": {folder}, "schema": {"shop"}, "table": {"items"}}
		return newStore(table, Filesystem())
	})
}
