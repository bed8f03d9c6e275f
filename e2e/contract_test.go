package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// The contract of a store is that a lookup in it gives what a scan of the same rows from a file gives.

// itemColumns are the table's columns: their declared types, those in PostgreSQL and MySQL, and their values.
var itemColumns = []struct {
	name, declared, postgres, mysql string
	values                          []string
}{
	{"shelf", "int8 not null", "smallint", "tinyint", []string{"-128", "-1", "0", "1", "2", "127"}},
	{
		"word", "string not null", "text", "varchar(20) collate utf8mb4_nopad_bin",
		[]string{"", "a", "A", "a ", "ab", "O'B\\", "é", "\U0001F600"},
	},
	{"id", "int32 not null", "bigint", "int", nil},
	{"price", "decimal(5,2)", "numeric(5,2)", "decimal(5,2)", []string{"-1.50", "0.00", "1.00", "1.01", "999.99"}},
	{"ratio", "float64", "float8", "double", []string{"-0.1", "0", "1.5", "1e300"}},
	{"open", "bool", "bool", "bool", []string{"0", "1"}},
	{"day", "date", "date", "date", []string{"1969-12-31", "2026-01-01", "9999-12-31"}},
	{
		"seen", "timestamptz", "timestamptz", "datetime(6)",
		[]string{"1969-12-31 23:59:59.5", "2026-01-01 00:00:00", "2026-01-01 00:00:00.000001"},
	},
	{
		"token", "uuid", "uuid", "char(36)",
		[]string{"0f8fad5b-d9cb-469f-a165-70867728950e", "ffffffff-ffff-ffff-ffff-ffffffffffff"},
	},
	{"tags", "list<int32>", "jsonb", "json", []string{"[]", "[1, null]"}},
}

const askedColumns = `{n: int64, word: string, amount: "decimal(12,4)", f: float64, at: timestamptz(9), token: uuid}`

var askedValues = [][]string{
	{"-9223372036854775808", "-129", "-1", "0", "1", "2", "3", "40", "127", "4294967297"},
	{"", "a", "A", "a ", "b", "O'B\\", "É", "\U0001F600", "%", "a\x00"},
	{"-1.5", "0", "1", "1.005", "1.01", "2.5", "99999"},
	{"-0.0", "1", "1.5", "2.5", "NaN", "-inf", "1e300"},
	{"1969-12-31 23:59:59.5", "2026-01-01 00:00:00", "2026-01-01 00:00:00.0000005", "2026-01-01 12:00:00"},
	{"0F8FAD5B-D9CB-469F-A165-70867728950E", "00000000-0000-0000-0000-000000000000"},
}

// Each list is what one more kind of store can serve. Every condition is a join of its own, in which t is the table.
var (
	wholeKeys = []string{
		"t.shelf = s.n and t.word = s.word and t.id = s.n % 1000 + 1",
		"t.id = s.amount and t.word = s.word and t.shelf = 1 and t.open",
		"t.id = s.f and t.word = s.word and t.shelf = s.n and t.shelf <> s.f",
	}
	keyRanges = []string{
		"t.shelf = s.n", "t.shelf = s.n and t.word = s.word and t.price > 0",
		"t.shelf > s.n", "t.shelf <= s.f", "t.shelf >= s.amount and t.shelf < s.n and s.f > 0",
		"t.shelf = s.n and t.word > replace(s.word, chr0, '')",
		"t.shelf = 2 and t.word = s.word and t.id between s.n and s.n % 1000 + 50",
	}
	anyColumns = []string{
		"t.price = s.amount", "t.price > s.amount and t.price is not null and not t.open",
		"t.price is not distinct from s.n",
		"t.ratio = s.f", "t.ratio <= s.n and t.id >= 10", "t.ratio >= s.f", "t.open = (s.n > 0) and t.id < 30.5",
		"t.day = s.at", "t.day < s.at and t.day is not null", "t.seen = s.at", "t.seen < s.at", "t.seen > s.at",
		"t.seen >= cast(s.at as date)",
		"t.token = s.token", "t.token is not distinct from s.token", "t.word is not distinct from s.word",
		"t.word = s.word collate nocase",
	}
)

var contractStores = map[string]struct {
	settings   string
	conditions []string
}{
	"redis":      {`redis: {url: "${URL}", key_template: "hash:{shelf}:{id}:{word}"}`, wholeKeys},
	"redis-json": {`redis: {url: "${URL}", key_template: "json:{shelf}:{id}:{word}", value: json}`, wholeKeys},
	"pebble":     {`pebble: {path: items}`, slices.Concat(wholeKeys, keyRanges)},
	"postgres":   {`postgres: {url: "${URL}", table: items}`, slices.Concat(wholeKeys, keyRanges, anyColumns)},
	"mysql":      {`mysql: {url: "${URL}", table: items}`, slices.Concat(wholeKeys, keyRanges, anyColumns)},
}

func itemsTable(settings string) string {
	table := "  items:\n    " + settings + "\n    key: [shelf, word, id]\n    columns:\n"
	for _, c := range itemColumns {
		table += fmt.Sprintf("      %s: %s\n", c.name, c.declared)
	}
	return table
}

func contractSpec(settings string, conditions []string) string {
	spec := "version: 1\nname: contract\nfrom: s\ninto: out\ntables:\n  s:\n    file: {path: s.json}\n    columns: " +
		askedColumns +
		"\n  out:\n    file: {path: \"-\", format: json}\n" + itemsTable(settings) + "joins:\n"
	selection := "select:\n  - t0.*\n"
	for i, on := range conditions {
		on = strings.NewReplacer("t.", fmt.Sprint("t", i, "."), "chr0", "'\x00'").Replace(on)
		spec += fmt.Sprintf("  - {left: items, as: t%d, on: %q, first_by: [md5(t%[1]d.id || s.n)]}\n", i, on)
		selection += fmt.Sprintf("  - t%d.id as id%[1]d\n", i)
	}
	return spec + selection
}

func copySpec(from, into string) string {
	return "version: 1\nname: copy\nfrom: items\ninto: out\ntables:\n" + itemsTable(from) + "  out:\n    " + into + "\n"
}

const itemsFile = "file: {path: items.json}"

func init() {
	addSpec("contract/file", contractSpec(itemsFile, contractStores["postgres"].conditions))
	addSpec("contract/load", copySpec(itemsFile, "pebble: {path: items}\n    key: [shelf, word, id]"))
	addSpec("contract/scan-file", copySpec(itemsFile, `file: {path: "-", format: json}`))
	for name, store := range contractStores {
		addSpec("contract/"+name, contractSpec(store.settings, store.conditions))
		if !strings.HasPrefix(name, "redis") {
			addSpec("contract/scan-"+name, copySpec(store.settings, `file: {path: "-", format: json}`))
		}
	}
}

// textRow is a row's values by column. A NULL has none.
type textRow map[string]string

func jsonLines(t *testing.T, rows []textRow) (lines string) {
	t.Helper()
	for _, row := range rows {
		line, err := json.Marshal(row)
		must(t, err)
		lines += string(line) + "\n"
	}
	return lines
}

func randomItems(t *testing.T, dir string) (items []textRow) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(row textRow, name string, values []string, nullable bool) {
		if !nullable || random.IntN(6) > 0 {
			row[name] = values[random.IntN(len(values))]
		}
	}
	for taken := map[string]bool{}; len(items) < 200; {
		row := textRow{"id": fmt.Sprint(random.IntN(1 + random.IntN(50)))}
		for _, c := range itemColumns {
			if c.values != nil {
				draw(row, c.name, c.values, !strings.HasSuffix(c.declared, "not null"))
			}
		}
		if key := row["shelf"] + "/" + row["word"] + "/" + row["id"]; !taken[key] {
			items, taken[key] = append(items, row), true
		}
	}
	asked := make([]textRow, 600)
	for i := range asked {
		asked[i] = textRow{}
		for n, name := range []string{"n", "word", "amount", "f", "at", "token"} {
			draw(asked[i], name, askedValues[n], true)
		}
	}
	writeFile(t, dir, "items.json", jsonLines(t, items))
	writeFile(t, dir, "s.json", jsonLines(t, asked))
	return items
}

func loadSQL(store string, items []textRow) string {
	var columns, rows []string
	for _, c := range itemColumns {
		columns = append(columns, c.name+" "+map[string]string{"postgres": c.postgres, "mysql": c.mysql}[store])
	}
	for _, row := range items {
		var values []string
		for _, c := range itemColumns {
			if value, known := row[c.name]; known {
				values = append(values, "'"+strings.ReplaceAll(value, "'", "''")+"'")
			} else {
				values = append(values, "null")
			}
		}
		rows = append(rows, "("+strings.Join(values, ", ")+")")
	}
	session := map[string]string{
		"postgres": "set timezone = 'UTC'", "mysql": "set sql_mode = 'NO_BACKSLASH_ESCAPES'",
	}[store]
	return fmt.Sprintf("%s; create table items (%s, primary key (shelf, word, id)); insert into items values %s",
		session, strings.Join(columns, ", "), strings.Join(rows, ", "))
}

func loadRedis(t *testing.T, items []textRow) (commands string) {
	t.Helper()
	for _, row := range items {
		key := row["shelf"] + ":" + row["id"] + ":" + row["word"]
		commands += "set\tjson:" + key + "\t" + jsonLines(t, []textRow{row}) + "hset\thash:" + key + "\tunlisted\tx"
		for _, c := range itemColumns[3:] {
			if value, known := row[c.name]; known {
				commands += "\t" + c.name + "\t" + value
			}
		}
		commands += "\n"
	}
	return commands
}

type joinStats struct {
	Hits, Misses, Requests, Retries int
	NullKeys                        int `json:"null_keys"`
	KeysSent                        int `json:"keys_sent"`
	CacheHits                       int `json:"cache_hits"`
}

func readStats(t *testing.T, dir string) map[string]joinStats {
	t.Helper()
	var stats struct{ Joins map[string]joinStats }
	must(t, json.Unmarshal([]byte(readFile(t, dir, "stats.json")), &stats))
	return stats.Joins
}

func TestEveryStoreKeepsTheContract(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	items := randomItems(t, dir)
	want := strings.Split(runJob(t, dir, "contract/file", "--stats", "stats.json"), "\n")
	wantStats := readStats(t, dir)
	for name, store := range contractStores {
		t.Run(name, func(t *testing.T) {
			var where []string
			switch kind := strings.TrimSuffix(name, "-json"); kind {
			case "pebble":
				runJob(t, dir, "contract/load")
			case "redis":
				where = []string{"--items.url", server(t, kind).SecureURL}
				must(t, server(t, kind).Exec(loadRedis(t, items)))
			default:
				where = []string{"--items.url", server(t, kind).SecureURL}
				must(t, server(t, kind).Exec(loadSQL(kind, items)))
			}
			for _, flags := range [][]string{
				nil, {"--batch-rows", "50", "--items.max_keys", "7", "--items.cache.miss_ttl", "1h", "--threads", "3"},
			} {
				got := strings.Split(runJob(t, dir, "contract/"+name,
					slices.Concat(where, flags, []string{"--stats", "stats.json"})...), "\n")
				for i := range max(len(got), len(want)) - 1 {
					// The file's job has the most joins, and the other jobs' joins come first.
					if i >= min(len(got), len(want)) || !strings.HasPrefix(strings.Replace(want[i], "}", ",", 1),
						strings.Replace(got[i], "}", ",", 1)) {
						t.Fatalf("with %q, for %s:\n got %s\nwant %s", flags,
							strings.Split(readFile(t, dir, "s.json"), "\n")[i], got[i], want[i])
					}
				}
				for i := range store.conditions {
					got, want := readStats(t, dir)[fmt.Sprint("t", i)], wantStats[fmt.Sprint("t", i)]
					if got.Hits != want.Hits || want.Hits == 0 || got.KeysSent >= 600-got.NullKeys ||
						flags != nil && (got.KeysSent > 7*got.Requests || got.CacheHits == 0) {
						t.Errorf("with %q, %s has %+v, and the scan %+v", flags, store.conditions[i], got, want)
					}
				}
			}
			if specs["contract/scan-"+name] != "" {
				sorted := func(job string, flags ...string) []string {
					return slices.Sorted(strings.Lines(runJob(t, dir, job, flags...)))
				}
				if got := sorted("contract/scan-"+name, where...); !slices.Equal(got, sorted("contract/scan-file")) {
					t.Errorf("the scan differs from the file's: %s", got[:min(len(got), 5)])
				}
			}
		})
	}
}
