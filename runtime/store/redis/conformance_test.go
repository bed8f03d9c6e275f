package redis_test

import (
	"testing"

	"github.com/lookupgen/lookupgen/e2e/servers"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/store/internal/storetest"
	"github.com/lookupgen/lookupgen/runtime/store/redis"
)

func TestConformance(t *testing.T) {
	server := servers.ForTest(t, "redis")
	store := func(value string) storetest.Store {
		return storetest.Store{
			Descriptor: connector.Redis,
			NewTable: func(*testing.T) setting.Values {
				return setting.Values{
					"url": {server.URL}, "key_template": {storetest.NewName() + ":{id}"}, "value": {value},
				}
			},
			Lookup: redis.Lookup,
			Sink:   redis.Sink,
			Target: redis.Target,
		}
	}
	t.Run("hash", func(t *testing.T) { storetest.Run(t, store("hash")) })
	t.Run("json", func(t *testing.T) { storetest.Run(t, store("json").Without(connector.Target)) })
}
