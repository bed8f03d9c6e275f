package e2e

import (
	"strings"
	"testing"
)

var deepJob = addSpec("s3/deep",
	inBucket(`{version: 1, name: deep, from: s, into: t, select: [id, k as a, k as b, k as c, k as d], tables: {
  s: {file: {path: in.csv}, columns: {id: int64, k: string}},
  t: {file: {path: out/, format: csv, write: append}, layout: {partition_by: [a, b, c, d]}}}}`, "out/"))

func TestAKeyThatIsTooLongFailsBeforeItsCommit(t *testing.T) {
	t.Parallel()
	b := bucketOf(t, t.TempDir())
	writeFile(t, b.dir, "in.csv", "id,k\n1,short\n2,"+strings.Repeat("x", 250)+"\n")
	if r := tryJob(t, b.dir, deepJob); r.status != 1 || !strings.Contains(r.stderr, "the limit is 1,024") {
		t.Errorf("exit status %d: %s", r.status, r.stderr)
	}
	writeFile(t, b.dir, "in.csv", "id,k\n3,short\n")
	runJob(t, b.dir, deepJob)
	if files, records := b.files("out/a="), b.files("out/_lookupgen/commits/"); len(files) != 1 || len(records) != 1 {
		t.Errorf("the dataset has %d files and %d records, and should have one of each", len(files), len(records))
	}
}
