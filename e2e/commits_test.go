package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// landings are the sinks that take a checkpoint.
var landings = map[string]string{
	"dataset":  "file: {path: out/, format: parquet}, layout: {partition_by: [kind], sort_by: [id desc]}",
	"s3":       inBucket("file: {path: out/, format: parquet}, layout: {partition_by: [kind]}", "out/"),
	"iceberg":  inWarehouse + ", layout: {partition_by: [kind]}",
	"pebble":   "pebble: {path: out}, key: [id]",
	"postgres": "postgres: {url: '${URL}', table: landed}",
	"mysql":    "mysql: {url: '${URL}', table: landed}",
}

func init() {
	const columns = "columns: {id: int64, kind: int8}"
	for name, table := range landings {
		addSpec("commits/"+name,
			fmt.Sprintf(
				"{version: 1, name: land, from: s, into: t, tables: {s: {file: {path: in-*.csv}, %s}, t: {%s}}}",
				columns, table))
		table, _, _ = strings.Cut(table, ", layout")
		addSpec("commits/back-"+name,
			fmt.Sprintf("{version: 1, name: back, from: t, into: o, select: [id], tables: {o: {file: {path: '-', "+
				"format: csv, header: false}}, t: {%s, %s}}}", table, columns))
	}
}

func sortedNumbers(text string) (numbers []int) {
	for field := range strings.FieldsSeq(text) {
		n, _ := strconv.Atoi(field)
		numbers = append(numbers, n)
	}
	slices.Sort(numbers)
	return numbers
}

// killUntilDone starts a job and kills it, ever later, until it ends by itself.
func killUntilDone(t *testing.T, life time.Duration, growth float64, command func() *exec.Cmd) (kills int) {
	t.Helper()
	for ; ; life, kills = time.Duration(float64(life)*growth), kills+1 {
		job, printed := command(), new(strings.Builder)
		job.Stderr = printed
		must(t, job.Start())
		timer := time.AfterFunc(life, func() { _ = job.Process.Kill() })
		err := job.Wait()
		timer.Stop()
		if err == nil {
			return kills
		} else if job.ProcessState.Exited() {
			t.Fatalf("%q, after %d kills: %v: %s", job.Args[1:], kills, err, printed)
		}
	}
}

func TestAJobThatIsKilledAgainAndAgainLandsEachRowOnce(t *testing.T) {
	const files, rowsInFile, badEvery = 2, 20_000, 997
	for name := range landings {
		t.Run(name, func(t *testing.T) {
			dir, flags := t.TempDir(), []string{}
			if slices.Contains(serverNames, name) {
				must(t, server(t, name).Exec("drop table if exists landed"))
				flags = []string{"--t.url", server(t, name).URL}
			} else if name == "s3" {
				bucketOf(t, dir)
			}
			var want []int
			for file := range files {
				rows := []byte("id,kind,padding\n")
				for id := file * rowsInFile; id < (file+1)*rowsInFile; id++ {
					rows = fmt.Appendf(rows, "%d,%d,%0200d\n", id, id%3+200*(1-min(id%badEvery, 1)), 0)
					if id%badEvery > 0 {
						want = append(want, id)
					}
				}
				writeFile(t, dir, fmt.Sprint("in-", file, ".csv"), string(rows))
			}
			kills := killUntilDone(t, 5*time.Millisecond, 1.25, func() *exec.Cmd {
				return jobCommand(dir, "commits/"+name,
					append(flags, "--checkpoint", "state", "--commit-interval", "5ms", "--rejects", "rejects")...)
			})
			got := sortedNumbers(runJob(t, dir, "commits/back-"+name, flags...))
			rejects := strings.Count(readFile(t, dir, "rejects"), "\n")
			if !slices.Equal(got, want) || rejects != files*rowsInFile-len(want) || kills == 0 {
				t.Errorf("after %d kills there are %d rows of %d, and %d rejects", kills, len(got), len(want), rejects)
			}
		})
	}
}

var followingJob = addSpec("commits/follow", `{version: 1, name: follow, from: s, into: t, tables: {
  s: {file: {path: in/*.csv, follow: true}, columns: {id: int64, kind: int8}}, t: {`+landings["dataset"]+`}}}`)

func TestAFollowedFolderLandsAsItFillsAndStopsCleanly(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for id := range 2 {
		job := jobCommand(dir, followingJob, "--checkpoint", "state", "--commit-interval", "20ms")
		must(t, job.Start())
		defer func() { _ = job.Process.Kill() }()
		must(t, os.MkdirAll(filepath.Join(dir, "in"), 0o777))
		writeFile(t, dir, "next", fmt.Sprintf("id,kind\n%d,1\n", id))
		must(t, os.Rename(filepath.Join(dir, "next"), filepath.Join(dir, "in", fmt.Sprint(9-id, ".csv"))))
		for deadline := time.Now().
			Add(time.Minute); len(sortedNumbers(tryJob(t, dir, "commits/back-dataset").stdout)) <=
			id; time.Sleep(20 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("the row never came")
			}
		}
		if r := tryJob(t, dir, followingJob, "--checkpoint", "state"); r.status != 1 ||
			!strings.Contains(r.stderr, "another job") {
			t.Errorf("a second job: %+v", r)
		}
		must(t, job.Process.Signal(syscall.SIGTERM))
		must(t, job.Wait())
	}
	if got := runJob(t, dir, "commits/back-dataset"); got != "0\n1\n" {
		t.Errorf("the rows are %q", got)
	}
}

// The job of this fixture was stopped while its file ended in half a line.
func TestACheckpointOfVersion2ReadsOnInAFileThatHasGrown(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/checkpoint-v2")))
	writeFile(t, dir, "in/log.csv", readFile(t, dir, "in/log.csv")+"3,1\n")
	job := jobCommand(dir, followingJob, "--checkpoint", "state", "--commit-interval", "20ms")
	must(t, job.Start())
	defer func() { _ = job.Process.Kill() }()
	eventually(t, "the rest of the line is read", func() bool {
		return tryJob(t, dir, "commits/back-dataset").stdout == "1\n23\n"
	})
}

var pipingJob = addSpec("commits/pipe", `{version: 1, name: pipe, from: s, into: t, tables: {
  s: {file: {path: '-', format: csv}, columns: {n: int64}}, t: {file: {path: '-', format: json}}}}`)

func TestASlowPipesRowsDoNotWait(t *testing.T) {
	t.Parallel()
	job := jobCommand(t.TempDir(), pipingJob, "--commit-interval", "10ms")
	output, err := job.StdoutPipe()
	must(t, err)
	input, lines := startWithInput(t, job, "A title\n"), bufio.NewReader(output)
	defer time.AfterFunc(time.Minute, func() { _ = job.Process.Kill() }).Stop()
	time.Sleep(200 * time.Millisecond)
	for i, text := range []string{"n\n1\n", "2\n3", "0\n"} {
		_, err := io.WriteString(input, text)
		must(t, err)
		if line, err := lines.ReadString('\n'); line != fmt.Sprintf("{\"n\":%d}\n", []int{1, 2, 30}[i]) {
			t.Fatalf("after %q came %q: %v", text, line, err)
		}
	}
	must(t, input.Close())
	must(t, job.Wait())
}
