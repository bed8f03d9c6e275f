package spec

import (
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/lookupgen/lookupgen/internal/setting"
)

// rejects reads the settings of the rejects, and takes from them the table that they go into.
func (r *reader) rejects(s *Spec, key Text, n *yaml.Node) {
	entries, _ := r.entries(n, key.Value)
	for _, e := range entries {
		if e.key.Value == setting.RejectsInto.Name {
			s.RejectsInto = r.text(e.value, e.key.Value)
		} else {
			s.Rejects = append(s.Rejects, r.setting(e, ""))
		}
	}
}

// Writes reports whether a table is one of the outputs, or takes the rejects.
func (s *Spec) Writes(table string) bool { return s.OutputTo(table) != nil || s.TakesRejects(table) }

// TakesRejects reports whether the rejects go into a table.
func (s *Spec) TakesRejects(table string) bool {
	return s.RejectsInto.Given() && s.RejectsInto.Value == table
}

// DropRejects takes from a valid spec the settings of its rejects, and their table.
func (s *Spec) DropRejects() {
	s.Tables = slices.DeleteFunc(s.Tables, func(t *Table) bool { return s.TakesRejects(t.Name.Value) })
	s.Rejects, s.RejectsInto = nil, Text{}
}
