package connector

import (
	"github.com/lookupgen/lookupgen/internal/setting"
)

// Pebble is the store of tables that are kept in a folder on this machine, in the order of their key.
var Pebble = &Store{
	Name:   "pebble",
	Common: settings{PebbleFolder.Setting},
	Roles:  Roles{Source: nil, Lookup: localLookup, Sink: {PebbleWrite.Setting}, Target: nil},

	LooksUpSnapshot: true,
	WritesByKey:     true,
	OrdersByKey:     true,
	Updates:         Updates{ByKey: true},
}

// The settings of Pebble tables.
var (
	PebbleFolder = setting.Define(setting.Setting{
		Name: "path", Required: true, Form: setting.Path, Help: "the table's folder",
	}, setting.LocalPath)
	PebbleWrite = setting.Define(setting.Setting{
		Name: "write", Default: "create", Help: "create, overwrite, append, or upsert by key",
	}, setting.OneOf("create", "overwrite", "append", "upsert"))
)
