package store_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/gen"
)

func TestWhatATablesRolesDoNotReadIsWarnedOf(t *testing.T) {
	const (
		server = "postgres: {url: '${URL}', table: t, retry_for: 1h, connections: 8, max_keys: 7}"
		scan   = "{left: t, as: a, on: a.id = s.id, strategy: scan}"
		lookup = "{left: t, as: b, on: b.id = s.id}"
	)
	for _, c := range []struct{ table, joins, want string }{
		{server, scan, "retry_for connections max_keys"},
		{server, lookup, ""},
		{server, scan + ", " + lookup, ""},
		{"pebble: {path: t, max_keys: 7}", scan, "max_keys"},
		{"redis: {url: '${URL}', key_template: '{id}-'}", lookup, "key_template:"},
		{"redis: {url: '${URL}', key_template: '{id}:'}", lookup, ""},
	} {
		spec := fmt.Sprintf(`{version: 1, name: idle, from: s, joins: [%s], select: [s.id], into: o, tables: {
  s: {file: {path: s.csv}, columns: {id: uuid}}, o: {file: {path: o.csv}}, t: {%s, key: [id], columns: {id: uuid}}}}`,
			c.joins, c.table)
		job, err := gen.Read("spec.yaml", strings.NewReader(spec))
		if err != nil {
			t.Fatal(err)
		}
		var named []string
		for _, warning := range job.Warnings() {
			_, message, _ := strings.Cut(warning, "warning: ")
			named = append(named, strings.Fields(message)[0])
		}
		if got := strings.Join(named, " "); got != c.want {
			t.Errorf("%s with %s: the warnings are of %q, not %q", c.table, c.joins, got, c.want)
		}
	}
}
