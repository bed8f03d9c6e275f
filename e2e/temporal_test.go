package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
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

// Orders meet prices, and by a price's value, strictly, rates, whose times have another unit.
const chainSpec = `{version: 1, name: chain, from: orders, into: out,
  select: [orders.id, prices.value, rates.value as rate], joins: [
  {left: prices, as_of: orders.at, on: prices.k = orders.k},
  {left: rates, as_of: orders.at, strict: true, on: rates.k = prices.value % 5}], tables: {
  orders: {file: {path: orders.csv}, time: {column: at, lateness: 0s},
    columns: {id: int32, k: int64, at: {type: timestamptz(3), format: epoch_ms}}},
  prices: {file: {path: prices.csv}, key: [k], time: {column: at, lateness: 0s}, delete_when: value % 7 = 0,
    columns: {value: int32, k: int8, at: {type: timestamptz, format: epoch_ms}}},
  rates: {file: {path: rates.csv}, key: [k], time: {column: at, lateness: 0s},
    columns: {value: int32, k: "decimal(3,1)", at: {type: timestamptz(3), format: epoch_ms}}},
  out: {file: {path: out/, format: csv, header: false}}}}`

var (
	waitingJob = addSpec("temporal/waiting", chainSpec)
	wholeJob   = addSpec("temporal/whole", strings.ReplaceAll(chainSpec, ", lateness: 0s", ""))
)

type event struct{ value, key, at int }

// side is an input of the model, which keeps everything and scans it.
type side struct {
	unread, read       []event
	greatest, lateness int
	ended              bool
}

func (s *side) watermark() int {
	if s.ended {
		return math.MaxInt
	}
	return s.greatest - s.lateness - 1
}

func (s *side) asOf(key, at int) (found event) {
	for _, e := range s.read {
		if e.key == key && e.at <= at && (found.value == 0 || e.at >= found.at) {
			found = e
		}
	}
	return found
}

func joinOrder(order event, prices, rates *side) string {
	price := prices.asOf(order.key, order.at).value
	if price%7 == 0 {
		return fmt.Sprintf("%d,,\n", order.value)
	}
	return strings.Replace(fmt.Sprintf("%d,%d,%d\n", order.value, price, rates.asOf(price%5, order.at-1).value),
		",0\n", ",\n", 1)
}

// modelOfWaiting reads a row at a time. It returns the output, and how many orders are late.
func modelOfWaiting(prices, rates, orders *side) (out string, late int) {
	watermark := math.MinInt
	for sides := []*side{prices, rates, orders}; watermark < math.MaxInt; {
		behind := slices.MinFunc(sides, func(a, b *side) int { return cmp.Compare(a.watermark(), b.watermark()) })
		batch := behind.unread[:min(1, len(behind.unread))]
		behind.unread, behind.ended = behind.unread[len(batch):], len(batch) == 0
		for _, e := range batch {
			if behind == orders && e.at <= orders.watermark() {
				late++
				continue
			}
			behind.read, behind.greatest = append(behind.read, e), max(behind.greatest, e.at)
		}
		watermark = min(prices.watermark(), rates.watermark(), orders.watermark())
		orders.read = slices.DeleteFunc(orders.read, func(order event) bool {
			if order.at <= watermark {
				out += joinOrder(order, prices, rates)
			}
			return order.at <= watermark
		})
	}
	return out, late
}

func randomSide(t *testing.T, random *rand.Rand, dir, name, header string) (*side, []string) {
	s, text := &side{greatest: math.MinInt / 2, lateness: []int{0, 20, 150, 5000}[random.IntN(4)]}, header+",k,at\n"
	count, disorder := 1+random.IntN(400), 1+random.IntN(200)
	for i := range count {
		e := event{i + 1, random.IntN(5), i*1000/count - 500 + random.IntN(disorder)}
		s.unread, text = append(s.unread, e), text+fmt.Sprintf("%d,%d,%d\n", e.value, e.key, e.at)
	}
	writeFile(t, dir, name+".csv", text)
	return s, []string{"--" + name + ".time.lateness", fmt.Sprint(s.lateness, "ms")}
}

func readDataset(t *testing.T, dir string) (text string) {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(dir, "*.csv"))
	must(t, err)
	for _, file := range files {
		text += readFile(t, "", file)
	}
	return text
}

func TestEveryBackendGivesTheRowsOfAModelThatScans(t *testing.T) {
	t.Parallel()
	restarts := 0
	for seed := range uint64(16) {
		random, dir := rand.New(rand.NewPCG(seed, 5)), t.TempDir()
		prices, a := randomSide(t, random, dir, "prices", "value")
		rates, b := randomSide(t, random, dir, "rates", "value")
		orders, c := randomSide(t, random, dir, "orders", "id")
		var whole string
		for _, order := range orders.unread {
			whole += joinOrder(order, &side{read: prices.unread}, &side{read: rates.unread})
		}
		runJob(t, dir, wholeJob, "--out.path", "whole/")
		if readDataset(t, dir+"/whole") != whole {
			t.Errorf("seed %d: tables read whole give\n%.300s\nnot\n%.300s", seed, readDataset(t, dir+"/whole"), whole)
		}
		want, late := modelOfWaiting(prices, rates, orders)
		states := [][]string{{"--state", "memory"}, {"--state", "pebble"}, {"--memory", "12KiB", "--threads", "1"}}
		for n, state := range append(states, nil) {
			name, batchRows := fmt.Sprint("run", n), []int{1, 7, 40, 4096}[(int(seed)+n)%4]
			flags := slices.Concat(a, b, c, state, []string{
				"--batch-rows", fmt.Sprint(batchRows), "--out.path", name + "/", "--rejects", name + ".late",
			})
			// With a checkpoint, a run fails for its late rows, and one with another backend goes on.
			for tolerated := 0; state == nil; tolerated, restarts = 2*tolerated+1, restarts+1 {
				resumed := []string{
					"--checkpoint", "state", "--commit-interval", "300us", "--max-rejects", fmt.Sprint(tolerated),
				}
				r := tryJob(t, dir, waitingJob, slices.Concat(flags, states[restarts%len(states)], resumed)...)
				if r.status == 0 {
					break
				} else if !strings.Contains(r.stderr, "raise --max-rejects") {
					t.Fatalf("seed %d: %s", seed, r.stderr)
				}
			}
			if state != nil {
				runJob(t, dir, waitingJob, flags...)
			}
			if got, rejects := readDataset(t, filepath.Join(dir, name)), strings.Count(readFile(t, dir, name+".late"),
				"\n"); got != want || rejects != late {
				t.Errorf("seed %d, %q: %d late, not %d, or\n%.300s\nis not\n%.300s", seed, state, rejects,
					late, got, want)
			}
		}
	}
	if restarts < 16 {
		t.Errorf("there were only %d restarts", restarts)
	}
}

var idlingJob = addSpec("temporal/idle",
	`{version: 1, name: idle, from: s, into: out, select: [s.id, v.value],
  joins: [{left: v, as_of: s.at, on: v.k = s.k}], tables: {
  s: {file: {path: s/*.csv, follow: true}, time: {column: at, lateness: 0s}, columns: {id: int32, k: string, at: date}},
  v: {file: {path: v/*.csv, follow: true}, key: [k], time: {column: at, lateness: 0s},
    columns: {value: int32, k: string, at: date}},
  out: {file: {path: out/, format: csv, header: false}}}}`)

func TestASilentTableHoldsRowsBackUntilItIsIdle(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, rows := range map[string]string{
		"s": "id,k,at\n1,a,2026-01-02\n2,a,2026-01-20\n3,a,2026-01-30\n",
		"v": "value,k,at\n7,a,2026-01-01\n8,a,2026-01-10\n",
	} {
		must(t, os.Mkdir(filepath.Join(dir, name), 0o777))
		writeFile(t, dir, name+"/1.csv", rows)
	}
	runUntil := func(want, stall string, flags ...string) {
		t.Helper()
		job := jobCommand(dir, idlingJob,
			append(flags, "--checkpoint", "state", "--commit-interval", "10ms", "--stats", "stats.json")...)
		must(t, job.Start())
		for deadline := time.Now().Add(time.Minute); readDataset(t, dir+"/out") != want &&
			time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
		}
		time.Sleep(time.Second) // in which no more may come
		must(t, job.Process.Signal(syscall.SIGTERM))
		must(t, job.Wait())
		if got, stats := readDataset(t, dir+"/out"), strings.Join(strings.Fields(readFile(t, dir, "stats.json")),
			" "); got != want || !strings.Contains(stats, stall) {
			t.Fatalf("the rows are %q, and the stats %s", got, stats)
		}
	}
	runUntil("1,7\n", `"rows_waiting": 1, "watermark": "2026-01-09T23:59:59", "watermark_held_by": "v"`)
	runUntil("1,7\n", `"watermark_held_by": "v"`, "--v.time.idle", "50ms", "--v.path", "unmounted/*.csv")
	runUntil("1,7\n2,8\n", `"rows_waiting": 1, "watermark": "2026-01-29T23:59:59", "watermark_held_by": "s"`,
		"--v.time.idle", "50ms")
	writeFile(t, dir, "v/2.csv", "value,k,at\n9,a,2026-01-15\n")
	writeFile(t, dir, "s/2.csv", "id,k,at\n4,a,2026-02-01\n")
	runUntil("1,7\n2,8\n3,9\n", `"late_versions": 1`, "--v.time.idle", "500ms")
}

var rejectingJob = addSpec("temporal/rejecting", `{version: 1, name: rejecting, from: s, into: out, select: [s.id],
  joins: [{left: v, as_of: s.at, on: v.k = s.k, on_miss: reject}], tables: {
  s: {file: {path: s.json}, time: {column: at, lateness: 300ms},
    columns: {id: int32, k: {type: int32, field: [of, k]}, at: {type: timestamptz, format: epoch_ms}}},
  v: {file: {path: v.csv}, key: [k], time: {column: at, lateness: 0s},
    columns: {k: int32, at: {type: timestamptz, format: epoch_ms}}},
  out: {file: {path: out/, format: csv, header: false}}}}`)

func TestRejectsHaveTheirSourceAndOneOrder(t *testing.T) {
	t.Parallel()
	random, dir := rand.New(rand.NewPCG(1, 6)), t.TempDir()
	lines := []string{""} // they count from 1
	for id := range 400 {
		line := fmt.Sprintf(`{"id": %d, "of": {"k": %d, "unread": "é"}, "at": %d}`, id, random.IntN(4),
			id*10+random.IntN(400))
		if random.IntN(40) == 0 {
			line = "malformed " + line
		}
		lines = append(lines, line)
	}
	writeFile(t, dir, "s.json", strings.Join(lines[1:], "\n"))
	writeFile(t, dir, "v.csv", "k,at\n0,0\n1,1000\n2,3000\n")
	for n, flags := range [][]string{
		{"--batch-rows", "1"}, {}, {"--batch-rows", "9", "--state", "pebble"},
		{"--batch-rows", "30", "--memory", "40KiB"},
		{"--batch-rows", "20", "--checkpoint", "state", "--commit-interval", "1ns"},
	} {
		name := fmt.Sprint("run", n)
		flags = append(flags, "--out.path", name+"/")
		if slices.Contains(flags, "--checkpoint") { // the first run has no rejects, and the later ones too little room
			tryJob(t, dir, rejectingJob, flags...)
			for range 8 {
				tryJob(t, dir, rejectingJob, append(flags, "--rejects", name+".json", "--max-rejects", "20")...)
			}
		}
		runJob(t, dir, rejectingJob, append(flags, "--rejects", name+".json")...)
		if got, want := readFile(t, dir, name+".json"), readFile(t, dir, "run0.json"); got != want {
			t.Errorf("%q rejects\n%.2000s\nand not\n%.2000s", flags, got, want)
		}
	}
	reasons := map[string]bool{}
	for line := range strings.Lines(readFile(t, dir, "run0.json")) {
		var reject struct{ At, Reason, Row string }
		must(t, json.Unmarshal([]byte(line), &reject))
		number, err := strconv.Atoi(strings.TrimPrefix(reject.At, "s.json:"))
		must(t, err)
		reasons[reject.Reason] = true
		if reject.Row != lines[number] {
			t.Errorf("the reject of %s is %s", lines[number], line)
		}
	}
	if len(reasons) != 3 {
		t.Errorf("the reasons are only %v", reasons)
	}
}

var inTurnsJob = addSpec("temporal/partitions",
	`{version: 1, name: partitions, from: s, into: out, select: [s.id, v.id as version],
  joins: [{left: v, as_of: s.at, on: v.k = s.k}], tables: {
  s: {`+topic("s",
		", stop: end")+
		`, time: {column: at, lateness: 50ms},
  columns: &columns {id: int32, k: int32, at: {type: timestamptz, format: epoch_ms}}},
  v: {`+topic("v", ", stop: end")+`, key: [k], time: {column: at, lateness: 10ms}, columns: *columns},
  out: {file: {path: "-", format: csv, header: false}}}}`)

func TestPartitionsAreReadInTurnsWhateverTheBatches(t *testing.T) {
	t.Parallel()
	c := clusterAt(t, server(t, "kafka").URL, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	random := rand.New(rand.NewPCG(1, 7))
	for _, name := range []string{"s", "v"} {
		var records []*kgo.Record
		for id := range 1000 {
			record := message("",
				fmt.Sprintf(`{"id":%d,"k":%d,"at":%d}`, id, random.IntN(3), (id+random.IntN(50))/10*10))
			record.Partition = random.Int32N(3)
			records = append(records, record)
		}
		c.create(3, name)
		c.send(name, records...)
	}
	run := func(flags ...string) string {
		printed, err := withEnv(jobCommand(c.dir, inTurnsJob, flags...), "BROKERS="+c.brokers,
			"PREFIX="+c.prefix).Output()
		must(t, err)
		return string(printed)
	}
	want := run("--batch-rows", "1")
	for _, flags := range [][]string{{}, {"--batch-rows", "17"}, {"--batch-rows", "50", "--state", "pebble"}} {
		if got := run(flags...); got != want || strings.Count(got, "\n") != 1000 {
			t.Errorf("%q gives\n%.300s\nand not\n%.300s", flags, got, want)
		}
	}
}

var waitingUpdateJob = addSpec("temporal/update",
	`{version: 1, name: update, from: s, joins: [{left: v, as_of: s.at, on: v.k = s.k}],
  update: {table: stock, on: stock.k = s.k, on_miss: reject, set: {last: s.id}}, tables: {
  s: {file: {path: s.json}, time: {column: at, lateness: 10ms},
    columns: {id: int32, k: int32, at: {type: timestamptz, format: epoch_ms}}},
  v: {file: {path: v.csv}, key: [k], time: {column: at, lateness: 0s},
    columns: {k: int32, at: {type: timestamptz, format: epoch_ms}}},
  stock: {file: {path: stock/, format: parquet}, columns: {k: int32, last: int32}}}}`)

func TestChangesThatWaitedApplyInOneOrder(t *testing.T) {
	needDuck(t)
	t.Parallel()
	// The third row lets out the second, which is so applied before the first. The third meets no stored row.
	const missing = `{"id": 3, "k": 9, "at": 16, "unread": true}`
	for _, batchRows := range []string{"1", "4096"} {
		dir := t.TempDir()
		writeFile(t, dir, "s.json", `{"id": 1, "k": 1, "at": 8}`+"\n"+`{"id": 2, "k": 1, "at": 3}`+"\n"+missing+"\n"+
			`{"id": 4, "k": 2, "at": 99}`)
		writeFile(t, dir, "v.csv", "k,at\n1,0\n")
		must(t, os.Mkdir(filepath.Join(dir, "stock"), 0o777))
		duck(t, dir, "copy (select range::int as k, 0 as last from range(1, 3)) to 'stock/1.parquet'")
		runJob(t, dir, waitingUpdateJob, "--batch-rows", batchRows, "--rejects", "rejects.json")
		var reject struct{ Row string }
		must(t, json.Unmarshal([]byte(readFile(t, dir, "rejects.json")), &reject))
		if got := duck(t, dir, "select string_agg(last, ' ' order by k) from 'stock/*.parquet'"); got != "1 4" ||
			reject.Row != missing {
			t.Errorf("--batch-rows %s leaves %s, and rejects %s", batchRows, got, reject.Row)
		}
	}
}
