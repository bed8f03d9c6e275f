package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const enrichedBody = `joins: [{left: geo, on: geo.zip = t.zip}],
  update: {table: t, delete_when: "geo.city = 'gone'", add: {city: geo.city}%s}`

const geoFile = "geo: {file: {path: geo.csv}, key: [zip], columns: {zip: int64, city: string}}"

// enrichedModes are the ways of updating files that TestAnUpdateInPlaceStreams tries.
var enrichedModes = map[string][2]string{
	"copy_on_write": {"parquet", ""}, "merge_on_read": {"parquet", ", mode: merge_on_read"},
	"delete_insert": {"parquet", ", mode: delete_insert"}, "csv": {"csv", ""},
}

func init() {
	for name, way := range enrichedModes {
		addSpec("inplace/"+name, fmt.Sprintf("{version: 1, name: enrich, tables: {%s, "+
			"t: {file: {path: t/, format: %s}, columns: {zip: int64}}}, "+enrichedBody+"}", geoFile, way[0], way[1]))
	}
	for _, store := range sqlStores {
		table := func(name, more string) string {
			return fmt.Sprintf("{%s: {url: '${URL}', table: %s}%s}", store, name, more)
		}
		addSpec("inplace/"+store, fmt.Sprintf("{version: 1, name: enrich, tables: {geo: %s, t: %s}, "+enrichedBody+"}",
			table("place_geo", ", key: [zip], columns: {zip: int64, city: string}"),
			table("place_t", ", key: [id], columns: {id: int64, zip: int64}"), ""))
		addSpec("inplace/verbatim-"+store, fmt.Sprintf("{version: 1, name: check, tables: {t: {%s: {url: '${URL}', "+
			"table: place_text, verbatim: [code]}, key: [id], columns: {id: int64, code: string, n: int64}}}, "+
			"update: {table: t, set: {n: length(t.code)}}}", store))
		addSpec("inplace/copy-"+store, fmt.Sprintf("{version: 1, name: copy, from: s, into: t, tables: {t: %s, "+
			"s: {file: {path: s.csv}, columns: {id: int64, note: string}}}}", table("place_copy", "")))
	}
	addSpec("inplace/topic", `{version: 1, name: relay, from: in, into: out, select: [in.id, geo.city],
  joins: [{left: geo, on: geo.zip = in.id}], tables: {`+geoFile+`,
  in: {kafka: {brokers: "${BROKERS}", topic: "${PREFIX}in", group: "${PREFIX}"}, columns: {id: int64}},
  out: {kafka: {brokers: "${BROKERS}", topic: "${PREFIX}out"}}}}`)
}

func TestAnUpdateInPlaceStreams(t *testing.T) {
	needDuck(t)
	t.Parallel()
	// The new values alone would take over 240 MiB.
	const rows, mebibytes = 3_000_000, 220
	dir := t.TempDir()
	duck(t, dir, fmt.Sprintf(`create table t as select i as id, i %% 50000 as zip from range(%d) t(i);
		copy t to 't.parquet' (row_group_size 50000); copy t to 't.csv';
		copy (select i as zip, if(i = 7, 'gone', repeat(md5(i::varchar), 3)) as city
			from range(45000) t(i)) to 'geo.csv'`,
		rows))
	for name, way := range enrichedModes {
		must(t, os.RemoveAll(filepath.Join(dir, "t")))
		must(t, os.Mkdir(filepath.Join(dir, "t"), 0o777))
		writeFile(t, dir, "t/0."+way[0], readFile(t, dir, "t."+way[0]))
		job := jobCommand(dir, "inplace/"+name, "--threads", "2")
		r := runWithin(t, job, budget{seconds: 120, mebibytes: mebibytes})
		if r.status != 0 || !strings.Contains(r.stderr, "2,699,940 rows updated, 60 deleted, 300,000 unchanged") {
			t.Fatalf("%s: exit status %d: %s", name, r.status, r.stderr)
		}
		runJob(t, dir, "inplace/"+name, "compact")
		got := duck(t, dir, fmt.Sprintf(`select count(*), count_if(t.city is distinct from g.city)
			from 't/*.%s' t left join 'geo.csv' g using (zip)`, way[0]))
		if strings.Join(strings.Fields(strings.ReplaceAll(got, ",", " ")), " ") != "2999940 0" {
			t.Errorf("%s leaves these rows, and wrong ones: %s", name, got)
		}
	}
}

func TestAnUpdateInPlaceLooksUpInItsOwnServer(t *testing.T) {
	for _, store := range sqlStores {
		c, dir, job := newSQLClient(t, store), t.TempDir(), "inplace/"+store
		c.run(`drop table if exists place_t; drop table if exists place_geo;
			create table place_t (id bigint primary key, zip bigint);
			create table place_geo (zip bigint primary key, city text);
			insert into place_t values (1, 10), (2, 20), (3, 30), (4, null);
			insert into place_geo values (10, 'Oslo'), (20, 'gone')`)
		flags := []string{"--t.url", c.URL, "--geo.url", c.URL}
		expectExit(t, 0, "1 row updated, 1 deleted, 2 unchanged", dir, job, append(flags, "--dry-run")...)
		c.expect("select count(*) from place_t", "4")
		expectExit(t, 0, "1 row updated, 1 deleted, 2 unchanged", dir, job, flags...)
		c.run("update place_geo set city = 'OSLO' where zip = 10; insert into place_geo values (30, 'Lyon')")
		expectExit(t, 0, "2 rows updated, 1 unchanged", dir, job, flags...)
		c.expect("select coalesce(city, '-') from place_t order by id", "OSLO Lyon -")
	}
}

func TestVerbatimRefusesAColumnThatRespellsText(t *testing.T) {
	for _, store := range sqlStores {
		c, dir := newSQLClient(t, store), t.TempDir()
		for stored, status := range map[string]int{"char(5)": 1, "uuid": 1, "varchar(5)": 0, "text": 0} {
			c.run("drop table if exists place_text; create table place_text (id bigint primary key, n bigint, code " +
				stored + ")")
			said := []string{"no row changed", "take it out of verbatim"}[status]
			expectExit(t, status, said, dir, "inplace/verbatim-"+store, "--t.url", c.URL)
		}
	}
}

func TestADryRunAndATraceAskAServerWhatItsColumnsHold(t *testing.T) {
	for _, store := range sqlStores {
		c, dir, job := newSQLClient(t, store), t.TempDir(), "inplace/copy-"+store
		writeFile(t, dir, "s.csv", "id,note\n1,ok\n2,too long\n")
		flags := []string{"--t.url", c.URL, "--rejects", "rejects", "--checkpoint", "state"}
		tables := "select count(*) from information_schema.tables where table_name = 'place_copy'"
		c.run("drop table if exists place_copy")
		expectExit(t, 0, "wrote 2", dir, job, append(flags, "--dry-run")...)
		c.expect(tables, "0")

		c.run("create table place_copy (id bigint, note varchar(3))")
		expectExit(t, 0, "wrote 1, rejected 1", dir, job, append(flags, "--dry-run")...)
		c.expect("select count(*) from place_copy", "0")
		expectExit(t, 0, "wrote 1, rejected 1", dir, job, flags...)
		expectExit(t, 0, "read 0 rows", dir, job, append(flags, "--dry-run")...)
		way := runJob(t, dir, job, append(flags, "--trace", "s.csv:3")...)
		if !strings.Contains(way, "rejected as malformed") {
			t.Errorf("%s: the trace is\n%s", store, way)
		}
	}
}

func TestATraceAndADryRunLeaveAGroupAlone(t *testing.T) {
	t.Parallel()
	c, dir := kafka(t), t.TempDir()
	c.create(1, "in", "out")
	writeFile(t, dir, "geo.csv", "zip,city\n2,Oslo\n")
	run := func(status int, flags ...string) string {
		command := jobCommand(dir, "inplace/topic", flags...)
		command.Env = append(command.Environ(), "BROKERS="+c.brokers, "PREFIX="+c.prefix)
		printed, _ := command.CombinedOutput()
		if command.ProcessState.ExitCode() != status {
			t.Fatalf("%q: %s", flags, printed)
		}
		return string(printed)
	}
	expect := func(printed, wanted string) {
		if !strings.Contains(printed, wanted) {
			t.Errorf("%q is not in\n%s", wanted, printed)
		}
	}
	c.send("in", message("", `{"id":1}`), message("", `{"id":2}`), message("", `{"id":3}`))
	run(0, "--in.stop", "end")
	c.send("in", message("", `{"id":4}`), message("", `{"id":5}`))

	expect(run(0, "--trace", c.prefix+"in/0@1"), `writes    {"id":2,"city":"Oslo"}`)
	expect(run(0, "--trace", c.prefix+"in/0@4", "--in.start", "latest"), `{"id":5,"city":null}`)
	expect(run(1, "--trace", c.prefix+"in/0@5"), "no row at")
	expect(run(1, "--trace", c.prefix+"in/1@0"), "no row at")
	expect(run(0, "--dry-run", "--in.stop", "end"), "read 2 rows, wrote 2")
	expect(run(0, "--dry-run", "--limit", "1"), "read 1 row, wrote 1")
	expect(run(0, "--in.stop", "end"), "read 2 rows, wrote 2")
	if ids := c.idsInTopic("out"); len(ids) != 5 {
		t.Errorf("the output has %v", ids)
	}
}
