package e2e

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/lookupgen/lookupgen/e2e/servers"
)

// These tests hold the stores to their servers' limits and settings. Some change a whole server's, so none runs in
// parallel.

const (
	edgeColumns = `{id: int32, v: string, n: int64, b: bytes, d: duration, at: timestamp, l: "list<string>"}`
	// A test's rows have only the fields that it is about.
	edgeInput = `s: {file: {path: "-", format: json},
  columns: {id: {type: int32, default: null}, v: {type: string, default: null},
  n: {type: int64, default: null}, b: {type: bytes, default: null}, d: {type: duration, default: null},
  at: {type: timestamp, default: null}, l: {type: "list<string>", default: null}}}`
	edgeOutput = `o: {file: {path: "-", format: csv, header: false}}`
)

// longName is one byte over PostgreSQL's limit.
var longName = strings.Repeat("n", 64)

func init() {
	add := func(name, table, body string) {
		table = "t: {" + table + "}"
		if strings.Contains(body, "into: o") {
			table += ", " + edgeOutput
		}
		addSpec("limits/"+name, fmt.Sprintf("{version: 1, name: limits, %s, tables: {%s, %s}}", body, edgeInput, table))
	}
	for _, store := range []string{"postgres", "mysql"} {
		table := store + ": {url: '${URL}', table: edges}, key: [id], columns: "
		add("write-"+store, table+edgeColumns, "from: s, into: t")
		add("update-"+store, table+"{id: int32, v: string}",
			"from: s, update: {table: t, on: t.id = s.id, set: {v: s.v}}")
		add("find-"+store, table+"{id: int32, v: string, n: int64, d: duration}", `from: s, into: o, joins: [
  {left: t, on: t.id = s.id, retry_miss: {times: 600, every: 50ms}}, {left: t, as: byV, on: byV.v = s.v},
  {left: t, as: byD, on: byD.d <= s.d},
  {left: t, as: byN, on: byN.n > s.n and byN.n <> 26}], select: [t.v, byV.id as by_v, byD.id as by_d, byN.id as by_n]`)
	}
	add("add-postgres", "postgres: {url: '${URL}', table: edges}, key: [id], columns: {id: int32}",
		"from: s, update: {table: t, on: t.id = s.id, add: {"+longName+": s.v}}")
	add("order-postgres", "postgres: {url: '${URL}', table: edges}, columns: {v: string}",
		"from: s, into: o, joins: [{left: t, on: t.v < s.v}], select: [t.v]")
	add("write-redis", "redis: {url: '${URL}', key_template: 'edge:{id}'}", "from: s, into: t")
}

// edges is a table with edgeColumns on a server.
type edges struct {
	*testing.T
	*servers.Server
	store string
}

// newEdges creates the table, with the definitions that are given in place of the usual ones. The one named "" follows
// the columns.
func newEdges(t *testing.T, store string, definitions map[string]string) edges {
	t.Helper()
	usual := []string{
		"id", "int primary key", "v", "text", "n", "bigint", "b", "bytea", "d", "interval", "at", "timestamp", "l",
		"text[]",
	}
	if store == "mysql" {
		usual = []string{
			"id", "int primary key", "v", "longtext", "n", "bigint", "b", "blob", "d", "time(6)", "at", "datetime", "l",
			"json",
		}
	}
	var columns []string
	for i := 0; i < len(usual); i += 2 {
		columns = append(columns, usual[i]+" "+cmp.Or(definitions[usual[i]], usual[i+1]))
	}
	e := edges{t, server(t, store), store}
	must(t, e.Exec(fmt.Sprintf("drop table if exists edges; create table edges (%s%s)", strings.Join(columns, ", "),
		definitions[""])))
	return e
}

// with returns the flags for a URL with more in its query. A session's variable there stands in for a server's default.
func (e edges) with(query string, flags ...string) []string {
	return append(flags, "--t.url", e.URL+map[bool]string{true: "&", false: "?"}[strings.Contains(e.URL, "?")]+query)
}

// start runs a job on rows that the caller writes. finish ends them, and gives the job's status and all that it
// printed.
func (e edges) start(job string, flags ...string) (input io.Writer, finish func() (int, string)) {
	e.Helper()
	var printed strings.Builder
	command := jobCommand(e.TempDir(), "limits/"+job+"-"+e.store, append([]string{"--t.url", e.URL}, flags...)...)
	command.Stdout, command.Stderr = &printed, &printed
	rows := startWithInput(e.T, command, "")
	return rows, func() (int, string) {
		_, _ = rows.Close(), command.Wait()
		return command.ProcessState.ExitCode(), printed.String()
	}
}

func (e edges) expect(job, rows string, status int, message string, flags ...string) {
	e.Helper()
	input, finish := e.start(job, flags...)
	_, _ = io.WriteString(input, rows+"\n") // a job that has failed takes none
	if got, printed := finish(); got != status || !strings.Contains(printed, message) {
		e.Errorf("%s %s of %.100q: exit status %d, without %q: %s", e.store, job, rows, got, message, printed)
	}
}

// holds reports whether a SQL condition is true.
func (e edges) holds(condition string) bool {
	if e.store == "mysql" {
		return e.Exec("create temporary table held (n int not null); insert into held values (if("+condition+
			", 1, null))") == nil
	}
	return e.Exec("select 1 / coalesce("+condition+", false)::int") == nil
}

func (e edges) expectRows(count int, where string) {
	e.Helper()
	if !e.holds(fmt.Sprintf("(select count(*) from edges where %s) = %d", where, count)) {
		e.Errorf("%s does not have %d rows where %s", e.store, count, where)
	}
}

func TestWhatAServerWouldChangeUnaskedIsARowError(t *testing.T) {
	must(t, server(t, "postgres").Exec("create domain short as varchar(3); create domain shorter as short not null"))
	for _, c := range []struct{ store, column, live, good, bad string }{
		{"mysql", "v", `enum('a', 'it''s', 'x,\\y')`, `"x,\\y"`, `"2"`},
		{"mysql", "v", `enum('a', 'it''s')`, `"it's"`, `"A"`},
		{"mysql", "v", "set('a', 'b')", `"a,b"`, `"3"`},
		{
			"mysql", "v", "tinytext character set utf8mb4", `"` + strings.Repeat("é", 127) + `"`,
			`"` + strings.Repeat("é", 127) + `  "`,
		},
		{"mysql", "v", "varchar(9) character set utf8mb3", `"€"`, `"😀"`},
		{"mysql", "v", "varchar(9) character set latin1", `"é€"`, `"ő"`},
		{"mysql", "n", "year", "2026", "26"},
		{"mysql", "n", "bit(64)", "1", "-1"},
		{"mysql", "b", "binary(3)", `"abc"`, `"ab"`},
		{"mysql", "d", "time", `"-838:59:59"`, `"839:00:00"`},
		{"mysql", "at", "timestamp null", `"1970-01-01T00:00:01"`, `"1969-12-31T00:00:00"`},
		{"mysql", "at", "timestamp null", `"2038-01-19T03:14:07"`, `"2107-01-01T00:00:00"`},
		{"postgres", "v", "shorter", `"abc"`, `"abc "`},
		{"postgres", "v", "shorter", `"abc"`, "null"},
	} {
		e := newEdges(t, c.store, map[string]string{c.column: c.live})
		e.expect("write", fmt.Sprintf("{\"id\": 1, %q: %s}\n{\"id\": 2, %[1]q: %[3]s}", c.column, c.good, c.bad), 0,
			"rejected 1", "--rejects", "rejects")
		e.expectRows(1, "id = 1")
	}
	newEdges(t, "postgres", map[string]string{"d": "interval hour"}).expect("write", `{"id": 1, "d": "01:30:00"}`, 1,
		"cannot be written")

	// MariaDB keeps JSON as text, and MySQL its numbers as floats.
	e := newEdges(t, "mysql", map[string]string{"v": "json"})
	e.expect("write", `{"id": 1, "v": "[1.50, 18446744073709551615, \"0.12345678901234567890\"]"}`+"\n"+
		`{"id": 2, "v": "[0.12345678901234567890]"}`, 0, "wrote", "--rejects", "rejects")
	e.expectRows(1, "id = 1")
	e.expectRows(0, "id = 2 and v not like '%0.12345678901234567890%'")
}

func TestAServersDefaultsDoNotChangeValues(t *testing.T) {
	e := newEdges(t, "postgres", nil)
	e.expect("write", `{"id": 1, "l": [null]}`, 0, "wrote 1", e.with("array_nulls=off")...)
	e.expectRows(1, "l[1] is null")
	e = newEdges(t, "postgres", map[string]string{"v": "bytea"})
	must(t, e.Exec("insert into edges (id, v) values (1, 'a')"))
	e.expect("find", `{"id": 1}`, 0, `\x61,`, e.with("bytea_output=escape")...)

	e = newEdges(t, "mysql", map[string]string{"v": "char(4) character set utf8mb4"})
	e.expect("write", `{"id": 1, "v": "é"}`, 0, "wrote 1",
		e.with("charset=latin1&sql_safe_updates=1", "--t.write", "overwrite")...)
	e.expectRows(1, "hex(v) = 'C3A9'")
	e.expect("find", `{"id": 1}`, 0, "é,", e.with("charset=latin1&sql_mode=PAD_CHAR_TO_FULL_LENGTH")...)
	e.expect("find", `{"id": 1}`, 2, "strict", e.with("strict=true")...)
}

func TestAMySQLLookupSeesLaterRowsWhereAutocommitIsOff(t *testing.T) {
	e := newEdges(t, "mysql", nil)
	input, finish := e.start("find", e.with("autocommit=0", "--t.connections", "1")...)
	_, err := io.WriteString(input, `{"id": 1}`+"\n")
	must(t, err)
	inserted := make(chan error)
	time.AfterFunc(time.Second, func() { inserted <- e.Exec("insert into edges (id, v) values (1, 'later')") })
	_, printed := finish()
	must(t, <-inserted)
	if !strings.Contains(printed, "later,") {
		t.Error(printed)
	}
}

func TestMySQLComparesKeysAsTheyAre(t *testing.T) {
	e := newEdges(t, "mysql", map[string]string{"v": "int", "n": "year", "": ", key (v), key (n), key (d)"})
	must(t, e.Exec("insert into edges (id, v, n, d) values (1, 65, 2026, '838:59:59')"))
	e.expect("find", `{"id": 1, "v": "65", "d": "900:00:00", "n": 30}`, 0, "65,1,1,1\n")
	e.expect("find", `{"id": 1, "v": "65 ", "d": "-900:00:00", "n": 2026}`, 0, "65,,,\n")
}

func TestAnUpsertReplacesOnlyTheRowOfItsKey(t *testing.T) {
	const rows = `{"id": 1, "v": "abc1"}` + "\n" + `{"id": 2, "v": "abc2"}`
	for _, more := range []string{
		", unique (v(3))", ", g varchar(3) as (left(v, 3)) stored, unique (g)", ", g int default 7, unique (g)",
	} {
		newEdges(t, "mysql", map[string]string{"v": "varchar(9)", "": more}).expect("write", rows, 1, "besides the key",
			"--t.write", "upsert")
	}
	for _, e := range []edges{
		newEdges(t, "mysql", map[string]string{
			"id": "int unique", "": ", g serial primary key, h int unique, u char(36) default (uuid()) unique",
		}),
		newEdges(t, "postgres", map[string]string{"id": "int generated always as identity primary key"}),
	} {
		e.expect("write", `{"id": 1, "v": "old"}`, 0, "wrote 1", "--t.write", "upsert")
		e.expect("write", rows, 0, "wrote 2", "--t.write", "upsert")
		e.expectRows(2, "v like 'abc_'")
	}
}

func TestANameThatPostgreSQLWouldCutIsRefused(t *testing.T) {
	e := newEdges(t, "postgres", nil)
	e.expect("write", `{"id": 1}`, 0, "wrote 1", "--t.table", longName[1:])
	e.expect("write", `{"id": 2}`, 1, "63 bytes", "--t.table", longName, "--t.write", "overwrite")
	must(t, e.Exec("insert into edges (id) values (1)"))
	e.expect("add", `{"id": 1, "v": "a"}`, 1, "63 bytes")
}

func TestAnICUDatabaseIsNotTakenForBytewise(t *testing.T) {
	s := server(t, "postgres")
	if err := s.Exec("create database icu template template0 locale_provider icu icu_locale 'en' locale 'C'"); err !=
		nil {
		t.Skip("this takes PostgreSQL 15, with ICU: ", err)
	}
	e, url := edges{t, s, "postgres"}, strings.Replace(s.URL, "/postgres?", "/icu?", 1)
	e.expect("write", `{"id": 1, "v": "a"}`, 0, "wrote 1", "--t.url", url)
	e.expect("order", `{"v": "B"}`, 0, "its own collation (text en)", "--t.url", url)
}

// splitApart puts the rows on either side of it in different splits.
var splitApart = "\n" + strings.Repeat(" ", 2<<20) + "\n"

func idRows(from, to int, v string) string {
	var lines strings.Builder
	for id := from; id < to; id++ {
		fmt.Fprintf(&lines, "{\"id\": %d, \"v\": \"%s\"}\n", id, v)
	}
	return lines.String()
}

func TestAnUpdateOfManyBatchesHoldsFewLocks(t *testing.T) {
	e := newEdges(t, "postgres", nil)
	must(t, e.Exec(`insert into edges (id) values (0), (1), (2), (3); drop table if exists locks;
		create table locks (held int);
		create function count_locks() returns trigger language plpgsql
		as 'begin insert into locks select count(*) from pg_locks where pid = pg_backend_pid(); return null; end';
		create trigger count_locks after update on edges execute function count_locks()`))
	e.expect("update", strings.ReplaceAll(idRows(0, 4, "x"), "\n", splitApart), 0, "4 rows updated",
		"--batch-rows", "1")
	if !e.holds("(select count(*) > 2 and max(held) - min(held) < 3 from locks)") {
		t.Error("the locks grow with the batches")
	}
}

func TestAMySQLUpdateHitsRowsThatAreNewerThanItsTransaction(t *testing.T) {
	e := newEdges(t, "mysql", nil)
	must(t, e.Exec("insert into edges (id) values (0)"))
	input, finish := e.start("update", "--batch-rows", "1")
	_, err := io.WriteString(input, idRows(0, 1, "x")+splitApart+splitApart)
	must(t, err)
	eventually(t, "the first row is updated", func() bool {
		return e.Exec("set session transaction isolation level read uncommitted; create temporary table seen (v text "+
			"not null) select v from edges") == nil
	})
	must(t, e.Exec("insert into edges (id) values (1)"))
	_, err = io.WriteString(input, idRows(1, 2, "x"))
	must(t, err)
	if status, printed := finish(); status != 0 {
		t.Error(printed)
	}
	e.expectRows(2, "v = 'x'")
}

func TestAMySQLUpdateRunsWhereEveryTableNeedsAKey(t *testing.T) {
	e := newEdges(t, "mysql", nil)
	const require = "set global /*M! innodb_force_primary_key */ /*!80013 sql_require_primary_key */ = "
	must(t, e.Exec("insert into edges (id) values (0); "+require+"1"))
	defer func() { must(t, e.Exec(require+"0")) }()
	e.expect("update", idRows(0, 1, "x"), 0, "")
}

func TestMySQLStatementsFitTheServersPackets(t *testing.T) {
	e := newEdges(t, "mysql", nil)
	must(t, e.Exec("set global max_allowed_packet = 65536"))
	defer func() { must(t, e.Exec("set global max_allowed_packet = 16777216")) }()
	e.expect("write", idRows(0, 1024, strings.Repeat("x", 60))+idRows(1024, 1100, strings.Repeat("x", 9000)), 0,
		"wrote 1,100")
	e.expectRows(1100, "v like 'x%'")
	var keys strings.Builder
	for i := range 100 {
		fmt.Fprintf(&keys, "{\"v\": \"%01000d\"}\n", i)
	}
	e.expect("find", keys.String(), 1, "lower max_keys")
	e.expect("find", keys.String(), 0, "", "--t.max_keys", "50")
}

func TestAServersOwnTimeoutIsRetried(t *testing.T) {
	e := newEdges(t, "mysql", nil)
	// A function raises each make's error at once.
	for _, number := range []int{1969, 3024} {
		must(t, e.Exec(fmt.Sprintf(`drop function if exists times_out;
			create function times_out() returns text deterministic no sql
			begin signal sqlstate 'HY000' set mysql_errno = %d; return ''; end;
			create or replace view slow as select id, times_out() as v, n, d from edges;
			replace into edges (id) values (1)`, number)))
		e.expect("find", `{"id": 1}`, 1, "tried again", "--t.table", "slow", "--t.retry_for", "50ms")
	}
}

func TestCreateLooksAgainAfterALostConnection(t *testing.T) {
	e := newEdges(t, "postgres", nil)
	input, finish := e.start("write", "--t.write", "create")
	eventually(t, "the job has seen that the table is empty, and is cut off", func() bool {
		return e.holds(`(select pg_terminate_backend(pid) from pg_stat_activity where state = 'idle' and query like ` +
			`'select 1 from "edges"%')`)
	})
	e.expect("write", `{"id": 1}`, 0, "wrote 1", "--t.write", "create")
	_, err := io.WriteString(input, idRows(2, 3, "x"))
	must(t, err)
	if status, printed := finish(); status != 1 || !strings.Contains(printed, "it has rows") {
		t.Error(printed)
	}
}

func TestRedisWritesOutlastAFailover(t *testing.T) {
	e := edges{t, server(t, "redis"), "redis"}
	// A server that follows itself is a replica without a primary.
	for refusal, commands := range map[string][2]string{
		"READONLY":   {"replicaof\t127.0.0.1\t" + e.Port, "replicaof\tno\tone"},
		"NOREPLICAS": {"config\tset\tmin-replicas-to-write\t1", "config\tset\tmin-replicas-to-write\t0"},
	} {
		must(t, e.Exec(commands[0]))
		e.expect("write", `{"id": 1}`, 1, "tried again", "--t.retry_for", "50ms")
		if refusal == "READONLY" {
			dir := t.TempDir()
			writeFile(t, dir, "s.csv", "k\n1000\n")
			if r := tryJob(t, dir, "outages/redis", "--s.path", "s.csv", "--scores.url", e.URL); r.status != 1 ||
				!strings.Contains(r.stderr, "replica") {
				t.Errorf("a lookup did not fail: %+v", r)
			}
		}
		must(t, e.Exec(commands[1]))
	}
}
