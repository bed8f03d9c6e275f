package redis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
	"github.com/lookupgen/lookupgen/runtime/value"
)

func (s *store) LookupCaps() lookup.Caps {
	return lookup.Caps{NewKeyScreen: s.NewKeyScreen, CheckFields: s.CheckFields}
}

func (s *store) NewKeyScreen() flow.Screen { return s.screenOf(s.table.Parameters()) }

func (s *sink) NewScreen() flow.Screen { return s.screenOf(s.table.Read()) }

// screenOf returns the screen, for vectors of these columns, that reports each row whose Redis key might be that of
// another. It reports a row once, and is nil if no value can be at fault.
func (s *store) screenOf(columns []*schema.Column) flow.Screen {
	type suspect struct{ inTemplate, inVectors int }
	var suspects []suspect
	for n, name := range s.template.Columns {
		at := slices.IndexFunc(columns, func(c *schema.Column) bool { return c.Name == name })
		if mayHold(columns[at].Type, s.template.Texts[n+1]) {
			suspects = append(suspects, suspect{n, at})
		}
	}
	if suspects == nil {
		return nil
	}
	var speller text.Writer
	return func(vectors []column.Vector, rows int, report func(int, error)) {
		for row := range rows {
			for _, part := range suspects {
				c, v := columns[part.inVectors], vectors[part.inVectors]
				if v.IsNull(row) {
					continue
				}
				if spelled := speller.Spell(v, row, c.Type); s.template.IsAmbiguous(part.inTemplate, spelled) {
					report(row, fmt.Errorf("column %s: %s runs into the %q that follows it in the key_template of %s,"+
						" so its key could be another's",
						c.Name, value.Excerpt(spelled), s.template.Texts[part.inTemplate+1], s.table.Name))
					break
				}
			}
		}
	}
}

// mayHold reports whether the text of a type may hold even the start of a separator.
func mayHold(t schema.Type, separator string) bool {
	if separator == "" {
		return false
	}
	return !t.IsInteger() || strings.ContainsAny(separator[:1], "-0123456789")
}
