package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

var (
	accessWrite = addSpec("access/write", `{version: 1, name: write, from: s, into: t, tables: {
  s: {file: {path: '-', format: csv}, columns: {id: int64, kind: string}}, t: {file: {path: out.parquet}}}}`)
	accessParts = addSpec("access/parts", `{version: 1, name: parts, from: s, into: t, tables: {
  s: {file: {path: in.csv}, columns: {id: int64, kind: string}},
  t: {file: {path: out/, format: parquet}, layout: {partition_by: [kind]}}}}`)
	accessUpdate = addSpec("access/update",
		`{version: 1, name: update, update: {table: t, set: {id: t.id + 1}}, tables: {
  t: {file: {path: out.parquet}, columns: {id: int64}}}}`)
	accessPatch = addSpec("access/patch",
		`{version: 1, name: patch, update: {table: t, set: {id: t.id + 1}, mode: merge_on_read}, tables: {
  t: {file: {path: out/, format: parquet}, columns: {id: int64}}}}`)
)

// access is a file's mode, owner and group.
type access struct {
	mode     fs.FileMode
	uid, gid uint32
}

// accessOf returns the access of each file that matches a pattern. There must be one.
func accessOf(t *testing.T, pattern string) map[string]access {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || paths == nil {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	found := map[string]access{}
	for _, path := range paths {
		info, err := os.Stat(path)
		must(t, err)
		stat := info.Sys().(*syscall.Stat_t)
		found[path] = access{info.Mode().Perm(), stat.Uid, stat.Gid}
	}
	return found
}

func hasAccess(t *testing.T, pattern string, want access) {
	t.Helper()
	for path, got := range accessOf(t, pattern) {
		if got != want {
			t.Errorf("%s has %+v, not %+v", path, got, want)
		}
	}
}

// restrict gives files a mode, and if the test runs as root, another owner and group.
func restrict(t *testing.T, pattern string, mode fs.FileMode) (given access) {
	t.Helper()
	for path, found := range accessOf(t, pattern) {
		given = access{mode, found.uid, found.gid}
		if os.Geteuid() == 0 {
			given.uid, given.gid = 4242, 4343
		}
		must(t, os.Chown(path, int(given.uid), int(given.gid)))
		must(t, os.Chmod(path, mode))
	}
	return given
}

func TestFilesThatReplaceRemovedOnesFollowTheUmask(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	parts := filepath.Join(dir, "out/*/*.parquet")
	writeFile(t, dir, "in.csv", "id,kind\n1,a\n")
	runJob(t, dir, accessParts)
	for path, want := range accessOf(t, parts) {
		must(t, os.Remove(path))
		runJob(t, dir, accessParts, "--t.write", "overwrite")
		hasAccess(t, parts, want)
	}
}

func TestAReplacedFileKeepsItsOwnerGroupAndMode(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	out := filepath.Join(dir, "out.parquet")
	writeFile(t, dir, "in.csv", "id,kind\n1,a\n")
	runJob(t, dir, accessWrite, "--s.path", "in.csv")
	want := restrict(t, out, 0o640)

	job := jobCommand(dir, accessWrite)
	input, err := job.StdinPipe()
	must(t, err)
	must(t, job.Start())
	staged := filepath.Join(dir, ".out.parquet.*")
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if paths, _ := filepath.Glob(staged); paths != nil {
			break
		}
	}
	hasAccess(t, staged, access{0o600, uint32(os.Geteuid()), uint32(os.Getegid())})
	_, err = input.Write([]byte("id,kind\n2,b\n"))
	must(t, err)
	must(t, input.Close())
	must(t, job.Wait())
	hasAccess(t, out, want)

	runJob(t, dir, accessUpdate)
	hasAccess(t, out, want)
}

func TestADatasetsNewFilesAreNoMoreReadableThanTheOld(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "in.csv", "id,kind\n1,a\n2,b\n")
	runJob(t, dir, accessParts)
	a, b := filepath.Join(dir, "out/kind=a/*"), filepath.Join(dir, "out/kind=b/*")
	wantA, wantB := restrict(t, a, 0o640), restrict(t, b, 0o604)
	for _, run := range [][]string{
		{accessParts, "--t.write", "overwrite"}, {accessParts, "--t.write", "overwrite_partitions"},
		{accessUpdate, "--t.path", "out/"}, {accessPatch}, {accessPatch, "compact"},
	} {
		runJob(t, dir, run[0], run[1:]...)
		hasAccess(t, a, wantA)
		hasAccess(t, b, wantB)
	}

	// Pending changes lie outside the folder that guards their file.
	restrict(t, a, 0o644)
	private := restrict(t, b, 0o644)
	restrict(t, filepath.Join(dir, "out/kind=*"), 0o700)
	runJob(t, dir, accessPatch)
	private.mode = 0o600
	hasAccess(t, filepath.Join(dir, "out/_lookupgen/pending/*"), private)
}

func TestACheckpointIsPrivate(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "in.csv", "id,kind\n1,a\n")
	isPrivate := func(pattern string) {
		t.Helper()
		for path, got := range accessOf(t, filepath.Join(dir, pattern)) {
			if got.mode&0o077 != 0 {
				t.Errorf("%s has the mode %v", strings.TrimPrefix(path, dir), got.mode)
			}
		}
	}
	runJob(t, dir, accessParts, "--checkpoint", "state")
	isPrivate("state")
	isPrivate("state/*")

	restrict(t, filepath.Join(dir, "state/*"), 0o644)
	runJob(t, dir, accessParts, "--checkpoint", "state")
	isPrivate("state/*")
}
