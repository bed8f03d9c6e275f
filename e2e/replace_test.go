package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

// replacedOnServers has conditions, and the ids of replacedRows that each leaves. The parameters are those of
// replacingFlags.
var replacedOnServers = []struct{ where, left string }{
	{"day = $day", "1 4 5 6"},
	{"word = $word", "2 3 4 5 6"},
	{"word <> $word", "1 5"},
	{"word < 'a' and n < 100", "1 3 4 5 6"},
	{"lower(word) = $word or word is null", "3 4 6"},
	{"at >= $day and at < $day + 1 and amount between 1.5 and 2.5", "1 3 4 5 6"},
	{"n > 1.5 and n < 3000000000", "1 5"},
	{"ratio > 1.0000001 and not flag", "1 3 4 5 6"},
}

// replacedRows has words that a server's = would take for the same, and floats that its text would.
const replacedRows = `(1, '2026-04-02', 'côte', 1, '2026-04-02 23:59:59.999999', 2, 1, false),
	(2, '2026-04-03', 'Côte', 2, '2026-04-03 00:00:00', 2.5, 1.0000005, false),
	(3, '2026-04-03', 'cote', 3, '2026-04-03 12:00:00', 2.51, 1.0000005, true),
	(4, '2026-04-04', 'côte ', 4, '2026-04-04 00:00:00', 2, 0, null),
	(5, null, null, null, null, null, null, null),
	(6, '2026-04-05', 'x''; --', 6, '2026-04-05 00:00:00', 2, 0, false)`

var replacingFlags = []string{"--param", "day=2026-04-03", "--param", "word=côte"}

func replacingSpec(columns, table, where string) string {
	return fmt.Sprintf(`{version: 1, name: replace, params: {day: date, word: string}, from: s, into: t, tables: {
  s: {file: {path: in.csv}, columns: {%s}}, t: {%s, replace_where: %q}}}`, columns, table, where)
}

// partitionValues has two values of each type that Iceberg can partition by.
var partitionValues = [][3]string{
	{"bool", "true", "false"}, {"int8", "-1", "1"}, {"int64", "5000000000", "0"}, {"float32", "0.1", "0.2"},
	{"float64", "0.1", "1e300"}, {"decimal(9,2)", "-1.25", "1.25"}, {"string", "a/b=c", "NULL"},
	{"date", "1969-12-31", "2026-04-03"}, {"time", "01:02:03.000004", "01:02:03"},
	{"timestamp", "1969-12-31 23:59:59.999999", "2026-04-03 00:00:00"},
	{"timestamptz", "2026-04-03 10:00:00+02", "2026-04-03 10:00:00+00"},
	{"uuid", "00000000-0000-0000-0000-000000000001", "f0000000-0000-0000-0000-000000000001"},
	{"ip", "10.0.0.1", "::1"},
}

var partitionedStores = map[string]string{
	"file":    "file: {path: out/, format: parquet%s}",
	"s3":      "s3: {endpoint: '${S3}', path: 's3://lake/out/', format: parquet%s}",
	"iceberg": "iceberg: {url: warehouse, table: t%s}",
}

func init() {
	const columns = `id: int32 not null, day: date, word: string, n: int32, at: timestamp, amount: "decimal(9,2)", ` +
		"ratio: float32, flag: bool"
	for _, store := range sqlStores {
		table := store + ": {url: '${URL}', table: replaced, write: overwrite}"
		for i, c := range replacedOnServers {
			addSpec(fmt.Sprint("replace/", store, i), replacingSpec(columns, table, c.where))
		}
		addSpec("replace/many-"+store, replacingSpec("id: int32, n: int32", table, "n % 3 = 0 and n > 0"))
		addSpec("replace/failing-"+store, replacingSpec("id: int32, word: string", table, "word::int32 = 1"))
		addSpec("replace/own-"+store, fmt.Sprintf(`{version: 1, name: own, from: s, where: n = 2, into: t,
  select: [id + 10 as id, n], tables: {s: {%s: {url: '${URL}', table: replaced}, columns: {id: int32, n: int32}},
  t: {%s, replace_where: n = 2}}}`, store, table))
	}
	declared, names, tests := "id: int32", []string{}, []string{}
	for i, c := range partitionValues {
		declared += fmt.Sprintf(", c%d: %q", i, c[0])
		names = append(names, fmt.Sprint("c", i))
		tests = append(tests, fmt.Sprintf("c%d = '%s'::%s", i, c[1], c[0]))
	}
	for store, text := range partitionedStores {
		table := fmt.Sprintf(text, ", write: overwrite") + ", layout: {partition_by: [" +
			strings.Join(names, ", ") + "]}"
		addSpec("partitions/replace-"+store,
			replacingSpec(declared, table, "$word = 'all' or "+strings.Join(tests, " and ")))
		addSpec("partitions/list-"+store, `{version: 1, name: list, from: t, into: o, tables: {t: {`+
			fmt.Sprintf(text, "")+`, columns: {id: int32}},
  o: {file: {path: "-", format: csv, header: false}, layout: {sort_by: [id]}}}}`)
	}
	addSpec("partitions/unlisted",
		replacingSpec(declared, "iceberg: {url: warehouse, table: t, write: overwrite}", "c0 and id > 0"))
}

func makeReplacedTable(c sqlClient, store string) {
	kinds := map[string][]any{"postgres": {"timestamp", "real"}, "mysql": {"datetime(6)", "float"}}[store]
	c.run(fmt.Sprintf(`drop table if exists replaced; create table replaced (id int, day date, word varchar(20), n int,
		at %s, amount decimal(9,2), ratio %s, flag boolean); insert into replaced values `, kinds...) + replacedRows)
}

func TestAServerLosesTheRowsThatTheJobWouldPick(t *testing.T) {
	const header, ids = "id,day,word,n,at,amount,ratio,flag\n", "select id from replaced order by id"
	for _, store := range sqlStores {
		c, dir := newSQLClient(t, store), t.TempDir()
		flags := append([]string{"--t.url", c.URL}, replacingFlags...)
		writeFile(t, dir, "in.csv", header)
		for i, each := range replacedOnServers {
			makeReplacedTable(c, store)
			job := fmt.Sprint("replace/", store, i)
			expectExit(t, 2, "--limit", dir, job, append(flags, "--limit", "1")...)
			runJob(t, dir, job, flags...)
			if got := c.values(ids); got != each.left {
				t.Errorf("%s: %s left %s, not %s", store, each.where, got, each.left)
			}
			runJob(t, dir, job, append(flags, "--limit", "1")...)
		}

		makeReplacedTable(c, store)
		job := "replace/" + store + "0"
		expectExit(t, 1, "fails on a stored row", dir, "replace/failing-"+store, flags...)
		writeFile(t, dir, "in.csv", header+"7,2026-04-04,,,,,,\n")
		expectExit(t, 1, "every row was rejected", dir, job, append(flags, "--rejects", "rejects")...)
		writeFile(t, dir, "in.csv", header+"7,2026-04-03,,,,,,\n8,,,,,,,\n")
		expectExit(t, 1, "in.csv:3", dir, job, flags...)
		expectExit(t, 2, "write: overwrite", dir, job, append(flags, "--t.write", "append")...)
		expectExit(t, 1, "lose its column", dir, "replace/own-"+store, "--s.url", c.URL, "--t.url", c.URL)
		c.expect(ids, "1 2 3 4 5 6")
		runJob(t, dir, job, append(flags, "--rejects", "rejects")...)
		c.expect(ids, "1 4 5 6 7")
	}
}

func TestRunsThatReplaceRowsOfOneServerTakeTurns(t *testing.T) {
	for _, store := range sqlStores {
		c, dir := newSQLClient(t, store), t.TempDir()
		makeReplacedTable(c, store)
		var runs []*exec.Cmd
		for i := range 6 {
			day, file := fmt.Sprint("2026-04-0", 3+i%2), fmt.Sprint(i, ".csv")
			writeFile(t, dir, file, fmt.Sprintf("id,day,word,n,at,amount,ratio,flag\n%d,%s,,,,,,\n", 7+i%2, day))
			runs = append(runs, jobCommand(dir, "replace/"+store+"0", "--t.url", c.URL, "--s.path", file,
				"--param", "word=", "--param", "day="+day))
		}
		for _, run := range runs {
			must(t, run.Start())
		}
		for _, run := range runs {
			must(t, run.Wait())
		}
		c.expect("select id from replaced order by id", "1 5 6 7 8")
	}
}

func TestAServerLosesMoreValuesThanAStatementCanList(t *testing.T) {
	for _, store := range sqlStores {
		c, dir := newSQLClient(t, store), t.TempDir()
		var rows []string
		for n := range 7000 {
			rows = append(rows, fmt.Sprintf("(0, %d)", n))
		}
		c.run("drop table if exists replaced; create table replaced (id int, n int); insert into replaced values " +
			strings.Join(rows, ","))
		writeFile(t, dir, "in.csv", "id,n\n1,3\n")
		runJob(t, dir, "replace/many-"+store, append([]string{"--t.url", c.URL}, replacingFlags...)...)
		c.expect("select concat(id, '/', n) from replaced where n % 3 = 0 order by n", "0/0 1/3")
		c.expect("select count(*) from replaced where n % 3 <> 0", "4666")

		c.run("delete from replaced where n > 3")
		runJob(t, dir, "replace/own-"+store, "--s.url", c.URL, "--t.url", c.URL)
		c.expect("select id from replaced order by n", "0 0 10 1")
	}
}

func TestPartitionsOfEveryTypeAreReplaced(t *testing.T) {
	// Row 0 has the first value of every column. Each later row differs from it in one, by the other value or by NULL.
	header, first := []string{"id"}, []string{}
	for i, c := range partitionValues {
		header, first = append(header, fmt.Sprint("c", i)), append(first, c[1])
	}
	line := func(id, at int, value string) string {
		values := append([]string{}, first...)
		values[at] = value
		return fmt.Sprint(id, ",", strings.Join(values, ","), "\n")
	}
	head := strings.Join(header, ",") + "\n"
	all, others := head+line(0, 0, first[0]), ""
	for i, c := range partitionValues {
		all += line(2*i+1, i, c[2]) + line(2*i+2, i, "")
		others += fmt.Sprintf("%d\n%d\n", 2*i+1, 2*i+2)
	}
	for store := range partitionedStores {
		t.Run(store, func(t *testing.T) {
			dir := t.TempDir()
			var place []string
			if store == "s3" {
				bucketOf(t, dir)
				place = []string{"--t.path", "s3://lake" + dir + "/out/"}
			}
			flags := append(append([]string{}, place...), replacingFlags...)
			expect := func(rows, want string, more ...string) {
				t.Helper()
				writeFile(t, dir, "in.csv", rows)
				runJob(t, dir, "partitions/replace-"+store, append(flags[:len(flags)-1:len(flags)-1], more...)...)
				if got := runJob(t, dir, "partitions/list-"+store, place...); got != want {
					t.Errorf("the table has %q, not %q", got, want)
				}
			}
			if store == "iceberg" {
				writeFile(t, dir, "in.csv", head)
				expectExit(t, 2, "does not exist yet", dir, "partitions/unlisted", flags...)
			}
			expect(all, "0\n"+others, "word=all")
			expectExit(t, 2, "--limit", dir, "partitions/replace-"+store, append(flags, "--limit", "1")...)
			expect(head+line(99, 0, first[0]), others+"99\n", "word=")
			expect(head, others, "word=")
			if store == "iceberg" {
				expectExit(t, 2, `"id" is not one`, dir, "partitions/unlisted", flags...)
			}
		})
	}
}
