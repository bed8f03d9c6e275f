package e2e

import (
	"context"
	"crypto/tls"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/lookupgen/lookupgen/e2e/servers"
)

var (
	copyingJob = addSpec("kafka/copy", `{version: 1, name: copy, from: s, into: t, tables: {
  s: {`+topic("in", "")+`, columns: {id: int64 not null, note: string}}, t: {`+topic("out", "")+`}}}`)

	metaJob = addSpec("kafka/meta", `version: 1
name: meta
tables:
  s:
    `+topic("in", ", stop: end")+`
    columns:
      user: int32 not null
      k: {type: string, meta: key}
      at: {type: timestamptz, meta: timestamp}
      h: {type: "map<string, string>", meta: headers}
      p: {type: int32, meta: partition}
      o: {type: int64, meta: offset}
  users: {`+topic("users", "")+`, key: [id], columns: {id: int32 not null, name: string}}
  tiers: {`+topic("tiers", ", format: debezium")+`, key: [id], columns: {id: int32 not null, tier: string}}
  t:
    `+topic("out", "")+`
    columns:
      k: {type: string, meta: key}
      at: {type: timestamptz, meta: timestamp}
      h: {type: "map<string, string>", meta: headers}
      place: int64
      name: string
      tier: string
from: s
joins: [{left: users, on: users.id = s.user}, {left: tiers, on: tiers.id = s.user}]
select: [upper(s.k) as k, s.at, s.h, s.p + s.o as place, users.name, tiers.tier]
into: t
rejects: {path: rejects.json}
`)
)

func numbered(from, to int) (records []*kgo.Record) {
	for id := from; id < to; id++ {
		records = append(records, message(fmt.Sprint(id), fmt.Sprintf(`{"id":%d}`, id)))
	}
	return records
}

// holdsOnce fails unless a topic has exactly the first ids.
func (c *cluster) holdsOnce(topic string, count int) {
	c.t.Helper()
	got := sortedNumbers(strings.NewReplacer(`{"id":`, "", `,"note":null}`, "").Replace(c.kcat(topic, `%s\n`)))
	if len(got) != count || len(slices.Compact(got)) != count || count > 0 && got[count-1] != count-1 {
		c.t.Fatalf("%s has %d rows, and should have each of %d once", topic, len(got), count)
	}
}

func TestTopicsAreJoinedWithTheirMetaColumns(t *testing.T) {
	t.Parallel()
	c := kafka(t)
	c.create(1, "in", "out", "tiers")
	c.create(3, "users")
	c.send("users", message("1", `{"id":1,"name":"old"}`), message("2", `{"id":2,"name":"gone"}`),
		message("1", `{"id":1,"name":"Ada"}`), message("2", ""))
	c.send("tiers", message("", `{"op":"c","after":{"id":1,"tier":"gold"}}`),
		message("", `{"payload":{"op":"c","after":{"id":2,"tier":"tin"}}}`),
		message("", `{"op":"d","before":{"id":1}}`), message("", ""))
	records := []*kgo.Record{
		message("a", "{\n \"user\": 1\n}"), message("b", `{"user":`), message("c", ""), message("d", `{"user":2}`),
	}
	for i, record := range records {
		record.Timestamp = time.UnixMilli(4_000_000_000_000 + int64(i))
		record.Headers = []kgo.RecordHeader{{Key: "trace", Value: record.Key}}
	}
	c.send("in", records...)
	c.start(metaJob).expect(0, "")
	const want = `A 4000000000000 trace=a {"place":0,"name":"Ada","tier":null}
D 4000000000003 trace=d {"place":3,"name":null,"tier":"tin"}
`
	if got := c.kcat("out", `%k %T %h %s\n`); got != want {
		t.Errorf("the messages are\n%s", got)
	}
	if rejected := readFile(t, c.dir, "rejects.json"); strings.Count(rejected, "\n") != 1 ||
		!strings.Contains(rejected, `in/0@1"`) || !strings.Contains(rejected, `"row":"{\"user\":"`) {
		t.Errorf("the rejects are %s", rejected)
	}
}

func TestAbortedMessagesAreNotReadAndAPoisonOneCommitsNothing(t *testing.T) {
	t.Parallel()
	c := kafka(t)
	c.create(2, "in", "out")
	aborting := clusterAt(t, c.brokers, kgo.TransactionalID(c.prefix))
	aborting.prefix = c.prefix
	c.send("in", numbered(0, 10)...)
	must(t, aborting.BeginTransaction())
	aborting.send("in", numbered(0, 10)...)
	must(t, aborting.EndTransaction(t.Context(), kgo.TryAbort))
	flags := []string{"--s.stop", "end", "--s.group", c.prefix, "--commit-interval", "1m"}
	c.start(copyingJob, flags...).expect(0, "")
	c.holdsOnce("out", 10)
	c.send("in", append(numbered(10, 20), message("x", `{"id":"x"}`))...)
	c.start(copyingJob, flags...).expect(1, "cannot read")
	c.holdsOnce("out", 10)
	c.start(copyingJob, append(flags, "--rejects", "rejects")...).expect(0, "")
	c.holdsOnce("out", 20)
}

func TestACheckpointKeepsOffsetsAndAnExpiredOneFailsTheJob(t *testing.T) {
	t.Parallel()
	c := kafka(t)
	c.create(1, "in", "out")
	for round := range 2 {
		c.send("in", numbered(10*round, 10*round+10)...)
		job := c.start(copyingJob, "--checkpoint", "state")
		job.await("rows_written_total", 10)
		if job.end(syscall.SIGTERM) != 0 {
			t.Fatal("SIGTERM fails the job")
		}
	}
	c.holdsOnce("out", 20)
	c.send("in", numbered(20, 30)...)
	var expired kadm.Offsets
	expired.AddOffset(c.prefix+"in", 0, 25, -1)
	_, err := kadm.NewClient(c.Client).DeleteRecords(t.Context(), expired)
	must(t, err)
	c.start(copyingJob, "--checkpoint", "state").expect(1, "have expired")
}

func TestAStartAtLatestIsRemembered(t *testing.T) {
	t.Parallel()
	c := kafka(t)
	c.create(2, "in", "out")
	c.send("in", numbered(50, 60)...)
	flags := []string{"--s.start", "latest", "--s.group", c.prefix, "--s.session_timeout", "6s"}
	job := c.start(copyingJob, flags...)
	eventually(t, "it is ready", func() bool { return job.get("/readyz") != "" })
	job.end(syscall.SIGKILL)
	c.send("in", numbered(0, 10)...)
	c.start(copyingJob, flags...).await("rows_written_total", 10)
	c.holdsOnce("out", 10)
}

func TestTLSAndSASL(t *testing.T) {
	t.Parallel()
	s := ownServer(t, "secure-kafka")
	c := clusterAt(t, s.URL, kgo.DialTLSConfig(&tls.Config{InsecureSkipVerify: true}),
		kgo.SASL(plain.Auth{User: "PLAIN", Pass: servers.Password}.AsMechanism()))
	c.create(1, "in", "out")
	run := func(mechanism, password, authority string) *service {
		flags := []string{"--s.stop", "end", "--s.group", "g", "--s.timeout", "5s"}
		for _, table := range []string{"--s.", "--t."} {
			flags = append(flags, table+"tls.ca", authority, table+"sasl.mechanism", mechanism, table+"sasl.user",
				mechanism, table+"sasl.password", password)
		}
		return c.start(copyingJob, flags...)
	}
	for i, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		c.send("in", numbered(i, i+1)...)
		run(mechanism, servers.Password, s.Authority).expect(0, "rows_written=1")
	}
	c.AddConsumeTopics(c.prefix + "out") // kcat and kfake do not agree on SASL
	if got := c.PollRecords(t.Context(), 1).Records(); string(got[0].Value) != `{"id":0,"note":null}` {
		t.Errorf("the first row is %s", got[0].Value)
	}
	run("PLAIN", servers.Password+"x", s.Authority).expect(1, "no answer") // kfake hangs up, where Kafka says why
	run("PLAIN", servers.Password, server(t, "kafka").Authority).expect(1, "certificate")
}

func TestABrokersOutageIsWaitedOut(t *testing.T) {
	t.Parallel()
	s := ownServer(t, "kafka")
	c := clusterAt(t, s.URL)
	c.create(2, "in", "out", "alone")
	jobs := []*service{c.start(copyingJob, "--s.group", "g"), c.start(copyingJob, "--t.topic", c.prefix+"alone")}
	c.send("in", numbered(0, 100)...)
	for _, job := range jobs {
		job.await("rows_written_total", 100)
	}
	must(t, s.Stop())
	eventually(t, "it is not ready, but healthy", func() bool {
		return jobs[1].get("/readyz") == "" && jobs[1].get("/healthz") != ""
	})
	must(t, s.Start())
	c.send("in", numbered(100, 200)...)
	for _, job := range jobs {
		job.await("rows_written_total", 200)
	}
	c.holdsOnce("out", 200)
	c.holdsOnce("alone", 200)
	impatient := c.start(copyingJob, "--s.retry_for", "1s", "--t.topic", c.prefix+"alone")
	impatient.await("rows_written_total", 200)
	must(t, s.Stop())
	impatient.expect(1, "retry_for")
}

// It is not parallel, so that the time is the job's own.
func TestARowIsOutSoonAfterTheCommitInterval(t *testing.T) {
	c := kafka(t)
	c.create(2, "in", "out")
	reader := clusterAt(t, c.brokers, kgo.ConsumeTopics(c.prefix+"out"), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	c.start(copyingJob, "--s.group", c.prefix)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var times []time.Duration
	for id := range 11 {
		sent := time.Now()
		for c.send("in", numbered(id, id+1)...); reader.PollFetches(ctx).NumRecords() == 0; {
			must(t, ctx.Err())
		}
		times = append(times, time.Since(sent))
	}
	slices.Sort(times)
	if times[5] > 200*time.Millisecond {
		t.Errorf("with commits every 100ms, rows took %v", times)
	}
}

var printingJob = addSpec("kafka/print", `{version: 1, name: print, from: s, into: t, tables: {
  s: {`+topic("in", "")+`, columns: {id: int64, note: string}}, t: {file: {path: "-", format: json}}}}`)

func TestASinkThatTakesNothingHoldsUpTheReading(t *testing.T) {
	t.Parallel()
	c := clusterAt(t, kafka(t).brokers, kgo.ProducerBatchCompression(kgo.NoCompression()))
	c.create(2, "in")
	for range 30 {
		records := numbered(0, 100)
		for _, record := range records {
			record.Value = fmt.Appendf(nil, `{"note":"%0100000d"}`, 0)
		}
		c.send("in", records...)
	}
	must(t, syscall.Mkfifo(c.dir+"/pipe", 0o666))
	pipe, err := os.OpenFile(c.dir+"/pipe", os.O_RDWR, 0)
	must(t, err)
	job := c.start(printingJob, "--t.path", "pipe", "--threads", "2")
	eventually(t, "it reads", func() bool { return job.metric("lookupgen_rows_read_total") > 0 })
	time.Sleep(3 * time.Second)
	if memory, lag := job.metric("process_resident_memory_bytes"),
		job.metric("lookupgen_lag_messages"); memory > 200<<20 || lag < 500 {
		t.Errorf("behind 300 MB, it holds %.0f bytes and lags by %.0f", memory, lag)
	}
	must(t, pipe.Close())
}

var listingJob = addSpec("kafka/list", `{version: 1, name: list, from: s, into: t, tables: {
  s: {`+topic("in", `, group: "${PREFIX}"`)+`, columns: {id: int64}}, t: {file: {path: "-", format: csv}}}}`)

func TestAPipeHasOneHeaderAcrossRebalances(t *testing.T) {
	t.Parallel()
	c := kafka(t)
	c.create(2, "in")
	first := c.start(listingJob)
	first.await("assigned_partitions", 2)
	second := c.start(listingJob)
	first.await("assigned_partitions", 1)
	second.end(syscall.SIGTERM)
	first.await("assigned_partitions", 2)
	c.send("in", numbered(0, 10)...)
	first.await("rows_written_total", 10)
	if first.end(syscall.SIGTERM) != 0 || strings.Count(first.log(), "id\n") != 1 {
		t.Error("it should end well, with one header")
	}
}
