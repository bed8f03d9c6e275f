package e2e

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

var (
	taggingJob = addSpec("params/stamps", `{version: 1, name: stamps, params: {tag: string}, from: s, into: out,
  select: [id, $tag, epoch_us(now()) as now], tables: {
  s: {file: {path: "in/*.csv"}, columns: {id: int64}}, out: {file: {path: out/, format: csv, header: false}}}}`)
	taggingService = addSpec("params/follows", `{version: 1, name: follows, params: {tag: string}, from: s, into: out,
  select: [id, $tag, epoch_us(now()) as now], tables: {
  s: {file: {path: "in/*.csv", follow: true}, columns: {id: int64}},
  out: {file: {path: out/, format: csv, header: false}}}}`)
	taggingWaiter = addSpec("params/waits", `{version: 1, name: waits, params: {tag: string}, from: p, into: out,
  select: [p.id, $tag], joins: [{left: r, as_of: p.at, on: r.c = p.c}], tables: {
  p: {file: {path: p.csv, follow: true}, time: {column: at, lateness: 10m},
    columns: {id: int64, c: string, at: timestamp}},
  r: {file: {path: r.csv}, key: [c], time: {column: since, lateness: 0s}, columns: {c: string, since: timestamp}},
  out: {file: {path: out/, format: csv, header: false}}}}`)
	taggingGroup = addSpec("params/group", `{version: 1, name: group, params: {tag: string}, from: p, into: out,
  select: [p.id, $tag], joins: [{left: r, as_of: p.at, on: r.c = p.c}], tables: {
  p: {`+topic("in", `, group: "${PREFIX}"`)+`, time: {column: at, lateness: 10m},
    columns: {id: int64, c: string, at: timestamp}},
  r: {file: {path: r.csv}, key: [c], time: {column: since, lateness: 0s}, columns: {c: string, since: timestamp}},
  out: {`+topic("out", "")+`}}}`)
	deletingWaiter = addSpec("params/deletes", `{version: 1, name: deletes, from: p, into: out,
  params: {tag: string, gone: {type: int32, default: 0}, step: {type: int32, default: 0}},
  select: [p.id, r.v, $tag], joins: [{left: r, as_of: p.at, on: r.k + $step = p.k}], tables: {
  p: {file: {path: "in/*.csv", follow: true}, time: {column: at, lateness: 0s},
    columns: {id: int64, k: int32, at: timestamp}},
  r: {file: {path: r.csv}, delete_when: v = $gone, time: {column: since, lateness: 0s},
    columns: {k: int32, v: int32, since: timestamp}},
  out: {file: {path: out/, format: csv, header: false}}}}`)
	expiringJob = addSpec("params/expires", `{version: 1, name: expires, from: s, into: out,
  joins: [{semi: offers, on: offers.id = s.id}], select: [s.id], tables: {
  s: {`+topic("in", ", stop: end")+`, columns: {id: int64}},
  offers: {file: {path: offers.csv}, where: until > now(), columns: {id: int64, until: timestamptz}},
  out: {file: {path: "-", format: csv}}}}`)
)

// countStamps counts the rows that have each tag and time.
func countStamps(t *testing.T, dir string) map[string]int {
	t.Helper()
	counts := map[string]int{}
	for line := range strings.Lines(readOutput(t, dir, "out/")) {
		_, stamp, _ := strings.Cut(strings.TrimSpace(line), ",")
		counts[stamp]++
	}
	return counts
}

func arriveIn(t *testing.T, dir, name, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Join(dir, "in"), 0o777))
	writeFile(t, dir, "next", content)
	must(t, os.Rename(filepath.Join(dir, "next"), filepath.Join(dir, "in", name)))
}

func withTag(tag string, more ...string) []string {
	return append([]string{"--checkpoint", "state", "--commit-interval", "1ms", "--param", "tag=" + tag}, more...)
}

func TestAnUnfinishedRunKeepsItsParametersAndItsTime(t *testing.T) {
	t.Parallel()
	const rows = 1_000_000
	dir := t.TempDir()
	arriveIn(t, dir, "1.csv", "id\n"+strings.Repeat("1234567\n", rows))
	arriveIn(t, dir, "2.csv", "id\nno number\n2\n")
	expectExit(t, 1, "no number", dir, taggingJob, withTag("a", "--threads", "1")...)
	first := countStamps(t, dir)
	if len(first) != 1 {
		t.Fatalf("the run that failed has committed %v", first)
	}
	expectExit(t, 2, `unfinished run that had the parameter "tag" as "a"`, dir, taggingJob, withTag("b")...)
	expectExit(t, 2, "unfinished run that had --now as", dir, taggingJob, withTag("a", "--now", "2026-04-03")...)
	runJob(t, dir, taggingJob, withTag("a", "--rejects", "rejects")...)
	stamp := slices.Collect(maps.Keys(first))[0]
	if got := countStamps(t, dir); !maps.Equal(got, map[string]int{stamp: rows + 1}) {
		t.Errorf("after %v, the finished run has %v", first, got)
	}
	arriveIn(t, dir, "3.csv", "id\n3\n")
	runJob(t, dir, taggingJob, withTag("b", "--now", "1970-01-01 00:00:01")...)
	if got := countStamps(t, dir); !maps.Equal(got, map[string]int{stamp: rows + 1, "b,1000000": 1}) {
		t.Errorf("the next run leaves %v", got)
	}
}

func startTagging(t *testing.T, dir, name string, flags ...string) *exec.Cmd {
	t.Helper()
	job := jobCommand(dir, name, flags...)
	must(t, job.Start())
	t.Cleanup(func() { _ = job.Process.Kill() })
	return job
}

func TestAServiceHasATimeForEachBatchAndMayChangeItsParametersOnceStopped(t *testing.T) {
	t.Parallel()
	dir, files := t.TempDir(), 0
	serve := func(tag string, stop syscall.Signal) {
		job := startTagging(t, dir, taggingService, withTag(tag)...)
		for range 2 {
			files++
			arrived := time.Now().UnixMicro()
			arriveIn(t, dir, fmt.Sprint(files, ".csv"), "id\n1\n")
			eventually(t, "the row has a time of its own", func() bool { return len(countStamps(t, dir)) == files })
			if last := slices.Max(slices.Collect(maps.Keys(countStamps(t, dir)))); last < fmt.Sprint(tag,
				",", arrived) {
				t.Errorf("a row that came at %d has %s", arrived, last)
			}
		}
		must(t, job.Process.Signal(stop))
		if err := job.Wait(); err != nil && stop == syscall.SIGTERM {
			t.Fatal(err)
		}
	}
	serve("a", syscall.SIGTERM)
	serve("b", syscall.SIGKILL)
	expectExit(t, 2, "unfinished run", dir, taggingService, withTag("c")...)
}

const oneVersion = "c,since\na,2026-01-01 08:00\n"

func TestWaitingRowsKeepTheirParameters(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "p.csv", "id,c,at\n1,a,2026-01-01 09:00\n2,a,2026-01-01 09:30\n")
	writeFile(t, dir, "r.csv", oneVersion)
	job := startTagging(t, dir, taggingWaiter, withTag("a")...)
	eventually(t, "the first row leaves", func() bool { return readOutput(t, dir, "out/") == "1,a\n" })
	must(t, job.Process.Signal(syscall.SIGTERM))
	must(t, job.Wait())
	expectExit(t, 2, `rows that wait from a run that had the parameter "tag" as "a"`, dir, taggingWaiter,
		withTag("b")...)
}

func TestStoredVersionsKeepTheParametersOfTheirKeysAndDeletes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "r.csv", "k,v,since\n1,7,2026-01-01 08:00\n")
	must(t, os.Mkdir(filepath.Join(dir, "in"), 0o777))
	serveUntil := func(tag, what string, isDone func() bool) {
		job := startTagging(t, dir, deletingWaiter, withTag(tag)...)
		eventually(t, what, isDone)
		must(t, job.Process.Signal(syscall.SIGTERM))
		must(t, job.Wait())
	}
	serveUntil("a", "the version is stored, and no row waits", func() bool {
		entries, err := os.Stat(filepath.Join(dir, "state", "state-1.entries"))
		return err == nil && entries.Size() > 0
	})
	for _, name := range []string{"gone", "step"} {
		expectExit(t, 2, fmt.Sprintf(`table "r" whose keys or deletes depend on the parameter %q as "0"`, name),
			dir, deletingWaiter, withTag("a", "--param", name+"=7")...)
	}
	arriveIn(t, dir, "1.csv", "id,k,at\n1,1,2026-01-01 09:00\n2,1,2026-01-01 10:00\n")
	serveUntil("b", "a row leaves", func() bool { return readOutput(t, dir, "out/") == "1,7,b\n" })
}

func TestAGroupsWaitingRowsKeepTheirParameters(t *testing.T) {
	t.Parallel()
	c := kafka(t)
	c.create(1, "in", "out")
	writeFile(t, c.dir, "r.csv", oneVersion)
	send := func(id int, at string) {
		c.send("in", message("", fmt.Sprintf(`{"id": %d, "c": "a", "at": "2026-01-01 %s"}`, id, at)))
	}
	serve := func(written string) {
		job := c.start(taggingGroup, "--param", "tag=a")
		eventually(t, "a row leaves", func() bool { return job.hasEnded() || c.kcat("out", "%s") == written })
		if status := job.end(syscall.SIGTERM); status != 0 {
			t.Fatalf("exit status %d", status)
		}
	}
	send(1, "09:00")
	send(2, "09:30")
	serve(`{"id":1,"tag":"a"}`)
	c.start(taggingGroup, "--param", "tag=b").expect(2, "other values of the parameters (tag)")
	send(3, "10:00")
	serve(`{"id":1,"tag":"a"}{"id":2,"tag":"a"}`)
}

func TestATableMayAskForTheTimeOnlyWhereThatStandsStill(t *testing.T) {
	t.Parallel()
	c := kafka(t)
	c.create(1, "in")
	c.send("in", message("", `{"id": 1}`), message("", `{"id": 2}`))
	writeFile(t, c.dir, "offers.csv", "id,until\n1,2000-01-01\n2,9000-01-01\n")
	c.start(expiringJob, "--quiet").expect(0, "id\n2\n")
	c.start(expiringJob, "--s.stop", "never").expect(2, "would go stale")
}

// The job of this fixture failed at its second file, which has since been mended.
func TestACheckpointsParametersOfVersion1AreKept(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/params-v1")))
	expectExit(t, 2, `unfinished run that had the parameter "tag" as "a"`, dir, taggingJob, withTag("b")...)
	runJob(t, dir, taggingJob, withTag("a")...)
	if got := countStamps(t, dir); !maps.Equal(got, map[string]int{"a,1798770990394760": 2}) {
		t.Errorf("the finished run has %v", got)
	}
}

func init() {
	const daily = `{version: 1, name: daily, params: {day: date}, from: t, into: out, select: [id],
  where: day >= $day and day < $day + 1, tables: {
  t: {%s, columns: {id: int64, day: date}}, out: {file: {path: "-", format: csv, header: false}}}}`
	const fill = `{version: 1, name: fill, from: s, into: t, select: ["*"], tables: {
  s: {file: {path: days.csv}, columns: {id: int64, day: date}}, t: {%s, layout: {partition_by: [day]}}}}`
	for place, table := range map[string]string{
		"iceberg": inWarehouse, "s3": `s3: {endpoint: "${S3}", path: "s3://lake${PWD}/t/", format: parquet}`,
	} {
		addSpec("params/daily-"+place, fmt.Sprintf(daily, table))
		addSpec("params/fill-"+place, fmt.Sprintf(fill, table))
	}
}

func TestAParameterLeavesOtherDaysUnreadInABucketAndInIceberg(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	bucketOf(t, dir)
	writeFile(t, dir, "days.csv", "id,day\n1,2026-04-01\n2,2026-04-02\n3,2026-04-03\n")
	for _, place := range []string{"iceberg", "s3"} {
		runJob(t, dir, "params/fill-"+place)
		got := runJob(t, dir, "params/daily-"+place, "--param", "day=2026-04-02", "--stats", "stats.json")
		if stats := readFile(t, dir, "stats.json"); got != "2\n" || !strings.Contains(stats, `"rows_read": 1,`) {
			t.Errorf("%s gives %q, with %s", place, got, stats)
		}
	}
}
