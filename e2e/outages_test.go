package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/lookupgen/lookupgen/e2e/servers"
)

// These tests stop the servers, so they do not run in parallel with any other.

func scoresSpec(table, join string) string {
	return `version: 1
name: scores
tables:
  s:
    file: {path: "-", format: csv}
    columns: {k: int32 not null}
  scores:
    ` + table + `
    key: [k]
    columns: {k: int32 not null, score: int32}
  out:
    file: {path: out.csv}
from: s
joins: [{left: scores, on: scores.k = s.k` + join + `}]
select: [scores.score]
into: out
`
}

const scoredKeys = 100

var (
	retryingJob = addSpec("outages/retry",
		scoresSpec(`redis: {url: "${URL}", key_template: "later:{k}"}`, ", retry_miss: {times: 600, every: 50ms}"))
	refreshingJob = addSpec("outages/refresh", scoresSpec("file: {path: scores.csv}\n    refresh: 20ms", ""))
)

func init() {
	addSpec("outages/postgres", scoresSpec(`postgres: {url: "${URL}", table: scores}`, ""))
	addSpec("outages/mysql", scoresSpec(`mysql: {url: "${URL}", table: scores}`, ""))
	addSpec("outages/redis", scoresSpec(`redis: {url: "${URL}", key_template: "score:{k}"}`, ""))
}

// scoresServer returns a server on which each key's score is 7.
func scoresServer(t *testing.T, store string) *servers.Server {
	t.Helper()
	s := server(t, store)
	statements := "drop table if exists scores; create table scores (k int primary key, score int); " +
		"insert into scores values (-1, 7)"
	if store == "redis" {
		statements = ""
	}
	for k := range scoredKeys {
		statements += fmt.Sprintf(map[bool]string{
			true: "hset\tscore:%d\tscore\t7\n", false: ", (%d, 7)",
		}[store == "redis"], k)
	}
	must(t, s.Exec(statements+map[bool]string{true: "save"}[store == "redis"]))
	return s
}

// fedJob is a job that reads keys from a pipe.
type fedJob struct {
	*exec.Cmd
	dir    string
	input  io.WriteCloser
	stderr bytes.Buffer
	rows   int
}

func startFed(t *testing.T, dir, name string, flags ...string) *fedJob {
	t.Helper()
	j := &fedJob{Cmd: jobCommand(dir, name, append(flags, "--stats", "stats.json")...), dir: dir}
	j.Stderr = &j.stderr
	j.input = startWithInput(t, j.Cmd, "k,padding\n")
	return j
}

// feed writes some MiB of keys. A job that has failed takes no more, which its status tells.
func (j *fedJob) feed(mebibytes int) {
	var rows strings.Builder
	for ; rows.Len() < mebibytes<<20; j.rows++ {
		fmt.Fprintf(&rows, "%d,%0200d\n", j.rows%scoredKeys, 0)
	}
	_, _ = io.WriteString(j.input, rows.String())
}

func (j *fedJob) finish(t *testing.T) (status int) {
	t.Helper()
	_, _ = j.input.Close(), j.Wait()
	if printed := j.stderr.String() + readFile(t, j.dir, "stats.json"); strings.Contains(printed, servers.Password) {
		t.Errorf("the password is in %s", printed)
	}
	return j.ProcessState.ExitCode()
}

func TestARestartIsRiddenOut(t *testing.T) {
	for _, store := range serverNames {
		s, dir := scoresServer(t, store), t.TempDir()
		job := startFed(t, dir, "outages/"+store, "--scores.url", s.URL, "--scores.retry_for", "3m")
		job.feed(12)
		must(t, s.Stop())
		// The job stops reading while it waits for the server, so the feeding must not hold up the start.
		var feeding sync.WaitGroup
		feeding.Go(func() { job.feed(3) })
		time.Sleep(300 * time.Millisecond)
		must(t, s.Start())
		feeding.Wait()
		if job.finish(t) != 0 || readFile(t, dir, "out.csv") != "score\n"+strings.Repeat("7\n", job.rows) ||
			readStats(t, dir)["scores"].Retries == 0 {
			t.Errorf("%s: %+v: %s", store, readStats(t, dir), &job.stderr)
		}
	}
}

func TestAnOutageFailsTheJob(t *testing.T) {
	for _, store := range serverNames {
		s := scoresServer(t, store)
		faults := map[string][2]func() error{"retry_for": {s.Stop, s.Start}}
		if store != "postgres" { // whose connections are processes of their own
			faults["timeout of 2s"] = [2]func() error{
				func() error { return s.Process.Signal(syscall.SIGSTOP) },
				func() error { return s.Process.Signal(syscall.SIGCONT) },
			}
		}
		for message, fault := range faults {
			dir := t.TempDir()
			job := startFed(t, dir, "outages/"+store, "--scores.url", s.URL, "--scores.retry_for", "100ms",
				"--scores.timeout", "2s", "--rejects", "rejects")
			job.feed(12)
			must(t, fault[0]())
			job.feed(2)
			status := job.finish(t)
			must(t, fault[1]())
			if _, err := os.Stat(filepath.Join(dir, "out.csv")); status != 1 || err == nil ||
				readStats(t, dir)["scores"].Misses > 0 || !strings.Contains(job.stderr.String(), message) {
				t.Errorf("%s: exit status %d, %+v: %s", store, status, readStats(t, dir), &job.stderr)
			}
		}
	}
}

func TestWhatIsWrongWithAServerIsSaidAtTheStart(t *testing.T) {
	for _, store := range serverNames {
		s, dir := scoresServer(t, store), t.TempDir()
		writeFile(t, dir, "s.csv", "k\n1\n")
		expect := func(status int, message string, flags ...string) {
			t.Helper()
			r := tryJob(t, dir, "outages/"+store,
				append([]string{"--s.path", "s.csv", "--scores.url", s.URL, "--scores.retry_for", "1h"}, flags...)...)
			if r.status != status || !strings.Contains(r.stderr, message) ||
				strings.Contains(r.stderr, servers.Password) {
				t.Errorf("%s: exit status %d, without %q: %s", store, r.status, message, r.stderr)
			}
		}
		expect(1, "cannot connect", "--scores.url", strings.Replace(s.URL, servers.Password, servers.Password+"x", 1))
		expect(2, "percent-encoded", "--scores.url", strings.Replace(s.URL, servers.Password, servers.Password+"/", 1))
		other := server(t, map[bool]string{true: "mysql", false: "redis"}[store == "redis"]).Authority
		expect(1, "certificate", "--scores.url", strings.Replace(s.SecureURL, s.Authority, url.QueryEscape(other), 1))
		if store == "redis" {
			must(t, s.Exec("set\tscore:1\tplain"))
			expect(1, `the key "score:1": WRONGTYPE`)
			must(t, s.Exec("del\tscore:1"))
			continue
		}
		must(t, s.Exec(`create table odd (k text, points int); create table twice (k int, score bigint);
			insert into twice values (1, 1), (1, 2);
			create table large (k int primary key, score bigint); insert into large values (1, 5000000000)`))
		expect(1, "no table", "--scores.table", "scores; drop table scores")
		expect(1, "column k is text on the server", "--scores.table", "odd")
		expect(1, "no column score", "--scores.table", "odd")
		expect(1, "no index serves a lookup by k", "--scores.table", "twice")
		expect(1, `the key {"k":1} is a duplicate`, "--scores.table", "twice")
		expect(1, `cannot read "5000000000" as int32`, "--scores.table", "large", "--rejects", "rejects")
		if store == "postgres" {
			must(t, s.Exec("create view slow as select * from scores where pg_sleep(60) is not null"))
			expect(1, "timeout of 2s", "--scores.table", "slow", "--scores.timeout", "2s", "--scores.retry_for", "0s")
		}
	}
}

func TestRetryMissAsksPastTheCache(t *testing.T) {
	s, dir := server(t, "redis"), t.TempDir()
	job := startFed(t, dir, retryingJob, "--scores.url", s.URL, "--scores.cache.miss_ttl", "1h")
	job.feed(2)
	time.Sleep(500 * time.Millisecond)
	var commands string
	for k := range scoredKeys {
		commands += fmt.Sprintf("hset\tlater:%d\tscore\t7\n", k)
	}
	must(t, s.Exec(commands))
	if status, stats := job.finish(t), readStats(t, dir)["scores"]; status != 0 || stats.Hits != job.rows ||
		stats.KeysSent <= 2*scoredKeys {
		t.Errorf("exit status %d, %+v: %s", status, stats, &job.stderr)
	}
}

func TestRefreshSwapsInOnlyAGoodTable(t *testing.T) {
	dir := t.TempDir()
	replace := func(score string) {
		writeFile(t, dir, "next.csv", "k,score\n0,"+score+"\n")
		must(t, os.Rename(filepath.Join(dir, "next.csv"), filepath.Join(dir, "scores.csv")))
	}
	replace("1")
	job := startFed(t, dir, refreshingJob)
	for _, score := range []string{"bad", "2"} {
		job.feed(12)
		replace(score)
		time.Sleep(time.Second)
	}
	job.feed(2)
	status := job.finish(t)
	scores := strings.Join(strings.Fields(readFile(t, dir, "out.csv"))[1:], "")
	if status != 0 || len(scores) != (job.rows+scoredKeys-1)/scoredKeys ||
		strings.Trim(strings.TrimLeft(scores, "1"), "2") != "" ||
		scores[0] != '1' || !strings.HasSuffix(scores, "2") || !strings.Contains(job.stderr.String(),
		"keeps its old rows") {
		t.Errorf("exit status %d, scores %s: %s", status, scores, &job.stderr)
	}
}

var (
	writingJob = addSpec("outages/write", `{version: 1, name: write, from: s, into: scores, tables: {
  s: {file: {path: scores.csv}, columns: {k: int32, score: int32}},
  scores: {pebble: {path: scores, write: overwrite}, key: [k]}}}`)
	readingJob = addSpec("outages/pebble", scoresSpec("pebble: {path: scores}", ""))
)

func TestPebbleReadersKeepTheirTableWhileItIsReplaced(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var readers []*fedJob
	for score := range 3 {
		writeFile(t, dir, "scores.csv", fmt.Sprintf("k,score\n0,%d\n", score))
		runJob(t, dir, writingJob)
		readers = append(readers, startFed(t, dir, readingJob, "--out.path", fmt.Sprint(score, ".csv")))
		readers[score].feed(2)
	}
	for score, reader := range readers {
		reader.feed(1)
		if reader.finish(t) != 0 ||
			strings.Trim(readFile(t, dir, fmt.Sprint(score, ".csv")), fmt.Sprint("score\n", score)) != "" {
			t.Errorf("reader %d: %s", score, &reader.stderr)
		}
	}
	runJob(t, dir, writingJob)
	if left, _ := filepath.Glob(filepath.Join(dir, "scores", "generation-*")); len(left) != 1 {
		t.Errorf("the generations left are %q", left)
	}
}
