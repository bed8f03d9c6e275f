package e2e

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/lookupgen/lookupgen/e2e/servers"
)

// way is how one join of directionsSpec looks for a price.
type way struct {
	direction       string
	tolerance       int
	strict, isKeyed bool
}

// directionsSpec joins orders to one table of prices in each of some ways. The prices' times have another unit.
func directionsSpec(ways []way) string {
	var joins, selected string
	for n, w := range ways {
		joins += fmt.Sprintf("\n  {left: prices, as: p%d, as_of: orders.at, direction: %s, tolerance: %dms, strict: %t",
			n, w.direction, w.tolerance, w.strict)
		if w.isKeyed {
			joins += fmt.Sprintf(", on: p%d.k = orders.k", n)
		}
		joins += "},"
		selected += fmt.Sprintf(", p%d.value as p%[1]d", n)
	}
	return `{version: 1, name: directions, from: orders, into: out,
  select: [orders.id` + selected + `], joins: [` + joins + `], tables: {
  orders: {file: {path: orders.csv}, time: {column: at, lateness: 0s},
    columns: {id: int32, k: int64, at: {type: timestamptz(3), format: epoch_ms}}},
  prices: {file: {path: prices.csv}, time: {column: at, lateness: 0s}, delete_when: value % 7 = 0,
    columns: {value: int32, k: int8, at: {type: timestamptz, format: epoch_ms}}},
  out: {file: {path: out/, format: csv, header: false}}}}`
}

// everyWay looks 40 ms ahead.
var everyWay = []way{
	{"backward", 90, false, true}, {"backward", 5, true, false}, {"forward", 40, false, true},
	{"forward", 3, true, false}, {"nearest", 15, false, true}, {"nearest", 30, true, true},
	{"nearest", 2, false, false},
}

var (
	directionsJob      = addSpec("directions/waiting", directionsSpec(everyWay))
	wholeDirectionsJob = addSpec("directions/whole", strings.ReplaceAll(directionsSpec(everyWay), ", lateness: 0s", ""))
)

// meet returns the value of the price that an order meets, or "".
func (w way) meet(order event, prices []event) string {
	var met event
	least := math.MaxInt
	for _, price := range prices {
		ahead := price.at - order.at
		if w.isKeyed && price.key != order.key || ahead == 0 && w.strict || max(ahead, -ahead) > w.tolerance ||
			ahead > 0 && w.direction == "backward" || ahead < 0 && w.direction == "forward" {
			continue
		}
		if rank := max(2*ahead+1, -2*ahead); rank <= least {
			met, least = price, rank
		}
	}
	if met.value%7 == 0 {
		return ""
	}
	return fmt.Sprint(met.value)
}

func meetEach(ways []way, order event, prices []event) string {
	line := fmt.Sprint(order.value)
	for _, w := range ways {
		line += "," + w.meet(order, prices)
	}
	return line + "\n"
}

// modelOfLookingAhead reads a row at a time. It returns the output, and how many orders are late.
func modelOfLookingAhead(prices, orders *side) (out string, late int) {
	const lookAhead = 40
	for watermark := math.MinInt; watermark < math.MaxInt; {
		behind := slices.MinFunc([]*side{prices, orders}, func(a, b *side) int {
			return cmp.Compare(a.watermark(), b.watermark())
		})
		batch := behind.unread[:min(1, len(behind.unread))]
		behind.unread, behind.ended = behind.unread[len(batch):], len(batch) == 0
		for _, e := range batch {
			if behind == orders && e.at <= orders.watermark() {
				late++
				continue
			}
			behind.read, behind.greatest = append(behind.read, e), max(behind.greatest, e.at)
		}
		watermark = min(prices.watermark(), orders.watermark())
		orders.read = slices.DeleteFunc(orders.read, func(order event) bool {
			isDue := order.at+lookAhead <= watermark
			if isDue {
				out += meetEach(everyWay, order, prices.read)
			}
			return isDue
		})
	}
	return out, late
}

var backendFlags = [][]string{{"--state", "memory"}, {"--state", "pebble"}, {"--memory", "12KiB", "--threads", "1"}}

// runWithRestarts runs jobs in turn on one checkpoint, each with another backend, until one ends. A run fails for its
// late rows. It returns how many did.
func runWithRestarts(t *testing.T, dir string, jobs []string, flags ...string) (restarts int) {
	t.Helper()
	for tolerated := 0; ; tolerated, restarts = 2*tolerated+1, restarts+1 {
		resumed := []string{"--checkpoint", "state", "--commit-interval", "1ns", "--max-rejects", fmt.Sprint(tolerated)}
		backend := backendFlags[restarts%len(backendFlags)]
		r := tryJob(t, dir, jobs[restarts%len(jobs)], slices.Concat(flags, backend, resumed)...)
		if r.status == 0 {
			return restarts
		} else if !strings.Contains(r.stderr, "raise --max-rejects") {
			t.Fatal(r.stderr)
		}
	}
}

func TestEveryDirectionGivesTheRowsOfAModelThatScans(t *testing.T) {
	t.Parallel()
	restarts := 0
	for seed := range uint64(10) {
		random, dir := rand.New(rand.NewPCG(seed, 9)), t.TempDir()
		prices, a := randomSide(t, random, dir, "prices", "value")
		orders, b := randomSide(t, random, dir, "orders", "id")
		var whole string
		for _, order := range orders.unread {
			whole += meetEach(everyWay, order, prices.unread)
		}
		runJob(t, dir, wholeDirectionsJob, "--out.path", "whole/")
		if got := readDataset(t, dir+"/whole"); got != whole {
			t.Errorf("seed %d: a table that is read whole gives\n%.300s\nnot\n%.300s", seed, got, whole)
		}
		want, late := modelOfLookingAhead(prices, orders)
		for n, backend := range append(slices.Clip(backendFlags), nil) {
			name := fmt.Sprint("run", n)
			flags := slices.Concat(a, b, backend, []string{"--out.path", name + "/", "--rejects", name + ".late"})
			if backend == nil {
				restarts += runWithRestarts(t, dir, []string{directionsJob}, append(flags, "--batch-rows", "40")...)
			} else {
				runJob(t, dir, directionsJob,
					append(flags, "--batch-rows", []string{"1", "7", "4096"}[(int(seed)+n)%3])...)
			}
			got, rejects := readDataset(t, filepath.Join(dir, name)), readFile(t, dir, name+".late")
			if got != want || strings.Count(rejects, "\n") != late || rejects != readFile(t, dir, "run0.late") {
				t.Errorf("seed %d, %q: the rejects are not the %d of the first run, or\n%.300s\nis not\n%.300s",
					seed, backend, late, got, want)
			}
		}
	}
	if restarts < 10 {
		t.Errorf("there were only %d restarts", restarts)
	}
}

func TestEveryDirectionAgreesWithPandas(t *testing.T) {
	needServers(t)
	t.Parallel()
	if exec.Command(servers.Python(), "-c", "import pandas").Run() != nil {
		t.Skip("bin/lake has no pandas; remove it, and run make servers")
	}
	script := `
import pandas as pd
orders = pd.read_csv("orders.csv").sort_values("at")
prices = pd.read_csv("prices.csv").sort_values(["at", "value"])
out = orders[["id"]].reset_index(drop=True)
def join(direction, tolerance, strict, by):
    # Of rows with one key and time, pandas takes the first when it looks forward.
    last = prices.drop_duplicates(by + ["at"], keep="last")
    value = pd.merge_asof(orders, last, on="at", by=by or None, direction=direction, tolerance=tolerance,
        allow_exact_matches=not strict)["value"].astype("Int64")
    out[len(out.columns)] = value.where(value % 7 != 0)
true, false = True, False
`
	for _, w := range everyWay {
		script += fmt.Sprintf("join(%q, %d, %t, ['k'] * %t)\n", w.direction, w.tolerance, w.strict, w.isKeyed)
	}
	script += `print(out.sort_values("id").to_csv(header=False, index=False), end="")`
	for seed := range uint64(3) {
		random, dir := rand.New(rand.NewPCG(seed, 10)), t.TempDir()
		randomSide(t, random, dir, "prices", "value")
		randomSide(t, random, dir, "orders", "id")
		runJob(t, dir, wholeDirectionsJob)
		command := exec.Command(servers.Python(), "-c", script)
		command.Dir, command.Stderr = dir, os.Stderr
		want, err := command.Output()
		must(t, err)
		if got := readDataset(t, dir+"/out"); got != string(want) {
			t.Errorf("seed %d: the rows are\n%.300s\nand pandas has\n%.300s", seed, got, want)
		}
	}
}

// changingWays are those of three versions of one spec.
var changingWays = []way{{"nearest", 300, false, true}, {"backward", 20, false, true}, {"forward", 60, false, true}}

func changingJobs() (jobs []string) {
	for _, w := range changingWays {
		jobs = append(jobs, "directions/"+w.direction)
	}
	return jobs
}

func init() {
	for n, job := range changingJobs() {
		spec := strings.Replace(directionsSpec(changingWays[n:n+1]), "orders.id",
			fmt.Sprintf("%d as way, orders.id", n), 1)
		addSpec(job, spec)
	}
}

func TestAChangeOfDirectionOrToleranceLosesAndRepeatsNoRow(t *testing.T) {
	t.Parallel()
	random, dir := rand.New(rand.NewPCG(1, 11)), t.TempDir()
	var prices, orders []event
	priceText, orderText := "value,k,at\n", "id,k,at\n"
	for i := range 600 {
		price, order := event{i + 1, random.IntN(3), 10 * i}, event{i, random.IntN(3), 10*i + random.IntN(50)}
		prices, priceText = append(prices, price), priceText+fmt.Sprintf("%d,%d,%d\n", price.value, price.key, price.at)
		orders, orderText = append(orders, order), orderText+fmt.Sprintf("%d,%d,%d\n", order.value, order.key, order.at)
		if i%12 == 11 {
			orderText += "0,0,-1000\n"
		}
	}
	writeFile(t, dir, "prices.csv", priceText)
	writeFile(t, dir, "orders.csv", orderText)
	runWithRestarts(t, dir, changingJobs(), "--orders.time.lateness", "50ms", "--rejects", "late", "--batch-rows", "5")
	seen, used := map[int]bool{}, map[int]bool{}
	for line := range strings.Lines(readDataset(t, dir+"/out")) {
		var n, id int
		_, err := fmt.Sscanf(line, "%d,%d,", &n, &id)
		must(t, err)
		if want := fmt.Sprint(n, ",", meetEach(changingWays[n:n+1], orders[id], prices)); line != want || seen[id] {
			t.Errorf("%q came before, or should be %q", line, want)
		}
		seen[id], used[n] = true, true
	}
	if len(seen) != len(orders) || len(used) != len(changingWays) {
		t.Errorf("%d rows have landed, from %d of the specs", len(seen), len(used))
	}
}

// loggedDirectionsSpec joins a change log without a declared key in every direction, by two times.
var loggedDirectionsSpec = `{version: 1, name: log, from: asks, into: out,
  select: [asks.id, asks.at, a.bio, b.bio as b, c.bio as c, d.bio as d, e.bio as e, f.bio as f], joins: [
  {left: changed, as: a, as_of: asks.at, on: a.id = asks.id, tolerance: 300ms},
  {left: changed, as: b, as_of: asks.at, on: b.id = asks.id, direction: forward, tolerance: 900ms},
  {left: changed, as: c, as_of: asks.at, on: c.id = asks.id, direction: nearest, tolerance: 1500ms},
  {left: updated, as: d, as_of: asks.at, on: d.id = asks.id, tolerance: 300ms},
  {left: updated, as: e, as_of: asks.at, on: e.id = asks.id, direction: forward, tolerance: 900ms},
  {left: updated, as: f, as_of: asks.at, on: f.id = asks.id, direction: nearest, tolerance: 1500ms}], tables: {
  asks: {file: {path: asks.csv}, time: {column: at, lateness: 0s},
    columns: {id: int32, at: &millis {type: timestamptz, format: epoch_ms}}},
  changed: &log {file: {path: log.json, format: debezium, source_table: shop.users},
    time: {column: changed, lateness: 0s},
    columns: {id: int32 not null, bio: string not null, updated: *millis,
      changed: {type: timestamptz, meta: change_time}}},
  updated: {<<: *log, time: {column: updated, lateness: 0s}},
  out: {file: {path: out/, format: csv, header: false}}}}`

var (
	loggedDirectionsJob      = addSpec("directions/log", loggedDirectionsSpec)
	wholeLoggedDirectionsJob = addSpec("directions/whole-log",
		strings.ReplaceAll(loggedDirectionsSpec, ", lateness: 0s", ""))
)

func TestAChangeLogThatIsWaitedForGivesTheRowsOfOneThatIsReadWhole(t *testing.T) {
	t.Parallel()
	for seed := range uint64(5) {
		messages, asks, _ := randomChangeLog(seed)
		dir, log := t.TempDir(), ""
		for _, m := range messages {
			log += string(m.Value) + "\n"
		}
		writeFile(t, dir, "log.json", log)
		writeFile(t, dir, "asks.csv", asks)
		runJob(t, dir, wholeLoggedDirectionsJob, "--rejects", "whole.json")
		want := strings.Fields(readDataset(t, dir+"/out"))
		for n, backend := range append(slices.Clip(backendFlags), nil) {
			name := fmt.Sprint("run", n)
			flags := append([]string{"--out.path", name + "/", "--rejects", name + ".json"}, backend...)
			if backend == nil {
				runWithRestarts(t, dir, []string{loggedDirectionsJob}, append(flags, "--batch-rows", "60")...)
			} else {
				runJob(t, dir, loggedDirectionsJob, append(flags, "--batch-rows", []string{"4096", "7", "1"}[n])...)
			}
			got := strings.Fields(readDataset(t, filepath.Join(dir, name)))
			if len(got) != len(want) {
				t.Fatalf("seed %d, %q: there are %d rows, not %d", seed, backend, len(got), len(want))
			}
			for row := range want {
				if got[row] != want[row] {
					t.Fatalf("seed %d, %q: %s should be %s", seed, backend, got[row], want[row])
				}
			}
		}
	}
}

// The ticks are on one timeline, in another number of partitions than the orders. A tombstone deletes a rate.
var groupDirectionsJob = addSpec("directions/group", `{version: 1, name: ahead, from: orders, into: out,
  select: [orders.id, rates.rate, ticks.n], joins: [
  {left: rates, as_of: orders.at, on: rates.k = orders.k, direction: forward, tolerance: 5s},
  {left: ticks, as_of: orders.at, direction: nearest, tolerance: 2s}], tables: {
  orders: {`+topic("orders", `, group: "${PREFIX}"`)+`, time: {column: at, lateness: 0s},
    columns: {id: int32, k: int32, at: &millis {type: timestamptz, format: epoch_ms}}},
  rates: {`+topic("rates", "")+`, key: [k], time: {column: at, lateness: 0s},
    columns: {k: int32, rate: int32, at: {type: timestamptz, meta: timestamp}}},
  ticks: {`+topic("ticks", "")+`, time: {column: at, lateness: 0s}, columns: {n: int32, at: *millis}},
  out: {`+topic("out", "")+`}}}`)

func TestANewOwnerRebuildsTheRowsThatLookAhead(t *testing.T) {
	t.Parallel()
	c := clusterAt(t, server(t, "kafka").URL, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	c.create(2, "orders", "rates")
	c.create(3, "ticks")
	c.create(1, "out")
	const seconds, secondsOfARun = 40, 10
	var want []string
	for second := range seconds {
		want = append(want, sendSecondAhead(c, second, second == seconds-1))
		if second%secondsOfARun == secondsOfARun-1 && second < seconds-1 {
			job := c.start(groupDirectionsJob)
			eventually(t, "a row leaves", func() bool {
				return job.hasEnded() || job.metric("lookupgen_rows_written_total") > 0
			})
			if job.end(syscall.SIGTERM) != 0 {
				t.Fatal("SIGTERM fails the job")
			}
		}
	}
	if landed := len(strings.Fields(c.kcat("out", `%s\n`))); landed == 0 || landed > seconds-secondsOfARun-5 {
		t.Errorf("%d rows have left before the last run", landed)
	}
	c.start(groupDirectionsJob, "--orders.stop", "end", "--rates.stop", "end", "--ticks.stop", "end").expect(0, "")
	got := strings.Fields(c.kcat("out", `%s\n`))
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("the rows are\n%s, and should be\n%s", got, want)
	}
}

// sendSecondAhead sends one second of the topics of groupDirectionsJob, and returns the row that its order must give.
// The order comes 600 ms after the tick and the rates, so it meets those of the next second.
func sendSecondAhead(c *cluster, second int, isLast bool) string {
	in := func(partition int, record *kgo.Record) *kgo.Record {
		record.Partition, record.Timestamp = int32(partition), time.Unix(int64(1000+second), 0)
		return record
	}
	at := 1000 * (1000 + second)
	isDeleted := func(second int) bool { return second%5 == 0 }
	c.send("orders", in(second%2, message("", fmt.Sprintf(`{"id":%d,"k":%d,"at":%d}`, second, second%2, at+600))))
	c.send("ticks", in(second%3, message("", fmt.Sprintf(`{"n":%d,"at":%d}`, second, at))))
	for k := range 2 {
		rate := message(fmt.Sprint(k), fmt.Sprintf(`{"k":%d,"rate":%d}`, k, second))
		if isDeleted(second) {
			rate.Value = nil
		}
		c.send("rates", in(k, rate))
	}
	switch {
	case isLast:
		return fmt.Sprintf(`{"id":%d,"rate":null,"n":%[1]d}`, second)
	case isDeleted(second + 1):
		return fmt.Sprintf(`{"id":%d,"rate":null,"n":%d}`, second, second+1)
	}
	return fmt.Sprintf(`{"id":%d,"rate":%d,"n":%[2]d}`, second, second+1)
}

var ownVersionsJob = addSpec("directions/own", `{version: 1, name: own, from: ticks, into: out,
  select: [ticks.n, before.n as before, after.n as after], joins: [
  {left: ticks, as: before, as_of: ticks.at, strict: true},
  {left: ticks, as: after, as_of: ticks.at, strict: true, direction: forward, tolerance: 5s}], tables: {
  ticks: {`+topic("ticks", `, group: "${PREFIX}"`)+`, time: {column: at, lateness: 0s},
    columns: {n: int32, at: {type: timestamptz, format: epoch_ms}}},
  out: {`+topic("out", "")+`}}}`)

func TestATopicThatIsAGroupsStreamIsReadFromItsStartForItsVersions(t *testing.T) {
	t.Parallel()
	c := kafka(t)
	c.create(1, "ticks", "out")
	send := func(n, second int) { c.send("ticks", message("", fmt.Sprintf(`{"n":%d,"at":%d}`, n, 1000*second))) }
	send(1, 10)
	send(2, 11)
	send(3, 20)
	const first = `{"n":1,"before":null,"after":2}{"n":2,"before":1,"after":null}`
	job := c.start(ownVersionsJob)
	eventually(t, "two rows leave", func() bool { return job.hasEnded() || c.kcat("out", "%s") == first })
	if job.end(syscall.SIGTERM) != 0 {
		t.Fatal("SIGTERM fails the job")
	}
	send(4, 21)
	c.start(ownVersionsJob, "--ticks.stop", "end").expect(0, "")
	if got := c.kcat("out", "%s"); got != first+`{"n":3,"before":2,"after":4}{"n":4,"before":3,"after":null}` {
		t.Errorf("the rows are %s", got)
	}
}
