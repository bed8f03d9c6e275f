package store

import (
	"errors"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/keytemplate"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

type redis struct{}

func (r redis) Lookup(from *spec.Table, table *ir.Table, mistakes *diag.List) {
	r.plan(from, table, "Lookup", mistakes)
}

func (r redis) Sink(from *spec.Table, table *ir.Table, mistakes *diag.List) {
	r.plan(from, table, "Sink", mistakes)
	checkNoLayout(from, false, mistakes)
}

// Key is that of the template, unless the spec lists it too.
func (redis) Key(from *spec.Table) []spec.Text {
	if len(from.Key) > 0 {
		return from.Key
	}
	given := find(from, connector.KeyTemplate.Name)
	template, _ := keytemplate.Parse(given.Value) // Sink reports it
	var key []spec.Text
	for _, name := range slices.Compact(slices.Sorted(slices.Values(template.Columns))) {
		key = append(key, spec.Text{Value: name, Pos: given.Pos})
	}
	return key
}

func (redis) plan(
	from *spec.Table, table *ir.Table, constructor string, mistakes *diag.List,
) {
	takes := accepted(connector.Redis, roleOf(constructor), nil)
	table.Settings = Settings(from.Settings, takes, "redis", from.Store.Pos, mistakes)
	table.Store = &ir.Call{Package: "store/redis", Name: constructor, Args: []ir.Arg{ir.TableSchema{}}}
	given := find(from, connector.KeyTemplate.Name)
	table.About = "redis hashes " + given.Value
	if !given.Given() {
		return
	}
	if kind, _ := shaping(from, connector.RedisValue.Name, []string{"hash", "json"}, mistakes); kind == "json" {
		table.About = "redis JSON " + given.Value
		checkNoMeta(from, mistakes)
	} else {
		checkFlatColumns(from, mistakes)
	}
	template, err := keytemplate.Parse(given.Value)
	if err == nil && slices.ContainsFunc(template.Texts[:len(template.Columns)], func(text string) bool {
		return strings.HasSuffix(text, "$")
	}) {
		err = errors.New("a column is written {name}, without $, and nothing here comes from the environment")
	}
	if err != nil {
		mistakes.Add(given.Pos, "key_template: %v", err)
		return
	}
	var names []string
	for _, c := range table.Columns {
		names = append(names, c.Name)
	}
	columns := slices.Compact(slices.Sorted(slices.Values(template.Columns)))
	for _, name := range columns {
		if !slices.Contains(names, name) && !from.Broken && (constructor == "Lookup" || mistakes.Len() == 0) {
			mistakes.Add(given.Pos, "key_template names %s, which is no column of %s%s", name, from.Name.Value,
				diag.Suggest(name, names))
			return
		}
	}
	warnOfAmbiguity(template, table, given.Pos, mistakes)
	if table.Key == nil {
		table.Key = columns
	} else if !slices.Equal(columns, slices.Sorted(slices.Values(table.Key))) {
		mistakes.Add(given.Pos, "key_template must name the columns of the key, %s, and no others",
			strings.Join(table.Key, ", "))
	}
}

// isRedisJSON reports whether a table's rows are JSON objects in Redis.
func isRedisJSON(table *ir.Table) bool {
	return table.Settings[connector.KeyTemplate.Name] != nil &&
		slices.Equal(table.Settings[connector.RedisValue.Name], []string{"json"})
}

// alwaysHeld has, for the types whose every value holds some separators, those separators.
var alwaysHeld = map[schema.Kind][]string{
	schema.Date: {"-"}, schema.Time: {":"}, schema.Timestamp: {"-", ":"}, schema.Timestamptz: {"-", ":"},
	schema.UUID: {"-"}, schema.CIDR: {"/"},
}

// warnOfAmbiguity tells of a template that makes a row error of every row.
func warnOfAmbiguity(template keytemplate.Template, table *ir.Table, at diag.Pos, mistakes *diag.List) {
	for _, c := range table.Columns {
		n := slices.Index(template.Columns, c.Name)
		if n >= 0 && slices.Contains(alwaysHeld[c.Type.Kind], template.Texts[n+1]) {
			mistakes.Warn(at, "key_template: every %s holds the %q that follows {%s}, which is a row error; "+
				"put other text there, or that column last",
				c.Type.Kind, template.Texts[n+1], c.Name)
		}
	}
}

// Select takes a whole key or nothing. Redis does not fold case.
func (redis) Select(table *ir.Table, offers []Offer) (selected []int, needs string) {
	return wholeKey(table, offers)
}

func (redis) TakesFilters() bool { return false }

func (r redis) Target(from *spec.Table, update *ir.Update, _ *ir.Table, mistakes *diag.List) {
	r.plan(from, update.Match.Table, "Target", mistakes)
	update.ByKey, update.IsBlind = true, true
	if !update.HasStream {
		mistakes.Add(from.Name.Pos, "redis can only be looked up by key, so an update of %s needs a stream",
			from.Name.Value)
	}
	if kind := find(from, connector.RedisValue.Name); kind.Value == "json" {
		mistakes.Add(kind.Pos, "an update sets the fields of hashes; write JSON whole, with into")
	}
}
