package mysql_test

import (
	"testing"

	"github.com/lookupgen/lookupgen/e2e/servers"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/store/internal/storetest"
	"github.com/lookupgen/lookupgen/runtime/store/mysql"
)

func TestConformance(t *testing.T) {
	server := servers.ForTest(t, "mysql")
	storetest.Run(t, storetest.Store{
		Descriptor: connector.MySQL,
		NewTable: func(*testing.T) setting.Values {
			return setting.Values{"url": {server.URL}, "table": {storetest.NewName()}}
		},
		Source: mysql.Source,
		Lookup: mysql.Lookup,
		Sink:   mysql.Sink,
		Target: mysql.Target,
	})
}
