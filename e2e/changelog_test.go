package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// changeLogSpec joins one log five ways: waited for and read whole, by the time of the change and by the rows' own, and
// as its latest state.
func changeLogSpec(store string) string {
	return `{version: 1, name: log, from: asks, into: out,
  select: [asks.id, asks.at, a.bio, b.bio as b, c.bio as c, d.bio as d, latest.bio as latest], joins: [
  {left: a, as_of: asks.at, on: a.id = asks.id}, {left: b, as_of: asks.at, on: b.id = asks.id},
  {left: c, as_of: asks.at, on: c.id = asks.id}, {left: d, as_of: asks.at, on: d.id = asks.id},
  {left: latest, on: latest.id = asks.id}], tables: {
  asks: {file: {path: asks.csv}, time: {column: at, lateness: 0s},
    columns: {id: int32, at: &millis {type: timestamptz, format: epoch_ms}}},
  latest: &log {` + store +
		`, key: [id], columns: {id: int32 not null, bio: string not null, updated: *millis,
  changed: {type: timestamptz, meta: change_time}}},
  a: {<<: *log, time: {column: changed, lateness: 0s}}, b: {<<: *log, time: {column: changed}},
  c: {<<: *log, time: {column: updated, lateness: 0s}}, d: {<<: *log, time: {column: updated}},
  out: {file: {path: out/, format: csv, header: false}}}}`
}

var (
	fileLogJob = addSpec("changelog/file",
		changeLogSpec("file: {path: log.json, format: debezium, source_table: shop.users}"))
	topicLogJob = addSpec("changelog/topic",
		changeLogSpec(topic("log", ", format: debezium, stop: end, source_table: shop.users")))
)

const loggedKeys = 6

type loggedRow struct {
	bio     string
	updated int
}

// loggedTable is a table of PostgreSQL, with the default replica identity, and a connector whose clock is ahead of the
// changes that it sends.
type loggedTable struct {
	random   *rand.Rand
	now      int
	rows     map[int]loggedRow
	messages []*kgo.Record
}

const connectorLag = 250

func (l *loggedTable) send(id int, schema, op, snapshot string, changed int, image string) {
	side := "after"
	if op == "d" {
		side = "before"
	}
	record := message("",
		fmt.Sprintf(`{"op":%q,%q:%s,"ts_ms":%d,"source":{"connector":"postgresql","db":"main","schema":%q,`+
			`"table":"users","snapshot":%q,"ts_ms":%d}}`,
			op, side, image, l.now+connectorLag, schema, snapshot, changed))
	record.Partition = int32(id % 3)
	l.messages = append(l.messages, record)
}

func imageOf(id int, row loggedRow) string {
	return fmt.Sprintf(`{"id":%d,"bio":%q,"updated":%d}`, id, row.bio, row.updated)
}

// snapshot changes some rows while the connector is down, and then sends the whole table.
func (l *loggedTable) snapshot() {
	l.now += 1000
	for range 3 {
		delete(l.rows, l.random.IntN(loggedKeys))
	}
	l.rows[l.random.IntN(loggedKeys)] = loggedRow{fmt.Sprint("unseen", l.now), l.now}
	for n, id := range slices.Sorted(maps.Keys(l.rows)) {
		mark := "true"
		if n == len(l.rows)-1 {
			mark = "last"
		} else if n == 0 {
			mark = "first"
		}
		l.send(id, "shop", "r", mark, l.now, imageOf(id, l.rows[id]))
	}
}

func (l *loggedTable) step() {
	l.now += 100
	id, draw := l.random.IntN(loggedKeys), l.random.IntN(20)
	row, exists := l.rows[id]
	switch {
	case draw == 0:
		l.snapshot()
	case draw < 3:
		l.send(id, "archive", "c", "false", l.now, imageOf(id, loggedRow{"of another table", l.now}))
	case draw < 8 && exists:
		l.send(id, "shop", "r", "incremental", l.now+connectorLag, imageOf(id, row))
	case draw < 11 && exists:
		delete(l.rows, id)
		l.send(id, "shop", "d", "false", l.now, imageOf(id, loggedRow{}))
	case draw < 15 && exists:
		l.rows[id] = loggedRow{row.bio, l.now}
		l.send(id, "shop", "u", "false", l.now, imageOf(id, loggedRow{"__debezium_unavailable_value", l.now}))
	default:
		l.rows[id] = loggedRow{fmt.Sprint("bio", l.now), l.now}
		l.send(id, "shop", "u", "false", l.now, imageOf(id, l.rows[id]))
	}
}

// randomChangeLog returns a log, a stream that asks for every key after each change, and what the table held then and
// at the end. A few of the stream's lines are malformed.
func randomChangeLog(seed uint64) (messages []*kgo.Record, asks string, want []string) {
	l := &loggedTable{random: rand.New(rand.NewPCG(seed, 8)), rows: map[int]loggedRow{}}
	l.snapshot()
	asks = "id,at\n"
	var ids []int
	for range 120 {
		l.step()
		for id := range loggedKeys {
			asks += fmt.Sprintf("%d,%d\n", id, l.now+50)
			ids, want = append(ids, id), append(want, strings.Repeat(l.rows[id].bio+",", 4))
		}
		if l.random.IntN(10) == 0 {
			asks += "malformed,\n"
		}
	}
	for n, id := range ids {
		want[n] += l.rows[id].bio
	}
	return l.messages, asks, want
}

func expectBios(t *testing.T, dir, about string, want []string) {
	t.Helper()
	got := strings.Fields(readDataset(t, dir))
	if len(got) != len(want) {
		t.Fatalf("%s: there are %d rows, not %d", about, len(got), len(want))
	}
	for n, line := range got {
		if bios := strings.SplitN(line, ",", 3)[2]; bios != want[n] {
			t.Fatalf("%s: a row is %s, and the table had %s", about, line, want[n])
		}
	}
}

func TestAChangeLogReplaysAsItsTableWas(t *testing.T) {
	t.Parallel()
	for seed := range uint64(8) {
		messages, asks, want := randomChangeLog(seed)
		dir, log := t.TempDir(), ""
		for _, m := range messages {
			log += string(m.Value) + "\n"
		}
		writeFile(t, dir, "log.json", log)
		writeFile(t, dir, "asks.csv", asks)
		for n, flags := range [][]string{
			{}, {"--batch-rows", "1"}, {"--batch-rows", "7", "--state", "pebble"},
			{"--batch-rows", "11", "--checkpoint", "state", "--commit-interval", "300us"},
		} {
			name := fmt.Sprint("run", n)
			flags = append(flags, "--out.path", name+"/", "--rejects", name+".json")
			for restart := 0; restart < 6 && slices.Contains(flags, "--checkpoint"); restart++ {
				tryJob(t, dir, fileLogJob, append(flags, "--max-rejects", "2")...)
			}
			runJob(t, dir, fileLogJob, flags...)
			expectBios(t, filepath.Join(dir, name), fmt.Sprint("seed ", seed, flags), want)
		}
	}
}

func TestAChangeLogInPartitionsReplaysAsItsTableWas(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		messages, asks, want := randomChangeLog(seed)
		c := clusterAt(t, server(t, "kafka").URL, kgo.RecordPartitioner(kgo.ManualPartitioner()))
		c.create(3, "log")
		c.send("log", messages...)
		writeFile(t, c.dir, "asks.csv", asks)
		job := withEnv(jobCommand(c.dir, topicLogJob, "--rejects", "rejects.json"), "BROKERS="+c.brokers,
			"PREFIX="+c.prefix)
		if printed, err := job.CombinedOutput(); err != nil {
			t.Fatalf("seed %d: %v: %s", seed, err, printed)
		}
		expectBios(t, filepath.Join(c.dir, "out"), fmt.Sprint("seed ", seed), want)
	}
}
