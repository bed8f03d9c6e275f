package infer

import (
	"fmt"
	"maps"
	"slices"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// likeliestMarks returns the punctuation under which the most columns are numbers. A comma that would do both as the
// decimal mark and as the thousands separator is taken as neither.
func likeliestMarks(columns []*column) marks {
	var best []marks
	most := 0
	for _, m := range allMarks {
		numbers := 0
		for _, c := range columns {
			if c.guess.suggests(m) {
				numbers++
			}
		}
		if numbers > most {
			best, most = nil, numbers
		}
		if numbers == most {
			best = append(best, m)
		}
	}
	if slices.Contains(best, marks{comma: true}) && slices.Contains(best, marks{thousands: ","}) {
		return marks{}
	}
	return best[0]
}

// settleText gives the guessed columns their types, and sets the table's nulls and number marks to suit those types.
func (t *table) settleText() {
	guessed := slices.DeleteFunc(slices.Clone(t.columns), func(c *column) bool { return c.guess == nil })
	chosen := likeliestMarks(guessed)
	nulls := map[string]bool{}
	for _, spelled := range t.nulls {
		nulls[spelled] = true
	}
	for _, c := range guessed {
		var r *reading
		r, c.note = c.guess.best(chosen)
		if r == nil || r.typ.Kind == schema.Bytes &&
			(t.dialect == connector.MySQLDialect || t.dialect == connector.PostgresDialect && r.format != schema.Hex) {
			continue
		}
		c.typ, c.format = r.typ, r.format
		if r.typ.Kind == schema.Bytes && t.dialect == connector.PostgresDialect {
			c.format = ""
		}
		maps.Copy(nulls, c.guess.nulls)
	}
	for _, c := range guessed {
		c.settleNulls(nulls, t.dialect != "")
	}
	if len(nulls) > 0 {
		t.settings = append(t.settings, connector.Nulls.Name, list(slices.Sorted(maps.Keys(nulls))))
	}
	found := chosen.settings()
	for _, name := range slices.Sorted(maps.Keys(found)) {
		t.settings = append(t.settings, name, scalar(found[name][0]))
	}
}

// settleNulls notes the words that may stand for NULL, and removes the table's NULL spellings from the column's hashes.
// In an export, a remaining \N is text.
func (c *column) settleNulls(nulls map[string]bool, isExport bool) {
	for _, spelled := range slices.Sorted(maps.Keys(c.guess.nulls)) {
		if !nulls[spelled] {
			if !isExport || spelled != `\N` {
				c.note = fmt.Sprintf("%q is read as text; if it means NULL, add it to nulls", spelled)
			}
			continue
		}
		if c.typ.Kind == schema.String {
			c.note = fmt.Sprintf("%q is NULL here too; if it is a word, write {type: string, nulls: []}", spelled)
		}
		null := hashOf(spelled)
		for row, hash := range c.hashes {
			if hash == null {
				c.hashes[row] = 0
			}
		}
	}
}
