package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const waresByID = `joins: [{left: wares, on: wares.id = asks.id and wares.price > 0}]
select: [asks.n, wares.price]
rejects: {path: rejects.json, max: unlimited}
`

var (
	liveTopicJob = addSpec("followed/topic", askingSpec(
		`  wares: {`+topic("wares", "")+`, key: [id], columns: {id: int64 not null, price: int64}}`, waresByID))
	liveDebeziumJob = addSpec("followed/debezium", askingSpec(
		`  wares: {`+topic("wares", ", format: debezium")+`, key: [id], columns: {id: int32 not null, price: int64}}`,
		waresByID))
	liveFilesJob = addSpec("followed/files", askingSpec(`  wares: {file: {path: "log/*.jsonl", format: debezium, `+
		`follow: true}, key: [id], columns: {id: int32 not null, price: int64}}`, waresByID))

	liveIndexesJob = addSpec("followed/indexes", askingSpec(`  wares:
    `+topic("wares", "")+`
    key: [sku]
    on_bad_row: skip
    where: sku <> 'hidden'
    columns: {sku: string not null, low: int32, high: int32, price: int64}
  notes: {`+topic("notes", "")+`, columns: {id: int32, note: string}}
  rates:
    `+topic("rates", "")+`
    key: [id]
    on_bad_row: skip
    time: {column: since}
    columns: {id: int32 not null, rate: int64, since: date}`, `joins:
  - {left: wares, on: asks.id between wares.low and wares.high, first_by: [wares.price]}
  - {left: wares, as: odd, on: asks.id = odd.price * 1000000}
  - {left: notes, on: notes.id = asks.id, first_by: [notes.note desc]}
  - {left: rates, as_of: "date '2020-06-01'", on: rates.id = asks.id}
select: [asks.n, wares.sku, notes.note, rates.rate]
`))
)

func TestEveryKindOfJoinToATopicTakesItsChanges(t *testing.T) {
	t.Parallel()
	c := kafka(t)
	c.create(2, "wares", "notes", "rates")
	ware := func(sku string, low, high, price int) {
		c.send("wares", message(sku, fmt.Sprintf(`{"sku":%q,"low":%d,"high":%d,"price":%d}`, sku, low, high, price)))
	}
	ware("wide", 0, 100, 9)
	job := c.startAsker(liveIndexesJob)
	job.soon(`"sku":"wide","note":null,"rate":null`, 5)
	ware("cheap", 5, 6, 2)
	ware("hidden", 5, 6, 1)
	ware("overflows", 50, 60, 1<<62)
	c.send("notes", message("", `{"id":5,"note":"b"}`), message("", `{"id":5,"note":"a"}`))
	c.send("rates", message("5", `{"id":5,"rate":1,"since":"2020-01-01"}`),
		message("5", `{"id":5,"rate":3,"since":"2020-09-01"}`))
	job.soon(`"sku":"cheap","note":"b","rate":1 "sku":"wide","note":null,"rate":null`, 5, 7)
	c.send("wares", message("cheap", `{"sku":"cheap","price":"soon"}`), message("wide", ""))
	c.send("rates", message("5", `{"id":5,"rate":4}`), message("5", `{"id":5,"rate":2,"since":"2020-03-01"}`))
	job.soon(`"sku":"cheap","note":"b","rate":2 "sku":null,"note":null,"rate":null`, 5, 7)
	job.await(`table_bad_changes_total{table="wares"}`, 2)

	c.send("notes", message("", `{"id":"five"}`))
	job.expect(1, "table notes: ")
}

func TestABadMessageMarksTheKeyThatItsValueOrItsOwnKeyHas(t *testing.T) {
	t.Parallel()
	c := kafka(t)
	c.create(1, "wares")
	for id := 1; id <= 3; id++ {
		c.send("wares", message(fmt.Sprint(id), fmt.Sprintf(`{"id":%d,"price":%[1]d}`, id)))
	}
	job := c.startAsker(liveTopicJob)
	c.send("asks", message("traced", `{"n":0,"id":3}`))
	job.soon(`"price":1 "price":2 "price":3`, 1, 2, 3)
	c.send("wares", message("3", `{"id":1,"price":"soon"}`), message(`{"id":2}`, `{"id":`))
	job.await("table_bad_keys", 2)
	job.soon(`"price":3`, 1, 2, 3)
	c.send("wares", message("2", `{"id":2,"price":20}`), message("1", ""))
	job.soon(`"price":null "price":20 "price":3`, 1, 2, 3)
	job.expectNoNewConnections(t)
	if !strings.Contains(job.log(), `its key {\"id\":1} are rejected`) {
		t.Error("it does not name the bad key")
	}
	traced := c.start(liveTopicJob, "--trace", c.prefix+"asks/0@0")
	traced.expect(0, `text      {"n":0,"id":3}`)
	if strings.Contains(traced.log(), "until a good change") {
		t.Error("it warns of a key that has been mended")
	}
	if job.end(syscall.SIGTERM) != 0 || !strings.Contains(readFile(t, c.dir, "rejects.json"), "wares/0@4, is bad") {
		t.Errorf("the rejects are %s", readFile(t, c.dir, "rejects.json"))
	}
}

func TestAChangeLogIsFollowedInATopicAndInFiles(t *testing.T) {
	t.Parallel()
	for _, name := range []string{liveDebeziumJob, liveFilesJob} {
		c := kafka(t)
		c.create(1, "wares")
		must(t, os.Mkdir(filepath.Join(c.dir, "log"), 0o777))
		add := func(key, change string) {
			c.send("wares", message(key, change))
			file, err := os.OpenFile(filepath.Join(c.dir, "log/1.jsonl"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
			must(t, err)
			_, err = file.WriteString(change + "\n")
			must(t, err)
			must(t, file.Close())
		}
		add("", `{"op":"c","after":{"id":1,"price":1}}`)
		job := c.startAsker(name)
		if got := job.ask(1, 2); got != `"price":1 "price":null` {
			t.Errorf("%s starts with %s", name, got)
		}
		add("", `{"op":"u","before":{"id":1},"after":{"id":2,"price":2}}`)
		job.soon(`"price":null "price":2`, 1, 2)
		add("", `{"op":"t"}`)
		add("", `{"op":"c","after":{"id":3,"price":"soon"}}`)
		job.soon(`"price":null`, 2, 3)
		add(`{"schema":{},"payload":{"id":2}}`, `{"op":}`)
		if name == liveFilesJob {
			job.expect(1, "1.jsonl:5")
		} else {
			job.await("table_bad_keys", 2)
		}
	}
}

func TestAFollowedFolderThatIsGoneFailsTheJob(t *testing.T) {
	t.Parallel()
	c := kafka(t)
	job := c.startAsker(liveFilesJob)
	job.expect(1, "the folder of the log cannot be read")
	must(t, os.Mkdir(filepath.Join(c.dir, "log"), 0o777))
	job.service = c.start(liveFilesJob, "--wares.retry_for", "2s")
	job.awaitReady(true)
	must(t, os.Remove(filepath.Join(c.dir, "log")))
	job.expect(1, "table wares: it cannot be followed")
}

// The table is in another cluster than the stream, so only the job can keep the rows from meeting old values.
func TestRowsWaitWhileTheBrokersOfAJoinedTopicAreDown(t *testing.T) {
	t.Parallel()
	c, broker := kafka(t), ownServer(t, "kafka")
	far := clusterAt(t, broker.URL)
	far.prefix = c.prefix
	far.create(1, "wares")
	far.send("wares", message("1", `{"id":1,"price":1}`))
	flags := []string{"--wares.brokers", broker.URL, "--asks.group", c.prefix}
	job := c.startAsker(liveTopicJob, flags...)
	job.soon(`"price":1`, 1)

	must(t, broker.Stop())
	job.awaitReady(false)
	held := job.send(1)
	eventually(t, "retries are counted", func() bool {
		return job.metric(`lookupgen_retries_total{table="wares"}`) > 0
	})
	if lag := job.metric("lookupgen_table_lag_seconds"); lag < 5 || job.answers(held) != nil {
		t.Errorf("at a lag of %v the answers are %q", lag, job.answers(held))
	}
	must(t, broker.Start())
	far.send("wares", message("1", `{"id":1,"price":2}`))
	job.soon(`"price":2`, 1)
	job.awaitReady(true)

	must(t, broker.Stop())
	job.awaitReady(false)
	job.send(1)
	time.Sleep(time.Second)
	job.expectToStopInTime(1, "stopped without a last commit")

	must(t, broker.Start())
	job.service = c.start(liveTopicJob, append(flags, "--wares.retry_for", "2s")...)
	job.awaitReady(true)
	must(t, broker.Stop())
	job.expect(1, "which retry_for sets")
}

func TestAnOutageOfASinksBrokersShowsAndDoesNotHoldUpAStop(t *testing.T) {
	t.Parallel()
	c, broker := kafka(t), ownServer(t, "kafka")
	c.create(1, "orders")
	far := clusterAt(t, broker.URL)
	far.prefix = c.prefix
	far.create(1, "out")
	job := c.start(dedupingService, "--t.brokers", broker.URL, "--commit-interval", "30s",
		"--orders.group", "", "--checkpoint", "state")
	job.awaitReady(true)
	must(t, broker.Stop())
	c.send("orders", order(1, 1))
	job.await("rows_read_total", 1)
	job.expectToStopInTime(1, "table t cannot be reached")
}
