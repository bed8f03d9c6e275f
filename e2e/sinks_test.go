package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/e2e/servers"
)

// Servers have no nanoseconds, MySQL has no infinities, and PostgreSQL's jsonb reorders a map.
var notOnServers = []string{"nanos", "f64", "counts"}

const stockColumns = `key: [id], columns: {id: int32, label: string, price: "decimal(9,3)", seen: timestamp}`

func init() {
	for name, store := range map[string]string{
		"postgres": `postgres: {url: '${URL}', table: 'a "b" ?'}`, "mysql": "mysql: {url: '${URL}', table: 'a `b` ?'}",
		"hash": "redis: {url: '${URL}', key_template: 'hash:{row}'}",
		"json": "redis: {url: '${URL}', key_template: 'json:{row}', value: json}",
	} {
		everyTypeSpec("sinks/"+name, store+", key: [row]", false, notOnServers...)
		addSpec("sinks/back-"+name,
			fmt.Sprintf(`{version: 1, name: back, from: s, into: o, joins: [{inner: out, on: out.row = s.row}],
  select: [out.*], tables: {
  s: {file: {path: in.parquet}, columns: {row: int64}}, o: {file: {path: out.parquet}}, out: {%s, columns: %s}}}`,
				store, everyColumn(notOnServers...)))
	}
	for _, store := range []string{"postgres", "mysql"} {
		table := fmt.Sprintf("t: {%s: {url: '${URL}', table: stock}, %s}", store, stockColumns)
		addSpec("sinks/stock-"+store,
			fmt.Sprintf("{version: 1, name: stock, from: s, into: t, tables: {s: {file: {path: in.csv}, %s}, %s}}",
				stockColumns, table))
		addSpec("sinks/list-"+store,
			"{version: 1, name: list, from: t, into: o, select: [id, label], tables: {o: {file: {path: '-', format: "+
				"csv, header: false}, layout: {sort_by: [id]}}, "+table+"}}")
	}
}

func TestEveryTypeComesBackFromEveryServer(t *testing.T) {
	needDuck(t)
	for name, store := range map[string]string{
		"postgres": "postgres", "mysql": "mysql", "hash": "redis", "json": "redis",
	} {
		dir, url := t.TempDir(), server(t, store).URL
		for seed := range uint64(2) { // the second replaces the first
			duck(t, dir, fmt.Sprintf("copy (select * exclude (%s) from (%s)) to 'in.parquet'",
				strings.Join(notOnServers, ", "), randomTable(rand.New(rand.NewPCG(seed, 9)), 1500)))
			runJob(t, dir, "sinks/"+name, "--out.url", url, "--out.write", "upsert")
			runJob(t, dir, "sinks/back-"+name, "--out.url", url)
			sameAsInput(t, dir, "from 'out.parquet'")
		}
	}
}

func TestASQLTableTakesOnlyWhatItHoldsExactly(t *testing.T) {
	for store, moment := range map[string]string{"postgres": "timestamp(0)", "mysql": "datetime"} {
		s, dir := server(t, store), t.TempDir()
		must(t, s.Exec("create table stock (id smallint primary key, label varchar(3) not null, "+
			"price numeric(4,2), seen "+moment+", note int default 7)"))
		expect := func(rows string, status int, message, want string, flags ...string) {
			t.Helper()
			writeFile(t, dir, "in.csv", "id,label,price,seen\n"+rows)
			r := tryJob(t, dir, "sinks/stock-"+store, append(flags, "--t.url", s.URL)...)
			if got := runJob(t, dir, "sinks/list-"+store, "--t.url", s.URL); r.status != status ||
				!strings.Contains(r.stderr, message) || got != want {
				t.Errorf("%s: %q left %q: %+v", store, rows, got, r)
			}
		}
		expect("1,één,-99.99,2026-01-01\n2,a,1.005,\n2,a,100,\n2,\"abc \",,\n2,,,\n2,a,,2026-01-01T00:00:00.5\n"+
			"32768,a,,\n", 0, "rejected 6", "1,één\n", "--rejects", "rejects")
		expect("2,a,,\n3,a,1.005,\n", 1, "in.csv:3: column price: \"1.005\" does not fit", "1,één\n")
		expect("2,a,,\n1,b,,\n", 1, "uplicate", "1,één\n")
		expect("2,a,,\n", 1, "write is create", "1,één\n", "--t.write", "create")
		expect("1,x,,\n2,y,,\n1,\\,,\n", 0, "wrote 3", "1,\\\n2,y\n", "--t.write", "upsert")
		expect("3,z,,\n3,z,,\n", 1, "uplicate", "1,\\\n2,y\n", "--t.write", "overwrite")
		expect("3,z,,\n", 0, "wrote 1", "3,z\n", "--t.write", "overwrite")
		must(t, s.Exec("create table unkeyed (id int, label text, price numeric(9,3), seen date)"))
		expect("", 1, "column seen is date on the server", "3,z\n", "--t.table", "unkeyed")
		must(t, s.Exec("alter table unkeyed drop column seen; alter table unkeyed add column seen "+moment))
		expect("", 1, "unique index on exactly id", "3,z\n", "--t.table", "unkeyed", "--t.write", "upsert")

		// The fixtures' checkpoint has made two commits, which this table is then said to hold.
		must(t, os.CopyFS(dir+"/state", os.DirFS("testdata/checkpoint-v1")))
		expect("4,w,,\n", 1, "does not hold its commit 2", "3,z\n", "--checkpoint", "state")
		must(t, s.Exec("drop table lookupgen_commits;"+readFile(t, "testdata", "commits-v1.sql")))
		expect("4,w,,\n", 1, "days/2.csv was read in part", "3,z\n", "--checkpoint", "state")
		must(t, s.Exec("update lookupgen_commits set version = 2"))
		expect("4,w,,\n", 1, "format version 2", "3,z\n", "--checkpoint", "state")
		must(t, s.Exec("drop table lookupgen_commits"))
	}
}

func TestInitReadsASQLTableAndKeepsItsPasswordOut(t *testing.T) {
	for _, store := range []string{"postgres", "mysql"} {
		s, dir := server(t, store), t.TempDir()
		must(t, s.Exec("create table shelves (id int primary key, price numeric(6,2), label text); "+
			"insert into shelves values (1, 2.5, 'a'), (2, null, 'b')"))
		writeFile(t, dir, "in.csv", "shelve_id\n2\n")
		printed, err := exec.Command(toolPath(t), "init", filepath.Join(dir, "in.csv"),
			"shelves="+s.URL).CombinedOutput()
		for _, part := range []string{
			`url: "${SHELVES_URL}"`, `price: "decimal(6,2)"`, "on: shelves.id = in.shelve_id",
		} {
			if err != nil || !strings.Contains(string(printed), part) ||
				strings.Contains(string(printed), servers.Password) {
				t.Errorf("%s: %v: it should have %s:\n%s", store, err, part, printed)
			}
		}
	}
}
