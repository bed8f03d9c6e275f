package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const fullDiskInput = "{file: {path: in.csv}, time: {column: at, lateness: 1000h}, columns: {id: int64, v: string, " +
	"at: {type: timestamptz, format: epoch_s}}"

var (
	loadingJob = addSpec("fulldisk/table", `{version: 1, name: load, from: s, into: t, tables: {
  s: {file: {path: in.csv}, columns: {id: int64, v: string}}, t: {pebble: {path: table}, key: [id]}}}`)
	spillingJob = addSpec("fulldisk/spill",
		`{version: 1, name: spill, from: s, into: o, select: [s.v, t.v as w], where: s.id < 0,
  joins: [{left: t, as_of: s.at, on: t.id = s.id}],
  tables: {s: `+fullDiskInput+`}, t: `+fullDiskInput+`, key: [id]}, o: {file: {path: '-', format: csv}}}}`)
)

// A limit on the size of files stands in for a full disk.
func TestPebbleFailsAsAnyStoreDoesWhenItCannotWrite(t *testing.T) {
	dir, scratch := t.TempDir(), t.TempDir()
	var rows strings.Builder
	for id := range 60_000 {
		fmt.Fprintf(&rows, "%d,%x,%[1]d\n", id, sha256.Sum256(fmt.Append(nil, id)))
	}
	writeFile(t, dir, "in.csv", "id,v,at\n"+rows.String())
	for job, flags := range map[string]string{loadingJob: "", spillingJob: "--state pebble"} {
		for _, blocks := range []int{0, 1, 64} {
			script := fmt.Sprintf(`ulimit -f %d; exec "$0" %s --memory 32MiB --stats /dev/stdout %s`,
				blocks, job, flags)
			command := exec.Command("sh", "-c", script, jobPath(t, job))
			command.Dir, command.Env = dir, append(os.Environ(), "TMPDIR="+scratch)
			printed, _ := command.CombinedOutput()
			for _, part := range []string{"rows_read", "file too large"} {
				if command.ProcessState.ExitCode() != 1 || !strings.Contains(string(printed), part) {
					t.Fatalf("%s with files of %d blocks: %s, without %q: %s", job, blocks, command.ProcessState,
						part, printed)
				}
			}
		}
	}
	if left, err := os.ReadDir(scratch); err != nil || len(left) > 0 {
		t.Errorf("the jobs left %v: %v", left, err)
	}
}
