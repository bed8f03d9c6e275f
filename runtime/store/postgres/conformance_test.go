package postgres_test

import (
	"testing"

	"github.com/lookupgen/lookupgen/e2e/servers"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/store/internal/storetest"
	"github.com/lookupgen/lookupgen/runtime/store/postgres"
)

func TestConformance(t *testing.T) {
	server := servers.ForTest(t, "postgres")
	storetest.Run(t, storetest.Store{
		Descriptor: connector.Postgres,
		NewTable: func(*testing.T) setting.Values {
			return setting.Values{"url": {server.URL}, "table": {storetest.NewName()}}
		},
		Source: postgres.Source,
		Lookup: postgres.Lookup,
		Sink:   postgres.Sink,
		Target: postgres.Target,
	})
}
