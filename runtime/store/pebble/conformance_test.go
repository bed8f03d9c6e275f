package pebble_test

import (
	"testing"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/storetest"
	"github.com/lookupgen/lookupgen/runtime/store/pebble"
	"github.com/lookupgen/lookupgen/runtime/update"
)

func TestConformance(t *testing.T) {
	storetest.Run(t, storetest.Store{
		Descriptor: connector.Pebble,
		NewTable:   func(t *testing.T) setting.Values { return setting.Values{"path": {t.TempDir() + "/items"}} },
		Source:     pebble.Source,
		Lookup:     func(table *schema.Table) lookup.Store { return pebble.Lookup(table, (*storetest.Keys).AppendKey) },
		Sink:       func(table *schema.Table) flow.Sink { return pebble.Sink(table, (*storetest.Columns).AppendKey) },
		Target: func(table *schema.Table) update.Target {
			if table.Predicates == nil {
				return pebble.ScannedTarget(table)
			}
			return pebble.Target(table, (*storetest.Keys).AppendKey)
		},
	})
}
