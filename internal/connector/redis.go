package connector

import (
	"github.com/lookupgen/lookupgen/internal/keytemplate"
	"github.com/lookupgen/lookupgen/internal/setting"
)

// Redis is the store of hashes or JSON objects, one for each key.
var Redis = &Store{
	Name:   "redis",
	Common: settings{RedisURL.Setting, KeyTemplate.Setting, RedisValue.Setting, setting.Timeout.Setting},
	Roles: Roles{
		Lookup: serverLookup,
		Sink:   {RedisWrite.Setting, setting.RetryFor.Setting},
		Target: {setting.RetryFor.Setting},
	},

	WritesByKey: true,
	OrdersByKey: true,
	Updates:     Updates{ByKey: true, WriteOnly: true},
}

// The settings of Redis.
var (
	RedisURL    = serverURL("redis", "rediss")
	KeyTemplate = setting.Define(setting.Setting{
		Name: "key_template", Compiled: true, Required: true, Help: "like user:{id}",
	}, keytemplate.Parse)
	RedisValue = setting.Define(setting.Setting{
		Name: "value", Compiled: true, Choices: []string{"hash", "json"}, Default: "hash", Help: "hash or json",
	}, setting.AnyText)
	RedisWrite = setting.Define(setting.Setting{Name: "write", Default: "upsert", Help: "upsert"},
		setting.OneOf("upsert"))
)
