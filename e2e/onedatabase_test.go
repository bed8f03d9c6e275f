package e2e

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lookupgen/lookupgen/e2e/servers"
)

// familySpec writes each row as a parent, and as a child of the parent that it names. The child is listed first.
func familySpec(store, head, stream, ofBoth string) string {
	return strings.ReplaceAll(`version: 1
name: family
`+head+`
tables:
  s: {`+stream+`, columns: {id: int64, parent: int64, day: int32, note: string}}
  p: {STORE: {url: "${URL:-}", table: family_p, write: overwrite}, key: [id]`+ofBoth+`}
  c: {STORE: {url: "${URL:-}", table: family_c, write: overwrite}, key: [child]`+ofBoth+`}
  dead: {STORE: {url: "${URL:-}", table: family_dead, write: append}}
  files: {file: {path: files/, format: csv, header: false}}
from: s
into:
  - {table: files, select: [id]}
  - {table: c, select: [id as child, parent, day, note]}
  - {table: p, select: [id, day, note]}
rejects: {into: dead}
`, "STORE", store)
}

var parentFirst = strings.NewReplacer(
	"  - {table: c,", "  - {table: p, select: [id, day, note]}\n  - {table: c,",
	"  - {table: p, select: [id, day, note]}\n", "")

func init() {
	const file = "file: {path: in.csv}"
	for _, store := range sqlStores {
		plain := familySpec(store, "", file, "")
		addSpec("family/"+store, withoutFiles(plain))
		addSpec("family/following-"+store, plain)
		addSpec("family/daily-"+store,
			withoutFiles(familySpec(store, "params: {day: int32}", file, ", replace_where: day = $day")))
		addSpec("family/group-"+store, familySpec(store, "", topic("in", `, group: "${PREFIX}", stop: end`), ""))
		addSpec("family/parent-first-"+store, withoutFiles(parentFirst.Replace(plain)))
	}
}

// withoutFiles leaves a family's database to decide each commit.
func withoutFiles(spec string) string {
	isOfFiles := func(line string) bool { return strings.Contains(line, "files") }
	return strings.Join(slices.DeleteFunc(strings.Split(spec, "\n"), isOfFiles), "\n")
}

// makeFamily makes the tables, whose foreign key has a rule, and returns the flags that write them in a mode.
func makeFamily(c sqlClient, rule, mode string) []string {
	c.run(`drop table if exists family_c, family_p, family_dead;
		create table family_p (id bigint primary key, day int, note text);
		create table family_c (child bigint primary key, parent bigint, day int, note text,
			foreign key (parent) references family_p (id) ` + rule + ")")
	return []string{"--p.url", c.URL, "--c.url", c.URL, "--dead.url", c.URL, "--p.write", mode, "--c.write", mode}
}

// writeFamily writes the ids from 1 to count, each of which is a child of parentOf it, and then a bad row.
func writeFamily(t *testing.T, dir string, count int, parentOf func(id int) int) {
	t.Helper()
	rows := []byte("id,parent,day,note\n")
	for id := 1; id <= count; id++ {
		rows = fmt.Appendf(rows, "%d,%d,7,%01000d\n", id, parentOf(id), 0)
	}
	writeFile(t, dir, "in.csv", string(rows)+"bad,1,7,\n")
}

func itself(id int) int { return id }

func (c sqlClient) expectFamily(count, dead int) {
	c.t.Helper()
	c.expect("select count(*) from family_p", fmt.Sprint(count))
	c.expect("select count(*) from family_c", fmt.Sprint(count))
	c.expect("select count(*) from family_dead", fmt.Sprint(dead))
}

func TestOutputsInOneDatabaseKeepTheirForeignKeysInEveryMode(t *testing.T) {
	const many = 6000 // which are several writes
	for _, store := range sqlStores {
		for _, mode := range []string{"create", "append", "upsert"} {
			c, dir := newSQLClient(t, store), t.TempDir()
			flags := makeFamily(c, "", mode)
			writeFamily(t, dir, many, func(int) int { return many })
			runJob(t, dir, "family/"+store, flags...)
			c.expectFamily(many, 1)
		}
	}
}

func TestOutputsInOneDatabaseAreOverwrittenAgainWithFewerRows(t *testing.T) {
	rules := map[string][]string{
		"postgres": {"", "on delete cascade", "deferrable initially deferred"}, "mysql": {"", "on delete cascade"},
	}
	for _, store := range sqlStores {
		for _, rule := range rules[store] {
			for job, more := range map[string][]string{"family/": nil, "family/daily-": {"--param", "day=7"}} {
				c, dir := newSQLClient(t, store), t.TempDir()
				flags := append(makeFamily(c, rule, "overwrite"), more...)
				for run, count := range []int{3, 3, 1} {
					writeFamily(t, dir, count, itself)
					runJob(t, dir, job+store, flags...)
					c.expectFamily(count, run+1)
				}
			}
		}
	}
}

func TestAChildWithoutAParentLeavesEveryOutputInTheDatabaseAsItWas(t *testing.T) {
	for _, store := range sqlStores {
		c, dir := newSQLClient(t, store), t.TempDir()
		flags := makeFamily(c, "", "overwrite")
		writeFamily(t, dir, 3, itself)
		runJob(t, dir, "family/"+store, flags...)
		writeFamily(t, dir, 2, func(int) int { return 3 })
		r := tryJob(t, dir, "family/"+store, flags...)
		if r.status != 1 || !strings.Contains(r.stderr, "family: writing c: ") ||
			!strings.Contains(r.stderr, "foreign key constraint") {
			t.Errorf("%s: %+v", store, r)
		}
		c.expectFamily(3, 1)
	}
}

func TestATrialOfUpsertsInOneDatabaseReplacesNoRow(t *testing.T) {
	for _, store := range sqlStores {
		c, dir := newSQLClient(t, store), t.TempDir()
		flags := append(makeFamily(c, "", "upsert"), "--limit", "2")
		writeFamily(t, dir, 3, itself)
		runJob(t, dir, "family/"+store, flags...)
		c.expect("select child from family_c order by child", "1 2")
		expectExit(t, 2, "would replace rows of", dir, "family/"+store, flags...)
	}
}

func TestOutputsInOneDatabaseLandEachRowOnceThroughKills(t *testing.T) {
	const count = 12_000
	for _, store := range sqlStores {
		for _, job := range []string{"family/" + store, "family/following-" + store} {
			c, dir := newSQLClient(t, store), t.TempDir()
			flags := append(makeFamily(c, "", "append"), "--checkpoint", "state", "--commit-interval", "5ms")
			writeFamily(t, dir, count, func(id int) int { return (id + 1) / 2 })
			kills := killUntilDone(t, 20*time.Millisecond, 1.12, func() *exec.Cmd {
				return jobCommand(dir, job, flags...)
			})
			t.Logf("%s was killed %d times", job, kills)
			c.expectFamily(count, 1)
		}
	}
}

// refuseFamily has the server refuse a family's commit once the files have decided it, until the result is called.
func refuseFamily(c sqlClient) (relent func()) {
	c.run(`alter table family_p add unique (day) deferrable initially deferred;
		insert into family_p values (0, 7)`)
	return func() { c.run("delete from family_p; alter table family_p drop constraint family_p_day_key") }
}

func TestACommitIsCompletedInAllTheOutputsOfOneDatabase(t *testing.T) {
	c, dir, job := newSQLClient(t, "postgres"), t.TempDir(), "family/following-postgres"
	flags := append(makeFamily(c, "", "append"), "--checkpoint", "state")
	relent := refuseFamily(c)
	writeFamily(t, dir, 3, itself)
	expectExit(t, 1, "This commit is in files, and not in c, p, dead", dir, job, flags...)
	relent()
	runJob(t, dir, job, flags...)
	c.expectFamily(3, 1)
	hasIDs(t, "files", idsInFiles(t, dir, "files/*.csv"), 1, 2, 3)
}

func TestAGroupWritesAndCompletesTheOutputsOfOneDatabase(t *testing.T) {
	for _, store := range sqlStores {
		t.Run(store, func(t *testing.T) {
			c, brokers, job := newSQLClient(t, store), kafka(t), "family/group-"+store
			flags := append(makeFamily(c, "", "append"), "--commit-interval", "1m")
			brokers.create(2, "in")
			send := func(id int) {
				brokers.send("in", message("k", fmt.Sprintf(`{"id":%d,"parent":1,"day":7,"note":""}`, id)))
			}
			send(1)
			if store == "postgres" {
				relent := refuseFamily(c)
				brokers.start(job, flags...).expect(1, "This commit is in files, and not in c, p")
				relent()
			} else {
				brokers.start(job, flags...).expect(0, "rows_read=1")
			}
			send(2)
			brokers.start(job, flags...).expect(0, "rows_read=1")
			c.expectFamily(2, 0)
		})
	}
}

// In MySQL, to make the archive in the transaction would commit that, and so free the lock on the table that is read.
func TestAnOutputKeepsItsLockWhileAnotherInItsDatabaseIsMade(t *testing.T) {
	c, dir := newSQLClient(t, "mysql"), t.TempDir()
	flags := append(ownTable(c, "mysql"), "--archive.url", c.URL)
	c.run("drop table if exists own_archive")
	job := jobCommand(dir, lockingJob, flags...)
	input := startWithInput(t, job, "id,n\n9,200\n")
	defer func() { _ = job.Process.Kill() }()
	eventually(t, "the archive is made", func() bool { return c.values("show tables like 'own_archive'") != "" })
	c.expect("select id from own for update skip locked", "")
	must(t, input.Close())
	must(t, job.Wait())
	c.expect("select id from own", "9")
	c.expect("select id from own_archive", "9")
}

var lockingJob = addSpec("family/locking", `version: 1
name: locking
tables:
  s: {file: {path: "-", format: csv}, columns: {id: int64, n: int16}}
  old: {mysql: {url: "${URL}", table: own}, key: [id], columns: {id: int64, n: int16}}
  new: {mysql: {url: "${URL}", table: own, write: overwrite}}
  archive: {mysql: {url: "${URL}", table: own_archive}}
from: s
joins: [{left: old, on: old.id = s.id}]
select: [s.id, "coalesce(old.n, s.n) as n"]
into: [new, archive]
`)

func TestOutputsThatWaitForEachOtherUnderTwoURLsFailTheJob(t *testing.T) {
	rules := map[string][]string{
		"postgres": {"deferrable initially deferred", "on delete cascade"}, "mysql": {"on delete cascade"},
	}
	for _, store := range sqlStores {
		for _, rule := range rules[store] {
			c, dir := newSQLClient(t, store), t.TempDir()
			flags := makeFamily(c, rule, "overwrite")
			writeFamily(t, dir, 2, itself)
			runJob(t, dir, "family/"+store, flags...)
			writeFamily(t, dir, 1, itself)
			otherURL := strings.Replace(c.URL, "127.0.0.1", "localhost", 1)
			expectExit(t, 1, "which this job writes in another transaction", dir, "family/parent-first-"+store,
				append(flags, "--p.url", otherURL)...)
			c.expectFamily(2, 1)
		}
	}
}

// Every user may write the database test, and this one may see no locks.
func TestALoginThatCannotSeeLocksIsToldTheLikelyCause(t *testing.T) {
	c, dir := newSQLClient(t, "mysql"), t.TempDir()
	flags := makeFamily(c, "", "append")
	c.run("create or replace user plain@'127.0.0.1' identified by '" + servers.Password + "'")
	writeFamily(t, dir, 2, itself)
	expectExit(t, 1, "It may have waited for a lock of p", dir, "family/parent-first-mysql",
		append(flags, "--c.url", strings.Replace(c.URL, "tester", "plain", 1), "--c.timeout", "3s")...)
	c.expectFamily(0, 0)
}
