package e2e

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// These tests are of what a dataset or a glob finds in a folder that other tools have filled, on disk and in a bucket.

func init() {
	add := func(name, spec string) {
		addSpec("listings/"+name, spec)
		addSpec("listings/"+name+"-s3", inBucket(spec, "t/"))
	}
	const printed = `o: {file: {path: "-", format: csv, header: false}}`
	for _, format := range []string{"csv", "parquet", "arrow", "avro"} {
		add("ids-"+format, `{version: 1, name: show, from: t, into: o, tables: {t: {file: {path: t/, format: `+format+
			`}, columns: {id: int64}}, `+printed+`}}`)
		add("make-"+format, `{version: 1, name: make, from: s, into: t, tables: {
  s: {file: {path: in.csv}, columns: {id: int64}}, t: {file: {path: t/, format: `+format+`}}}}`)
	}
	for _, format := range []string{"csv", "parquet"} {
		add("set-"+format, `{version: 1, name: change, tables: {t: {file: {path: t/, format: `+format+
			`}, columns: {id: int64}}}, update: {table: t, set: {id: id + 1}, add: {n: id}}}`)
	}
	add("follow",
		`{version: 1, name: show, from: t, into: o,
  tables: {t: {file: {path: t/, format: csv, follow: true}, columns: {id: int64}},
  o: {file: {path: landed/, format: csv}}}}`)
	for name, table := range map[string]string{
		"csv":     `{file: {path: t/, format: csv, nulls: ["NULL", NA]}, columns: {id: int64, c: string}}`,
		"parquet": `{file: {path: t/, format: parquet}, columns: {id: int64, c: {type: string, nulls: ["NULL", NA]}}}`,
	} {
		addSpec("listings/null-"+name,
			`{version: 1, name: show, from: t, where: c is null, select: [id], into: o, tables: {t: `+table+`, `+
				printed+`}}`)
		if name == "parquet" {
			addSpec("listings/move", `{version: 1, name: change, tables: {t: `+table+
				`}, update: {table: t, where: c is null, set: {c: "'NA'"}}}`)
		}
	}
	addSpec("listings/namibia", `{version: 1, name: make, from: s, select: [id, "'NA' as c"], into: t, tables: {
  s: {file: {path: in.csv}, columns: {id: int64}},
  t: {file: {path: t/, format: csv, nulls: [NA], write: append}, layout: {partition_by: [c]}}}}`)
}

// place is a test's folder, or its part of the bucket.
type place struct {
	t   *testing.T
	dir string
	// suffix ends the names of its jobs, and prefix starts its paths.
	suffix, prefix string
	put            func(name, content string)
}

func onDisk(t *testing.T) place {
	dir := t.TempDir()
	writeFile(t, dir, "in.csv", "id\n1\n")
	return place{t: t, dir: dir, put: func(name, content string) {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		writeFile(t, dir, name, content)
	}}
}

func inEachPlace(t *testing.T, test func(*testing.T, place)) {
	t.Helper()
	t.Run("disk", func(t *testing.T) { test(t, onDisk(t)) })
	t.Run("s3", func(t *testing.T) {
		p := onDisk(t)
		p.suffix, p.prefix, p.put = "-s3", "s3://lake"+p.dir+"/", bucketOf(t, p.dir).put
		test(t, p)
	})
}

func (p place) prints(job, path, want string) {
	p.t.Helper()
	expectPrinted(p.t, p.dir, "listings/"+job+p.suffix, want, "--t.path", p.prefix+path)
}

func (p place) refuses(job, path, message string) {
	p.t.Helper()
	expectExit(p.t, 1, message, p.dir, "listings/"+job+p.suffix, "--t.path", p.prefix+path)
}

func gzipOf(t *testing.T, content string) string {
	var archive bytes.Buffer
	w := gzip.NewWriter(&archive)
	_, err := w.Write([]byte(content))
	must(t, err)
	must(t, w.Close())
	return archive.String()
}

func TestAFileOfNoBytesAmongOthersHasNoRows(t *testing.T) {
	t.Parallel()
	inEachPlace(t, func(t *testing.T, p place) {
		for _, format := range []string{"csv", "parquet", "arrow", "avro"} {
			root := "t/" + format + "/"
			p.prints("make-"+format, root, "")
			for _, name := range []string{"a." + format, "b." + format + ".gz", "z." + format + ".zst"} {
				p.put(root+name, "")
			}
			p.put(root+"c."+format+".gz", gzipOf(t, ""))
			p.put(root+"old_$folder$", "no rows either")
			p.prints("ids-"+format, root, "1")
			p.prints("ids-"+format, root+"*", "1")
			p.refuses("ids-"+format, root+"a."+format, "a."+format)
			p.refuses("ids-"+format, root+"[ac].*", "a."+format)
			if format == "csv" || format == "parquet" {
				p.prints("set-"+format, root, "")
				p.prints("ids-"+format, root, "2")
			}
		}
	})
}

func TestACommittedFileThatIsEmptiedIsAnError(t *testing.T) {
	t.Parallel()
	p := onDisk(t)
	p.prints("make-csv", "t/", "")
	committed, err := filepath.Glob(filepath.Join(p.dir, "t/*.csv"))
	must(t, err)
	must(t, os.Truncate(committed[0], 0))
	p.put("t/a.csv", "id\n2\n")
	p.refuses("ids-csv", "t/", "has 0 bytes, and was committed with")
}

func TestAFollowedFileIsReadOnceItHasContent(t *testing.T) {
	t.Parallel()
	inEachPlace(t, func(t *testing.T, p place) {
		p.put("t/a.csv", "")
		p.put("t/b.csv.gz", gzipOf(t, ""))
		p.put("t/c.csv", "id\n1\n")
		job := jobCommand(p.dir, "listings/follow"+p.suffix, "--checkpoint", "state", "--commit-interval", "20ms")
		must(t, job.Start())
		defer func() { _ = job.Process.Kill() }()
		landed := func(want string) func() bool {
			return func() bool { return tryJob(t, p.dir, "listings/ids-csv", "--t.path", "landed/").stdout == want }
		}
		eventually(t, "the file after the empty ones is read", landed("1\n"))
		p.put("t/a.csv", "id\n2\n")
		p.put("t/b.csv.gz", gzipOf(t, "id\n3\n"))
		eventually(t, "the files that were empty are read", landed("1\n2\n3\n"))
		must(t, job.Process.Signal(syscall.SIGTERM))
		must(t, job.Wait())
	})
}

func TestNoPartOfAnotherToolsTableIsReadOrWritten(t *testing.T) {
	t.Parallel()
	inEachPlace(t, func(_ *testing.T, p place) {
		p.put("t/plain/a.csv", "id\n1\n")
		for owner, log := range map[string]string{
			"Delta": "_delta_log/0.json", "Iceberg": "metadata/v1.metadata.json",
		} {
			root := "t/" + owner + "/orders/"
			p.put(root+log, "{}")
			p.put(root+"data/day=1/a.csv", "id\n2\n")
			for _, path := range []string{
				root, root + "data/day=1/", root + "data/day=1/a.csv", root + "data/*/*.csv", root + "d*/*/*.csv",
				"t/" + owner + "/", "t/" + owner + "/**/*.csv",
			} {
				p.refuses("ids-csv", path, "orders belongs to "+owner)
			}
			for _, path := range []string{root + "data/day=2/", root + "data/new.csv", "t/" + owner + "/"} {
				p.refuses("make-csv", path, "orders belongs to "+owner)
			}
			p.refuses("set-csv", root+"data/day=1/a.csv", "orders belongs to "+owner)
		}
		p.prints("ids-csv", "t/*/a.csv", "1")
	})
}

func TestNullsApplyToAFoldersText(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"csv", "parquet"} {
		p := onDisk(t)
		for i, folder := range []string{"c=%4EULL", "c=NULL", "c=PT"} {
			p.put("in.csv", "id\n"+strings.Repeat("1", i+1)+"\n")
			p.prints("make-"+format, "t/"+folder+"/a."+format, "")
		}
		p.prints("null-"+format, "t/", "11")
		p.prints("null-"+format, "t/*/*", "11")
		if format == "csv" {
			p.prints("namibia", "t/", "")
			p.prints("null-csv", "t/", "11")
			continue
		}
		p.prints("move", "t/", "")
		p.prints("null-parquet", "t/", "")
		p.prints("ids-parquet", "t/c=%4EA/", "11")
	}
}
