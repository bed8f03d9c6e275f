package filestore_test

import (
	"os"
	"testing"
	"time"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/store/file"
)

func TestAPathListsItsFilesInOrder(test *testing.T) {
	t := newFolder(test)
	t.putRows("in/b.csv", "2,a,x")
	t.putRows("in/a.csv", "1,a,x")
	t.putRows("in/deep/c.csv", "3,a,x")
	t.putRows("in/.hidden.csv", "4,a,x")
	t.putRows("in/_temporary/d.csv", "5,a,x")
	t.put("in/empty.csv", "")
	t.put("in/deep_$folder$", "no rows")
	t.putRows("odd/[1].csv", "6,a,x")
	t.putRows("odd/1.csv", "7,a,x")
	for path, want := range map[string]string{
		"in/":             "1,a,x 2,a,x 3,a,x",
		"in/**/*":         "1,a,x 2,a,x 3,a,x",
		"in/*.csv":        "1,a,x 2,a,x",
		"in/{b,a}.csv":    "1,a,x 2,a,x",
		"in/_temporary/*": "5,a,x",
		"in/.hidden.csv":  "4,a,x",
		"odd/[1].csv":     "6,a,x",
	} {
		t.expect(path, want)
	}
}

func TestAPathWithoutRowsSaysWhy(test *testing.T) {
	t := newFolder(test)
	t.put("failed/a.csv", "")
	t.put("failed/b.csv", "")
	t.put("unwritten/_SUCCESS", "")
	t.put("delta/_delta_log/0.json", "{}")
	t.putRows("delta/a.csv", "1,a,x")
	for path, reason := range map[string]string{
		"missing.csv":   "cannot read missing.csv",
		"missing/*.csv": "no file matches",
		"unwritten/":    "holds no files",
		"failed":        "is a folder",
		"failed/*.csv":  "a.csv",
		"delta/":        "belongs to Delta Lake",
		"delta/*.csv":   "belongs to Delta Lake",
	} {
		t.fails(reason, copying(path, "out.csv"))
	}
}

func TestFoldersSupplyColumnsAndRuleFilesOut(test *testing.T) {
	t := newFolder(test)
	t.put("in/kind=a/1.csv", "id,note\n1,x\n")
	t.put("in/kind=b%2Fc/1.csv", "id,note\n2,y\n")
	t.put("in/kind=__HIVE_DEFAULT_PARTITION__/1.csv", "id,note\n3,z\n")
	t.expect("in/", "3,,z 1,a,x 2,b/c,y")

	isA := func(c *items, _ *flow.Batch, kept []int32) []int32 {
		if !c.Kind.IsNull(0) && c.Kind.At(0) == "a" {
			return append(kept, 0)
		}
		return kept
	}
	if rows, stats := t.rows("in/", file.Where(isA, nil, "kind")); rows != "1,a,x" || stats.FilesSkipped != 2 {
		t.Errorf("read %q, and skipped %d files", rows, stats.FilesSkipped)
	}
}

func TestACheckpointReadsOnlyNewFiles(test *testing.T) {
	t := newFolder(test)
	resume := func(path string) { t.run(copying(path, "out/"), "--checkpoint", "state") }
	t.putRows("in/b.csv", "1,a,x")
	t.putRows("in/c.csv", "2,a,x")
	resume("in/*.csv")

	// A file that was read may be touched, removed or spelled another way, and a new one may sort before it.
	t.must(os.Chtimes("in/b.csv", time.Time{}, time.Unix(1e9, 0)))
	t.must(os.Remove("in/c.csv"))
	t.must(os.Symlink("in", "link"))
	t.putRows("in/a.csv", "3,a,x")
	resume("link/*.csv")
	resume("./in/*.csv")
	t.expect("out/", "1,a,x 2,a,x 3,a,x")

	t.putRows("in/b.csv", "9,a,x")
	t.fails("has changed since its rows were read", copying("in/*.csv", "out/"), "--checkpoint", "state")
}

func TestACheckpointRefusesADatasetThatWasNotOnlyAppendedTo(test *testing.T) {
	t := newFolder(test)
	t.write("lake/", "1,a,x")
	t.run(copying("lake/", "out/"), "--checkpoint", "state")
	t.write("lake/", "2,a,x", "--out.write", "append")
	t.run(copying("lake/", "out/"), "--checkpoint", "state")
	t.expect("out/", "1,a,x 2,a,x")

	t.write("lake/", "1,a,x 2,a,x", "--out.write", "overwrite")
	t.fails("has since been rewritten", copying("lake/", "out/"), "--checkpoint", "state")
}

func TestACommittedFileMustBeAsItWasWritten(test *testing.T) {
	t := newFolder(test)
	t.write("data/", "1,a,x")
	committed := t.glob("data/*.csv")[0]
	t.putRows(committed, "1,a,longer")
	t.fails("was committed with", copying("data/", "out.csv"))
	t.must(os.Remove(committed))
	t.fails("was committed and is gone", copying("data/", "out.csv"))
}
