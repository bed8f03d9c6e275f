package e2e

import (
	"bytes"
	"io"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

var stoppingJob = addSpec("stopping/waits", `{version: 1, name: waits, from: p, into: out, select: [p.id, r.x],
  joins: [{left: r, as_of: p.at, on: r.c = p.c}], tables: {
  p: {file: {path: p.csv, follow: true}, time: {column: at, lateness: 10m},
    columns: {id: int64, c: string, at: timestamp}},
  r: {file: {path: r.csv}, key: [c], time: {column: since, lateness: 0s},
    columns: {c: string, since: timestamp, x: int64}},
  out: {file: {path: out/, format: csv}}}}`)

var (
	fillingJob = addSpec("stopping/fills", `{version: 1, name: fills, from: p, into: out, tables: {
  p: {file: {path: old.csv}, columns: {id: int64, x: int64}}, out: {file: {path: out/, format: csv}}}}`)
	filteringJob = addSpec("stopping/filters", `{version: 1, name: filters, from: p, into: out, where: id > 0, tables: {
  p: {file: {path: p.csv, follow: true}, columns: {id: int64, x: int64}}, out: {file: {path: out/, format: csv}}}}`)
	convertingJob = addSpec("stopping/converts", `{version: 1, name: converts, from: p, into: out, tables: {
  p: {file: {path: p.csv}, columns: {id: int64, x: int64}}, out: {file: {path: p.parquet}}}}`)
	skippingJob = addSpec("stopping/skips", `{version: 1, name: skips, from: p, into: out, where: id > 0, tables: {
  p: {file: {path: p.parquet, follow: true}, columns: {id: int64, x: int64}}, out: {file: {path: out/, format: csv}}}}`)
)

func TestAJobThatIsStoppedExitsWith0OnlyIfItsWaitingRowsAreKept(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		flags  []string
		status int
		says   string
	}{
		{nil, 1, "stopped with 2 rows still waiting"},
		{[]string{"--checkpoint", "state"}, 0, "2 rows waiting"},
	} {
		dir := t.TempDir()
		writeFile(t, dir, "p.csv", "id,c,at\n1,a,2026-01-01 09:00\n2,a,2026-01-01 09:30\n3,a,2026-01-01 09:35\n")
		writeFile(t, dir, "r.csv", "c,since,x\na,2026-01-01 08:00,7\n")
		var stderr bytes.Buffer
		job := jobCommand(dir, stoppingJob, append(c.flags, "--commit-interval", "20ms")...)
		job.Stderr = &stderr
		must(t, job.Start())
		defer func() { _ = job.Process.Kill() }()
		eventually(t, "the first row leaves", func() bool {
			return strings.HasSuffix(readOutput(t, dir, "out/"), "1,7\n")
		})
		must(t, job.Process.Signal(syscall.SIGTERM))
		_ = job.Wait() // its status is checked
		if status := job.ProcessState.ExitCode(); status != c.status || !strings.Contains(stderr.String(), c.says) {
			t.Errorf("with %q the status is %d: %s", c.flags, status, &stderr)
		}
	}
}

// writeOldRow fills an output, which is out/ or a file, with the row 9,9.
func writeOldRow(t *testing.T, dir, output string) {
	t.Helper()
	writeFile(t, dir, "old.csv", "id,x\n9,9\n")
	runJob(t, dir, fillingJob, "--out.path", output)
}

// readOutput returns the text of an output, which is out/ or a file.
func readOutput(t *testing.T, dir, output string) string {
	t.Helper()
	if strings.HasSuffix(output, "/") {
		return readDataset(t, filepath.Join(dir, output))
	}
	return readFile(t, dir, output)
}

// severalIntervals gives a job that commits every 100 ms the time to make a commit that it should not.
const severalIntervals = 500 * time.Millisecond

func TestAFollowingJobOverwritesOnlyOnceItsStreamHasBroughtRows(t *testing.T) {
	const (
		old, kept = "9,9\n", "out is left as it was"
		header    = "id,c,at\n"
		early     = "1,a,2026-01-01 09:00\n"
		late      = "2,a,2026-01-01 09:30\n"
	)
	for name, c := range map[string]struct {
		job, stream string
		read        float64
		status      int
		says, holds string
	}{
		"no file":               {job: filteringJob, says: kept, holds: old},
		"only a header":         {job: filteringJob, stream: "id,x\n", says: kept, holds: old},
		"a row":                 {job: filteringJob, stream: "id,x\n1,7\n", read: 1, holds: "1,7\n"},
		"a row filtered out":    {job: filteringJob, stream: "id,x\n0,7\n", read: 1, says: "commits=1"},
		"only versions":         {job: stoppingJob, says: kept, holds: old},
		"versions and a header": {job: stoppingJob, stream: header, says: kept, holds: old},
		"a row that waits": {
			job: stoppingJob, stream: header + early, read: 1, status: 1, says: "nothing was committed", holds: old,
		},
		"a row that is joined": {
			job: stoppingJob, stream: header + early + late, read: 2, status: 1, says: "other rows are committed",
			holds: "1,7\n",
		},
	} {
		for kind, output := range map[string]string{"dataset": "out/", "file": "out.csv"} {
			t.Run(name+"/"+kind, func(t *testing.T) {
				t.Parallel()
				dir := t.TempDir()
				writeOldRow(t, dir, output)
				writeFile(t, dir, "r.csv", "c,since,x\na,2026-01-01 08:00,7\n")
				if c.stream != "" {
					writeFile(t, dir, "p.csv", c.stream)
				}
				job := (&cluster{t: t, dir: dir}).start(c.job, "--out.path", output, "--out.write", "overwrite")
				eventually(t, "it is ready", func() bool { return job.get("/readyz") != "" })
				job.await("rows_read_total", c.read)
				time.Sleep(severalIntervals)
				job.end(syscall.SIGTERM)
				job.expect(c.status, c.says)
				if got, want := readOutput(t, dir, output), "id,x\n"+c.holds; got != want {
					t.Errorf("the output holds %q, not %q", got, want)
				}
			})
		}
	}
}

func TestRowsThatAreRuledOutUnreadLetAFollowingJobOverwrite(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeOldRow(t, dir, "out/")
	writeFile(t, dir, "p.csv", "id,x\n0,7\n")
	runJob(t, dir, convertingJob)
	job := (&cluster{t: t, dir: dir}).start(skippingJob, "--out.write", "overwrite")
	job.await("commits_total", 1)
	job.end(syscall.SIGTERM)
	job.expect(0, "rows_read=0")
	if got := readOutput(t, dir, "out/"); got != "id,x\n" {
		t.Errorf("the output holds %q", got)
	}
}

func TestASilentPipeOverwritesOnlyWhenItEnds(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeOldRow(t, dir, "out/")
	job := jobCommand(dir, fillingJob, "--p.path", "-", "--out.write", "overwrite", "--commit-interval", "100ms")
	input := startWithInput(t, job, "id,x\n")
	defer func() { _ = job.Process.Kill() }()
	// This is more than a pipe holds, so the job is under way once it is written.
	_, err := io.WriteString(input, strings.Repeat("\n", 4<<20))
	must(t, err)
	time.Sleep(severalIntervals)
	if got := readOutput(t, dir, "out/"); got != "id,x\n9,9\n" {
		t.Errorf("before the end the output holds %q", got)
	}
	must(t, input.Close())
	must(t, job.Wait())
	if got := readOutput(t, dir, "out/"); got != "id,x\n" {
		t.Errorf("after the end the output holds %q", got)
	}
}
