package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const parkedBuyers = `
  buyers: {redis: {url: "${URL:-}", key_template: "buyer:{id}"}, columns: {id: string not null, name: string}}`

// parkingSpec has an order pass a dedupe and a join before it may be parked.
func parkingSpec(stream, sink, retry string) string {
	return `version: 1
name: named
tables:
  orders:
    ` + stream + `
    time: {column: at}
    columns: {id: int64 not null, buyer: string, at: {type: timestamptz, format: epoch_ms}}
  shops: {file: {path: shops.csv}, columns: {parity: int64, shop: string}}` + parkedBuyers + `
  out: {` + sink + `}
from: orders
joins:
  - {dedupe: [orders.id], within: 1h}
  - {left: shops, on: shops.parity = orders.id % 2}
  - {left: buyers, on: buyers.id = orders.buyer` + retry + `}
select: [orders.id, shops.shop, buyers.name]
into: out
`
}

const (
	parks       = ", retry_miss: {times: 10000, every: 200ms, ordered: false}"
	followedIn  = `file: {path: "in-*.jsonl", follow: true}`
	parkedShops = "parity,shop\n0,even\n1,odd\n"
)

var (
	parkingInGroup = addSpec("parking/group",
		parkingSpec(topic("orders", `, group: "${PREFIX}"`), topic("out", ""), parks))
	parkingInFiles = addSpec("parking/files", parkingSpec(followedIn, "file: {path: out/, format: json}", parks))
	notParking     = addSpec("parking/none", parkingSpec(followedIn, "file: {path: out/, format: json}", ""))

	parkingLines = addSpec("parking/lines", `version: 1
name: lines
tables:
  orders: {file: {path: orders.jsonl}, columns: {id: int64 not null, buyer: string, friends: list<string>}}
  shops: {file: {path: shops.csv}, columns: {parity: int64, shop: string}}`+parkedBuyers+`
  out: {file: {path: "-", format: json}}
from: orders
joins:
  - {left: buyers, on: buyers.id = orders.buyer, on_miss: reject, retry_miss: {times: 2, every: 10ms, ordered: false}}
  - collect: circle
    joins:
      - {unnest: orders.friends, as: friend}
      - {left: shops, on: shops.parity = orders.id % 2}
      - {left: buyers, as: known, on: known.id = friend, retry_miss: {times: 30, every: 100ms, ordered: false}}
    select: [list(known.name) as names, min(shops.shop) as shop]
select: [orders.id, buyers.name, circle.*]
into: out
rejects: {path: rejects.json}
`)
)

// shoppers is orders of which every fifth has a buyer who is known only later.
type shoppers struct {
	*cluster
	ordered int
	url     string
}

func newShoppers(t *testing.T) *shoppers {
	t.Helper()
	s := &shoppers{cluster: kafka(t), url: server(t, "redis").URL}
	writeFile(t, s.dir, "shops.csv", parkedShops)
	s.name("known")
	return s
}

func (s *shoppers) name(buyer string) {
	must(s.t, server(s.t, "redis").Exec(fmt.Sprintf("hset\tbuyer:%s%s\tname\t%[2]s", s.prefix, buyer)))
}

func buyerOf(id int) string { return [...]string{"late", "known", "known", "known", "known"}[id%5] }

// order returns more orders, each of them twice.
func (s *shoppers) order(count int) (orders []*kgo.Record) {
	for range count {
		line := fmt.Sprintf(`{"id":%d,"buyer":"%s%s","at":1}`, s.ordered, s.prefix, buyerOf(s.ordered))
		orders = append(orders, message(fmt.Sprint(s.ordered), line), message(fmt.Sprint(s.ordered), line))
		s.ordered++
	}
	return orders
}

// awaitRows waits until an output has exactly the orders so far, or those of the known buyer, each once.
func (s *shoppers) awaitRows(landed func() string, hasLate bool) {
	s.t.Helper()
	var want []string
	for id := range s.ordered {
		if hasLate || buyerOf(id) == "known" {
			want = append(want, fmt.Sprintf(`{"id":%d,"shop":%q,"name":%q}`, id, [...]string{"even", "odd"}[id%2],
				buyerOf(id)))
		}
	}
	eventually(s.t, "the rows land", func() bool {
		time.Sleep(200 * time.Millisecond)
		return len(strings.Fields(landed())) >= len(want)
	})
	if got := slices.Sorted(strings.FieldsSeq(landed())); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		s.t.Fatalf("there are %d rows, which are not the %d that there should be: %.300s", len(got), len(want), got)
	}
}

func (s *shoppers) inDataset() string { return (&market{cluster: s.cluster}).landed("dataset") }

func TestParkedRowsSurviveCrashesInACheckpoint(t *testing.T) {
	t.Parallel()
	s := newShoppers(t)
	flags := []string{"--checkpoint", "state", "--buyers.url", s.url}
	for round := range 4 {
		var lines strings.Builder
		for _, order := range s.order(5000) {
			lines.WriteString(string(order.Value) + "\n")
		}
		writeFile(t, s.dir, "next", lines.String())
		must(t, os.Rename(filepath.Join(s.dir, "next"), filepath.Join(s.dir, fmt.Sprintf("in-%d.jsonl", round))))
		job := s.start(parkingInFiles, flags...)
		job.await("rows_parked", float64(s.ordered/5))
		time.Sleep(time.Duration(round) * 150 * time.Millisecond)
		job.end(syscall.SIGKILL)
	}
	job := s.start(parkingInFiles, flags...)
	job.awaitReady(true) // The rows may all have landed, and a job that is only starting dies of SIGTERM.
	s.awaitRows(s.inDataset, false)
	job.expectToStopInTime(0, "")
	s.start(notParking, flags...).expect(1, "it holds parked rows")

	job = s.start(parkingInFiles, "--buyers.url", s.url, "--out.path", "other/")
	job.await("rows_parked", float64(s.ordered/5))
	job.expectToStopInTime(1, "4,000 rows still parked")

	s.name("late")
	job = s.start(parkingInFiles, flags...)
	s.awaitRows(s.inDataset, true)
	job.expectToStopInTime(0, "")
	if left, _ := filepath.Glob(filepath.Join(s.dir, "state", "parked-*")); left != nil {
		t.Errorf("the checkpoint still has %s", left)
	}
	job = s.start(notParking, flags...)
	job.awaitReady(true)
}

func TestParkedRowsPassToAPartitionsNextOwner(t *testing.T) {
	t.Parallel()
	s := newShoppers(t)
	s.create(3, "orders", "out")
	flags := []string{"--buyers.url", s.url, "--out.transaction_timeout", "3s"}
	if os.Getenv("LOOKUPGEN_KAFKA") == "" {
		flags = append(flags, "--orders.session_timeout", "1500ms")
	}
	landed := func() string { return s.kcat("out", `%s\n`) }
	copies := []*service{s.start(parkingInGroup, flags...), s.start(parkingInGroup, flags...)}
	for round, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGKILL} {
		s.send("orders", s.order(1000)...)
		s.awaitRows(landed, false)
		s.send("orders", s.order(1000)...)
		copies[round%2].end(signal)
		copies[round%2] = s.start(parkingInGroup, flags...)
	}
	s.awaitRows(landed, false)
	s.name("late")
	s.awaitRows(landed, true)
	eventually(t, "the topic of parked rows is emptied", func() bool {
		return s.kcat("."+s.prefix+"orders.parked", "%o") == ""
	})
}

func TestARowIsParkedWholeAndCountedOnce(t *testing.T) {
	t.Parallel()
	s := newShoppers(t)
	writeFile(t, s.dir, "orders.jsonl", strings.ReplaceAll(`{"id":1,"buyer":"@known","friends":["@known","@late"]}
{"id":2,"buyer":"@never"}
{"id":3,"buyer":"@known","friends":["@never"]}
{"id":4,"buyer":"@known","friends":["@known"]}
`, "@", s.prefix))
	job := jobCommand(s.dir, parkingLines, "--buyers.url", s.url, "--stats", "stats.json",
		"--checkpoint", "state", "--commit-interval", "20ms")
	printed, err := job.StdoutPipe()
	must(t, err)
	must(t, job.Start())
	var rows []string
	for decoder := json.NewDecoder(printed); decoder.More(); {
		var row json.RawMessage
		must(t, decoder.Decode(&row))
		rows = append(rows, string(row))
		s.name("late")
	}
	must(t, job.Wait())
	want := []string{
		`{"id":4,"name":"known","names":["known"],"shop":"even"}`,
		`{"id":1,"name":"known","names":["known","late"],"shop":"odd"}`,
		`{"id":3,"name":"known","names":[null],"shop":"odd"}`,
	}
	if rejects := readFile(t, s.dir, "rejects.json"); !slices.Equal(rows, want) ||
		!strings.Contains(rejects, `orders.jsonl:2"`) || !strings.Contains(rejects, `"row":"{\"id\":2,`) {
		t.Errorf("the rows are %s, and the rejects %s", rows, rejects)
	}
	for join, want := range map[string][2]int64{"buyers": {3, 1}, "shops": {4, 0}, "known": {3, 1}} {
		if got := readStats(t, s.dir)[join]; [2]int64{int64(got.Hits), int64(got.Misses)} != want {
			t.Errorf("%s has the counts %+v", join, got)
		}
	}
}

// Each fixture has the orders 0 and 5, whose buyer is fixed-late, parked.
func TestStoredParkedRowsOpenAndNewerOnesAreRefused(t *testing.T) {
	t.Parallel()
	const want = `{"id":0,"shop":"even","name":"late"} {"id":5,"shop":"odd","name":"late"}`
	s := newShoppers(t)
	s.prefix = "fixed-"
	s.name("late")
	must(t, os.CopyFS(filepath.Join(s.dir, "state"), os.DirFS("testdata/parked-v1")))
	job := s.start(parkingInFiles, "--checkpoint", "state", "--buyers.url", s.url, "--out.path", "-")
	job.await("rows_written_total", 2)
	if rows := strings.Join(strings.Fields(job.log()), " "); !strings.Contains(rows, want) {
		t.Errorf("it prints %s", rows)
	}

	for version, refusal := range map[string]string{"1": "", "9": "its parked rows have format version 9"} {
		c, _ := steeredCluster(t)
		c.prefix, c.dir = "fixed-", s.dir
		c.create(1, "orders", "out", ".fixed-orders.parked")
		c.send("orders", s.order(3)...)
		c.send(".fixed-orders.parked", message("", readFile(t, "testdata/parked-group-v1", "record-0")))
		metadata := readFile(t, "testdata/parked-group-v1", "metadata.txt")
		metadata = strings.Replace(metadata, `"parked":{"version":1`, `"parked":{"version":`+version, 1)
		c.commitOffset("fixed-orders", 6, metadata)
		job := c.start(parkingInGroup, "--buyers.url", s.url, "--orders.stop", "end")
		if refusal != "" {
			job.expect(1, refusal)
			continue
		}
		job.expect(0, "")
		if got := strings.TrimSpace(c.kcat("out", "%s ")); got != want {
			t.Errorf("the rows are %s", got)
		}
	}
}
