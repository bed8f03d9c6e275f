package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

var soak = flag.Duration("soak", 0, "how long TestSoak runs")

// groupSinks has a spec's store by its name.
var groupSinks = map[string]string{
	"kafka": topic("out", ""), "dataset": "file: {path: out/, format: json}", "iceberg": inWarehouse,
	"postgres": `postgres: {url: "${URL:-}", table: converted}, key: [id]`,
	"mysql":    `mysql: {url: "${URL:-}", table: converted}`,
}

func init() {
	for name, store := range groupSinks {
		addSpec("groups/"+name, groupSpec(store, false))
	}
	addSpec("groups/copartitioned", groupSpec(groupSinks["kafka"], true))
}

func groupSpec(store string, isCoPartitioned bool) string {
	return `version: 1
name: convert
tables:
  orders:
    ` + topic("orders", `, group: "${PREFIX}", session_timeout: "${SESSION:-6s}"`) + `
    time: {column: at, lateness: 2s}
    columns: {id: int64 not null, currency: int32 not null, at: {type: timestamptz, format: epoch_ms}}
  rates:
    ` + topic("rates", "") + `
    key: [currency]
    co_partitioned: ` + strconv.FormatBool(isCoPartitioned) + `
    time: {column: since, lateness: 0s}
    columns: {currency: int32 not null, rate: int64, since: {type: timestamptz, format: epoch_ms}}
  t: {` + store + `}
from: orders
joins: [{left: rates, as_of: orders.at, on: rates.currency = orders.currency}]
select: [orders.id, rates.rate]
into: t
`
}

// market sends a second of rates and orders at a time. An order's id tells the rate that it must meet.
type market struct {
	*cluster
	random          *rand.Rand
	second, ordered int
}

const currencies, ordersASecond = 40, 400

func newMarket(t *testing.T, c *cluster, seed uint64) *market {
	t.Helper()
	c.create(6, "orders", "rates", "out")
	return &market{cluster: c, random: rand.New(rand.NewPCG(seed, 0))}
}

func (m *market) tick() {
	var rates, orders []*kgo.Record
	for currency := range currencies {
		rates = append(rates, message(fmt.Sprint(currency),
			fmt.Sprintf(`{"currency":%d,"rate":%d,"since":%d}`, currency, m.second*currencies+currency, m.second*1000)))
	}
	for _, i := range m.random.Perm(ordersASecond) {
		orders = append(orders,
			message(fmt.Sprint(i%currencies), fmt.Sprintf(`{"id":%d,"currency":%d,"at":%d}`, m.ordered+i, i%currencies,
				m.second*1000+m.random.IntN(1000))))
	}
	m.send("orders", orders...) // first, so that a row which did not wait would meet an old rate
	m.send("rates", rates...)
	m.second, m.ordered = m.second+1, m.ordered+ordersASecond
}

// landed returns the rows of a sink, as JSON.
func (m *market) landed(sink string) (rows string) {
	switch sink {
	case "kafka":
		return m.kcat("out", `%s\n`)
	case "dataset":
		files, _ := filepath.Glob(m.dir + "/out/*json")
		for _, file := range files {
			rows += readFile(m.t, "", file)
		}
		return rows
	}
	if sink == "iceberg" {
		return tryJob(m.t, m.dir, "groups/read-iceberg").stdout
	}
	return tryJob(m.t, m.dir, "groups/read-"+sink, "--s.url", server(m.t, sink).URL).stdout
}

func init() {
	for _, store := range []string{"postgres", "mysql", "iceberg"} {
		addSpec("groups/read-"+store, `{version: 1, name: read, from: s, into: t, tables: {s: {`+groupSinks[store]+
			`, columns: {id: int64, rate: int64}}, t: {file: {path: "-", format: json}}}}`)
	}
}

// settle lets the orders so far come due, and fails unless each lands once, with its rate.
func (m *market) settle(sink string, copies ...*service) {
	m.t.Helper()
	due := m.ordered
	for range 4 {
		m.tick()
	}
	eventually(m.t, "every order lands", func() bool {
		seen, count := make([]bool, m.ordered), 0
		if slices.ContainsFunc(copies, (*service).hasEnded) {
			m.t.Fatal("a copy has ended by itself")
		}
		for line := range strings.Lines(m.landed(sink)) {
			var id, rate int
			if _, err := fmt.Sscanf(line, `{"id":%d,"rate":%d}`, &id, &rate); err != nil || seen[id] ||
				rate != id/ordersASecond*currencies+id%currencies {
				m.t.Fatalf("%s is wrong, or came before", line)
			} else {
				seen[id] = true
				if id < due {
					count++
				}
			}
		}
		time.Sleep(250 * time.Millisecond)
		return count == due
	})
}

func TestCopiesThatAreKilledPausedAndAddedLandEachRowOnce(t *testing.T) {
	for seed, sink := range []string{"kafka", "dataset", "postgres", "mysql", "iceberg"} {
		t.Run(sink, func(t *testing.T) {
			m, session := newMarket(t, kafka(t), uint64(seed)), 6*time.Second // a real broker's least
			if os.Getenv("LOOKUPGEN_KAFKA") == "" {
				session = 1500 * time.Millisecond
			}
			flags := []string{"--orders.session_timeout", session.String()}
			if sink == "kafka" {
				flags = append(flags, "--t.transaction_timeout", (2 * session).String())
			} else if slices.Contains(serverNames, sink) {
				flags = append(flags, "--t.url", server(t, sink).URL)
			}
			trade := func(lasting time.Duration) {
				for end := time.Now().Add(lasting); time.Now().Before(end); time.Sleep(30 * time.Millisecond) {
					m.tick()
				}
			}
			job := "groups/" + sink
			if sink == "kafka" {
				job = "groups/copartitioned"
			}
			copies := []*service{m.start(job, flags...), m.start(job, flags...), m.start(job, flags...)}
			for _, fault := range m.random.Perm(8) {
				trade(session + time.Duration(m.random.IntN(500))*time.Millisecond)
				at := m.random.IntN(len(copies))
				// On a busy machine it may not handle signals yet.
				eventually(t, "the copy has started", func() bool { return copies[at].log() != "" })
				switch {
				case copies[at].hasEnded():
					t.Fatal("a copy has ended by itself")
				// for longer than the group waits, so that it wakes with partitions that are another's
				case fault%3 == 0:
					must(t, copies[at].Process.Signal(syscall.SIGSTOP))
					trade(2 * session)
					must(t, copies[at].Process.Signal(syscall.SIGCONT))
					continue
				case fault%3 == 1:
					copies[at].end(syscall.SIGKILL)
				case copies[at].end(syscall.SIGTERM) != 0:
					t.Fatal("SIGTERM fails a copy")
				}
				copies[at] = m.start(job, flags...)
			}
			m.settle(sink, copies...)
			t.Logf("%d orders", m.ordered)
		})
	}
}

func TestTopicsThatAreNotCoPartitionedAreRefused(t *testing.T) {
	t.Parallel()
	c := kafka(t)
	m := newMarket(t, c, 0)
	c.create(5, "fewer")
	c.start("groups/copartitioned", "--rates.topic", c.prefix+"fewer").expect(1, "not co-partitioned")
	m.cluster = clusterAt(t, c.brokers, kgo.RecordPartitioner(kgo.RoundRobinPartitioner()))
	m.prefix = c.prefix
	copies := []*service{c.start("groups/copartitioned"), c.start("groups/copartitioned")}
	for _, each := range copies {
		each.await("assigned_partitions", 3)
	}
	eventually(t, "a copy ends", func() bool {
		m.tick()
		return slices.ContainsFunc(copies, (*service).hasEnded)
	})
	copies[slices.IndexFunc(copies, (*service).hasEnded)].expect(1, "versions in another partition")
}

func TestCopiesThatReadTheVersionsWholeTakeAnyPartitioning(t *testing.T) {
	t.Parallel()
	c := kafka(t)
	m := newMarket(t, c, 0)
	m.cluster = clusterAt(t, c.brokers, kgo.RecordPartitioner(kgo.RoundRobinPartitioner()))
	m.prefix = c.prefix
	copies := []*service{c.start("groups/kafka"), c.start("groups/kafka")}
	for _, each := range copies {
		each.await("assigned_partitions", 3)
	}
	for range 10 {
		m.tick()
	}
	m.settle("kafka", copies...)
}

func TestASilentPartitionOfVersionsHoldsRowsUntilItIsIdle(t *testing.T) {
	t.Parallel()
	c := kafka(t)
	c.create(2, "rates")
	c.create(1, "orders", "out")
	c.send("rates", message("1", `{"currency":1,"rate":7,"since":0}`),
		message("1", `{"currency":1,"rate":8,"since":90000}`))
	c.send("orders", message("1", `{"id":1,"currency":1,"at":1000}`), message("1", `{"id":2,"currency":1,"at":50000}`))
	held := c.start("groups/kafka", "--orders.group", "")
	eventually(t, "it is ready", func() bool { return held.get("/readyz") != "" })
	time.Sleep(time.Second)
	if held.metric("lookupgen_rows_written_total") != 0 {
		t.Error("a row left before every partition had passed it")
	}
	c.start("groups/kafka", "--orders.group", "", "--rates.time.idle", "300ms").await("rows_written_total", 1)
	if got := c.kcat("out", "%s"); got != `{"id":1,"rate":7}` {
		t.Errorf("the rows are %s", got)
	}
}

// Every other order is five seconds behind, so whether it is late depends on the copy that reads it first.
func TestAChangeOfLatenessLosesAndRepeatsNoRow(t *testing.T) {
	t.Parallel()
	c := kafka(t)
	c.create(1, "orders", "rates", "out")
	c.send("rates", message("", `{"currency":2,"since":900000}`))
	for round, lateness := range []string{"10s", "0s", "1m", "3s"} {
		for id := 10 * round; id < 10*round+10; id++ {
			c.send("orders",
				message("", fmt.Sprintf(`{"id":%d,"currency":1,"at":%d}`, id, 100_000+1000*id-6000*(id%2))))
		}
		job := c.start("groups/kafka", "--orders.time.lateness", lateness, "--rejects", "late")
		job.await("rows_read_total", 10)
		if job.end(syscall.SIGTERM) != 0 {
			t.Fatal("SIGTERM fails the job")
		}
	}
	c.start("groups/kafka", "--orders.stop", "end", "--rates.stop", "end").expect(0, "")
	written, late := strings.Fields(c.kcat("out", `%s\n`)), strings.Count(readFile(t, c.dir, "late"), "\n")
	slices.Sort(written)
	if len(written) != 30 || len(slices.Compact(written)) != 30 || late != 10 {
		t.Errorf("%d rows are late, and those written are %s", late, written)
	}
}

func TestSoak(t *testing.T) {
	if *soak == 0 {
		t.Skip("make soak runs this")
	}
	m := newMarket(t, kafka(t), 0)
	job := m.start("groups/kafka", "--commit-interval", "1s")
	peaks := make([]int, 10)
	for started := time.Now(); time.Since(started) < *soak; time.Sleep(50 * time.Millisecond) {
		tenth := time.Since(started) * 10 / *soak
		m.tick()
		if m.second%20 == 0 && tenth < 10 {
			peaks[tenth] = max(peaks[tenth], int(job.metric("process_resident_memory_bytes"))>>20)
		}
	}
	m.settle("kafka", job)
	t.Logf("%d orders; MiB in each tenth: %v", m.ordered, peaks)
	if slices.Max(peaks[5:]) > slices.Max(peaks[:3])*5/4 {
		t.Error("memory grows")
	}
}
