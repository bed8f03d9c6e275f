package spec

import (
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
)

// maxProfiles is how many profiles a spec may have. Checking a spec plans it once for each.
const maxProfiles = 100

// profile is an entry of profiles. Each of its tables has the keys that it gives that table.
type profile struct {
	name   Text
	tables []entry
}

func (r *reader) readProfiles(key Text, n *yaml.Node) {
	entries, _ := r.entries(n, key.Value)
	if len(entries) > maxProfiles {
		r.Add(key.Pos, "the spec has more profiles than the limit of %d", maxProfiles)
		return
	}
	for _, e := range entries {
		if e.key.Value == "" {
			r.Add(e.key.Pos, "a name cannot be empty")
			continue
		}
		p := profile{name: e.key}
		r.fields(e.value, "a profile", keys{
			"tables":      func(key Text, value *yaml.Node) { p.tables, _ = r.entries(value, key.Value) },
			"description": into(new(Text), r.text),
		})
		r.profiles = append(r.profiles, p)
	}
}

// applyProfile checks that every profile names known tables, and changes the definitions as the chosen one says. It
// reports false if there is no such profile.
func (r *reader) applyProfile(s *Spec, chosen string, stores []string, at diag.Pos) bool {
	tables := map[string]*definition{}
	var names []string
	for i := range r.library.tables {
		d := &r.library.tables[i]
		tables[d.key.Value] = d
		names = append(names, d.key.Value)
	}
	for _, p := range r.profiles {
		s.Profiles = append(s.Profiles, p.name.Value)
		for _, change := range p.tables {
			switch d := tables[change.key.Value]; {
			case d == nil:
				r.Add(change.key.Pos, "profile %q names the unknown table %q%s", p.name.Value, change.key.Value,
					diag.Suggest(change.key.Value, names))
			case p.name.Value == chosen:
				d.value = r.changed(d.entry, change, stores)
			}
		}
	}
	s.Profile = chosen
	switch {
	case chosen == "" || slices.Contains(s.Profiles, chosen):
		return true
	case s.Profiles == nil:
		r.Add(at, "the spec has no profiles, so it has none named %q", chosen)
	default:
		r.Add(at, "the spec has no profile %q%s", chosen, diag.Suggest(chosen, s.Profiles))
	}
	return false
}

// changed returns a table with the keys that a profile gives it. Each keeps the position where it was written.
func (r *reader) changed(table, change entry, stores []string) *yaml.Node {
	own, isMap := r.entries(table.value, "a table")
	if !isMap {
		return table.value
	}
	changes, _ := r.entries(change.value, "a table")
	var ownKeys []string
	for _, e := range own {
		ownKeys = append(ownKeys, e.key.Value)
	}
	var given []entry
	replaced := map[string]bool{}
	for _, e := range changes {
		replaced[e.key.Value] = true
		if isRemoval(e.value) {
			if !slices.Contains(ownKeys, e.key.Value) {
				r.Add(e.key.Pos, "table %q has no key %q for null to remove%s", table.key.Value,
					e.key.Value, diag.Suggest(e.key.Value, ownKeys))
			}
			continue
		}
		given = append(given, e)
		if slices.Contains(stores, e.key.Value) {
			for _, store := range stores {
				replaced[store] = true
			}
		}
	}
	kept := slices.DeleteFunc(own, func(e entry) bool { return replaced[e.key.Value] })
	merged := &yaml.Node{Kind: yaml.MappingNode, Line: table.value.Line, Column: table.value.Column}
	for _, e := range append(kept, given...) {
		key := &yaml.Node{
			Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: e.key.Value,
			Line: e.key.Pos.Line, Column: e.key.Pos.Col,
		}
		merged.Content = append(merged.Content, key, e.value)
	}
	return merged
}

// isRemoval reports whether a value is null or ~, without quotes. A value that was left out is still a mistake.
func isRemoval(n *yaml.Node) bool {
	n = resolve(n)
	return n.Kind == yaml.ScalarNode && n.Tag == "!!null" && n.Value != ""
}
