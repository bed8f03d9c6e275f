package infer

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/templates"
)

var bareScalar = regexp.MustCompile(`^[\pL\pN_./]([\pL\pN_./ =*<>-]*[\pL\pN_./*>])?$`)

// scalar returns text as YAML, which may stand inside {...}.
func scalar(text string) string {
	if bareScalar.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

func list(texts []string) string {
	var items []string
	for _, text := range texts {
		items = append(items, scalar(text))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func (j *join) ref(c *column) string { return schema.Quote(j.alias) + "." + schema.Quote(c.name) }

type writer struct{ strings.Builder }

func (w *writer) line(format string, args ...any) { fmt.Fprintf(&w.Builder, format+"\n", args...) }

// write returns the spec. The first join is the stream.
func write(tables []*table, joins []*join) string {
	stream := tables[0]
	spec := templates.FirstSpec{Stream: stream.name, Sink: "joined", HasBadRows: stream.malformed > 0}
	for slices.ContainsFunc(tables, func(t *table) bool { return strings.EqualFold(t.name, spec.Sink) }) {
		spec.Sink += "_"
	}
	var declared, joined, selected writer
	for _, t := range tables {
		declared.table(t, t == stream || slices.ContainsFunc(joins, func(j *join) bool { return j.table == t }))
	}
	for _, j := range joins[1:] {
		joined.join(j)
	}
	selected.selection(joins)
	spec.Tables, spec.Joins, spec.Select = declared.String(), joined.String(), selected.String()
	return spec.YAML()
}

func (w *writer) table(t *table, isUsed bool) {
	w.line("  %s:", t.name)
	notes := slices.Compact(t.notes)
	if !t.isWhole {
		notes = append(notes, fmt.Sprintf("Only its first %s rows were looked at.", humanize.Comma(int64(t.rows))))
	}
	if t.malformed > 0 {
		notes = append(notes, fmt.Sprintf("Of its rows, %d cannot be read.", t.malformed))
	}
	if !isUsed {
		notes = append(notes,
			"No unique column of it matches one of the same type in the others, so it is not joined yet.")
	}
	for _, note := range notes {
		w.line("    # %s", note)
	}
	var settings, key []string
	for pair := range slices.Chunk(t.settings, 2) {
		settings = append(settings, pair[0]+": "+pair[1])
	}
	for _, c := range t.key {
		key = append(key, c.name)
	}
	w.line("    %s: {%s}", t.store, strings.Join(settings, ", "))
	if key != nil {
		w.line("    key: %s", list(key))
	}
	w.line("    columns:")
	for _, c := range t.columns {
		declared := scalar(c.typ.String())
		switch {
		case c.format != "":
			declared = fmt.Sprintf("{type: %s, format: %q}", declared, c.format)
		case c.nulls != nil:
			declared = fmt.Sprintf("{type: %s, nulls: %s}", declared, list(c.nulls))
		}
		if c.note != "" {
			declared += " # " + c.note
		}
		w.line("      %s: %s", scalar(c.name), declared)
	}
}

func (w *writer) join(j *join) {
	var parts []string
	for i, c := range j.key {
		parts = append(parts, j.ref(c)+" = "+j.from.ref(j.by[i]))
	}
	if j.found == 0 {
		w.line("  # Only the names suggest this join: no row of the samples finds a match.")
	} else if j.isWhole {
		w.line("  # Of the rows of %s with a value here, %v%% find a match.", j.from.alias, math.Floor(j.found*1000)/10)
	}
	for _, c := range j.columns {
		shared := slices.ContainsFunc(j.from.columns, func(other *column) bool { return isNamedFor(other, j.table, c) })
		if at := slices.Index(j.key, c); at < 0 && shared {
			w.line("  # Both tables have %q too. If that is the key, its values repeat in %s, or match less well.",
				c.name, j.name)
		} else if at >= 0 && !isNamedFor(j.by[at], j.table, c) {
			w.line("  # Only the values suggest this join, so make sure of it.")
		}
	}
	w.line("  - left: %s", j.name)
	if j.alias != j.name {
		w.line("    as: %s", j.alias)
	}
	w.line("    on: %s", scalar(strings.Join(parts, " and ")))
}

// selection lists the stream's columns, and each join's columns other than its key. A column whose name is taken gets
// the join's alias added to its name.
func (w *writer) selection(joins []*join) {
	w.line("  - %s", scalar(schema.Quote(joins[0].alias)+".*"))
	taken := map[string]bool{}
	for _, j := range joins {
		for _, c := range j.columns {
			name := c.name
			if slices.Contains(j.key, c) {
				continue
			} else if j.alias != j.name {
				name = j.alias + "_" + name
			}
			for taken[strings.ToLower(name)] {
				name = j.alias + "_" + name
			}
			taken[strings.ToLower(name)] = true
			if j.from != nil && name == c.name {
				w.line("  - %s", scalar(j.ref(c)))
			} else if j.from != nil {
				w.line("  - %s", scalar(j.ref(c)+" as "+schema.Quote(name)))
			}
		}
	}
}
