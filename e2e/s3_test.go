package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/lookupgen/lookupgen/e2e/servers"
)

var (
	globJob = addSpec("s3/glob",
		inBucket(inBucket(`{version: 1, name: glob, from: s, into: t, tables: {s: {file: {path: in/**/*.csv}, `+
			`columns: {id: int64, part: string}}, t: {file: {path: out.csv}}}}`, "in/**/*.csv"), "out.csv"))

	wideColumns = "columns: {id: int64, n: int64, blob: string}"
	uploadJob   = addSpec("s3/upload",
		inBucket(`{version: 1, name: up, from: s, into: t, tables: {s: {file: {path: in.parquet}, `+wideColumns+`},
  t: {file: {path: one.parquet}, layout: {compression: none, max_batch_bytes: 64MiB}}}}`, "one.parquet"))
	narrowJob = addSpec("s3/narrow",
		inBucket(`{version: 1, name: narrow, from: s, into: t, select: [n], tables: {s: {file: {path: one.parquet}, `+
			wideColumns+`}, t: {file: {path: out.csv}}}}`, "one.parquet"))
	raiseJob = addSpec("s3/raise",
		inBucket(`{version: 1, name: raise, tables: {t: {file: {path: one.parquet}, `+wideColumns+
			`}}, update: {table: t, set: {n: n + 1}}}`, "one.parquet"))
)

func TestAGlobFindsEveryPageOfOddlyNamedObjects(t *testing.T) {
	t.Parallel()
	b, want := bucketOf(t, t.TempDir()), "id,part\n"
	for id := range 1010 {
		b.put(fmt.Sprintf("in/part=a+b é/%04d &?.csv", id), fmt.Sprint("id\n", id, "\n"))
		want += fmt.Sprint(id, ",a+b é\n")
	}
	for _, passedOver := range []string{"in/_temporary/0.csv", "in/.0.csv", "in/folder.csv/", "inner/0.csv"} {
		b.put(passedOver, "")
	}
	runJob(t, b.dir, globJob)
	if b.files("out")["out.csv"] != want {
		t.Errorf("the rows are %.200s", b.files("out"))
	}
	for message, flags := range map[string][]string{
		"write is create": {"--t.write", "create"}, "no such bucket": {"--s.path", "s3://none/*.csv"},
		"no file matches s3://lake/none*": {"--s.path", "s3://lake/none*"},
		"must start with s3://":           {"--s.path", "in.csv"},
		"also a file of":                  {"--t.path", "s3://lake" + b.dir + "/in/new.csv"},
		"cannot reach S3": {
			"--s.endpoint", newProxy(t, b.url, func(*http.Request) string { return cutRequest }).url,
		},
	} {
		if r := tryJob(t, b.dir, globJob, flags...); r.status == 0 || !strings.Contains(r.stderr, message) {
			t.Errorf("exit status %d, without %q: %s", r.status, message, r.stderr)
		}
	}
	wrong := jobCommand(b.dir, globJob)
	wrong.Env = append(wrong.Environ(), "AWS_SECRET_ACCESS_KEY="+servers.Password+"x")
	if printed, _ := wrong.CombinedOutput(); !strings.Contains(string(printed), "access is refused") ||
		strings.Contains(string(printed), servers.Password) {
		t.Errorf("with a wrong secret it prints %s", printed)
	}
}

func TestALargeObjectIsWrittenInPartsAndReadAndUpdatedByRanges(t *testing.T) {
	needDuck(t)
	t.Parallel()
	b, isFirst := bucketOf(t, t.TempDir()), true
	duck(t, b.dir,
		"copy (select i as id, i % 1000 as n, repeat(md5(i::text), 8) as blob from range(200000) t(i)) to 'in.parquet'")
	faulty := newProxy(t, b.url, atRandom(1, &isFirst))
	runJob(t, b.dir, uploadJob, "--t.endpoint", faulty.url)
	reading := newProxy(t, b.url, func(*http.Request) string { return "" })
	updating := newProxy(t, b.url, func(*http.Request) string { return "" })
	runJob(t, b.dir, narrowJob, "--s.endpoint", reading.url)
	runJob(t, b.dir, raiseJob, "--t.endpoint", updating.url)
	isFirst = true
	runJob(t, b.dir, raiseJob, "--t.endpoint", faulty.url)
	left := b.files("")
	writeFile(t, b.dir, "out.parquet", left["one.parquet"])
	sameAsInput(t, b.dir, "select id, n - 2, blob from 'out.parquet'")
	if size := len(left["one.parquet"]); len(left) != 1 || size < 50e6 || reading.received > size/50 ||
		updating.sent > size/3 || len(faulty.faults) < 4 {
		t.Errorf("%d files are left; of %d bytes, one column took %d to read and %d to update; the faults were %v",
			len(left), size, reading.received, updating.sent, faulty.faults)
	}
}

// landNumbers appends some with a landing's job.
func landNumbers(t *testing.T, dir, name string, from, to int, flags ...string) {
	t.Helper()
	rows := "id,kind\n"
	for id := from; id < to; id++ {
		rows += fmt.Sprintln(id, ",", id%3)
	}
	writeFile(t, dir, fmt.Sprint(from, ".csv"), rows)
	if r := tryJob(t, dir, "commits/"+name,
		append(flags, "--s.path", fmt.Sprint(from, ".csv"), "--t.write", "append")...); r.status != 0 {
		t.Errorf("%s: %s", name, r.stderr)
	}
}

func holdsNumbers(t *testing.T, dir, name string, count int, flags ...string) {
	t.Helper()
	if got := sortedNumbers(runJob(t, dir, "commits/back-"+name, flags...)); len(got) != count ||
		len(slices.Compact(got)) != count {
		t.Errorf("%s has %d rows, and should have each of %d once", name, len(got), count)
	}
}

func TestFaultsAndOtherWritersLoseAndDoubleNoRow(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"s3": nil, "iceberg": {"--t.url", "s3://lake${PWD}/warehouse"}} {
		b := bucketOf(t, t.TempDir())
		var writers sync.WaitGroup
		for writer := range 3 {
			writers.Go(func() {
				for round := range 2 {
					p := newProxy(t, b.url, atRandom(uint64(2*writer+round), new(true)))
					landNumbers(t, b.dir, name, 20*writer+10*round, 20*writer+10*round+10,
						append(flags, "--t.endpoint", p.url, "--t.retry_for", "2m")...)
				}
			})
		}
		writers.Wait()
		holdsNumbers(t, b.dir, name, 60, append(flags, "--t.endpoint", b.url)...)
	}
}

func TestAFileThatComesBackIsNotReadAndAServerWithoutConditionsIsRefused(t *testing.T) {
	t.Parallel()
	b := bucketOf(t, t.TempDir())
	landNumbers(t, b.dir, "s3", 0, 10)
	removed := b.files("out/kind")
	for range 2 {
		runJob(t, b.dir, "commits/s3", "--s.path", "0.csv", "--t.write", "overwrite")
	}
	for name, content := range removed {
		b.put(name, content)
	}
	holdsNumbers(t, b.dir, "s3", 10)

	heedless := newProxy(t, b.url, func(r *http.Request) string {
		if r.Header.Get("If-None-Match") != "" && strings.HasSuffix(r.URL.Path, "/record") {
			return feigned
		}
		return ""
	})
	if r := tryJob(t, b.dir, "commits/s3", "--s.path", "0.csv", "--t.write", "append", "--t.endpoint",
		heedless.url); !strings.Contains(r.stderr, "ignores If-None-Match") {
		t.Errorf("exit status %d: %s", r.status, r.stderr)
	}
}

func TestAnEmptyReplyDoesNotEndAnUpload(t *testing.T) {
	t.Parallel()
	b, rows := bucketOf(t, t.TempDir()), "id,part\n"+strings.Repeat("1,"+strings.Repeat("x", 1<<10)+"\n", 9<<10)
	b.put("in/0.csv", rows)
	isFirst := true
	p := newProxy(t, b.url, func(r *http.Request) string {
		if isFirst && r.Method == http.MethodPost && r.URL.Query().Has("uploadId") {
			isFirst = false
			return feigned
		}
		return ""
	})
	runJob(t, b.dir, globJob, "--t.endpoint", p.url)
	if b.files("out")["out.csv"] != rows || p.faults[feigned] != 1 {
		t.Errorf("the file is not whole, after the faults %v", p.faults)
	}
}

func TestABucketWithObjectLockTakesEveryKindOfWrite(t *testing.T) {
	t.Parallel()
	b := bucketOf(t, t.TempDir())
	_, err := b.CreateBucket(t.Context(), &s3.CreateBucketInput{
		Bucket: new("vault"), ObjectLockEnabledForBucket: new(true),
	})
	must(t, err)
	_, err = b.PutObjectLockConfiguration(t.Context(), &s3.PutObjectLockConfigurationInput{
		Bucket: new("vault"),
		ObjectLockConfiguration: &types.ObjectLockConfiguration{
			ObjectLockEnabled: types.ObjectLockEnabledEnabled,
			Rule: &types.ObjectLockRule{
				DefaultRetention: &types.DefaultRetention{
					Mode: types.ObjectLockRetentionModeGovernance, Days: new(int32(1)),
				},
			},
		},
	})
	must(t, err)
	// MinIO checks a checksum that it is given, but does not demand one as AWS does.
	var parts atomic.Int64
	p := newProxy(t, b.url, func(r *http.Request) string {
		if r.Method == http.MethodPut && r.Header.Get("X-Amz-Copy-Source") == "" && r.Header.Get("Content-MD5") == "" {
			t.Errorf("%s is put without a checksum", r.URL)
		}
		if r.URL.Query().Has("partNumber") {
			parts.Add(1)
		}
		return ""
	})
	for name, place := range map[string][]string{
		"s3": {"--t.path", "s3://vault/out/"}, "iceberg": {"--t.url", "s3://vault/warehouse"},
	} {
		flags := append(place, "--t.endpoint", p.url)
		landNumbers(t, b.dir, name, 0, 10, flags...)
		landNumbers(t, b.dir, name, 10, 20, flags...)
		holdsNumbers(t, b.dir, name, 20, flags...)
	}
	b.put("in/0.csv", "id,part\n"+strings.Repeat("1,"+strings.Repeat("x", 1<<10)+"\n", 9<<10))
	runJob(t, b.dir, globJob, "--t.path", "s3://vault/large.csv", "--t.endpoint", p.url)
	if parts.Load() < 2 {
		t.Error("the large file was not sent in parts")
	}
}
