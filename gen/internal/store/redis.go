package store

import (
	"errors"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/keytemplate"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

func planRedis(r *request) Plan {
	plan := Plan{Settings: r.settings(r.accepted(nil), "redis")}
	pattern := r.given(connector.KeyTemplate.Setting)
	plan.Store = r.call()
	plan.About = "redis hashes " + pattern.Value
	if r.role == connector.Target {
		r.checkRedisUpdate()
	}
	if !pattern.Given() {
		return plan
	}
	r.checkNoMeta()
	if kind, _ := r.choice(connector.RedisValue.Setting); kind == "json" {
		plan.About = "redis JSON " + pattern.Value
		plan.MayLackFields = true
	} else {
		r.checkFlatFields()
	}
	key := r.checkKeyTemplate(pattern)
	if r.table.Key == nil {
		plan.Key = key
	} else if key != nil && !slices.Equal(key, slices.Sorted(slices.Values(r.table.Key))) {
		r.mistakes.Add(pattern.Pos, "key_template must name the columns of the key, %s, and no others",
			strings.Join(r.table.Key, ", "))
	}
	return plan
}

func (r *request) checkRedisUpdate() {
	if !r.update.HasStream {
		r.refuse("redis can only be looked up by key, so an update of %q needs a stream", r.name())
	}
	if kind := r.given(connector.RedisValue.Setting); kind.Value == "json" {
		r.mistakes.Add(kind.Pos, "an update sets the fields of hashes; write JSON whole, with into")
	}
}

// redisKey returns the columns that the key template names.
func redisKey(from *spec.Table) (key []spec.Text) {
	pattern := given(from, connector.KeyTemplate.Setting)
	template, _ := keytemplate.Parse(pattern.Value) // planRedis reports the error.
	for _, name := range distinctColumns(template) {
		key = append(key, spec.Text{Value: name, Pos: pattern.Pos})
	}
	return key
}

func distinctColumns(template keytemplate.Template) []string {
	return slices.Compact(slices.Sorted(slices.Values(template.Columns)))
}

// checkKeyTemplate returns the columns that a template names, sorted, or nil after a mistake.
func (r *request) checkKeyTemplate(pattern spec.Text) (key []string) {
	template, err := keytemplate.Parse(pattern.Value)
	endsInDollar := func(text string) bool { return strings.HasSuffix(text, "$") }
	if err == nil && slices.ContainsFunc(template.Texts[:len(template.Columns)], endsInDollar) {
		err = errors.New("a column is written {name}, without $, and nothing here comes from the environment")
	}
	if err != nil {
		r.mistakes.Add(pattern.Pos, "key_template: %v", err)
		return nil
	}
	var names []string
	for _, c := range r.table.Columns {
		names = append(names, c.Name)
	}
	// After another mistake, a table that is written may lack columns that it should have.
	hasAllColumns := !r.from.Broken && (r.role == connector.Lookup || r.mistakes.Len() == 0)
	key = distinctColumns(template)
	for _, name := range key {
		if hasAllColumns && !slices.Contains(names, name) {
			r.mistakes.Add(pattern.Pos, "key_template names %q, which is not a column of %q%s", name, r.name(),
				diag.Suggest(name, names))
			return nil
		}
	}
	r.warnOfAmbiguity(template, pattern.Pos)
	return key
}

// separatorsInEveryValue has the characters that every value of a type holds as text.
var separatorsInEveryValue = map[schema.Kind][]string{
	schema.Date: {"-"}, schema.Time: {":"}, schema.Timestamp: {"-", ":"}, schema.Timestamptz: {"-", ":"},
	schema.UUID: {"-"}, schema.CIDR: {"/"},
}

// warnOfAmbiguity warns of a template that would make every row a row error.
func (r *request) warnOfAmbiguity(template keytemplate.Template, at diag.Pos) {
	for _, c := range r.table.Columns {
		n := slices.Index(template.Columns, c.Name)
		if n >= 0 && slices.Contains(separatorsInEveryValue[c.Type.Kind], template.Texts[n+1]) {
			r.mistakes.Warn(at, "key_template: every %s holds the %q that follows {%s}, which is a row error; "+
				"put other text there, or that column last",
				c.Type.Kind, template.Texts[n+1], c.Name)
		}
	}
}
