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
	return lookup.Caps{NewKeyScreen: s.newKeyScreen, CheckFields: s.checkFields}
}

func (s *store) newKeyScreen() flow.Screen { return s.screenOf(s.table.Parameters()) }

func (s *sink) newScreen() flow.Screen { return s.screenOf(s.table.Read()) }

// keyPart is a column of the key template, and the position of its vector.
type keyPart struct {
	*schema.Column
	vector int
}

// keyParts finds each column of the template among some columns.
func (s *store) keyParts(columns []*schema.Column) (parts []keyPart) {
	for _, name := range s.template.Columns {
		at := slices.IndexFunc(columns, func(c *schema.Column) bool { return c.Name == name })
		parts = append(parts, keyPart{columns[at], at})
	}
	return parts
}

// writeKey writes the Redis key of a row.
func (s *store) writeKey(to *strings.Builder, parts []keyPart, vectors []column.Vector, row int, speller *text.Writer) {
	to.WriteString(s.template.Texts[0])
	for n, part := range parts {
		to.WriteString(speller.Spell(vectors[part.vector], row, part.Type))
		to.WriteString(s.template.Texts[n+1])
	}
}

// screenOf returns a screen for vectors of these columns. It reports, once, each row whose Redis key might also be
// another row's. It is nil if no value can be at fault.
func (s *store) screenOf(columns []*schema.Column) flow.Screen {
	parts := s.keyParts(columns)
	var suspects []int
	for n, part := range parts {
		if mayHold(part.Type, s.template.Texts[n+1]) {
			suspects = append(suspects, n)
		}
	}
	if suspects == nil {
		return nil
	}
	var speller text.Writer
	return func(vectors []column.Vector, rows int, report func(int, error)) {
		for row := range rows {
			for _, n := range suspects {
				part := parts[n]
				if vectors[part.vector].IsNull(row) {
					continue
				}
				if spelled := speller.Spell(vectors[part.vector], row, part.Type); s.template.IsAmbiguous(n, spelled) {
					report(row, fmt.Errorf("column %s: %s runs into the %q that follows it in the key_template of %q,"+
						" so its key could be another's",
						part.Name, value.Excerpt(spelled), s.template.Texts[n+1], s.table.Name))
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
