package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const largeColumns = `columns: {id: int64, name: string, kind: int32, low: int64, high: int64, day: date, ` +
	`tags: list<string>, text: string}`

// largeJoins has, for each kind of index, the rest of the table, the join, and DuckDB's query for what row s finds.
var largeJoins = map[string][3]string{
	"key":    {"key: [name], duplicates: last", "on: t.name = s.name", "t.name = s.name order by t.id desc limit 1"},
	"dense":  {"key: [id]", "on: t.id = s.n * 3", "t.id = s.n * 3"},
	"groups": {"where: kind <> 3", "on: t.name = s.name", "t.name = s.name and t.kind <> 3"},
	"ranges": {"description: all", "on: s.n * 40 between t.low and t.high", "s.n * 40 between t.low and t.high"},
	"ranked": {
		"description: all", "on: t.kind = s.n % 7, first_by: [t.low desc]",
		"t.kind = s.n % 7 order by t.low desc, t.id limit 1",
	},
	"versions": {
		"key: [kind], time: {column: day}", "as_of: s.day, on: t.kind = s.n % 7",
		"t.kind = s.n % 7 and t.day <= s.day order by t.day desc, t.id desc limit 1",
	},
	"log": {"key: [name]", "on: t.name = s.name", "t.name = s.name order by t.id desc limit 1"},
}

func init() {
	for name, join := range largeJoins {
		file := "{path: t.jsonl}"
		if name == "log" {
			file = "{path: log.jsonl, format: debezium}"
		}
		addSpec("large/"+name, fmt.Sprintf(`{version: 1, name: large, from: s, into: out, tables: {
  s: {file: {path: s.csv}, columns: {n: int64, name: string, day: date}}, out: {file: {path: "%s.parquet"}},
  t: {file: %s, %s, %s}}, joins: [{inner: t, %s}], select: [s.n, t.id, t.tags, t.text]}`,
			name, file, join[0], largeColumns, join[1]))
	}
}

// anonymousPeak runs a job, and returns the most MiB that it has held beside the pages of mapped files.
func anonymousPeak(t *testing.T, job *exec.Cmd) (peak int) {
	t.Helper()
	job.Stderr, job.Env = t.Output(), append(job.Env, "GOMAXPROCS=2")
	must(t, job.Start())
	ended := make(chan error)
	go func() { ended <- job.Wait() }()
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", job.Process.Pid)) // It may just have ended.
		_, line, _ := strings.Cut(string(status), "RssAnon:")
		var kibibytes int
		_, _ = fmt.Sscan(line, &kibibytes) // An ended process has none.
		peak = max(peak, kibibytes>>10)
		select {
		case err := <-ended:
			must(t, err)
			return peak
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// The table takes 200 MB, which is more than twelve times --memory. The budget has room for the runtime and the output.
func TestATableThatOutgrowsMemoryGivesTheSameRowsFromDisk(t *testing.T) {
	t.Parallel()
	needDuck(t)
	const rows, names = 500_000, 400_000
	dir, scratch := t.TempDir(), t.TempDir()
	random := rand.New(rand.NewPCG(1, 2))
	day := func() string {
		return fmt.Sprintf("%d-%02d-%02d", 1500+random.IntN(900), 1+random.IntN(12), 1+random.IntN(28))
	}
	var changes []string
	writeLines(t, filepath.Join(dir, "t.jsonl"), "", rows, func(n int) string {
		low := random.IntN(20 * rows)
		row := fmt.Sprintf(`{"id":%d,"name":"name %d","kind":%d,"low":%d,"high":%d,"day":%q,`+
			`"tags":["%x"],"text":"%0350[1]d"}`,
			n, random.IntN(names), n%5, low, low+random.IntN(40), day(), n)
		changes = append(changes, `{"op":"c","after":`+row+"}")
		return row
	})
	writeLines(t, filepath.Join(dir, "log.jsonl"), "", rows, func(n int) string { return changes[n] })
	writeLines(t, filepath.Join(dir, "s.csv"), "n,name,day", 60, func(n int) string {
		return fmt.Sprintf("%d,name %d,%s", n*4001, random.IntN(names), day())
	})
	duck(t, dir, "copy (from read_json('t.jsonl')) to 't.parquet'")
	for name, join := range largeJoins {
		command := withEnv(jobCommand(dir, "large/"+name, "--memory", "16MiB"), "TMPDIR="+scratch)
		if peak := anonymousPeak(t, command); peak > 100 {
			t.Errorf("%s takes %d MiB", name, peak)
		}
		got, want := fmt.Sprintf("from '%s.parquet'", name),
			"select s.n, t.id, t.tags, t.text from 's.csv' s, lateral (from 't.parquet' t where "+join[2]+") t"
		counts := duck(t, dir, fmt.Sprintf(
			"select (select count(*) > 20 from (%s)), "+
				"count(*) from ((%[1]s except all %s) union all (%[2]s except all %[1]s))",
			got, want))
		if !strings.Contains(counts, "true") || !strings.HasSuffix(strings.TrimSpace(counts), "0") {
			t.Errorf("%s: whether it has rows, and how many differ: %s", name, counts)
		}
	}
	if peak := anonymousPeak(t, withEnv(jobCommand(dir, "large/key"), "GOMEMLIMIT=128MiB")); peak > 128 {
		t.Errorf("on a machine that is smaller than --memory it takes %d MiB", peak)
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("it leaves %v", left)
	}

	// A limit on the size of files stands in for a full disk.
	full := exec.Command("sh", "-c", `ulimit -f 4096; exec "$0" large/key --memory 16MiB`, jobPath(t, "large/key"))
	full.Dir = dir
	if printed, _ := full.CombinedOutput(); !strings.Contains(string(printed), "table t: it is larger than --memory") {
		t.Errorf("on a full disk it prints %s", printed)
	}
}
