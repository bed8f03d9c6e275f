package iceberg_test

import (
	"testing"

	"github.com/lookupgen/lookupgen/e2e/servers"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/iceberg"
	"github.com/lookupgen/lookupgen/runtime/store/internal/storetest"
	"github.com/lookupgen/lookupgen/runtime/update"
)

func TestConformance(t *testing.T) {
	servers.UseStaticCredentials(t)
	catalog := iceberg.Filesystem()
	storetest.Run(t, storetest.Store{
		Descriptor: connector.Iceberg,
		NewTable: func(t *testing.T) setting.Values {
			return setting.Values{"url": {t.TempDir()}, "table": {"items"}}
		},
		Source: func(table *schema.Table) flow.Source { return iceberg.Source(table, catalog) },
		Sink:   func(table *schema.Table) flow.Sink { return iceberg.Sink(table, catalog) },
		Target: func(table *schema.Table) update.Target { return iceberg.Target(table, catalog) },
	})
}
