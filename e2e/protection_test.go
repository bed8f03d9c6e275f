package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/lookupgen/lookupgen/e2e/servers"
)

// protectedTables are those that the landings of the same names write.
var protectedTables = map[string]string{
	"s3": inBucket("file: {path: out/, format: parquet}", "out/"), "iceberg": inWarehouse,
}

func init() {
	for name, table := range protectedTables {
		for _, mode := range []string{"copy_on_write", "delete_insert"} {
			addSpec("protection/"+name+"-"+mode,
				fmt.Sprintf("{version: 1, name: raise, update: {table: t, set: {id: t.id + 100}, mode: %s}, tables: "+
					"{t: {%s, columns: {id: int64}}}}", mode, table))
		}
	}
}

// protect puts an object again, with the KMS key and a tag.
func (b *bucket) protect(name, content, tag string) {
	b.t.Helper()
	written, err := b.HeadObject(b.t.Context(), &s3.HeadObjectInput{Bucket: new("lake"), Key: b.key(name)})
	must(b.t, err)
	_, err = b.PutObject(b.t.Context(), &s3.PutObjectInput{
		Bucket: new("lake"), Key: b.key(name), Body: strings.NewReader(content), Metadata: written.Metadata,
		ServerSideEncryption: types.ServerSideEncryptionAwsKms, SSEKMSKeyId: new(servers.KMSKey),
	})
	must(b.t, err)
	_, err = b.PutObjectTagging(b.t.Context(), &s3.PutObjectTaggingInput{
		Bucket: new("lake"), Key: b.key(name),
		Tagging: &types.Tagging{TagSet: []types.Tag{{Key: new("class"), Value: &tag}}},
	})
	must(b.t, err)
}

// tagOf returns that which protect gave, if the object has the key too.
func (b *bucket) tagOf(name string) string {
	b.t.Helper()
	object, err := b.HeadObject(b.t.Context(), &s3.HeadObjectInput{Bucket: new("lake"), Key: b.key(name)})
	must(b.t, err)
	tags, err := b.GetObjectTagging(b.t.Context(), &s3.GetObjectTaggingInput{Bucket: new("lake"), Key: b.key(name)})
	must(b.t, err)
	if !strings.HasSuffix(aws.ToString(object.SSEKMSKeyId), servers.KMSKey) || len(tags.TagSet) != 1 {
		return ""
	}
	return *tags.TagSet[0].Value
}

const awkwardTag = "a b+c=d/e"

// holdsRows reports whether an object of a table has rows, or bounds of their values.
func holdsRows(name string) bool {
	return !strings.Contains(name, "version-hint") && !strings.Contains(name, "/commits/") &&
		!strings.HasSuffix(name, ".lock") && !strings.HasSuffix(name, "/record")
}

// onlyProtected returns the URL of a proxy that fails the test if an object of rows is begun without a key or tags.
func onlyProtected(b *bucket) string {
	return newProxy(b.t, b.url, func(r *http.Request) string {
		isBegun := r.Method == http.MethodPut && !r.URL.Query().Has("partNumber") || r.URL.Query().Has("uploads")
		isProtected := r.Header.Get("X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id") != "" &&
			r.Header.Get("X-Amz-Tagging") != ""
		isHint := strings.Contains(r.URL.Path, "/metadata/.") && r.ContentLength < 10
		if isBegun && holdsRows(r.URL.Path) && !isHint && !isProtected {
			b.t.Errorf("%s is written unprotected", r.URL)
		}
		return ""
	}).url
}

func TestAReplacedObjectKeepsItsKeyAndTags(t *testing.T) {
	needDuck(t)
	t.Parallel()
	for _, rows := range []int{10, 40_000} { // in one request, and in parts
		b := bucketOf(t, t.TempDir())
		duck(t, b.dir,
			fmt.Sprintf(
				"copy (select i as id, i as n, repeat(md5(i::text), 8) as blob from range(%d) t(i)) to 'in.parquet'",
				rows))
		runJob(t, b.dir, uploadJob)
		b.protect("one.parquet", b.files("")["one.parquet"], awkwardTag)
		for _, job := range []string{uploadJob, raiseJob} {
			runJob(t, b.dir, job, "--t.endpoint", onlyProtected(b))
			if tag := b.tagOf("one.parquet"); tag != awkwardTag {
				t.Errorf("after %s of %d rows, the tag is %q", job, rows, tag)
			}
		}
	}
}

// landedTable is one of protectedTables in the bucket, with the numbers up to 9 in three partitions.
type landedTable struct {
	*bucket
	name  string
	flags []string
}

func landTable(t *testing.T, name string) landedTable {
	t.Helper()
	table := landedTable{bucketOf(t, t.TempDir()), name, nil}
	if name == "iceberg" {
		table.flags = []string{"--t.url", "s3://lake${PWD}/warehouse"}
	}
	landNumbers(t, table.dir, name, 0, 9, append(table.flags, "--t.endpoint", table.url)...)
	return table
}

// tagsAfter runs a job, and returns the tags of the objects of rows that it adds, in order.
func (l landedTable) tagsAfter(endpoint, job string, flags ...string) (tags []string) {
	l.t.Helper()
	before := l.files("")
	runJob(l.t, l.dir, job, slices.Concat(l.flags, flags, []string{"--t.endpoint", endpoint})...)
	for name := range l.files("") {
		if _, isOld := before[name]; !isOld && holdsRows(name) {
			tags = append(tags, l.tagOf(name))
		}
	}
	slices.Sort(tags)
	return tags
}

func TestTheFilesOfATableKeepTheirKeyAndTags(t *testing.T) {
	t.Parallel()
	for name := range protectedTables {
		table := landTable(t, name)
		for object, content := range table.files("") {
			table.protect(object, content, awkwardTag)
		}
		for _, run := range [][]string{
			{"commits/" + name, "--s.path", "0.csv", "--t.write", "overwrite"},
			{"commits/" + name, "--s.path", "0.csv", "--t.write", "overwrite_partitions"},
			{"protection/" + name + "-delete_insert"},
			{"protection/" + name + "-copy_on_write"},
		} {
			tags := table.tagsAfter(onlyProtected(table.bucket), run[0], run[1:]...)
			if !slices.Equal(slices.Compact(tags), []string{awkwardTag}) {
				t.Errorf("%s adds objects with the tags %q", run, tags)
			}
		}
		holdsNumbers(t, table.dir, name, 9, append(table.flags, "--t.endpoint", table.url)...)
	}
}

func TestPartitionsKeepTheirOwnTagsAndAreNotMixed(t *testing.T) {
	t.Parallel()
	for name := range protectedTables {
		table := landTable(t, name)
		objects := table.files("")
		parts := slices.DeleteFunc(slices.Sorted(maps.Keys(objects)), func(object string) bool {
			return !strings.HasSuffix(object, ".parquet")
		})
		for i, object := range parts {
			table.protect(object, objects[object], fmt.Sprint(i))
		}
		tags := table.tagsAfter(table.url, "commits/"+name, "--s.path", "0.csv", "--t.write", "overwrite_partitions")
		if got := strings.Join(tags, ""); got != "012" {
			t.Errorf("the new partitions of %s have the tags %q", name, tags)
		}
		r := tryJob(t, table.dir, "commits/"+name,
			append(table.flags, "--t.endpoint", table.url, "--s.path", "0.csv", "--t.write", "overwrite")...)
		if r.status != 1 || !strings.Contains(r.stderr, "have different tags") {
			t.Errorf("%s: exit status %d: %s", name, r.status, r.stderr)
		}
	}
}
