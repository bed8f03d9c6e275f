package e2e

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Orders meet prices, and by a price's value, strictly, rates, whose times have another unit.
const chainSpec = `{version: 1, name: chain, from: orders, into: out, select: [orders.id, prices.value, rates.value as rate], joins: [
  {left: prices, as_of: orders.at, on: prices.k = orders.k}, {left: rates, as_of: orders.at, strict: true, on: rates.k = prices.value % 5}], tables: {
  orders: {file: {path: orders.csv}, time: {column: at, lateness: 0s}, columns: {id: int32, k: int64, at: {type: timestamptz(3), format: epoch_ms}}},
  prices: {file: {path: prices.csv}, key: [k], time: {column: at, lateness: 0s}, delete_when: value % 7 = 0, columns: {value: int32, k: int8, at: {type: timestamptz, format: epoch_ms}}},
  rates: {file: {path: rates.csv}, key: [k], time: {column: at, lateness: 0s}, columns: {value: int32, k: "decimal(3,1)", at: {type: timestamptz(3), format: epoch_ms}}},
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
	return strings.Replace(fmt.Sprintf("%d,%d,%d\n", order.value, price, rates.asOf(price%5, order.at-1).value), ",0\n", ",\n", 1)
}

// modelOfWaiting returns the output, and how many orders are late.
func modelOfWaiting(prices, rates, orders *side, batchRows int) (out string, late int) {
	watermark := math.MinInt
	for sides := []*side{prices, rates, orders}; watermark < math.MaxInt; {
		behind := slices.MinFunc(sides, func(a, b *side) int { return cmp.Compare(a.watermark(), b.watermark()) })
		batch := behind.unread[:min(batchRows, len(behind.unread))]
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
		if runJob(t, dir, wholeJob, "--out.path", "whole/"); readDataset(t, dir+"/whole") != whole {
			t.Errorf("seed %d: tables read whole give\n%.300s\nnot\n%.300s", seed, readDataset(t, dir+"/whole"), whole)
		}
		batchRows := []int{1, 7, 40, 150}[seed%4]
		want, late := modelOfWaiting(prices, rates, orders, batchRows)
		states := [][]string{{"--state", "memory"}, {"--state", "pebble"}, {"--memory", "12KiB", "--threads", "1"}}
		for n, state := range append(states, nil) {
			name := fmt.Sprint("run", n)
			flags := slices.Concat(a, b, c, state, []string{"--batch-rows", fmt.Sprint(batchRows), "--out.path", name + "/", "--rejects", name + ".late"})
			// With a checkpoint, a run fails for its late rows, and one with another backend goes on.
			for tolerated := 0; state == nil; tolerated, restarts = 2*tolerated+1, restarts+1 {
				resumed := []string{"--checkpoint", "state", "--commit-interval", []string{"1ns", "300us"}[min(40/batchRows/2, 1)], "--max-rejects", fmt.Sprint(tolerated)}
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
			if got, rejects := readDataset(t, filepath.Join(dir, name)), strings.Count(readFile(t, dir, name+".late"), "\n"); got != want || rejects != late {
				t.Errorf("seed %d, %q: %d late, not %d, or\n%.300s\nis not\n%.300s", seed, state, rejects, late, got, want)
			}
		}
	}
	if restarts < 16 {
		t.Errorf("there were only %d restarts", restarts)
	}
}

var idlingJob = addSpec("temporal/idle", `{version: 1, name: idle, from: s, into: out, select: [s.id, v.value], joins: [{left: v, as_of: s.at, on: v.k = s.k}], tables: {
  s: {file: {path: s/*.csv, follow: true}, time: {column: at, lateness: 0s}, columns: {id: int32, k: string, at: date}},
  v: {file: {path: v/*.csv, follow: true}, key: [k], time: {column: at, lateness: 0s}, columns: {value: int32, k: string, at: date}},
  out: {file: {path: out/, format: csv, header: false}}}}`)

func TestASilentTableHoldsRowsBackUntilItIsIdle(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, rows := range map[string]string{"s": "id,k,at\n1,a,2026-01-02\n2,a,2026-01-20\n3,a,2026-01-30\n", "v": "value,k,at\n7,a,2026-01-01\n8,a,2026-01-10\n"} {
		must(t, os.Mkdir(filepath.Join(dir, name), 0o777))
		writeFile(t, dir, name+"/1.csv", rows)
	}
	runUntil := func(want, stall string, flags ...string) {
		t.Helper()
		job := jobCommand(dir, idlingJob, append(flags, "--checkpoint", "state", "--commit-interval", "10ms", "--stats", "stats.json")...)
		must(t, job.Start())
		for deadline := time.Now().Add(time.Minute); readDataset(t, dir+"/out") != want && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
		}
		time.Sleep(time.Second) // in which no more may come
		must(t, job.Process.Signal(syscall.SIGTERM))
		must(t, job.Wait())
		if got, stats := readDataset(t, dir+"/out"), strings.Join(strings.Fields(readFile(t, dir, "stats.json")), " "); got != want || !strings.Contains(stats, stall) {
			t.Fatalf("the rows are %q, and the stats %s", got, stats)
		}
	}
	runUntil("1,7\n", `"rows_waiting": 2, "watermark": "2026-01-09T23:59:59", "watermark_held_by": "v"`)
	runUntil("1,7\n", `"watermark_held_by": "v"`, "--v.time.idle", "50ms", "--v.path", "unmounted/*.csv")
	runUntil("1,7\n2,8\n", `"rows_waiting": 1, "watermark": "2026-01-29T23:59:59", "watermark_held_by": "s"`, "--v.time.idle", "50ms")
	writeFile(t, dir, "v/2.csv", "value,k,at\n9,a,2026-01-15\n")
	writeFile(t, dir, "s/2.csv", "id,k,at\n4,a,2026-02-01\n")
	runUntil("1,7\n2,8\n3,9\n", `"late_versions": 1`, "--v.time.idle", "500ms")
}
