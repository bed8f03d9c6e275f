package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func init() {
	for _, store := range sqlStores {
		add := func(name, tables, body string) {
			read := fmt.Sprintf("old: {%s: {url: '${URL}', table: own}, columns: {id: int64, n: int16}}", store)
			addSpec("own/"+name+"-"+store,
				fmt.Sprintf("{version: 1, name: own, tables: {%s, %s}, %s}", read, tables, body))
		}
		written := fmt.Sprintf("new: {%s: {url: '${URL}', table: own, write: overwrite}}", store)
		add("stream", written, "from: old, select: [old.id, old.n + old.n as n], into: new")
		for _, strategy := range []string{"scan", "lookup"} {
			add(strategy, written+", ids: {file: {path: ids.csv}, columns: {id: int64}}",
				"from: ids, joins: [{inner: old, on: old.id = ids.id, strategy: "+strategy+
					"}], select: [old.id, old.n + old.n as n], into: new")
		}
		add("add", fmt.Sprintf("new: {%s: {url: '${URL}', table: own, timeout: 5s}, key: [id], columns: {id: int64}}",
			store),
			"from: old, update: {table: new, on: new.id = old.id, add: {twice: old.n + old.n}}")
	}
}

// ownTable makes the table own, a view of it, and a view of that. It returns flags that spell their server in two ways.
func ownTable(c sqlClient, store string) []string {
	c.run(`drop view if exists own_outer; drop view if exists own_inner; drop table if exists own_child;
		drop table if exists own;
		create table own (id bigint primary key, n smallint); insert into own values (1, 1), (2, 2);
		create view own_inner as select id, n from own; create view own_outer as select * from own_inner`)
	schema := map[string]string{"postgres": "public", "mysql": "test"}[store]
	return []string{
		"--old.url", strings.Replace(c.URL, "127.0.0.1", "localhost", 1), "--new.url", c.URL, "--new.schema", schema,
	}
}

func TestAJobThatOverwritesWhatItReadsWaitsForOtherWriters(t *testing.T) {
	for _, store := range sqlStores {
		for role, read := range map[string]string{"stream": "own", "scan": "own_inner", "lookup": "own_outer"} {
			c, dir := newSQLClient(t, store), t.TempDir()
			flags := append(ownTable(c, store), "--old.table", read)
			writeFile(t, dir, "ids.csv", "id\n1\n2\n3\n")
			other := newSQLClient(t, store)
			other.run("begin; update own set n = 50 where id = 1; insert into own values (3, 7)")

			job := jobCommand(dir, "own/"+role+"-"+store, flags...)
			must(t, job.Start())
			waiting := map[string]string{
				"postgres": "select count(*) from pg_locks where not granted",
				"mysql":    "select count(*) from information_schema.innodb_trx where trx_state = 'LOCK WAIT'",
			}[store]
			eventually(t, "the job waits for the other writer", func() bool {
				time.Sleep(100 * time.Millisecond) // InnoDB renews its list only after a pause.
				return c.values(waiting) != "0"
			})
			other.run("commit")
			must(t, job.Wait())
			c.expect("select n from own order by id", "100 4 14")
		}
	}
}

func TestAJobThatOverwritesWhatItReadsLosesNothing(t *testing.T) {
	for _, store := range sqlStores {
		c, dir, job := newSQLClient(t, store), t.TempDir(), "own/stream-"+store
		flags := append(ownTable(c, store), "--old.table", "own_outer", "--rejects", "rejects")
		c.run("update own set n = 30000 where id = 2")
		expectExit(t, 1, "", dir, job, flags...)
		c.expect("select n from own order by id", "1 30000")

		c.run("update own set n = id; alter table own add remark varchar(9) default 'kept'")
		expectExit(t, 1, "lose its column remark", dir, job, flags...)

		c.run(`alter table own drop remark;
			create table own_child (id bigint, foreign key (id) references own (id) on delete cascade);
			insert into own_child values (1)`)
		expectExit(t, 1, "own_child", dir, job, flags...)
		c.expect("select id from own_child", "1")

		// The server computes this column, so it is not lost.
		c.run("drop table own_child; alter table own add next bigint generated always as (id + 1) stored")
		runJob(t, dir, job, flags...)
		c.expect("select concat(n, '/', next) from own order by id", "2/2 4/3")

		// Another table has no such guard.
		c.run("drop table if exists own_copy; create table own_copy (id bigint, n smallint, remark varchar(9)); " +
			"update own set n = 30000 where id = 2")
		runJob(t, dir, job, slices.Concat(flags, []string{"--new.table", "own_copy"})...)
		c.expect("select n from own_copy", "4")
	}
}

func TestAnUpdateAddsAColumnToATableThatItReads(t *testing.T) {
	for _, store := range sqlStores {
		c := newSQLClient(t, store)
		runJob(t, t.TempDir(), "own/add-"+store,
			append(ownTable(c, store), "--old.table", "own_inner", "--old.timeout", "5s")...)
		c.expect("select twice from own order by id", "2 4")
	}
}
