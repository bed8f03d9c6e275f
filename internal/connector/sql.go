package connector

import (
	"fmt"

	"github.com/lookupgen/lookupgen/internal/setting"
)

// The SQL servers.
var (
	Postgres = sqlServer("postgres", PostgresURL.Setting, Follow.Setting, Publication.Setting)
	MySQL    = sqlServer("mysql", MySQLURL.Setting)
)

func sqlServer(name string, url *setting.Setting, ofSource ...*setting.Setting) *Store {
	return &Store{
		Name:   name,
		Common: settings{url, SQLTable.Setting, SQLSchema.Setting, setting.Timeout.Setting},
		Roles: Roles{
			Source: ofSource,
			Lookup: serverLookup,
			Sink:   {SQLWrite.Setting, NewColumns.Setting, setting.RetryFor.Setting},
			Target: {setting.RetryFor.Setting, Verbatim.Setting},
		},

		PushesFilters: true,
		ReplacesRows:  true,
		WritesByKey:   true,
		Updates:       Updates{ByKey: true},
	}
}

// CheckUpsert refuses to write a table without a key in the mode upsert.
func CheckUpsert(table, mode string, hasKey bool) error {
	if mode == "upsert" && !hasKey {
		return fmt.Errorf("upsert replaces rows by their key, so %q needs one", table)
	}
	return nil
}

// The settings of SQL servers.
var (
	PostgresURL = serverURL("postgres", "postgresql")
	MySQLURL    = serverURL("mysql", "mariadb")

	SQLTable = setting.Define(setting.Setting{Name: "table", Required: true, Help: "the table's name, as it is"},
		setting.SomeText)
	SQLSchema = setting.Define(setting.Setting{Name: "schema", Help: "its schema, if not the connection's own"},
		setting.SomeText)
	Publication = setting.Define(setting.Setting{
		Name: "publication", Requires: Follow.Setting,
		Help: "the publication through which the table is followed; by default, the table's name",
	}, setting.SomeText)
	SQLWrite = setting.Define(setting.Setting{
		Name: "write", Default: "append",
		Help: "append, upsert by key, overwrite, or create to refuse a table with rows",
	}, setting.OneOf("create", "append", "overwrite", "upsert"))
	Verbatim = setting.Define(setting.Setting{
		Name: "verbatim", List: true, Help: "a column that must be of a type which stores each value as it was written",
	}, setting.SomeText)
)
