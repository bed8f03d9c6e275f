package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

var (
	partitionedLogJob = addSpec("snapshots/log",
		`{version: 1, name: l, from: s, into: t, select: [v.tier],
  joins: [{left: v, as_of: s.at, on: v.id = s.id}], tables: {
  s: {file: {path: s.csv}, columns: {id: int32, at: timestamptz}}, t: {file: {path: "-", format: csv, header: false}},
  v: {`+topic("tiers", ", format: debezium, stop: end")+`, key: [id], time: {column: since},
    columns: {id: int32 not null, tier: string, since: {type: timestamptz, meta: change_time}}}}}`)

	// The join between the two makes the batch leave in many parts.
	twiceJoinedJob = addSpec("snapshots/refresh",
		`{version: 1, name: l, from: s, into: t, where: a.score <> b.score, select: [s.k],
  joins: [{left: scores, as: a, on: a.k = s.k}, {inner: many, on: many.k = s.k},
  {left: scores, as: b, on: b.k = many.k}], tables: {
  s: {file: {path: s.csv}, columns: {k: int32}}, many: {file: {path: s.csv}, columns: {k: int32}},
  t: {file: {path: out.csv, header: false}},
  scores: {file: {path: scores.csv}, refresh: 1ms, key: [k], columns: {k: int32, score: int32}}}}`)
)

func TestEachPartitionOfALogHasItsOwnSnapshot(t *testing.T) {
	t.Parallel()
	c := clusterAt(t, server(t, "kafka").URL, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	c.create(2, "tiers")
	for partition := range int32(2) {
		for _, change := range []struct{ op, tier string }{{"r", "old"}, {"u", "new"}} {
			record := message("", fmt.Sprintf(`{"op":%q,"after":{"id":%d,"tier":%q},"source":{"ts_ms":1767225600000}}`,
				change.op, partition, change.tier))
			record.Partition = partition
			c.send("tiers", record)
		}
	}
	writeFile(t, c.dir, "s.csv", "id,at\n0,2020-01-01\n1,2020-01-01\n0,2026-02-01\n1,2026-02-01\n")
	expectOutput(t, withEnv(jobCommand(c.dir, partitionedLogJob), "BROKERS="+c.brokers, "PREFIX="+c.prefix), modest,
		"old\nold\nnew\nnew\n")
}

func TestARowSeesOneSnapshotOfATableThatIsJoinedTwice(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "s.csv", "k\n"+strings.Repeat("0\n", 4000))
	writeFile(t, dir, "scores.csv", "k,score\n0,0\n")
	job, ended := jobCommand(dir, twiceJoinedJob), make(chan error)
	go func() { ended <- job.Run() }()
	for score := 1; ; score++ {
		writeFile(t, dir, "next.csv", fmt.Sprintf("k,score\n0,%d\n", score))
		must(t, os.Rename(filepath.Join(dir, "next.csv"), filepath.Join(dir, "scores.csv")))
		select {
		case <-time.After(2 * time.Millisecond):
		case err := <-ended:
			must(t, err)
			if readFile(t, dir, "out.csv") != "" {
				t.Error("some rows have the scores of two snapshots")
			}
			return
		}
	}
}
