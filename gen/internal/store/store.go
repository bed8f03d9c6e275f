// Package store knows each store that a spec may name: its settings, what it can do, and the runtime calls that make it.
package store

import (
	"maps"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/runtime/setting"
)

// Store plans the tables of one kind of store. Each method checks the spec's
// settings for the role, and sets the table's Settings, Store and About.
type Store interface {
	// Source is for a table that is read from start to end.
	Source(from *spec.Table, table *ir.Table, mistakes *diag.List)
	// Sink is for the table written, whose columns are settled.
	Sink(from *spec.Table, table *ir.Table, mistakes *diag.List)
}

var stores = map[string]Store{"file": file{}}

// Names returns the keys that name a store.
func Names() []string { return slices.Sorted(maps.Keys(stores)) }

// Of returns a table's store, or nil if it names none.
func Of(table *spec.Table) Store { return stores[table.Store.Value] }

// Settings checks settings against those that owner, which stands at a place, takes.
func Settings(given []spec.Setting, takes []*setting.Setting, owner string, at diag.Pos, mistakes *diag.List) setting.Values {
	var names []string
	for _, s := range takes {
		names = append(names, s.Name)
	}
	values, complete := setting.Values{}, true
	for _, s := range given {
		known := slices.Index(names, s.Name.Value)
		if known < 0 && slices.Contains(names, "layout."+s.Name.Value) {
			mistakes.Add(s.Name.Pos, "%s goes beside the store, as layout: {%[1]s: ...}", s.Name.Value)
			continue
		} else if known < 0 {
			mistakes.Add(s.Name.Pos, "%s has no setting %s%s", owner, s.Name.Value, diag.Suggest(s.Name.Value, names))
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
	return values
}

// check leaves a value that depends on the environment to the job.
func check(s *setting.Setting, text string) error {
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

// checkedElsewhere stands for a setting that shaping checks.
func checkedElsewhere(name string) *setting.Setting {
	return &setting.Setting{Name: name, Check: func(string) error { return nil }}
}
