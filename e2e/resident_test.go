package e2e

import (
	"testing"
)

var residentKeys = map[string]string{"word": "[id]", "bytes": "[code, id]"}

func init() {
	for name, key := range residentKeys {
		on := "t.id = s.id"
		if name == "bytes" {
			on += " and t.code = s.code"
		}
		addSpec("resident/load-"+name, `{version: 1, name: load, from: s, into: t, tables: {
  s: {file: {path: t.parquet}, columns: {id: int32, code: string, size: int64, name: string}},
  t: {pebble: {path: t, write: overwrite}, key: `+key+`}}}`)
		addSpec("resident/join-"+name, `{version: 1, name: join, from: s, into: out, tables: {
  s: {file: {path: s.parquet}, columns: {n: int64, id: int32, code: string}},
  t: {pebble: {path: t}, key: `+key+`, columns: {id: int32, code: string, size: int8, name: string}, where: size <> 7},
  out: {file: {path: out.parquet}}}, joins: [{left: t, on: `+on+`}], select: [s.n, t.size, t.name]}`)
	}
}

// The stream has a hundred keys, over and over. A lookup sends each once for a batch, and the copy counts every row.
func TestAPebbleTableThatIsCopiedToMemoryGivesTheSameRows(t *testing.T) {
	t.Parallel()
	needDuck(t)
	for name := range residentKeys {
		dir := t.TempDir()
		duck(t, dir, `copy (select i as n, if(i % 100 = 0, null, i % 100 * 3 - 50)::int as id, 'c' || id % 2 as code
			from range(120000) t(i)) to 's.parquet'`)
		for unasked, wantsCopy := range map[string]bool{"1": true, "1000": false} { // 1000 is no int8
			duck(t, dir, `copy (select (i - 40)::int as id, 'c' || id % 2 as code,
				if(i = 5000, `+unasked+`, i % 10) as size, if(i % 9 = 0, null, 'name ' || i) as name
				from range(9000) t(i) where i % 4 > 0 or i = 5000) to 't.parquet'`)
			runJob(t, dir, "resident/load-"+name)
			runJob(t, dir, "resident/join-"+name, "--stats", "stats.json")
			expectPassed(t, dir, "'out.parquet'", `select n, size, name from 's.parquet' s
				left join (from 't.parquet' where size <> 7) t using (id, code) order by n`)
			if keys := readStats(t, dir)["t"].KeysSent; keys == 0 || keys > 50_000 != wantsCopy {
				t.Errorf("by %s, with a size of %s in the table, %d keys were asked for", name, unasked, keys)
			}
		}
	}
}
