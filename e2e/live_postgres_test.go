package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/lookupgen/lookupgen/e2e/servers"
)

// followedTypes has, for each column, its type on the server, its declared type, and two values.
var followedTypes = [][4]string{
	{"bool", "bool", "true", "false"},
	{"bool", "string", "true", "false"},
	{"int2", "int16", "-32768", "7"},
	{"float4", "float32", "0.1", "'-Infinity'"},
	{"float8", "float64", "'NaN'", "0.1 + 1e-16"},
	{"numeric(9,2)", `"decimal(9,2)"`, "1234567.89", "-0.01"},
	{"text", "string", "''", `E'a\\b\n''é'`},
	{"char(5)", "string", "'ab'", "''"},
	{"bytea", "bytes", `'\x00ff5c78'`, "''"},
	{"bytea", "uuid", `'\xa0eebc999c0b4ef8bb6d6bb9bd380a11'`, "null"},
	{"uuid", "uuid", "gen_random_uuid()", "null"},
	{"date", "date", "'infinity'", "'0044-03-15 BC'"},
	{"time", "time", "'23:59:59.5'", "'00:00'"},
	{"timestamp", "timestamp", "'-infinity'", "'12020-01-02 03:04:05.678'"},
	{"timestamptz", "timestamptz", "'2020-01-02 03:04:05.678901+05:30'", "'0001-06-01 12:00:00+00 BC'"},
	{"interval", "duration", "'-1 days +23:55:00'", "'1.5 seconds'"},
	{"inet", "ip", "'10.0.0.1'", "'2001:db8::1'"},
	{"jsonb", "json", `'{"b": 1, "a": [null]}'`, "'null'"},
	{"text[]", `"list<string>"`, `array['a,b', null, '"', '']`, "'{}'"},
	{"timestamptz[]", `"list<timestamptz>"`, "array['2020-01-02 03:04:05+01'::timestamptz]", "null"},
}

var (
	followedTypesJob = addSpec("followed/types", typesSpec())

	askingPostgres = addSpec("followed/postgres", askingSpec(`  wares:
    postgres: {url: "${URL:-}", table: wares, follow: true}
    key: [id]
    where: price <> 13
    columns: {id: int32, price: int64 not null, manual: string}`,
		`joins: [{left: wares, on: wares.id = asks.id}]
select: [asks.n, wares.price, length(wares.manual) as size]
rejects: {path: rejects.json, max: unlimited}
`))
	lookingUpJob = addSpec("followed/lookup", askingSpec(
		`  wares: {postgres: {url: "${URL:-}", table: wares}, columns: {id: int32 not null, price: int64}}`,
		"joins: [{left: wares, on: wares.id = asks.id}]\nselect: [asks.n, wares.price]\n"))
)

func typesSpec() string {
	var columns, selected []string
	for i, c := range followedTypes {
		columns, selected = append(columns, fmt.Sprintf("c%d: %s", i, c[1])), append(selected, fmt.Sprint("t.c", i))
	}
	return askingSpec(`  t: {postgres: {url: "${URL:-}", table: "Typed", follow: true, publication: "it's"}, `+
		`key: [id], columns: {id: int32 not null, `+strings.Join(columns, ", ")+`}}`,
		"joins: [{left: t, on: t.id = asks.id}]\nselect: [asks.n, "+strings.Join(selected, ", ")+"]\n")
}

// database returns a client of a new database on a server.
func database(t *testing.T, s *servers.Server) sqlClient {
	t.Helper()
	name := "live_" + servers.FreePort()
	must(t, s.Exec("create database "+name))
	return newPostgresClient(t, &servers.Server{URL: strings.Replace(s.URL, "/postgres?", "/"+name+"?", 1)})
}

const makeWares = `create table wares (id int primary key, price bigint, manual text);
	alter table wares alter manual set storage external; create publication wares for table wares;`

func (c sqlClient) expectNoSlot() {
	c.t.Helper()
	eventually(c.t, "no slot is left", func() bool {
		return c.values("select count(*) from pg_replication_slots where database = current_database()") == "0"
	})
}

func TestAChangeHasTheValuesThatAScanHas(t *testing.T) {
	t.Parallel()
	db, c := database(t, server(t, "postgres")), kafka(t)
	var columns, first, second []string
	for i, each := range followedTypes {
		columns = append(columns, fmt.Sprintf("c%d %s", i, each[0]))
		first, second = append(first, each[2]), append(second, each[3])
	}
	db.run(fmt.Sprintf(`create table "Typed" (id int primary key, %s); create publication "it's" for table "Typed";
		insert into "Typed" values (1, %s), (2, %s)`,
		strings.Join(columns, ", "), strings.Join(first, ", "), strings.Join(second, ", ")))
	db.run(`alter database ` + db.values("select current_database()") + ` set datestyle = 'German'`)
	job := c.startAsker(followedTypesJob, "--t.url", db.URL)
	scanned := job.ask(1, 2)
	if !strings.Contains(scanned, `"c7":"ab"`) {
		t.Fatalf("the scan gives %s", scanned)
	}
	db.run(`update "Typed" set id = id + 10`)
	job.soon(scanned, 11, 12)
	job.expectNoNewConnections(t)
}

func TestAFollowedTableKeepsHiddenRowsAndMarksBadOnes(t *testing.T) {
	t.Parallel()
	db, c := database(t, server(t, "postgres")), kafka(t)
	db.run(makeWares + "insert into wares values (1, 13, repeat('x', 9000)), (2, null, 'm'), (3, 3, 'm')")
	job := c.startAsker(askingPostgres, "--wares.url", db.URL)
	job.soon(`"price":null,"size":null "price":3,"size":1`, 1, 2, 3)
	if !strings.Contains(job.log(), `its key {\"id\":2} are rejected`) {
		t.Error("it does not name the bad key")
	}
	db.run("update wares set price = case id when 3 then null else id end")
	job.soon(`"price":1,"size":9000 "price":2,"size":1`, 1, 2, 3)

	// The log has nothing of a column that is rewritten.
	db.run("alter table wares alter price type bigint using coalesce(price, 0) + 100")
	job.soon(`"price":101,"size":9000 "price":100,"size":1`, 1, 3)

	// Two keys pass through each other.
	db.run("alter table wares replica identity full, drop constraint wares_pkey; " +
		"alter table wares alter id drop not null")
	db.run("update wares set id = 4 - id")
	job.soon(`"price":100,"size":1 "price":101,"size":9000`, 1, 3)
	db.run("insert into wares values (null, 5, ''); update wares set id = 5 where id is null")
	job.soon(`"price":5,"size":0`, 5)

	db.run("alter publication wares drop table wares")
	job.expect(1, "lacks the table")
	db.expectNoSlot()
	db.run("alter publication wares add table wares; insert into wares values (5, 6, '')")
	c.start(askingPostgres, "--wares.url", db.URL, "--wares.retry_for", "1s").expect(1, "is a duplicate")
}

func TestALabelThatIsRenamedReachesAFollowedTable(t *testing.T) {
	t.Parallel()
	db, c := database(t, server(t, "postgres")), kafka(t)
	db.run(`create type label as enum ('m'); create domain labelled as label;
		create table wares (id int primary key, price bigint, manual label, unused labelled[]);
		create publication wares for table wares; insert into wares values (1, 1, 'm')`)
	job := c.startAsker(askingPostgres, "--wares.url", db.URL)
	job.soon(`"price":1,"size":1`, 1)
	db.run("alter type label rename value 'm' to 'manual'")
	job.soon(`"price":1,"size":6`, 1)
}

func TestAServerThatCannotBeFollowedSafelyIsRefused(t *testing.T) {
	t.Parallel()
	s, c := ownServer(t, "postgres"), kafka(t)
	must(t, s.Exec(makeWares))
	must(t, s.Exec("alter system set wal_level = replica"))
	must(t, s.Exec(`alter system set synchronous_standby_names = 'first 1 (near, *)'`))
	must(t, s.Stop())
	must(t, s.Start())
	job := c.startAsker(askingPostgres, "--wares.url", s.URL)
	job.expect(1, "synchronous_standby_names matches this job")
	job.expect(1, "alter system set wal_level = logical;")
}

func TestAPartitionedTableIsFollowed(t *testing.T) {
	t.Parallel()
	db, c := database(t, server(t, "postgres")), kafka(t)
	db.run(`create table wares (id int primary key, price bigint, manual text) partition by range (id);
		create table low partition of wares for values from (0) to (10);
		create table high partition of wares for values from (10) to (20);
		create publication wares for table wares with (publish_via_partition_root = true);
		insert into wares values (1, 1, ''), (2, 2, '')`)
	job := c.startAsker(askingPostgres, "--wares.url", db.URL)
	job.awaitReady(true)
	db.run("update wares set id = 11 where id = 1")
	job.soon(`"price":null,"size":null "price":1,"size":0`, 1, 11)
	db.run("truncate low")
	job.soon(`"price":null,"size":null "price":1,"size":0`, 2, 11)
}

func TestWhatKeepsATableFromBeingFollowedIsMendedByTheSQLInItsError(t *testing.T) {
	t.Parallel()
	const table = "create table wares (id int primary key, price bigint, manual text); "
	const published = table + "create publication wares for table wares; "
	for says, statements := range map[string]string{
		"there is no publication": table,
		"lacks the table":         table + "create publication wares",
		"some kinds of change":    table + "create publication wares for table wares with (publish = 'insert')",
		"leaves out rows":         table + "create publication wares for table wares where (id > 1)",
		"leaves out the column":   table + "create publication wares for table wares (id, price)",
		"are not logged":          "create unlogged" + strings.TrimPrefix(table, "create"),
		"changes of whole are not": strings.Replace(table, ");", ") partition by hash (id);", 1) +
			"create unlogged table whole partition of wares for values with (modulus 1, remainder 0)",
		"replica identity of": published + "alter table wares replica identity nothing",
		"the key (id) is outside": published + "alter table wares drop constraint wares_pkey, " +
			"add primary key (price) include (id)",
		"those of the partitions": strings.Replace(published, ");", ") partition by hash (id); "+
			"create table whole partition of wares for values with (modulus 1, remainder 0);", 1),
	} {
		db, c := database(t, server(t, "postgres")), kafka(t)
		db.run(statements + "; insert into wares values (1, 1, '')")
		job := c.startAsker(askingPostgres, "--wares.url", db.URL, "--log", "json")
		job.expect(1, says)
		mends := regexp.MustCompile(`this mends it:\\n  (.*?;)(\\n|"})`)
		for _, mend := range mends.FindAllStringSubmatch(job.log(), -1) {
			db.run(strings.ReplaceAll(mend[1], `\"`, `"`))
		}
		job.service = c.start(askingPostgres, "--wares.url", db.URL)
		job.soon(`"price":1,"size":0`, 1)
		job.end(syscall.SIGKILL)
		db.expectNoSlot()
	}
}

func TestAUserWhoWouldSeeOtherChangesThanRowsIsRefused(t *testing.T) {
	t.Parallel()
	db, c := database(t, server(t, "postgres")), kafka(t)
	user := db.values("select current_database()")
	db.run(makeWares + fmt.Sprintf(`create role %s login password '%s'; grant select on wares to %[1]s;
		alter table wares enable row level security`, user, servers.Password))
	job := c.startAsker(askingPostgres, "--wares.url", strings.Replace(db.URL, "tester", user, 1))
	job.expect(1, "replication;")
	job.expect(1, "bypassrls;")
}

// One row's price rises all the time. Each answer must be at least the price from before the lag that the job reported.
func TestNoRowMeetsAValueOlderThanTheJobReportsThroughRestartsAndKills(t *testing.T) {
	t.Parallel()
	s, c := ownServer(t, "postgres"), kafka(t)
	must(t, s.Exec(makeWares+"insert into wares select i, 100, '' from generate_series(1, 20000) i"))
	job := c.startAsker(askingPostgres, "--wares.url", s.URL)
	job.awaitReady(true)

	var mutex sync.Mutex
	var committed []time.Time // when the price had become 101, 102 and so on
	var writing sync.WaitGroup
	done := make(chan struct{})
	writing.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(5 * time.Millisecond):
			}
			if s.Exec(fmt.Sprintf("update wares set price = %d where id <= 100", 101+len(committed))) == nil {
				mutex.Lock()
				committed = append(committed, time.Now())
				mutex.Unlock()
			}
		}
	})
	defer writing.Wait()
	defer close(done)
	check := func() {
		for range 20 {
			asked := time.Now()
			asOf := asked.Add(-time.Duration(job.metric("lookupgen_table_lag_seconds") * float64(time.Second)))
			price, _ := strconv.Atoi(regexp.MustCompile(`\d+`).FindString(job.ask(1)))
			mutex.Lock()
			least, _ := slices.BinarySearchFunc(committed, asOf, time.Time.Compare)
			mutex.Unlock()
			if price < 100+least {
				t.Errorf("the price is %d, and was %d as of the lag that the job reports", price, 100+least)
			}
		}
	}
	for _, fault := range []func(){
		func() { must(t, s.Exec("select pg_terminate_backend(active_pid) from pg_replication_slots")) },
		func() {
			must(t, s.Stop())
			job.awaitReady(false)
			must(t, s.Start())
		},
	} {
		check()
		retries := job.metric(`lookupgen_retries_total{table="wares"}`)
		fault()
		check()
		job.awaitReady(true)
		eventually(t, "a retry is counted", func() bool {
			return job.metric(`lookupgen_retries_total{table="wares"}`) > retries
		})
	}
	db := newPostgresClient(t, s)
	eventually(t, "there is one slot", func() bool {
		return db.values("select count(*) from pg_replication_slots") == "1"
	})
	job.expectToStopInTime(0, "")
	db.expectNoSlot()
}

func TestAnOutageOfPostgresShowsAndDoesNotHoldUpAStop(t *testing.T) {
	t.Parallel()
	s := ownServer(t, "postgres")
	must(t, s.Exec(makeWares+"insert into wares values (1, 1, '')"))
	start := func(name string, flags ...string) *asker {
		c := kafka(t)
		job := c.startAsker(name, append(flags, "--wares.url", s.URL, "--asks.group", c.prefix)...)
		job.ask(1)
		return job
	}
	lookup, follower, idle := start(lookingUpJob), start(askingPostgres), start(askingPostgres)
	impatient := start(askingPostgres, "--wares.retry_for", "2s")
	must(t, s.Stop())
	lookup.send(1)
	for _, job := range []*asker{lookup, follower, idle} {
		job.awaitReady(false)
	}
	follower.send(1)
	eventually(t, "retries are counted", func() bool { return lookup.metric("lookupgen_request_retries_total") > 2 })
	impatient.expect(1, "which retry_for sets")
	idle.expectToStopInTime(0, "")
	must(t, follower.Process.Signal(syscall.SIGTERM))
	lookup.expectToStopInTime(1, "table wares cannot be reached")
	follower.expect(1, "stopped without a last commit")
}
