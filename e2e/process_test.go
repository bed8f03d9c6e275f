package e2e

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

var notesJob = addSpec("process/notes", `version: 1
name: notes
tables:
  s:
    file: {path: "-", format: csv}
    columns: {id: int64 not null, note: string}
  out:
    file: {path: out.csv}
from: s
into: out
`)

// notes returns rows whose quoted fields hold lines that look like rows.
func notes(rows int) string {
	var text strings.Builder
	for i := range rows {
		fmt.Fprintf(&text, "%d,\"%s\"\"\"\n", i, strings.Repeat("7,like a row\n", i%9))
	}
	return text.String()
}

func TestQuotedLineBreaksAcrossBlocks(t *testing.T) {
	t.Parallel()
	dir, file := t.TempDir(), "id,note\n"+notes(100_000)
	writeFile(t, dir, "in.csv", file)
	for _, flags := range [][]string{{"--threads", "1"}, {"--threads", "8", "--batch-rows", "37", "--memory", "1MiB"}} {
		runJob(t, dir, notesJob, append(flags, "--s.path", "in.csv")...)
		if readFile(t, dir, "out.csv") != file {
			t.Errorf("with %q the output differs from the input", flags)
		}
	}
	writeFile(t, dir, "in.csv", file+"x,\n")
	want := fmt.Sprintf("in.csv:%d: ", strings.Count(file, "\n")+1)
	if r := tryJob(t, dir, notesJob, "--s.path", "in.csv"); !strings.Contains(r.stderr, want) {
		t.Errorf("the last line is not named as %s: %s", want, r.stderr)
	}
}

// highWaterMark returns a running process's peak of memory. Its resource usage would mix in this process's memory.
// The pages of the binary are left out, because they depend on how many specs are linked into it.
func highWaterMark(pid int) (kilobytes int, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	var peak, onDisk, onTmpfs int
	for field, figure := range map[string]*int{"VmHWM:": &peak, "RssFile:": &onDisk, "RssShmem:": &onTmpfs} {
		_, line, _ := strings.Cut(string(status), field)
		if _, err := fmt.Sscan(line, figure); err != nil {
			return 0, err
		}
	}
	return peak - onDisk - onTmpfs, nil
}

// peakAfter writes a block to a job's input many times, and returns the job's peak of memory so far.
func peakAfter(t *testing.T, job *exec.Cmd, input io.Writer, block string, times int) (kilobytes int) {
	t.Helper()
	for range times {
		_, err := io.WriteString(input, block)
		must(t, err)
	}
	kilobytes, err := highWaterMark(job.Process.Pid)
	if os.IsNotExist(err) {
		t.Skip("this test reads a process's memory from /proc")
	}
	must(t, err)
	return kilobytes
}

func peakMemory(t *testing.T, megabytes int) (kilobytes int) {
	t.Helper()
	job := jobCommand(t.TempDir(), notesJob, "--out.path", os.DevNull, "--threads", "2")
	input := startWithInput(t, job, "id,note\n")
	defer func() { _ = job.Process.Kill() }()
	kilobytes = peakAfter(t, job, input, notes(16_000), megabytes)
	must(t, input.Close())
	must(t, job.Wait())
	return kilobytes
}

func startWithInput(t *testing.T, job *exec.Cmd, text string) io.WriteCloser {
	t.Helper()
	input, err := job.StdinPipe()
	if err == nil {
		err = job.Start()
	}
	if err == nil {
		_, err = io.WriteString(input, text)
	}
	if err != nil {
		t.Fatal(err)
	}
	return input
}

func TestMemoryIsFlat(t *testing.T) {
	t.Parallel()
	short, long := peakMemory(t, 40), peakMemory(t, 400)
	if grown := (long - short) >> 10; grown > 40 {
		t.Errorf("ten times the stream took %d KiB, against %d", long, short)
	}
}

func TestInterruptCommitsNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	job, stderr := jobCommand(dir, notesJob), new(bytes.Buffer)
	job.Stderr = stderr
	// More than a pipe holds, so the job is under way once this is written.
	startWithInput(t, job, "id,note\n"+notes(50_000))
	if err := job.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	err := job.Wait()
	if left, _ := os.ReadDir(dir); job.ProcessState.ExitCode() != 1 || len(left) > 0 ||
		!strings.Contains(stderr.String(), "interrupted") {
		t.Errorf("%v: %s, leaving %v", err, stderr, left)
	}
}

// The README's spec builds and runs, with the tool in a folder that has no checkout.
func TestReadme(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "specs"), os.DirFS("../specs")); err != nil {
		t.Fatal(err)
	}
	writeFile(t, dir, "totals.yaml",
		regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(readFile(t, "..", "README.md"))[1])
	run := func(args ...string) string {
		command := exec.Command(args[0], args[1:]...)
		command.Dir = dir
		printed, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%q: %v: %s", args, err, printed)
		}
		return string(printed)
	}
	run(toolPath(t), "build", "totals.yaml")
	if summary := run("./totals"); !strings.Contains(summary, "read 6 rows, wrote 6") {
		t.Errorf("the summary is %s", summary)
	}
	if rows := run(toolPath(t), "run", "specs/orders/orders.yaml", "--limit",
		"1"); !strings.Contains(rows, `1001,2026-03-02,Harbour Café,NO,"Green tea, 250 g",14.80`) {
		t.Errorf("the rows are %s", rows)
	}
}
