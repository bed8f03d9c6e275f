package e2e

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/lookupgen/lookupgen/e2e/servers"
)

// Jobs get static credentials, and no way to look for others.
func init() {
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": servers.User, "AWS_SECRET_ACCESS_KEY": servers.Password, "AWS_SESSION_TOKEN": "",
		"AWS_PROFILE":               "",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		_ = os.Setenv(name, value)
	}
}

// inBucket moves a spec's table from a path to the same one in the bucket, under the name of the job's folder.
func inBucket(spec, path string) string {
	return strings.ReplaceAll(spec, "file: {path: "+path, `s3: {endpoint: "${S3}", path: "s3://lake${PWD}/`+path+`"`)
}

// bucket is the part of MinIO's that stands for a folder.
type bucket struct {
	*s3.Client
	t        *testing.T
	dir, url string
	// mirrored has the files that are the same here and there.
	mirrored map[string]string
}

var makeBucket sync.Once

func bucketOf(t *testing.T, dir string) *bucket {
	t.Helper()
	url := server(t, "s3").URL
	client := s3.New(s3.Options{
		Region: "us-east-1", BaseEndpoint: &url, UsePathStyle: true,
		Credentials: credentials.NewStaticCredentialsProvider(servers.User, servers.Password, ""),
	})
	makeBucket.Do(func() {
		_, err := client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new("lake")})
		must(t, cmp.Or(err, os.Setenv("S3", url)))
	})
	return &bucket{client, t, dir, url, map[string]string{}}
}

func (b *bucket) key(name string) *string { return new(b.dir[1:] + "/" + name) }

func (b *bucket) put(name, content string) {
	b.t.Helper()
	_, err := b.PutObject(b.t.Context(), &s3.PutObjectInput{
		Bucket: new("lake"), Key: b.key(name), Body: strings.NewReader(content),
	})
	must(b.t, err)
}

// files returns the content of each under a prefix.
func (b *bucket) files(prefix string) map[string]string {
	b.t.Helper()
	found := map[string]string{}
	for pages := s3.NewListObjectsV2Paginator(b,
		&s3.ListObjectsV2Input{Bucket: new("lake"), Prefix: b.key(prefix)}); pages.HasMorePages(); {
		page, err := pages.NextPage(b.t.Context())
		must(b.t, err)
		for _, listed := range page.Contents {
			object, err := b.GetObject(b.t.Context(), &s3.GetObjectInput{Bucket: new("lake"), Key: listed.Key})
			must(b.t, err)
			content, err := io.ReadAll(object.Body)
			must(b.t, cmp.Or(err, object.Body.Close()))
			found[(*listed.Key)[len(b.dir):]] = string(content)
		}
	}
	return found
}

// runner runs the jobs of a test. For one in the bucket, it puts there what the test has made in folder, and brings
// back what the job leaves.
func runner(t *testing.T, dir, place, folder string) func(name string, flags ...string) string {
	t.Helper()
	if place != "s3" {
		return func(name string, flags ...string) string { return runJob(t, dir, name, flags...) }
	}
	b := bucketOf(t, dir)
	return func(name string, flags ...string) string {
		_ = fs.WalkDir(os.DirFS(dir), folder, func(name string, entry fs.DirEntry, missing error) error {
			if _, isThere := b.mirrored[name]; missing == nil && !entry.IsDir() && !isThere {
				b.put(name, readFile(t, dir, name))
			}
			return nil
		})
		printed := runJob(t, dir, name+"-s3", flags...)
		must(t, os.RemoveAll(filepath.Join(dir, folder)))
		b.mirrored = b.files(folder + "/")
		for name, content := range b.mirrored {
			must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
			writeFile(t, dir, name, content)
		}
		return printed
	}
}

// proxy stands before a server, counts what passes, and may spoil it.
type proxy struct {
	url            string
	mutex          sync.Mutex
	sent, received int
	faults         map[string]int
}

// The faults of a proxy.
const (
	throttled  = "throttled"
	cutRequest = "cut request"
	cutReply   = "cut reply"
	lostReply  = "lost reply"
	feigned    = "feigned success"
)

// newProxy asks choose for the fault of each request, if any.
func newProxy(t *testing.T, target string, choose func(*http.Request) string) *proxy {
	t.Helper()
	parsed, err := url.Parse(target)
	must(t, err)
	p, forward := &proxy{faults: map[string]int{}}, httputil.NewSingleHostReverseProxy(parsed)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mutex.Lock()
		fault := choose(r)
		p.faults[fault]++
		p.mutex.Unlock()
		switch fault {
		case throttled:
			http.Error(w, "<Error><Code>SlowDown</Code></Error>", http.StatusServiceUnavailable)
			return
		case feigned:
			return
		case cutRequest:
			_, _ = io.CopyN(io.Discard, r.Body, r.ContentLength/2)
			panic(http.ErrAbortHandler)
		}
		reply := httptest.NewRecorder()
		forward.ServeHTTP(reply, r)
		p.mutex.Lock()
		p.sent, p.received = p.sent+int(r.ContentLength), p.received+reply.Body.Len()
		p.mutex.Unlock()
		if fault == lostReply {
			panic(http.ErrAbortHandler)
		}
		for name, values := range reply.Header() {
			w.Header()[name] = values
		}
		w.WriteHeader(reply.Code)
		if fault == cutReply {
			_, _ = io.Copy(w, bytes.NewReader(reply.Body.Bytes()[:reply.Body.Len()/2]))
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		}
		_, _ = io.Copy(w, reply.Body)
	}))
	t.Cleanup(front.Close)
	p.url = front.URL
	return p
}

// atRandom spoils one request in five, and half of those that commit. A job's first is spared, as it is not tried
// again.
func atRandom(seed uint64, isFirst *bool) func(*http.Request) string {
	random := rand.New(rand.NewPCG(seed, 9))
	return func(r *http.Request) string {
		isCommit := r.Header.Get("If-None-Match") != "" || r.Method == http.MethodPost
		switch draw := random.IntN(20); {
		case *isFirst:
			*isFirst = false
		case isCommit && draw >= 10:
			return lostReply
		case draw < 4:
			return []string{throttled, cutRequest, cutReply, lostReply}[draw]
		}
		return ""
	}
}
