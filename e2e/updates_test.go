package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var updateModes = []string{"copy_on_write", "merge_on_read", "delete_insert"}

const (
	ledgerFile    = "file: {path: t/, format: parquet}"
	ledgerColumns = "{id: int32, part: string, n: int16, label: string, tags: list<int32>}"
	ledgerUpdate  = `{version: 1, name: update, from: c, rejects: {path: rejects}, tables: {
  c: {file: {path: changes.csv}, columns: {id: int32, part: string, delta: int32, label: string}},
  t: {%s, key: [id], columns: {id: int32, part: string, n: int16, label: string}}},
  update: {table: t, on: t.id = c.id, where: t.n < 500, mode: %s,
    set: {n: t.n + c.delta, label: c.label, part: "coalesce(c.part, t.part)"}}}`
	plainUpdate = `{version: 1, name: plain, tables: {t: {%s, key: [id], columns: {id: int32, n: int16}}}, update: ` +
		`{table: t, where: t.n >= 300, mode: %s, set: {n: t.n - 299}}}`
)

var icebergModes = []string{"copy_on_write", "delete_insert"}

var keyedStores = map[string]string{
	"postgres": "postgres: {url: '${URL}', table: ledger}", "mysql": "mysql: {url: '${URL}', table: ledger}",
	"pebble": "pebble: {path: t}",
}

func init() {
	stores := maps.Clone(keyedStores)
	stores["dataset"], stores["iceberg"] = ledgerFile, inWarehouse
	for name, store := range stores {
		modes, layout := updateModes[:1], ", key: [id]"
		switch name {
		case "dataset":
			modes, layout = updateModes, ", layout: {partition_by: [part], max_batch_rows: 7}"
		case "iceberg":
			modes, layout = icebergModes, ", layout: {max_batch_rows: 7}"
		}
		for _, mode := range modes {
			addSpec("updates/"+name+"-"+mode, fmt.Sprintf(ledgerUpdate, store, mode))
		}
		addSpec("updates/"+name+"-plain", fmt.Sprintf(plainUpdate, store, modes[len(modes)/2]))
		addSpec("updates/"+name+"-append",
			fmt.Sprintf("{version: 1, name: append, from: s, into: t, tables: {s: {file: {path: rows.csv}, columns: "+
				"%s}, t: {%s%s}}}", ledgerColumns, store, layout))
		addSpec("updates/"+name+"-list",
			fmt.Sprintf(`{version: 1, name: list, from: t, into: o, tables: {t: {%s, columns: %s},
  o: {file: {path: '-', format: csv, header: false}, layout: {sort_by: [id]}}}}`, store, ledgerColumns))
	}
	var assignments []string
	for _, c := range everyType {
		assignments = append(assignments, c.name+": c."+c.name)
	}
	addSpec("updates/types",
		fmt.Sprintf(`{version: 1, name: types, from: c,
  tables: {c: {file: {path: changes.parquet}, columns: %s}, t: {%s, columns: {row: int64}}},
  update: {table: t, on: t.row = c.row, where: c.row %% 3 = 1, mode: merge_on_read, add: {%s}}}`, everyColumn(),
			strings.Replace(ledgerFile, "t/", "set/", 1), strings.Join(assignments, ", ")))
	for _, name := range slices.Collect(maps.Keys(specs)) {
		if strings.HasPrefix(name, "updates/dataset-") || name == "updates/types" {
			addSpec(name+"-s3", inBucket(inBucket(specs[name], "t/"), "set/"))
		}
	}
	addSpec("updates/redis",
		`{version: 1, name: redis, from: c,
  tables: {c: {file: {path: changes.csv}, columns: {id: int64, label: string}},
  t: {redis: {url: '${URL}', key_template: 'updated:{id}'}, columns: {id: int8, label: string, open: bool}}},
  update: {table: t, on: t.id = c.id, where: t.open, set: {label: c.label}}}`)
	addSpec("updates/redis-list",
		`{version: 1, name: list, from: c, into: o, joins: [{inner: t, on: t.id = c.id}], select: [t.*],
  tables: {c: {file: {path: changes.csv}, columns: {id: int64}},
  t: {redis: {url: '${URL}', key_template: 'updated:{id}'}, columns: {id: int64, label: string}},
  o: {file: {path: '-', format: csv, header: false}}}}`)
}

// ledger is a plain table that a store's is held to.
type ledger struct {
	*rand.Rand
	rows []ledgerRow
}

type ledgerRow struct {
	part, label string
	n           int
}

func (l *ledger) part() string { return string(rune('a' + l.IntN(3))) }

func (l *ledger) text(from int) (text string) {
	for id, r := range l.rows[from:] {
		text += fmt.Sprintf("%d,%s,%d,%s,[%d]\n", from+id, r.part, r.n, r.label, from+id)
	}
	return text
}

func (l *ledger) appendRows() string {
	from := len(l.rows)
	for range 1 + l.IntN(40) {
		l.rows = append(l.rows, ledgerRow{l.part(), "new", l.IntN(600)})
	}
	return "id,part,n,label,tags\n" + l.text(from)
}

// change returns changes that repeat keys, miss, move rows and overflow, and how many hit.
func (l *ledger) change() (text string, hits int) {
	for range l.IntN(30) {
		id := l.IntN(len(l.rows) + 3)
		delta := []int{1, 250, -7, 40000}[l.IntN(4)]
		part := ""
		label := []string{"", "x", "longer"}[l.IntN(3)]
		if l.IntN(4) == 0 {
			part = l.part()
		}
		text += fmt.Sprintf("%d,%s,%d,%s\n", id, part, delta, label)
		if id < len(l.rows) && l.rows[id].n < 500 && delta < 40000 {
			r := &l.rows[id]
			r.n, r.label, hits = r.n+delta, label, hits+1
			if part != "" {
				r.part = part
			}
		}
	}
	return "id,part,delta,label\n" + text, hits
}

// step does one random thing to both tables.
func (l *ledger) step(t *testing.T, dir, store string, run func(name string, flags ...string) string) {
	t.Helper()
	switch choice := l.IntN(8); {
	case choice == 0 || l.rows == nil:
		writeFile(t, dir, "rows.csv", l.appendRows())
		run("append", "--t.write", "append")
	case choice == 1:
		for i, r := range l.rows {
			if r.n >= 300 {
				l.rows[i].n -= 299
			}
		}
		run("plain")
	case choice == 2 && store == "dataset":
		run("merge_on_read", "compact")
		if got := duck(t, dir,
			"select count(*), sum(n * id), sum(tags[1] * ascii(part)) from 't/**/*.parquet'"); got != l.digest() {
			t.Fatalf("after compact DuckDB finds %s, not %s", got, l.digest())
		}
	default:
		changes, hits := l.change()
		writeFile(t, dir, "changes.csv", changes)
		mode := updateModes[0]
		switch store {
		case "dataset":
			mode = updateModes[l.IntN(3)]
		case "iceberg":
			mode = icebergModes[l.IntN(2)]
		}
		run(mode, "--dry-run")
		run(mode, "--stats", "stats", "--memory", []string{"1KiB", "1GiB"}[l.IntN(2)], "--batch-rows",
			[]string{"2", "4096"}[l.IntN(2)])
		if stats := readFile(t, dir, "stats"); !strings.Contains(stats, fmt.Sprintf(`"rows_updated": %d,`, hits)) {
			t.Fatalf("%d should have hit: %s", hits, stats)
		}
	}
	// Whatever is pending, other readers see no row twice and miss none.
	if store == "dataset" {
		if got, want := duck(t, dir, "select count(*), count(distinct id) from 't/**/*.parquet'"),
			fmt.Sprintf("%d\t%[1]d", len(l.rows)); got != want {
			t.Fatalf("DuckDB finds rows and ids %s, not %s", got, want)
		}
	}
}

func (l *ledger) digest() string {
	var numbers, parts int
	for id, r := range l.rows {
		numbers, parts = numbers+r.n*id, parts+int(r.part[0])*id
	}
	return fmt.Sprintf("%d\t%d\t%d", len(l.rows), numbers, parts)
}

func TestAppendsAndUpdatesInAnyMixGiveWhatAPlainTableHas(t *testing.T) {
	needDuck(t)
	t.Parallel()
	for seed, place := range append(slices.Sorted(maps.Keys(keyedStores)), "dataset", "dataset", "dataset", "dataset",
		"s3", "iceberg", "iceberg") {
		dir := t.TempDir()
		l := &ledger{Rand: rand.New(rand.NewPCG(uint64(seed), 6))}
		store := strings.Replace(place, "s3", "dataset", 1)
		var url []string
		if slices.Contains(serverNames, store) {
			url = []string{"--t.url", server(t, store).URL}
		}
		runThere := runner(t, dir, place, "t")
		run := func(name string, flags ...string) string {
			return runThere("updates/"+store+"-"+name, append(flags, url...)...)
		}
		for step := range 25 {
			l.step(t, dir, store, run)
			if run("list") != l.text(0) {
				t.Fatalf("%s, seed %d, step %d: the rows are\n%s\nand should be\n%s", store, seed, step,
					run("list"), l.text(0))
			}
		}
	}
}

func TestEveryTypeIsSetAndAddedInAnotherToolsFiles(t *testing.T) {
	needDuck(t)
	t.Parallel()
	for _, place := range []string{"file", "s3"} {
		t.Run(place, func(t *testing.T) { setEveryType(t, place) })
	}
}

func setEveryType(t *testing.T, place string) {
	t.Helper()
	dir, random := t.TempDir(), rand.New(rand.NewPCG(6, 6))
	run := runner(t, dir, place, "set")
	duck(t, dir, fmt.Sprintf(`copy (%s) to 'changes.parquet'; create table old as %s;
		copy (from old where row < 5000) to 'set' (format parquet, row_group_size 2048, per_thread_output);
		copy (select row from old where row >= 5000) to 'set/narrow.parquet';
		copy (from (from 'changes.parquet' where row %% 3 = 1 union all by name from old
			where row %% 3 <> 1 and row < 5000
			union all by name select row from old where row %% 3 <> 1 and row >= 5000) order by row) to 'in.parquet'`,
		randomTable(random, 6000), randomTable(random, 6000)))
	run("updates/types")
	run("layouts/back-parquet")
	sameAsInput(t, dir, "from 'out.parquet' order by row")
	run("updates/types", "compact")
	sameAsInput(t, dir, "from 'set/*.parquet' order by row")
	if got := duck(t, dir, "select count(*) from parquet_metadata('set/*.parquet') where path_in_schema in ('i32', "+
		"'i64') and stats_max_value is null"); got != "0" {
		t.Errorf("%s chunks of integers have no statistics", got)
	}
}

func TestASQLUpdateIsRefusedIfItsKeyFindsOtherRows(t *testing.T) {
	for _, store := range []string{"postgres", "mysql"} {
		s, dir := server(t, store), t.TempDir()
		must(t, s.Exec("create table repeated (id int, part text, n smallint, label varchar(3)); "+
			"insert into repeated values (1, 'a', 1, ''), (1, 'a', 600, ''), (2, 'a', 2, '')"))
		for changes, message := range map[string]string{
			"1,,1,x": "does not identify its rows", "2,,1,long": `changes.csv:2: column label: "long" does not fit`,
		} {
			writeFile(t, dir, "changes.csv", "id,part,delta,label\n"+changes)
			r := tryJob(t, dir, "updates/"+store+"-copy_on_write", "--t.url", s.URL, "--t.table", "repeated",
				"--max-rejects", "0")
			if r.status != 1 || !strings.Contains(r.stderr, message) {
				t.Errorf("%s: %s: %+v", store, changes, r)
			}
		}
	}
}

func TestRedisHashesThatExistAndPassAreUpdated(t *testing.T) {
	s, dir := server(t, "redis"), t.TempDir()
	must(t, s.Exec(strings.ReplaceAll("hset updated:1 label a open true\nhset updated:2 label b open true\n"+
		"hset updated:3 label c open false\nhset updated:0 label z open true", " ", "\t")))
	writeFile(t, dir, "changes.csv", "id,label\n1,x\n2,\n3,y\n4,y\n256,y\n0,z\n1,last\n")
	runJob(t, dir, "updates/redis", "--t.url", s.URL, "--batch-rows", "2")
	if got := runJob(t, dir, "updates/redis-list", "--t.url", s.URL); got != "1,last\n2,\n3,c\n0,z\n1,last\n" {
		t.Errorf("the hashes are %q", got)
	}
}
