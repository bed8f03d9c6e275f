package e2e

import (
	"fmt"
	"strings"
	"testing"
)

const (
	endlessColumns = `columns: {id: int32, day: date, seen: timestamp, sent: timestamptz, millis: timestamp(3), ` +
		`whole: timestamp(0)}`
	endlessCSV = `id,day,seen,sent,millis,whole
1,infinity,infinity,infinity,infinity,infinity
2,-infinity,-infinity,-infinity,-infinity,-infinity
3,2026-04-03,2026-04-03T09:30:00,2026-04-03T09:30:00Z,2026-04-03T09:30:00.5,2026-04-03T09:30:00
4,infinity,-infinity,2026-04-03T09:30:00Z,infinity,-infinity
5,,,,,
`
	endlessInDuckDB = `from read_csv('in.csv', types = {id: int, day: date, seen: timestamp, sent: timestamptz, ` +
		`millis: timestamp, whole: timestamp})`
)

var endlessExpressions = []string{
	"day = seen", "day < sent", "seen <= millis", "whole > day", "day = 'infinity'", "sent > '-Infinity'",
	"seen in ('infinity', '2026-04-03 09:30')",
	"day + 1", "day - 7", "day + interval '1 month'", "seen - interval '90 minutes'", "sent + interval '1 day'",
	"day + time '10:00'",
	"cast(seen as date)", "cast(day as timestamp)", "cast(millis as timestamptz)", "cast(day as string)",
	"cast(sent as string)",
	"cast(cast(seen as string) as date)", "try_cast(seen as time)", "date_trunc('month', seen)",
	"date_trunc('week', day)",
	"sent at time zone 'Asia/Tokyo'", "seen at time zone 'Asia/Tokyo'", "strftime(seen, '%d/%m/%Y')",
	"strptime(strftime(day, '%d/%m/%Y'), '%d/%m/%Y')",
	"year(day)", "hour(sent)", "epoch(seen)", "epoch_ms(day)", "epoch_us(millis)", "epoch_ns(seen)", "least(day, seen)",
	"coalesce(sent, 'infinity')",
}

// endlessStores are the places that keep infinite times, each with a job that writes it and one that reads it back.
var endlessStores = map[string]string{
	"csv":      `file: {path: t.csv}`,
	"json":     `file: {path: t.ndjson}`,
	"parquet":  `file: {path: t.parquet}`,
	"arrow":    `file: {path: t.arrow}`,
	"avro":     `file: {path: t.avro}`,
	"folders":  `file: {path: t/, format: parquet}`,
	"pebble":   `pebble: {path: t.pebble}, key: [id]`,
	"postgres": `postgres: {url: "${URL}", table: endless}`,
}

var endlessOperators = []string{"=", "<", "<=", ">", ">="}

func init() {
	source := `s: {file: {path: in.csv}, ` + endlessColumns + `}`
	var selected []string
	for i, text := range endlessExpressions {
		selected = append(selected, fmt.Sprintf(`"%s as e%d"`, text, i))
	}
	addSpec("infinity/expressions", `{version: 1, name: e, from: s, into: o, select: [`+strings.Join(selected, ", ")+
		`], tables: {`+source+`, o: {file: {path: out.parquet}}}}`)

	for name, store := range endlessStores {
		layout := ""
		if name == "folders" {
			layout = ", layout: {partition_by: [day, sent]}"
		}
		addSpec("infinity/write-"+name,
			`{version: 1, name: w, from: s, into: t, tables: {`+source+`, t: {`+store+layout+`}}}`)
		addSpec("infinity/read-"+name,
			`{version: 1, name: r, from: t, into: o, tables: {t: {`+store+`, `+endlessColumns+`},
  o: {file: {path: "-", format: csv}, layout: {sort_by: [id]}}}}`)
	}
	addSpec("infinity/write-mysql",
		`{version: 1, name: w, from: s, into: t, rejects: {path: bad.ndjson, max: unlimited}, tables: {`+source+`,
  t: {mysql: {url: "${URL}", table: endless}}}}`)

	for _, store := range []string{"postgres", "mysql"} {
		var joins, found []string
		for _, column := range []string{"day", "seen"} {
			for _, key := range []string{"day", "seen"} {
				for _, operator := range endlessOperators {
					alias := fmt.Sprint("t", len(joins))
					joins = append(joins,
						fmt.Sprintf(`{left: t, as: %s, strategy: lookup, on: "%[1]s.id = s.id and %[1]s.%s %s s.%s"}`,
							alias, column, operator, key))
					found = append(found, fmt.Sprintf("%s.id is not null as %[1]s", alias))
				}
			}
		}
		addSpec("infinity/ask-"+store,
			fmt.Sprintf(`{version: 1, name: a, from: s, into: o, joins: [%s], select: [%s], tables: {
  s: {file: {path: keys.csv}, columns: {id: int32, day: date, seen: timestamp}}, o: {file: {path: out.parquet}},
  t: {%s: {url: "${URL}", table: bounds}, columns: {id: int32, day: date, seen: timestamp}}}}`, strings.Join(joins,
				", "), strings.Join(found, ", "), store))
	}
}

func TestExpressionsOfInfiniteTimesAgreeWithDuckDB(t *testing.T) {
	needDuck(t)
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "in.csv", endlessCSV)
	runJob(t, dir, "infinity/expressions")
	var checks []string
	for i, text := range endlessExpressions {
		// DuckDB's try_cast lets this one error through.
		reference := strings.Replace(text, "try_cast(seen as time)", "case when isfinite(seen) then seen::time end", 1)
		checks = append(checks, fmt.Sprintf(`select %d, got::varchar, want::varchar
			from (select e%[1]d got from 'out.parquet') positional join (select %s want %s)
			where got is distinct from want`, i, reference, endlessInDuckDB))
	}
	if found := duck(t, dir, strings.Join(checks, " union all ")); found != "" {
		t.Errorf("expression, result, DuckDB's:\n%s", found)
	}
}

func TestFilesKeepInfiniteTimes(t *testing.T) {
	needDuck(t)
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "in.csv", endlessCSV)
	expectRead := func(name string) {
		t.Helper()
		if got := runJob(t, dir, "infinity/read-"+name); got != endlessCSV {
			t.Errorf("%s gives back\n%s", name, got)
		}
	}
	for name := range endlessStores {
		if name != "postgres" {
			runJob(t, dir, "infinity/write-"+name)
			expectRead(name)
		}
	}
	sameRows(t, dir, "from 't.parquet'", endlessInDuckDB)

	// DuckDB's microseconds are read as milliseconds and as seconds.
	duck(t, dir, "copy ("+endlessInDuckDB+") to 't.parquet'")
	expectRead("parquet")
}

var (
	endlessUpdateJob = addSpec("infinity/update",
		`{version: 1, name: u, update: {table: t, on: t.day = s.day and t.seen = s.seen, set: {sent: s.whole}},
  from: s, tables: {
  s: {file: {path: in.csv}, `+endlessColumns+`}, t: {`+endlessStores["postgres"]+`, key: [day, seen], `+
			endlessColumns+`}}}`)
	endlessArraysJob = addSpec("infinity/arrays", `{version: 1, name: a, from: s, into: t, tables: {
  s: {postgres: {url: "${URL}", table: arrays}, columns: {days: list<date>, times: list<timestamptz>}},
  t: {postgres: {url: "${URL}", table: copied, write: append}}}}`)
)

func TestPostgreSQLSharesItsInfiniteTimes(t *testing.T) {
	t.Parallel()
	c, dir := newSQLClient(t, "postgres"), t.TempDir()
	writeFile(t, dir, "in.csv", endlessCSV)
	runJob(t, dir, "infinity/write-postgres", "--t.url", c.URL)
	c.expect("select concat_ws(',', day, seen, sent, millis, whole) from endless where id < 3 order by id",
		"infinity,infinity,infinity,infinity,infinity -infinity,-infinity,-infinity,-infinity,-infinity")
	if got := runJob(t, dir, "infinity/read-postgres", "--t.url", c.URL); got != endlessCSV {
		t.Errorf("a scan gives\n%s", got)
	}

	runJob(t, dir, endlessUpdateJob, "--t.url", c.URL)
	c.expect("select sent from endless where id = 4", "-infinity")

	c.run(`create table arrays as select '{infinity,-infinity,0044-03-15 BC}'::date[] as days,
		'{-infinity,0044-03-15 10:00Z BC}'::timestamptz[] as times;
		create table copied (like arrays)`)
	runJob(t, dir, endlessArraysJob, "--s.url", c.URL, "--t.url", c.URL)
	c.expect("select count(*) from arrays natural join copied", "1")
}

func TestMySQLRejectsInfiniteTimes(t *testing.T) {
	t.Parallel()
	c, dir := newSQLClient(t, "mysql"), t.TempDir()
	writeFile(t, dir, "in.csv", endlessCSV)
	runJob(t, dir, "infinity/write-mysql", "--t.url", c.URL)
	c.expect("select id from endless order by id", "3 5")
	if rejects := readFile(t, dir, "bad.ndjson"); strings.Count(rejects, `infinity\" does not fit on the server`) != 3 {
		t.Errorf("the rejects are\n%s", rejects)
	}
}

func TestALookupByATimeBeyondTheServersFindsTheRightRows(t *testing.T) {
	needDuck(t)
	t.Parallel()
	const finite = "(1, '0001-01-01', '0001-01-01 00:00:00'), (2, '2026-04-03', '2026-04-03 00:00:00'), (3, " +
		"'9999-12-31', '9999-12-31 23:59:59.999999'), (4, null, null)"
	for store, table := range map[string]struct{ timestamp, rows string }{
		"mysql":    {"datetime(6)", finite},
		"postgres": {"timestamp", finite + ", (5, 'infinity', 'infinity'), (6, '-infinity', '-infinity')"},
	} {
		c, dir := newSQLClient(t, store), t.TempDir()
		const create = "create table bounds (id int, day date, seen %s); insert into bounds values %s;"
		c.run(fmt.Sprintf(create, table.timestamp, table.rows))
		keys := "id,day,seen\n"
		for id := 1; id <= 6; id++ {
			for _, key := range []string{
				"infinity", "-infinity", "2026-04-03", "9999-12-31", "0001-01-01", "20000-01-01", "-9000-01-01",
			} {
				keys += fmt.Sprintf("%d,%s,%[2]s\n", id, key)
			}
		}
		writeFile(t, dir, "keys.csv", keys)
		runJob(t, dir, "infinity/ask-"+store, "--t.url", c.URL)

		var tests []string
		for _, column := range []string{"day", "seen"} {
			for _, key := range []string{"day", "seen"} {
				for _, operator := range endlessOperators {
					tests = append(tests, fmt.Sprintf("coalesce(t.%s %s s.%s, false)", column, operator, key))
				}
			}
		}
		want := "select " + strings.Join(tests, ", ") +
			` from (select row_number() over () as n, id::int as id, day::date as day, seen::timestamp as seen
			from read_csv('keys.csv', all_varchar = true)) s left join bounds t using (id) order by n`
		if found := duck(t, dir,
			fmt.Sprintf(create, "timestamp", table.rows)+capture("from 'out.parquet'", want)+differences); found != "" {
			t.Errorf("%s:\n%s", store, found)
		}
	}
}

const endlessInIceberg = `columns: {id: int32, day: date, seen: timestamp, sent: timestamptz}`

var (
	endlessIcebergJob = addSpec("infinity/write-iceberg",
		`{version: 1, name: w, from: s, into: t, rejects: {path: bad.ndjson, max: unlimited}, tables: {
  s: {file: {path: in.csv}, `+endlessInIceberg+`}, t: {`+inWarehouse+`, layout: {partition_by: [day, sent]}}}}`)
	endlessIcebergBackJob = addSpec("infinity/read-iceberg", `{version: 1, name: r, from: t, into: o, tables: {
  t: {`+inWarehouse+`, `+endlessInIceberg+`}, o: {file: {path: out.parquet}}}}`)
)

func TestIcebergKeepsInfiniteTimesInItsPartitions(t *testing.T) {
	needDuck(t)
	t.Parallel()
	b := bucketOf(t, t.TempDir())
	writeFile(t, b.dir, "in.csv", endlessCSV)
	runJob(t, b.dir, endlessIcebergJob)
	runJob(t, b.dir, endlessIcebergJob, "--t.write", "overwrite_partitions")
	want := "select id, day, seen, sent " + endlessInDuckDB
	runJob(t, b.dir, endlessIcebergBackJob)
	sameRows(t, b.dir, "from 'out.parquet'", want)

	printed := peer(t, b.dir, b.url, "read", b.dir+"/warehouse", "default.t", "day > '9999-12-31'",
		"sent < '1900-01-01T00:00:00+00:00'")
	if !strings.HasSuffix(printed, "\n2 2\n1 1\n") {
		t.Errorf("PyIceberg prints %s", printed)
	}
	sameRows(t, b.dir, "from 'peer.parquet'", want)
}
