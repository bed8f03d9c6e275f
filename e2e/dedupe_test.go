package e2e

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

func init() {
	const rates = `
  rates:
    kafka: {brokers: "${BROKERS}", topic: "${PREFIX}rates"}
    time: {column: since, lateness: 0s}
    columns: {rate: int64, since: {type: timestamptz, format: epoch_ms}}`
	const join = ", {left: rates, as_of: events.at}"
	for name, parts := range map[string][5]string{
		"kafka":   {topic("out", ""), "", "", "", "events.at_second"},
		"dataset": {"file: {path: out/, format: json}", "", "", "", "events.at_second"},
		"waiting": {topic("out", ""), ", lateness: 3s", rates, join, "rates.rate"},
	} {
		addSpec("dedupes/"+name, fmt.Sprintf(`version: 1
name: once
tables:
  events:
    %s
    time: {column: at%s}
    columns: {id: int64, token: string, at_second: int64, at: {type: timestamptz, format: epoch_ms}}%s
  t: {%s}
from: events
joins: [{dedupe: [events.token], within: 20s}%s]
select: [events.id, %s as second]
into: t
`, topic("events", `, group: "${PREFIX}", session_timeout: "${SESSION:-6s}"`), parts[1], parts[2], parts[0], parts[3],
			parts[4]))
	}
	for name, sink := range map[string]string{
		"ever": topic("out", ""), "ever-postgres": `postgres: {url: "${URL:-}", table: deduped}`,
	} {
		addSpec("dedupes/"+name, `version: 1
name: once
tables:
  events:
    `+topic("events", `, group: "${PREFIX}", stop: end`)+`
    columns: {id: int64, token: string}
  t: {`+sink+`}
from: events
joins: [{dedupe: [events.token]}]
select: [events.id]
into: t
`)
	}
}

// repeater sends a second of events at a time, whose tokens repeat within and across partitions. It knows which of them
// a dedupe within each partition keeps.
type repeater struct {
	*market
	sent     int
	greatest [repeaterPartitions]int
	since    [repeaterPartitions]map[string]int
	// kept has the second of each event that is kept, by its id.
	kept map[int]int
	// padding lengthens every token.
	padding string
}

const repeaterPartitions = 4

func newRepeater(t *testing.T, seed uint64) *repeater {
	t.Helper()
	c := clusterAt(t, kafka(t).brokers, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	c.create(repeaterPartitions, "events", "out")
	c.create(1, "rates")
	r := &repeater{market: &market{cluster: c, random: rand.New(rand.NewPCG(seed, 0))}, kept: map[int]int{}}
	for partition := range r.since {
		r.since[partition] = map[string]int{}
	}
	r.second = 10
	for second := range r.second {
		r.sendRate(second)
	}
	return r
}

func (r *repeater) sendRate(second int) {
	r.send("rates", message("", fmt.Sprintf(`{"rate":%d,"since":%d}`, second, second*1000)))
}

func (r *repeater) tick() {
	const within = 20_000
	var events []*kgo.Record
	for range 100 {
		partition, token := r.sent%repeaterPartitions, fmt.Sprint(r.random.IntN(500), r.padding)
		at := r.second*1000 + r.random.IntN(3000) - 2000
		r.greatest[partition] = max(r.greatest[partition], at)
		if since, isKnown := r.since[partition][token]; !isKnown || r.greatest[partition]-since > within {
			r.since[partition][token], r.kept[r.sent] = at, at/1000
		}
		event := message("", fmt.Sprintf(`{"id":%d,"token":%q,"at_second":%d,"at":%d}`, r.sent, token, at/1000, at))
		event.Partition = int32(partition)
		events = append(events, event)
		r.sent++
	}
	r.send("events", events...)
	r.sendRate(r.second)
	r.second++
}

// expect fails unless the rows that land are those to be kept, each once. It waits for the events before an id.
func (r *repeater) expect(sink string, due int, copies ...*service) {
	r.t.Helper()
	eventually(r.t, "every first event lands", func() bool {
		if slices.ContainsFunc(copies, (*service).hasEnded) {
			r.t.Fatal("a copy has ended by itself")
		}
		missing := maps.Clone(r.kept)
		for line := range strings.Lines(r.landed(sink)) {
			var id, second int
			_, err := fmt.Sscanf(line, `{"id":%d,"second":%d}`, &id, &second)
			if want, isMissing := missing[id]; err != nil || !isMissing || second != want {
				r.t.Fatalf("%s is wrong, is a repeat, or came before", line)
			}
			delete(missing, id)
		}
		time.Sleep(250 * time.Millisecond)
		return len(missing) == 0 || slices.Min(slices.Collect(maps.Keys(missing))) >= due
	})
}

func (r *repeater) keyTopic() string { return r.prefix + "." + r.prefix + "events.dedupe" }

func TestKeysPassExactlyBetweenCopiesThatAreKilledPausedAndAdded(t *testing.T) {
	for seed, name := range []string{"kafka", "dataset", "waiting"} {
		t.Run(name, func(t *testing.T) {
			r, session, sink := newRepeater(t, uint64(seed)), 6*time.Second, "dataset" // a real broker's least
			if os.Getenv("LOOKUPGEN_KAFKA") == "" {
				session = 1500 * time.Millisecond
			}
			flags := []string{"--events.session_timeout", session.String()}
			if name != "dataset" {
				sink, flags = "kafka", append(flags, "--t.transaction_timeout", (2*session).String())
			}
			send := func(lasting time.Duration) {
				for end := time.Now().Add(lasting); time.Now().Before(end); time.Sleep(50 * time.Millisecond) {
					r.tick()
				}
			}
			copies := []*service{r.start("dedupes/"+name, flags...), r.start("dedupes/"+name, flags...)}
			for n, signal := range []syscall.Signal{
				syscall.SIGKILL, syscall.SIGSTOP, syscall.SIGTERM, syscall.SIGKILL,
			} {
				send(session + time.Duration(r.random.IntN(500))*time.Millisecond)
				at := n % len(copies)
				eventually(t, "the copy has started", func() bool { return copies[at].log() != "" })
				if signal == syscall.SIGSTOP { // for so long that it wakes with partitions that are another's
					must(t, copies[at].Process.Signal(signal))
					send(2 * session)
					must(t, copies[at].Process.Signal(syscall.SIGCONT))
					continue
				}
				if status := copies[at].end(signal); status != 0 && signal == syscall.SIGTERM {
					t.Fatal("SIGTERM fails a copy")
				}
				copies[at] = r.start("dedupes/"+name, flags...)
			}
			due := r.sent
			for range 8 {
				r.tick()
			}
			r.expect(sink, due, copies...)
			starts, err := kadm.NewClient(r.Client).ListStartOffsets(context.Background(), r.keyTopic())
			must(t, err)
			if start, _ := starts.Lookup(r.keyTopic(), 0); start.Offset <= 0 {
				t.Error("the topic of the keys keeps those that are forgotten")
			}
		})
	}
}

func TestAGroupKeepsLongKeysAndNoticesLostOnes(t *testing.T) {
	t.Parallel()
	r := newRepeater(t, 0)
	r.padding = strings.Repeat("x", 6000) // A run's keys of one partition then fill more than a message.
	run := func(status int, text string) {
		r.start("dedupes/dataset", "--events.stop", "end", "--commit-interval", "1m").expect(status, text)
	}
	for range 2 {
		for range 6 {
			r.tick()
		}
		run(0, "")
	}
	r.expect("dataset", r.sent)
	_, err := kadm.NewClient(r.Client).DeleteTopic(context.Background(), r.keyTopic())
	must(t, err)
	r.tick()
	run(1, "has lost records")
	run(1, "perhaps because another copy has moved on")
}

func TestAGroupThatEndsNeverForgets(t *testing.T) {
	t.Parallel()
	r := newRepeater(t, 0)
	for id, token := range []string{"a", "b", "a"} {
		r.send("events", message("", fmt.Sprintf(`{"id":%d,"token":%q}`, id, token)))
		r.start("dedupes/ever").expect(0, "")
	}
	hasIDs(t, "out", r.idsInTopic("out"), 0, 1)
	r.start("dedupes/ever", "--events.stop", "never").expect(2, "give it within")
	r.start("dedupes/kafka").expect(1, "another key or time")
}

func TestPositionsInATableNameTheKeysToo(t *testing.T) {
	t.Parallel()
	r := newRepeater(t, 0)
	for id, step := range [][2]string{{"a", "1"}, {"b", "1"}, {"a", "0"}} {
		r.send("events", message("", fmt.Sprintf(`{"id":%d,"token":%q}`, id, step[0])))
		r.start("dedupes/ever-postgres", "--t.url", server(t, "postgres").URL).
			expect(0, "rows_read=1 rows_written="+step[1])
	}
}

// The fixture has a group's position, and then the records of its one partition.
func TestAGroupsStoredKeysOpen(t *testing.T) {
	t.Parallel()
	r := newRepeater(t, 0)
	admin, fixture := kadm.NewClient(r.Client), filepath.Join("testdata", "dedupe-group-v1")
	_, err := admin.CreateTopic(context.Background(), repeaterPartitions, -1, nil, r.keyTopic())
	must(t, err)
	for _, name := range []string{"record-0", "record-1"} {
		record := &kgo.Record{Topic: r.keyTopic(), Value: []byte(readFile(t, fixture, name))}
		must(t, r.ProduceSync(context.Background(), record).FirstErr())
	}
	for id, token := range []string{"a", "b", "a", "b", "c"} {
		r.send("events", message("", fmt.Sprintf(`{"id":%d,"token":%q,"at_second":1,"at":1000}`, id, token)))
	}
	var offsets kadm.Offsets
	offsets.Add(kadm.Offset{
		Topic: r.prefix + "events", At: 2, LeaderEpoch: -1,
		Metadata: strings.TrimSpace(readFile(t, fixture, "metadata.txt")),
	})
	must(t, admin.CommitAllOffsets(context.Background(), r.prefix, offsets))
	r.start("dedupes/kafka", "--events.stop", "end").expect(0, "")
	if got := r.kcat("out", "%s"); got != `{"id":4,"second":1}` {
		t.Errorf("the rows are %s", got)
	}
}

var dedupedTrades = addSpec("dedupes/trades", `version: 1
name: priced
tables:
  trades:
    file: {path: trades.csv}
    time: {column: at, lateness: 100s}
    columns: {id: int64, ref: int64, stock: int32, at: {type: timestamp(0), format: epoch_s}}
  quotes:
    file: {path: quotes.csv}
    time: {column: at, lateness: 0s}
    key: [stock]
    columns: {stock: int32, at: {type: timestamp(0), format: epoch_s}, price: int64}
  t: {file: {path: out/, format: csv, header: false}}
from: trades
joins:
  - {dedupe: [trades.ref], within: 1h}
  - {inner: quotes, as_of: trades.at, on: quotes.stock = trades.stock, on_miss: reject}
select: [trades.id, quotes.price]
into: t
`)

// writeTrades writes trades of which some are late, repeat or have no quote, and returns the rows and the number of
// rejects that they should give. A stock's price is the time of its quote.
func writeTrades(t *testing.T, dir string) (rows string, rejects int) {
	t.Helper()
	const count, first, stocks, lateness, within = 200_000, 1000, 5, 100, 3600
	random := rand.New(rand.NewPCG(7, 0))
	var trades, quotes, want strings.Builder
	for at := 0; at < first+count/4; at += 10 {
		for stock := range stocks {
			fmt.Fprintf(&quotes, "%d,%d,%[2]d\n", stock, at)
		}
	}
	greatest, since := 0, map[int]int{}
	for id := range count {
		ref, stock, at := id/2+random.IntN(200), random.IntN(stocks+1), first+id/4-random.IntN(120)
		fmt.Fprintf(&trades, "%d,%d,%d,%d\n", id, ref, stock, at)
		greatest = max(greatest, at)
		switch kept, isKnown := since[ref]; {
		case isKnown && greatest-kept <= within:
		case greatest-at > lateness || stock == stocks:
			rejects++
		default:
			since[ref] = at
			fmt.Fprintf(&want, "%d,%d\n", id, at/10*10)
		}
	}
	writeFile(t, dir, "trades.csv", "id,ref,stock,at\n"+trades.String())
	writeFile(t, dir, "quotes.csv", "stock,at,price\n"+quotes.String())
	return want.String(), rejects
}

func TestRowsThatWaitAreDedupedInTheStreamsOrderThroughKills(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	want, rejects := writeTrades(t, dir)
	for n, more := range [][]string{{"--threads", "3"}, {"--state", "pebble", "--batch-rows", "2000"}} {
		name := fmt.Sprint("out", n)
		flags := append(more, "--t.path", name+"/", "--rejects", name+".rejects", "--max-rejects", "unlimited",
			"--checkpoint", name+".checkpoint", "--commit-interval", "10ms", "--quiet")
		for patience, hasEnded := 30*time.Millisecond, false; !hasEnded; patience += patience / 4 {
			job := jobCommand(dir, dedupedTrades, flags...)
			must(t, job.Start())
			killer := time.AfterFunc(patience, func() { _ = job.Process.Kill() })
			err := job.Wait()
			hasEnded = err == nil
			if killer.Stop() {
				must(t, err)
			}
		}
		files, _ := filepath.Glob(filepath.Join(dir, name, "*.csv"))
		var got strings.Builder
		for _, file := range files {
			got.WriteString(readFile(t, "", file))
		}
		if count := strings.Count(readFile(t, dir, name+".rejects"), "\n"); got.String() != want || count != rejects {
			t.Errorf("%s: %d bytes and %d rejects, and there should be %d and %d", more, got.Len(), count, len(want),
				rejects)
		}
	}
}
