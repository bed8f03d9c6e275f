// Package store knows each store that a spec may name: its settings, what it can do, and the runtime calls that make
// it.
package store

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// A store can do what it has the methods for. Each of Source, Sink and Lookup checks
// the spec's settings for that role, and sets the table's Settings, Store and About.

// Sources can read a table from start to end.
type Sources interface {
	Source(from *spec.Table, table *ir.Table, mistakes *diag.List)
}

// Sinks can write a table, whose columns are settled.
type Sinks interface {
	Sink(from *spec.Table, table *ir.Table, mistakes *diag.List)
	// Key returns the columns that it stores rows by, none of which may then be NULL.
	Key(from *spec.Table) []spec.Text
}

// Lookups can be asked for keys.
type Lookups interface {
	Lookup(from *spec.Table, table *ir.Table, mistakes *diag.List)
	// Select returns the offers that it serves, in the order of their parameters, and says what it needs of them.
	Select(table *ir.Table, offers []Offer) (selected []int, needs string)
	// TakesFilters reports whether it applies a table's Filters.
	TakesFilters() bool
}

// Targets can update a table. One that is also Lookups is asked for the rows that a stream may hit.
type Targets interface {
	// Target sets what the update needs to know of the store, too. updated has the columns that change.
	Target(from *spec.Table, update *ir.Update, updated *ir.Table, mistakes *diag.List)
}

// Offer is a predicate that a store may serve.
type Offer struct {
	schema.Predicate
	Column *schema.Column
	// Constant is set if its parameter is the same for every row.
	Constant bool
}

// Store is any store.
type Store any

var stores = map[string]Store{
	"custom": custom{}, "file": file{}, "s3": file{inBucket: true}, "iceberg": iceberg{}, "kafka": kafka{},
	"postgres": postgres, "mysql": mysql, "redis": redis{}, "pebble": pebble{},
}

// Names returns the keys that name a store.
func Names() []string { return slices.Sorted(maps.Keys(stores)) }

// Of returns a table's store, or nil if it names none.
func Of(table *spec.Table) Store { return Named(table.Store.Value) }

// Named returns the store of a key, or nil.
func Named(key string) Store { return stores[key] }

// Settings checks settings against those that owner, which stands at a place, takes.
func Settings(
	given []spec.Setting, takes []*setting.Setting, owner string, at diag.Pos, mistakes *diag.List,
) setting.Values {
	var names []string
	for _, s := range takes {
		names = append(names, s.Name)
	}
	values, complete := setting.Values{}, true
	for _, s := range given {
		known := slices.Index(names, s.Name.Value)
		switch {
		case known < 0 &&
			(slices.Contains(names, "layout."+s.Name.Value) || s.Name.Value == "partition_by" ||
				s.Name.Value == "sort_by"):
			mistakes.Add(s.Name.Pos, "%s goes beside the store, as layout: {%[1]s: ...}", s.Name.Value)
			continue
		case known < 0 && slices.Contains(names, "url") &&
			slices.Contains([]string{"password", "user", "host", "port", "database"}, s.Name.Value):
			mistakes.Add(s.Name.Pos,
				"the %s is part of url, and a password goes there as ${NAME}, from the environment", s.Name.Value)
			complete = false
			continue
		case known < 0:
			choices := names
			if strings.HasPrefix(s.Name.Value, "layout.") {
				choices = append(slices.Clip(names), "layout.partition_by", "layout.sort_by")
			}
			mistakes.Add(s.Name.Pos, "%s has no setting %s%s", owner, s.Name.Value, diag.Suggest(s.Name.Value, choices))
			complete = false
			continue
		}
		if s.IsList && !takes[known].List {
			mistakes.Add(s.Name.Pos, "%s takes one value, not a list", s.Name.Value)
		}
		values[s.Name.Value] = []string{}
		for _, v := range s.Values {
			if err := check(takes[known], v.Value); err != nil {
				mistakes.Add(v.Pos, "%s: %v", s.Name.Value, err)
			}
			values[s.Name.Value] = append(values[s.Name.Value], v.Value)
		}
	}
	for _, s := range takes {
		if s.Required && values[s.Name] == nil && complete {
			mistakes.Add(at, "%s needs the setting %s", owner, s.Name)
		}
	}
	if fault, err := connector.CheckText(values); err != nil {
		mistakes.Add(given[slices.IndexFunc(given, func(s spec.Setting) bool {
			return s.Name.Value == fault.Name
		})].Name.Pos, "%v", err)
	}
	return values
}

// check leaves a value that depends on the environment to the job.
func check(s *setting.Setting, text string) error {
	if s.Compiled {
		return nil
	}
	if s.Secret && writesPassword(text) {
		return errors.New(
			"a password must not be written in a spec; take it, or the whole URL, from the environment with ${NAME}")
	}
	refers := false
	expanded, err := setting.Expand(text, func(string) (string, bool) {
		refers = true
		return "", true
	})
	if err != nil || refers {
		return err
	}
	return s.Check(expanded)
}

var (
	withoutDefault = regexp.MustCompile(`\$\{\w+(:-)?\}`)
	beforeDefault  = regexp.MustCompile(`\$\{\w+:-`)
	password       = regexp.MustCompile(`(?i)://[^:/]*:[^@]+@|://.*:.*@.*@|password *= *[^&\s]`)
)

// writesPassword also looks in the default of a ${NAME:-default}.
func writesPassword(url string) bool {
	url = withoutDefault.ReplaceAllString(url, "")
	// A default for the user's name holds no password, though it has a colon.
	return password.MatchString(beforeDefault.ReplaceAllString(url, ""))
}

// checkNotWritten refuses settings that are secret as a whole, unless they come from the environment.
func checkNotWritten(from *spec.Table, mistakes *diag.List, names ...string) {
	for _, name := range names {
		if secret := find(from, name); secret.Given() &&
			strings.Trim(withoutDefault.ReplaceAllString(secret.Value, ""), ":") != "" {
			mistakes.Add(secret.Pos,
				"a password must not be written in a spec; take it from the environment with ${NAME}")
		}
	}
}

// checkFlatColumns refuses what only files and JSON have.
func checkFlatColumns(from *spec.Table, mistakes *diag.List) {
	checkNoMeta(from, mistakes)
	for _, c := range from.Columns {
		if len(c.Field) > 1 {
			mistakes.Add(c.Options["field"].Pos,
				"a field here has one name; declare the column a struct to read JSON inside it")
		}
	}
}

// checkNoLayout refuses folders, and unless the store keeps an order, sort keys.
func checkNoLayout(from *spec.Table, keepsOrder bool, mistakes *diag.List) {
	if len(from.PartitionBy) > 0 {
		mistakes.Add(from.PartitionBy[0].Pos, "partition_by makes folders of files, and %s is in %s", from.Name.Value,
			from.Store.Value)
	}
	if len(from.SortBy) > 0 && !keepsOrder {
		mistakes.Add(from.SortBy[0].Pos, "%s keeps rows by their key, so it has no use for sort_by", from.Store.Value)
	}
}

func checkNoMeta(from *spec.Table, mistakes *diag.List) {
	for _, c := range from.Columns {
		if c.Meta != schema.Data {
			mistakes.Add(c.At.Pos, "only a file or a topic has meta and rest columns, and %s is in %s", from.Name.Value,
				from.Store.Value)
		}
	}
}

// find returns the first value of a setting.
func find(table *spec.Table, name string) spec.Text {
	for _, s := range table.Settings {
		if s.Name.Value == name && len(s.Values) > 0 {
			return s.Values[0]
		}
	}
	return spec.Text{}
}

// shaping returns a setting that shapes the code, and so must be one of choices when the code is generated.
func shaping(table *spec.Table, name string, choices []string, mistakes *diag.List) (value string, valid bool) {
	switch given := find(table, name); {
	case !given.Given() || slices.Contains(choices, given.Value):
		return given.Value, true
	case strings.Contains(given.Value, "${"):
		mistakes.Add(given.Pos, "%s shapes the generated code, so it cannot come from the environment", name)
	default:
		mistakes.Add(given.Pos, "unknown %s %s%s", name, given.Value, diag.Suggest(given.Value, choices))
	}
	return "", false
}

// accepted returns the settings that a spec may give a table in a role. One join may scan a table that another looks
// up, so each of those roles accepts the settings of both.
func accepted(store *connector.Store, role connector.Role, format *connector.Format) []*setting.Setting {
	if role == connector.Sink || role == connector.Target {
		return store.Settings(role, format)
	}
	all := store.Settings(connector.Source, format)
	if store.Roles.Has(connector.Source) {
		all = append(all, setting.Refresh.Setting)
	}
	return append(all, store.Roles[connector.Lookup]...)
}

func roleOf(constructor string) connector.Role { return connector.Role(strings.ToLower(constructor)) }

// byKey makes an update one that finds rows by the table's key.
func byKey(from *spec.Table, update *ir.Update, mistakes *diag.List) {
	update.ByKey = true
	if update.Match.Table.Key == nil && len(from.Key) == 0 {
		mistakes.Add(from.Name.Pos, "an update finds the rows of a %s table by their key, so %s needs one",
			from.Store.Value, from.Name.Value)
	}
}

// MayLackFields reports whether the records of a table that is read name their own fields, as those of JSON and Avro
// do.
func MayLackFields(table *ir.Table) bool { return namesFields(table.Store) || isRedisJSON(table) }

// MayLackParts reports whether the structs of a table that is read may lack a field, as those of an older Parquet or
// Arrow file do.
func MayLackParts(table *ir.Table) bool {
	return table.Store != nil && slices.ContainsFunc(table.Store.Args, func(arg ir.Arg) bool {
		call, isCall := arg.(*ir.Call)
		return isCall && call != nil && (call.Package == formats["parquet"].pkg || call.Package == formats["arrow"].pkg)
	})
}

func namesFields(arg ir.Arg) bool {
	switch arg := arg.(type) {
	case *ir.Call:
		return arg != nil && slices.ContainsFunc(arg.Args, namesFields)
	case ir.RowDecoder:
		return arg.Package != formats["csv"].pkg
	}
	return false
}
