package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// progressFlags are the two ways in which a service keeps its progress.
var progressFlags = map[string][]string{"group": nil, "checkpoint": {"--orders.group", "", "--checkpoint", "state"}}

var dedupingService = addSpec("clocks/dedupe", `{version: 1, name: once, from: orders, into: t, tables: {
  orders: {`+topic("orders", `, group: "${PREFIX}"`)+`, time: {column: at},
    columns: {id: int64, at: {type: timestamptz, format: epoch_ms}}},
  t: {`+topic("out", "")+`}}, joins: [{dedupe: [orders.id], within: 1h}], select: [orders.id]}`)

const (
	minute  = 60_000
	tenYear = 10 * 365 * 24 * 60 * minute
)

// exchange is the temporal join of the group tests, with a rate that never changes.
type exchange struct {
	*cluster
	flags []string
	now   int
}

func newExchange(t *testing.T, flags ...string) *exchange {
	t.Helper()
	e := &exchange{kafka(t), append([]string{"--rejects", "rejects"}, flags...), int(time.Now().UnixMilli())}
	e.create(1, "orders", "rates", "out")
	e.send("rates", rate(7, 0))
	return e
}

// run has a job read some more orders and write some rows, and stops it.
func (e *exchange) run(read, written int, flags ...string) *service {
	e.t.Helper()
	job := e.start("groups/kafka", append(flags, e.flags...)...)
	job.awaitReady(true)
	job.await("rows_read_total", float64(read))
	job.await("rows_written_total", float64(written))
	time.Sleep(300 * time.Millisecond) // for any that should not be
	job.expectToStopInTime(0, "")
	return job
}

// expect holds the output to some ids, and the rejects to their offsets and reasons.
func (e *exchange) expect(ids, rejects string) {
	e.t.Helper()
	written := strings.NewReplacer(`{"id":`, "", `,"rate":7}`, "").Replace(e.kcat("out", "%s "))
	if got := strings.Join(slices.Sorted(strings.FieldsSeq(written)), " "); got != ids {
		e.t.Errorf("the rows are %s, and should be %s", got, ids)
	}
	var rejected []string
	for _, found := range regexp.MustCompile(`@(\d+)".*?"reason":"(\w+)"`).FindAllStringSubmatch(
		readFile(e.t, e.dir, "rejects"), -1) {
		rejected = append(rejected, found[1]+":"+found[2])
	}
	if got := strings.Join(rejected, " "); got != rejects {
		e.t.Errorf("the rejects are %s, and should be %s", got, rejects)
	}
}

var idleRates, allIdle = []string{"--rates.time.idle", "100ms"},
	[]string{"--rates.time.idle", "100ms", "--orders.time.idle", "100ms"}

func TestAnEarlyRowIsRejectedOnceWhateverTheNextRunsCeiling(t *testing.T) {
	for name, flags := range progressFlags {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := newExchange(t, flags...)
			e.send("orders", order(0, e.now), order(1, e.now+90*minute), order(2, e.now+1), order(3, e.now+tenYear))
			e.run(4, 0, append(idleRates, "--orders.time.max_ahead", "1h")...)
			e.send("orders", order(4, e.now+2))
			e.run(1, 0, append(idleRates, "--orders.time.max_ahead", "never")...)
			e.send("orders", order(5, e.now+120*minute))
			e.run(1, 3, idleRates...)
			e.expect("0 2 4", "1:early 3:early")
		})
	}
}

func TestAnEarlyVersionIsKeptAndMovesNoWatermark(t *testing.T) {
	t.Parallel()
	e := newExchange(t)
	e.send("rates", rate(9, e.now+tenYear))
	e.send("orders", order(0, e.now), order(1, e.now+minute))
	job := e.start("groups/kafka")
	job.await("state_versions", 2)
	e.send("rates", rate(8, e.now-1), rate(6, e.now+1))
	job.await("rows_written_total", 1)
	if got := e.kcat("out", "%s"); got != `{"id":0,"rate":8}` {
		t.Errorf("the rows are %s", got)
	}
}

func TestProgressThatAWrongClockHasPoisonedIsRecovered(t *testing.T) {
	never := []string{"--orders.time.max_ahead", "never"}
	for name, flags := range progressFlags {
		// A checkpoint has the wrong row in its state, where it goes on waiting.
		rejects := map[string]string{"group": "2:late 3:late 1:early", "checkpoint": "2:late 3:late"}[name]
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := newExchange(t, flags...)
			e.send("orders", order(0, e.now), order(1, e.now+tenYear), order(2, e.now+1))
			e.run(3, 1, append(never, idleRates...)...)
			e.send("orders", order(3, e.now+2))
			e.run(1, 0, append(never, idleRates...)...)

			e.send("orders", order(4, e.now+3), order(5, e.now+4))
			if job := e.run(2, 0, idleRates...); !strings.Contains(job.log(), "the watermark is set back") {
				t.Error("it does not tell of the recovery")
			}
			e.send("orders", order(6, e.now+minute))
			e.run(1, 2, idleRates...)
			e.send("orders", order(7, e.now+2*minute))
			e.run(1, 1, idleRates...)
			e.expect("0 4 5 6", rejects)
		})
	}
}

func TestACheckpointWhoseVersionsAWrongClockHasEndedIsRefused(t *testing.T) {
	t.Parallel()
	e := newExchange(t, progressFlags["checkpoint"]...)
	e.send("rates", rate(9, e.now+tenYear), rate(9, e.now+2*tenYear))
	e.send("orders", order(0, e.now), order(1, e.now+2*tenYear))
	never := []string{"--orders.time.max_ahead", "never", "--rates.time.max_ahead", "never"}
	e.run(2, 1, never...)
	e.start("groups/kafka", e.flags...).expect(1, "set max_ahead to never")
	e.run(0, 0, never...)
}

// The fixture is of a group that is being recovered. Of its rows the first still waits, the second is ten years ahead
// and has been rejected, the third was late for that, and the fifth was early.
func TestAStoredRecoveryGoesOn(t *testing.T) {
	t.Parallel()
	c, _ := steeredCluster(t)
	e := &exchange{c, []string{"--rejects", "rejects"}, 0}
	e.create(1, "orders", "rates", "out")
	e.send("rates", rate(7, 0))
	const wrong = 4_000_000_000_000
	e.send("orders", order(0, 1000), order(1, wrong), order(2, 1500), order(3, 1600), order(4, wrong), order(5, -9000))
	e.commitOffset(e.prefix+"orders", 0, readFile(t, "testdata", "recovery-v1.txt"))
	e.drain("kafka", e.flags...).expect(0, "")
	e.expect("0 3", "5:late")
}

func TestRowsThatAQuietStreamLetsOutAreDoneWith(t *testing.T) {
	for name, flags := range map[string][]string{
		"group": nil, "checkpoint": progressFlags["checkpoint"],
		"spilled": append([]string{"--state", "pebble"}, progressFlags["checkpoint"]...),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := newExchange(t, append(flags, "--orders.time.lateness", "1h")...)
			e.send("orders", order(0, 90*minute), order(1, 80*minute))
			e.run(2, 0, idleRates...) // The stream has no idle.
			job := e.start("groups/kafka", append(allIdle, e.flags...)...)
			job.await("rows_written_total", 2)
			e.send("orders", order(2, 40*minute), order(3, 10*minute))
			job.await("rows_written_total", 3)
			job.expectToStopInTime(0, "")
			e.send("orders", order(4, 50*minute))
			e.run(1, 1, allIdle...)
			e.expect("0 1 2 4", "3:late")
		})
	}
}

func TestAQuietStreamsRowsMeetTheVersionsThatWereNotYetRead(t *testing.T) {
	t.Parallel()
	e := newExchange(t, append(allIdle, "--orders.time.lateness", "1h", "--batch-rows", "2")...)
	for n := 1; n <= 200; n++ {
		e.send("rates", rate(n, n*minute))
	}
	e.send("orders", order(0, 90*minute+1))
	e.run(1, 1)
	if got := e.kcat("out", "%s"); got != `{"id":0,"rate":90}` {
		t.Errorf("the rows are %s", got)
	}
}

func TestAWrongClockMakesADedupeForgetNothing(t *testing.T) {
	for name, flags := range progressFlags {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := newExchange(t, flags...)
			sent := 0
			send := func(id, at int) {
				e.send("orders", order(id, at))
				sent++
			}
			run := func(ids []int, flags ...string) {
				for _, id := range ids {
					send(id, e.now+id/9*tenYear)
				}
				job := e.start(dedupingService, append(flags, e.flags...)...)
				job.await("rows_read_total", float64(sent))
				sent = 0
				if job.end(syscall.SIGTERM) != 0 {
					t.Fatal("SIGTERM fails the job")
				}
			}
			run([]int{1, 9, 1, 9})
			run([]int{10, 2, 2}, "--orders.time.max_ahead", "never")
			run([]int{3, 3})
			send(4, e.now+50*minute)
			run([]int{3})
			run([]int{3, 4}, "--orders.time.max_ahead", "10m")
			got, want := e.kcat("out", "%s"), fmt.Sprintf(strings.Repeat(`{"id":%d}`, 7), 1, 9, 10, 2, 2, 3, 4)
			if got != want {
				t.Errorf("the rows are %s", got)
			}
		})
	}
}
