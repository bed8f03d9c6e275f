package spec

import (
	"encoding/json"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// Test is an entry of tests.
type Test struct {
	Name   Text
	Given  []Given
	Expect []Row
	// ExpectOf is expect as the rows of each output, if it has that shape. ExpectAt is its key.
	ExpectOf []Given
	ExpectAt Text
	Rejects  Text
	Params   []ParamValue
	// Now is the time that the test's expressions see.
	Now Text
}

// Given is the rows of one table in a test.
type Given struct {
	Table Text
	Rows  []Row
}

// Row is a row that is written out in a spec.
type Row struct {
	Columns []Text
	JSON    string
}

func (r *reader) test(e entry) *Test {
	t := &Test{Name: e.key}
	given := r.fields(e.value, "a test", keys{
		"given": func(key Text, value *yaml.Node) {
			entries, _ := r.entries(value, key.Value)
			for _, e := range entries {
				t.Given = append(t.Given, Given{e.key, r.rows(e.value)})
			}
		},
		"expect": func(key Text, value *yaml.Node) {
			t.Expect, t.ExpectOf, t.ExpectAt = r.rows(value), r.rowsByTable(value), key
		},
		"rejects": into(&t.Rejects, r.text),
		"params":  func(_ Text, value *yaml.Node) { t.Params = r.paramValues(value) },
		"now":     into(&t.Now, r.text),
	})
	if given != nil {
		r.require(e.key.Pos, "the test", given, "given", "expect")
	}
	return t
}

// rowsByTable reads a map whose values are all lists of rows. It returns nil for any other shape.
func (r *reader) rowsByTable(n *yaml.Node) []Given {
	isNoRow := func(n *yaml.Node) bool { return resolve(n).Kind != yaml.MappingNode }
	if isNoRow(n) {
		return nil
	}
	entries, _ := r.entries(n, "expect")
	tables := []Given{}
	for _, e := range entries {
		if list := resolve(e.value); list.Kind != yaml.SequenceNode || slices.ContainsFunc(list.Content, isNoRow) {
			return nil
		}
		tables = append(tables, Given{e.key, r.rows(e.value)})
	}
	return tables
}

func (r *reader) rows(n *yaml.Node) (rows []Row) {
	for _, item := range r.items(n) {
		entries, _ := r.entries(item, "a row")
		row := Row{JSON: r.object(entries)}
		for _, e := range entries {
			row.Columns = append(row.Columns, e.key)
		}
		rows = append(rows, row)
	}
	return rows
}

func (r *reader) object(entries []entry) string {
	var members []string
	for _, e := range entries {
		members = append(members, quoted(e.key.Value)+":"+r.json(e.value))
	}
	return "{" + strings.Join(members, ",") + "}"
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text) // a string cannot fail
	return string(encoded)
}

// json returns a value as JSON, and keeps a scalar's source text. Only a bare null, ~ or an empty value is NULL.
func (r *reader) json(n *yaml.Node) string {
	n = resolve(n)
	switch {
	case n.Kind == yaml.MappingNode:
		entries, _ := r.entries(n, "a value")
		return r.object(entries)
	case n.Kind == yaml.SequenceNode:
		var items []string
		for _, item := range n.Content {
			items = append(items, r.json(item))
		}
		return "[" + strings.Join(items, ",") + "]"
	case n.Style == 0 && n.Tag == "!!null":
		return "null"
	case n.Style == 0 && json.Valid([]byte(n.Value)):
		return n.Value
	}
	return quoted(n.Value)
}
