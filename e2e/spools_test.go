package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// spreadingJob writes each row to every store that takes a checkpoint, and its rejects to a second table of one.
var spreadingJob = addSpec("spools/spread", `version: 1
name: spread
tables:
  s: {file: {path: in-*.csv}, columns: {id: int64, kind: int8}}
  dataset: {`+landings["dataset"]+`}
  iceberg: {`+landings["iceberg"]+`}
  pebble: {pebble: {path: keyed}, key: [id]}
  postgres: {postgres: {url: "${URL:-}", table: landed}}
  mysql: {mysql: {url: "${URL:-}", table: landed}}
  dead: {postgres: {url: "${URL:-}", table: landed_dead}}
from: s
into: [postgres, dataset, iceberg, pebble, mysql]
rejects: {into: dead}
`)

var readingIDsJob = addSpec("spools/read-ids", `{version: 1, name: read, from: s, into: t, tables: {
  s: {postgres: {url: "${URL:-}", table: t}, columns: {id: int64}},
  t: {file: {path: "-", format: csv, header: false}}}}`)

var readingDeadJob = addSpec("spools/read-dead", `{version: 1, name: read, from: s, into: t, tables: {
  s: {postgres: {url: "${URL:-}", table: landed_dead}, columns: {row_base64: {type: bytes, format: base64}}},
  t: {file: {path: "-", format: csv, header: false}}}}`)

func unlistedIDs(t *testing.T) []int {
	t.Helper()
	return sortedNumbers(runJob(t, t.TempDir(), readingIDsJob, "--s.url", server(t, "postgres").URL,
		"--s.table", "unlisted"))
}

func TestOutputsOfEveryStoreLandEachRowOnceThroughKills(t *testing.T) {
	const rowCount, badEvery = 30_000, 997
	dir, postgres, mysql := t.TempDir(), server(t, "postgres"), server(t, "mysql")
	must(t, postgres.Exec("drop table if exists landed, landed_dead"))
	must(t, mysql.Exec("drop table if exists landed"))
	var want, wantDead []int
	rows := []byte("id,kind,padding\n")
	for id := range rowCount {
		if id%badEvery == 0 { // with a character that PostgreSQL has no text for
			rows, wantDead = fmt.Appendf(rows, "%d,\x00,\n", id), append(wantDead, id)
		} else {
			rows, want = fmt.Appendf(rows, "%d,%d,%0200d\n", id, id%3, 0), append(want, id)
		}
	}
	writeFile(t, dir, "in-0.csv", string(rows))
	kills := killUntilDone(t, 30*time.Millisecond, 1.12, func() *exec.Cmd {
		return jobCommand(dir, spreadingJob, "--checkpoint", "state", "--commit-interval", "5ms",
			"--postgres.url", postgres.URL, "--dead.url", postgres.URL, "--mysql.url", mysql.URL)
	})
	for name, flags := range map[string][]string{
		"dataset": nil, "iceberg": nil, "pebble": {"--t.path", "keyed"},
		"postgres": {"--t.url", postgres.URL}, "mysql": {"--t.url", mysql.URL},
	} {
		if got := sortedNumbers(runJob(t, dir, "commits/back-"+name, flags...)); !slices.Equal(got, want) {
			t.Errorf("after %d kills %s has %d rows of %d", kills, name, len(got), len(want))
		}
	}
	dead := strings.ReplaceAll(runJob(t, dir, readingDeadJob, "--s.url", postgres.URL), `,\x00,`, "")
	if got := sortedNumbers(strings.ReplaceAll(dead, `"`, "")); !slices.Equal(got, wantDead) {
		t.Errorf("the rejects are %s", dead)
	}
}

// deadStores are tables for rejects, beside the dataset, topic and PostgreSQL of other tests.
var deadStores = map[string]string{
	"csv":     "file: {path: dead.csv}",
	"arrow":   "file: {path: dead.arrow}",
	"avro":    "file: {path: dead.avro}",
	"iceberg": inWarehouse + ", layout: {partition_by: [reason]}",
	"pebble":  "pebble: {path: dead}, key: [at]",
	"mysql":   `mysql: {url: "${URL:-}", table: dead, write: upsert}, key: [at]`,
	"redis":   `redis: {url: "${URL:-}", key_template: "dead:{at}"}, key: [at]`,
}

func init() {
	for name, store := range deadStores {
		addSpec("dead/"+name, `{version: 1, name: reject, from: s, into: t, rejects: {into: dead}, tables: {
  s: {file: {path: in.csv}, columns: {id: int64}}, t: {file: {path: out.csv}}, dead: {`+store+`}}}`)
		store, _, _ = strings.Cut(strings.Replace(store, ", write: upsert", "", 1), ", layout")
		addSpec("dead/read-"+name, `{version: 1, name: read, from: s, into: t, select: [dead.reason, dead.row_base64],
  joins: [{inner: dead, on: dead.at = s.at}], tables: {s: {file: {path: at.csv}, columns: {at: string}},
  t: {file: {path: "-", format: csv, header: false}},
  dead: {`+store+`, columns: {at: string, reason: string, row_base64: string}}}}`)
	}
}

func TestRejectsGoIntoEveryStore(t *testing.T) {
	for name := range deadStores {
		t.Run(name, func(t *testing.T) {
			dir, flags := t.TempDir(), []string{}
			if name == "mysql" || name == "redis" {
				flags = []string{"--dead.url", server(t, name).URL}
			}
			writeFile(t, dir, "in.csv", "id\n1\nx\n\xe9\n")
			writeFile(t, dir, "at.csv", "at\nin.csv:2\nin.csv:3\nin.csv:4\n")
			runJob(t, dir, "dead/"+name, flags...)
			if got := runJob(t, dir, "dead/read-"+name, flags...); got != "malformed,\nmalformed,6Q==\n" {
				t.Errorf("the rejects are %q", got)
			}
		})
	}
}

// routingSpec sends each row of s to one of two outputs, as a joined file says.
func routingSpec(stream, listed, unlisted string) string {
	return `version: 1
name: routing
tables:
  s: {` + stream + `, columns: {id: int64}}
  list: {file: {path: list.csv}, key: [id], columns: {id: int64}}
  listed: {` + listed + `}
  unlisted: {` + unlisted + `}
from: s
joins: [{left: list, on: list.id = s.id}]
select: [s.id]
into: [{table: listed, where: list.id is not null}, {table: unlisted, where: list.id is null}]
`
}

const (
	listedFiles   = "file: {path: listed/, format: csv, header: false}"
	unlistedFiles = "file: {path: unlisted/, format: csv, header: false}"
	unlistedTable = `postgres: {url: "${URL:-}", table: unlisted, write: append}`
)

var (
	routingJob      = addSpec("spools/route", routingSpec("file: {path: in.csv}", listedFiles, unlistedTable))
	routingFilesJob = addSpec("spools/route-files", routingSpec("file: {path: in.csv}", listedFiles, unlistedFiles))
	routingGroupJob = addSpec("spools/route-group",
		routingSpec(topic("in", `, group: "${PREFIX}", stop: end`), topic("listed", ""), unlistedTable))
)

// refuseCommits makes the table unlisted, which takes the id 3 and then refuses to commit it until the result is
// called.
func refuseCommits(t *testing.T) (flags []string, relent func()) {
	t.Helper()
	postgres := server(t, "postgres")
	must(t, postgres.Exec("drop table if exists unlisted; "+
		"create table unlisted (id bigint unique deferrable initially deferred); insert into unlisted values (3)"))
	return []string{"--unlisted.url", postgres.URL}, func() { must(t, postgres.Exec("delete from unlisted")) }
}

func idsInFiles(t *testing.T, dir, glob string) []int {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(dir, glob))
	var text string
	for _, file := range files {
		text += readFile(t, "", file)
	}
	return sortedNumbers(text)
}

func hasIDs(t *testing.T, name string, got []int, want ...int) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s has %v, and should have %v", name, got, want)
	}
}

func TestACommitIsCompletedWithItsOwnRowsThoughAJoinedTableHasChanged(t *testing.T) {
	dir := t.TempDir()
	flags, relent := refuseCommits(t)
	writeFile(t, dir, "in.csv", "id\n1\n2\n3\n4\n")
	writeFile(t, dir, "list.csv", "id\n1\n2\n")
	if r := tryJob(t, dir, routingJob, flags...); r.status != 1 || strings.Contains(r.stderr, "This commit is in") {
		t.Errorf("without a checkpoint, a server that refuses should go first: %+v", r)
	}
	hasIDs(t, "listed", idsInFiles(t, dir, "listed/*.csv"))

	flags = append(flags, "--checkpoint", "state")
	if r := tryJob(t, dir, routingJob, flags...); r.status != 1 ||
		!strings.Contains(r.stderr, "This commit is in listed, and not in unlisted") {
		t.Fatalf("%+v", r)
	}
	relent()
	writeFile(t, dir, "list.csv", "id\n3\n4\n")
	runJob(t, dir, routingJob, flags...)
	hasIDs(t, "listed", idsInFiles(t, dir, "listed/*.csv"), 1, 2)
	hasIDs(t, "unlisted", unlistedIDs(t), 3, 4)
}

// The job of this fixture failed between the commits of its two outputs.
func TestACheckpointOfVersion3CompletesItsCommitFromItsSpool(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/checkpoint-v3")))
	runJob(t, dir, routingFilesJob, "--checkpoint", "state")
	hasIDs(t, "listed", idsInFiles(t, dir, "listed/*.csv"), 1, 2)
	hasIDs(t, "unlisted", idsInFiles(t, dir, "unlisted/*.csv"), 3, 4)
}

func (c *cluster) idsInTopic(topic string) []int {
	c.t.Helper()
	return sortedNumbers(strings.NewReplacer(`{"id":`, "", "}", "").Replace(c.kcat(topic, `%s\n`)))
}

// failBetweenOutputs leaves a group whose last commit is in its topic, and not in its table.
func failBetweenOutputs(t *testing.T) (c *cluster, flags []string) {
	t.Helper()
	c = kafka(t)
	c.create(2, "in", "listed")
	flags, relent := refuseCommits(t)
	flags = append(flags, "--commit-interval", "1m")
	c.send("in", numbered(1, 5)...)
	writeFile(t, c.dir, "list.csv", "id\n1\n2\n")
	c.start(routingGroupJob, flags...).expect(1, "This commit is in listed, and not in unlisted")
	relent()
	writeFile(t, c.dir, "list.csv", "id\n3\n4\n5\n")
	return c, flags
}

func (c *cluster) spoolTopic() string { return c.prefix + "." + c.prefix + "in.spool" }

func TestAGroupCompletesACommitWithItsOwnRowsThoughAJoinedTableHasChanged(t *testing.T) {
	c, flags := failBetweenOutputs(t)
	c.send("in", numbered(5, 7)...)
	c.start(routingGroupJob, flags...).expect(0, "rows_read=2")
	hasIDs(t, "listed", c.idsInTopic("listed"), 1, 2, 5)
	hasIDs(t, "unlisted", unlistedIDs(t), 3, 4, 6)
	admin := kadm.NewClient(c.Client)
	starts, err := admin.ListStartOffsets(t.Context(), c.spoolTopic())
	must(t, err)
	ends, err := admin.ListEndOffsets(t.Context(), c.spoolTopic())
	must(t, err)
	if start, end := starts[c.spoolTopic()][0].Offset, ends[c.spoolTopic()][0].Offset; start != end || end == 0 {
		t.Errorf("the spool's topic keeps the offsets from %d up to %d", start, end)
	}
}

func TestAGroupCompletesACommitFromASpoolOfManyMessages(t *testing.T) {
	const rowCount = 100_000
	c := kafka(t)
	c.create(2, "in", "listed")
	flags, relent := refuseCommits(t)
	flags = append(flags, "--commit-interval", "1m")
	c.send("in", numbered(0, rowCount)...)
	writeFile(t, c.dir, "list.csv", "id\n0\n")
	c.start(routingGroupJob, flags...).expect(1, "This commit is in listed, and not in unlisted")
	relent()
	c.start(routingGroupJob, flags...).expect(0, "rows_read=0")
	// The ids are unique there.
	if ids := unlistedIDs(t); len(ids) != rowCount-1 || ids[0] != 1 || ids[len(ids)-1] != rowCount-1 {
		t.Errorf("unlisted has %d rows", len(ids))
	}
}

func TestAGroupWhoseSpoolIsLostStops(t *testing.T) {
	c, flags := failBetweenOutputs(t)
	_, err := kadm.NewClient(c.Client).DeleteTopic(t.Context(), c.spoolTopic())
	must(t, err)
	c.start(routingGroupJob, flags...).expect(1, "unlisted does not hold the group's last commit")
}

var (
	aloneJob = addSpec("spools/alone", `{version: 1, name: alone, from: s, into: listed, tables: {
  s: {`+topic("in", `, group: "${PREFIX}", stop: end`)+`, columns: {id: int64}}, listed: {`+listedFiles+`}}}`)
	joinedJob = addSpec("spools/joined", `{version: 1, name: joined, from: s, into: [listed, out], tables: {
  s: {`+topic("in", `, group: "${PREFIX}", stop: end`)+`, columns: {id: int64}}, listed: {`+listedFiles+`},
  out: {`+topic("out", "")+`}}}`)
	renamedJob = addSpec("spools/renamed", `{version: 1, name: renamed, from: s, into: [renamed, out], tables: {
  s: {`+topic("in", `, group: "${PREFIX}", stop: end`)+`, columns: {id: int64}},
  renamed: {file: {path: renamed/, format: csv, header: false}}, out: {`+topic("out", "")+`}}}`)
)

func TestAGroupGoesOnFromItsPlaceWhenAnOutputIsAddedOrRemoved(t *testing.T) {
	t.Parallel()
	c := kafka(t)
	c.create(2, "in", "out")
	for round, job := range []string{aloneJob, joinedJob, aloneJob, joinedJob} {
		c.send("in", numbered(2*round, 2*round+2)...)
		c.start(job).expect(0, "rows_read=2")
	}
	hasIDs(t, "listed", idsInFiles(t, c.dir, "listed/*.csv"), 0, 1, 2, 3, 4, 5, 6, 7)
	hasIDs(t, "out", c.idsInTopic("out"), 2, 3, 6, 7)
}

func TestAGroupWarnsOfAnOutputThatLacksItsEarlierRows(t *testing.T) {
	t.Parallel()
	c := kafka(t)
	c.create(2, "in", "out")
	c.send("in", numbered(0, 2)...)
	c.start(joinedJob).expect(0, "rows_read=2")
	c.send("in", numbered(2, 4)...)
	c.start(joinedJob, "--listed.path", "other/").expect(1, "listed does not hold the group's last commit")
	c.start(renamedJob).expect(0, "renamed is new to the group")
	hasIDs(t, "renamed", idsInFiles(t, c.dir, "renamed/*.csv"), 2, 3)
}

// Offsets that a dead copy has left in a transaction keep the next owner waiting.
func TestOffsetsJoinATransactionOnlyOnceTheOtherOutputsArePrepared(t *testing.T) {
	c, broker := steeredCluster(t)
	c.create(1, "listed")
	c.send("in", numbered(1, 5)...)
	writeFile(t, c.dir, "list.csv", "id\n1\n2\n")
	postgres := server(t, "postgres")
	must(t, postgres.Exec("drop table if exists unlisted; create table unlisted (id bigint check (id <> 3))"))
	var pending atomic.Int64
	broker.ControlKey(int16(kmsg.TxnOffsetCommit), func(kmsg.Request) (kmsg.Response, error, bool) {
		pending.Add(1)
		return nil, nil, false
	})
	c.start(routingGroupJob, "--unlisted.url", postgres.URL, "--commit-interval", "1m").expect(1, "check constraint")
	if pending.Load() > 0 {
		t.Error("the transaction had the offsets before the table had its rows")
	}
}

func TestPositionsThatSeveralOutputsStoreAreRead(t *testing.T) {
	for sink, fixture := range map[string]string{
		"kafka": "metadata-v3.txt", "dataset": "dataset-v4", "iceberg": "properties-v3.json",
	} {
		c, _ := clusterWithFixture(t, sink, fixture, nil, withoutTopicIDs())
		c.drain(sink).expect(0, "rows_written=10 rows_rejected=0")
	}
}

// convertingSpec is the temporal join of the group tests, which rejects every hundredth order once it has waited.
func convertingSpec(outputs string, dead string) string {
	return `version: 1
name: convert
tables:
  orders:
    ` + topic("orders", `, group: "${PREFIX}", session_timeout: 1500ms`) + `
    time: {column: at, lateness: 2s}
    columns: {id: int64 not null, currency: int32 not null, at: {type: timestamptz, format: epoch_ms}}
  rates:
    ` + topic("rates", "") + `
    key: [currency]
    time: {column: since, lateness: 0s}
    columns: {currency: int32 not null, rate: int64, since: {type: timestamptz, format: epoch_ms}}
  kafka: {` + topic("out", ", transaction_timeout: 3s") + `}
  dataset: {` + groupSinks["dataset"] + `}
  postgres: {` + groupSinks["postgres"] + `}
  dead: {` + dead + `, columns: {at: string}}
from: orders
joins: [{left: rates, as_of: orders.at, on: rates.currency = orders.currency}]
select: [orders.id, rates.rate + 0 // (orders.id % 100) as rate]
into: [` + outputs + `]
rejects: {into: dead, max: unlimited}
`
}

var convertingJobs = map[string]string{
	"kafka dataset postgres": addSpec("spools/topics-decide",
		convertingSpec("dataset, kafka, postgres", topic("dead", ""))),
	"dataset postgres": addSpec("spools/dataset-decides",
		convertingSpec("dataset, postgres", "file: {path: dead/, format: json}")),
}

// hasLandedOnce reports whether a sink has every order that is due and is not rejected. It fails at a wrong row.
func (m *market) hasLandedOnce(sink string, due int) bool {
	seen, count := make([]bool, m.ordered), 0
	for line := range strings.Lines(m.landed(sink)) {
		var id, rate int
		_, err := fmt.Sscanf(line, `{"id":%d,"rate":%d}`, &id, &rate)
		if err != nil || seen[id] || id%100 == 0 || rate != id/ordersASecond*currencies+id%currencies {
			m.t.Fatalf("in %s, %s is wrong, or came before", sink, line)
		}
		seen[id] = true
		if id < due {
			count++
		}
	}
	return count == due-due/100
}

// countDead fails if a reject has landed twice.
func (m *market) countDead(isTopic bool) int {
	var places []string
	if isTopic {
		places = strings.Fields(m.kcat("dead", `%s\n`))
	}
	files, _ := filepath.Glob(m.dir + "/dead/*json")
	for _, file := range files {
		places = append(places, strings.Fields(readFile(m.t, "", file))...)
	}
	slices.Sort(places)
	if count := len(places); len(slices.Compact(places)) < count {
		m.t.Fatal("a reject has landed twice")
	}
	return len(places)
}

func TestCopiesThatAreKilledAndPausedLandEachRowOnceInEachOutput(t *testing.T) {
	for sinks, job := range convertingJobs {
		t.Run(sinks, func(t *testing.T) {
			clearTables(t, "postgres")
			m := newMarket(t, clusterAt(t, server(t, "kafka").URL), 7)
			m.create(2, "dead")
			flags := []string{"--postgres.url", server(t, "postgres").URL}
			trade := func(lasting time.Duration) {
				for end := time.Now().Add(lasting); time.Now().Before(end); time.Sleep(60 * time.Millisecond) {
					m.tick()
				}
			}
			copies := []*service{m.start(job, flags...), m.start(job, flags...), m.start(job, flags...)}
			for fault := range 6 {
				trade(2*time.Second + time.Duration(m.random.IntN(500))*time.Millisecond)
				at := m.random.IntN(len(copies))
				if copies[at].hasEnded() {
					t.Fatal("a copy has ended by itself")
				} else if fault%2 == 0 {
					must(t, copies[at].Process.Signal(syscall.SIGSTOP))
					trade(3 * time.Second)
					must(t, copies[at].Process.Signal(syscall.SIGCONT))
					continue
				}
				copies[at].end(syscall.SIGKILL)
				copies[at] = m.start(job, flags...)
			}
			due := m.ordered
			for range 4 {
				m.tick()
			}
			eventually(t, "every order lands in each output, or is rejected", func() bool {
				if slices.ContainsFunc(copies, (*service).hasEnded) {
					t.Fatal("a copy has ended by itself")
				}
				time.Sleep(250 * time.Millisecond)
				lacksSome := func(sink string) bool { return !m.hasLandedOnce(sink, due) }
				return !slices.ContainsFunc(strings.Fields(sinks), lacksSome) &&
					m.countDead(strings.Contains(sinks, "kafka")) >= due/100
			})
		})
	}
}

var deadLetterJob = addSpec("spools/dead-letters", `version: 1
name: letters
tables:
  orders:
    `+topic("in", "")+`
    time: {column: at, lateness: 2s}
    columns: {id: int64 not null, at: {type: timestamptz, format: epoch_ms}}
  rates:
    `+topic("rates", "")+`
    key: [id]
    time: {column: since, lateness: 0s}
    columns: {id: int64 not null, since: {type: timestamptz, format: epoch_ms}}
  t: {`+topic("out", "")+`}
  dead: {`+topic("dead", "")+`}
from: orders
joins: [{inner: rates, as_of: orders.at, on: rates.id = orders.id, on_miss: reject}]
select: [orders.id]
into: t
rejects: {into: dead}
`)

func TestADeadLetterHasItsMessageWholeAfterWaitingInACheckpoint(t *testing.T) {
	t.Parallel()
	c := kafka(t)
	c.create(1, "in", "rates", "out", "dead")
	plain, awkward := message("k", `{"at": 1, "id": 1, "more": []}`), message("\xff", `{"id":2,"at":2}`)
	plain.Headers = []kgo.RecordHeader{{Key: "trace", Value: []byte("t1")}, {Key: "none"}}
	awkward.Headers = []kgo.RecordHeader{{Key: "h", Value: []byte("a")}, {Key: "h", Value: []byte("b")}}
	c.send("in", plain, awkward)
	c.send("rates", message("9", `{"id":9,"since":90000}`))
	flags := []string{"--checkpoint", "state", "--state", "pebble"}
	job := c.start(deadLetterJob, flags...)
	job.await("rows_read_total", 2)
	if job.end(syscall.SIGTERM) != 0 || c.kcat("dead", "%s") != "" {
		t.Fatal("the rows should wait")
	}
	c.start(deadLetterJob, append(flags, "--orders.stop", "end", "--rates.stop", "end")...).expect(0, "")
	letters := strings.Split(c.kcat("dead", `%k|%h|%s\n`), "\n")
	for i, want := range [][2]string{
		{
			`k|none=NULL,trace=t1|{"table":"orders","at":"` + c.prefix + `in/0@0","reason":"miss",`,
			`"row":"{\"at\": 1, \"id\": 1, \"more\": []}","row_base64":null,"key":"k","key_base64":null,` +
				`"headers":{"none":null,"trace":"t1"},"headers_base64":null}`,
		},
		{"\xff|h=b|", `"key_base64":"/w==","headers":{"h":"b"},"headers_base64":"aA==:YQ==,aA==:Yg=="}`},
	} {
		if len(letters) != 3 || !strings.HasPrefix(letters[i], want[0]) || !strings.HasSuffix(letters[i], want[1]) {
			t.Fatalf("the dead letters are %q", letters)
		}
	}

	c.start(deadLetterJob, "--orders.stop", "end", "--rates.stop", "end", "--rejects", "file").expect(0, "")
	if got := readFile(t, c.dir, "file"); !strings.Contains(got, `"key":"k","headers":{"none":null,"trace":"t1"}}`) {
		t.Errorf("the file of rejects has %s", got)
	}
}

var twoTopicsJob = addSpec("spools/two-topics", `{version: 1, name: two, from: s, into: [a, b], rejects: {into: dead},
  tables: {s: {`+topic("in", `, group: "${PREFIX}", stop: end`)+`, columns: {id: int64}},
  a: {`+topic("a", "")+`}, b: {`+topic("b", "")+`}, dead: {`+topic("dead", "")+`}}}`)

func TestTheTopicsOfAGroupAreWrittenInOneTransaction(t *testing.T) {
	t.Parallel()
	c, broker := steeredCluster(t)
	c.create(1, "a", "b", "dead")
	c.send("in", append(numbered(0, 3), message("x", "{"))...)
	broker.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.EndTxn}, Err: kerr.TransactionalIDAuthorizationFailed, Count: 1})
	c.start(twoTopicsJob, "--commit-interval", "1m").expect(1, "AUTHORIZATION")
	if got := c.kcat("a", "%s") + c.kcat("b", "%s") + c.kcat("dead", "%s"); got != "" {
		t.Errorf("a transaction that failed left %s", got)
	}
	var ends atomic.Int64
	broker.ControlKey(int16(kmsg.EndTxn), func(kmsg.Request) (kmsg.Response, error, bool) {
		ends.Add(1)
		return nil, nil, false
	})
	c.start(twoTopicsJob, "--commit-interval", "1m").expect(0, "")
	hasIDs(t, "a", c.idsInTopic("a"), 0, 1, 2)
	hasIDs(t, "b", c.idsInTopic("b"), 0, 1, 2)
	if dead := c.kcat("dead", "%k"); dead != "x" || ends.Load() != 1 || broker.TopicInfo(c.spoolTopic()) != nil {
		t.Errorf("after %d transactions, the dead letters have the keys %q", ends.Load(), dead)
	}
}

func TestATopicIsNotWrittenToAnotherClusterOfTheSameID(t *testing.T) {
	t.Parallel()
	c, _ := steeredCluster(t)
	other, _ := steeredCluster(t)
	other.prefix = c.prefix
	c.create(1, "a", "b", "dead")
	other.create(1, "b")
	c.send("in", numbered(0, 3)...)
	c.start(twoTopicsJob, "--b.brokers", other.brokers).expect(1, "two clusters that both have the id")
	c.start(twoTopicsJob, "--b.brokers", c.brokers+","+c.brokers).expect(0, "")
	hasIDs(t, "b", c.idsInTopic("b"), 0, 1, 2)
}

var updatingGroupJob = addSpec("spools/update", `{version: 1, name: update, from: s, rejects: {into: dead},
  update: {table: unlisted, on: unlisted.nr = s.id, set: {id: s.id + 1}, on_miss: reject},
  tables: {s: {`+topic("in", `, group: "${PREFIX}", stop: end`)+`, columns: {id: int64}},
  unlisted: {postgres: {url: "${URL:-}", table: unlisted}, key: [nr], columns: {nr: int64, id: int64}},
  dead: {`+topic("dead", "")+`}}}`)

func TestAnUpdateThatFollowsItsDeadLettersIsCompletedAndRejectsEachChangeOnce(t *testing.T) {
	c, postgres := kafka(t), server(t, "postgres")
	c.create(1, "in", "dead")
	must(t, postgres.Exec("drop table if exists unlisted; create table unlisted (nr bigint primary key, "+
		"id bigint unique deferrable initially deferred); insert into unlisted values (1, 1), (2, 2), (5, 5), (8, 8)"))
	c.send("in", slices.Concat(numbered(1, 2), numbered(5, 6), numbered(7, 9))...)
	flags := []string{"--unlisted.url", postgres.URL, "--commit-interval", "1m"}
	c.start(updatingGroupJob, flags...).expect(1, "This commit is in dead, and not in unlisted")
	must(t, postgres.Exec("delete from unlisted where nr in (2, 8)"))
	c.start(updatingGroupJob, flags...).expect(0, "")
	hasIDs(t, "unlisted", unlistedIDs(t), 2, 6)
	hasIDs(t, "dead", sortedNumbers(c.kcat("dead", `%k\n`)), 7, 8)
}
