package e2e

import (
	"fmt"
	"strings"
	"testing"
)

const triedColumns = "columns: {id: int32, v: string}"

var triedStores = map[string]string{
	"postgres": "postgres: {url: '${URL}', table: tried}", "mysql": "mysql: {url: '${URL}', table: tried}",
	"redis": "redis: {url: '${URL}', key_template: 'tried:{id}'}", "pebble": "pebble: {path: tried}",
}

func init() {
	for name, store := range triedStores {
		tables := fmt.Sprintf("s: {file: {path: in.csv}, %s}, t: {%s, key: [id], %[1]s}", triedColumns, store)
		addSpec("tried/write-"+name, "{version: 1, name: write, from: s, into: t, tables: {"+tables+"}}")
		addSpec("tried/find-"+name,
			`{version: 1, name: find, from: s, joins: [{left: t, on: t.id = s.id}], select: [t.v], into: o,
  tables: {o: {file: {path: '-', format: json}}, `+tables+"}}")
	}
}

func TestATrialReplacesNoRowOfAKeyedStore(t *testing.T) {
	for store := range triedStores {
		t.Run(store, func(t *testing.T) {
			dir := t.TempDir()
			var where []string
			if store != "pebble" {
				where = []string{"--t.url", server(t, store).URL}
			}
			// expect writes some rows, and then holds the values of the ids from 1 to 3 to what it wants.
			expect := func(rows, flags string, status int, want string) {
				t.Helper()
				writeFile(t, dir, "in.csv", "id,v\n"+rows)
				expectExit(t, status, "", dir, "tried/write-"+store, append(strings.Fields(flags), where...)...)
				writeFile(t, dir, "in.csv", "id,v\n1,\n2,\n3,\n")
				found := runJob(t, dir, "tried/find-"+store, where...)
				if got := strings.NewReplacer(`{"v":`, "", `"`, "", "}\n", "", "null", "-").
					Replace(found); got != want {
					t.Errorf("%s left %s, not %s", flags, got, want)
				}
			}
			if store == "redis" {
				expect("1,a\n", "--limit 5", 0, "a--")
			} else {
				expect("", "--t.write overwrite", 0, "---")
				expect("1,a\n", "--t.write overwrite --limit 5", 0, "a--")
				expect("2,b\n", "--t.write overwrite --limit 5", 2, "a--")
				expect("x,b\n", "--t.write overwrite --rejects rejects", 1, "a--")
			}
			expect("2,b\n1,b\n", "--t.write upsert --limit 5", 2, "a--")
			// The long value puts the two rows of one new key in different writes.
			expect("2,"+strings.Repeat("x", 3<<20)+"\n2,c\n1,c\n", "--t.write upsert --limit 2", 0, "ac-")
			expect("1,d\n3,d\n", "--t.write upsert", 0, "dcd")
		})
	}
}
