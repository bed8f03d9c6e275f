package bucket

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// reply has its headers as names and values in turn.
type reply struct {
	status  int
	body    string
	headers []string
}

func refusal(status int, code string, headers ...string) reply {
	return reply{status, "<Error><Code>" + code + "</Code><Message>why</Message></Error>", headers}
}

func found(size int) reply {
	return reply{headers: []string{"ETag", `"1"`, "Content-Length", fmt.Sprint(size)}}
}

// scripted returns an FS whose server gives these replies in order, and must get to give them all.
func scripted(t *testing.T, replies []reply) *FS {
	t.Helper()
	var mutex sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		next := refusal(http.StatusBadRequest, "Unexpected")
		// AWS takes a range only of a larger object
		if r.Header.Get("X-Amz-Copy-Source-Range") == byteRange(0, minPartBytes) {
			next = refusal(http.StatusBadRequest, "InvalidRequest")
		} else if len(replies) > 0 {
			next, replies = replies[0], replies[1:]
		}
		for i := 0; i < len(next.headers); i += 2 {
			w.Header().Set(next.headers[i], next.headers[i+1])
		}
		w.WriteHeader(cmp.Or(next.status, http.StatusOK))
		_, _ = fmt.Fprint(w, next.body)
	}))
	t.Cleanup(func() {
		server.Close()
		if len(replies) > 0 {
			t.Errorf("%d replies were not asked for", len(replies))
		}
	})
	return New(&schema.Table{Settings: setting.Values{"endpoint": {server.URL}, "region": {"us-east-1"}}})
}

func TestRepliesThatMinIODoesNotGive(t *testing.T) {
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_SESSION_TOKEN": "", "AWS_PROFILE": "",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
	read := func(f *FS) (any, error) {
		opened, err := f.OpenFile("s3://b/k", os.O_RDONLY)
		tail := make([]byte, 2)
		if err == nil {
			_, err = opened.ReadAt(tail, 2)
		}
		return string(tail), err
	}
	walk := func(f *FS) (any, error) { return f.Walk("s3://b/") }
	rename := func(f *FS) (any, error) { return "moved", f.Rename("s3://b/from", "s3://b/to") }
	create := func(f *FS) (any, error) { return "made", f.Begin("s3://b/k").Publish(false) }
	like := func(f *FS) (any, error) {
		remote, err := f.Like("s3://b/one", "s3://b/two")
		if err != nil {
			return nil, err
		}
		return remote.(protected).protection.kms, nil
	}
	encrypted := func(key string) reply {
		return reply{headers: append(found(1).headers, "X-Amz-Server-Side-Encryption", "aws:kms",
			"X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id", key,
			"X-Amz-Server-Side-Encryption-Bucket-Key-Enabled", "true")}
	}
	page := func(inside string) reply { return reply{body: "<ListBucketResult>" + inside + "</ListBucketResult>"} }
	var (
		empty, missing = reply{}, reply{status: http.StatusNotFound}
		begun          = reply{
			body: "<InitiateMultipartUploadResult><UploadId>u</UploadId></InitiateMultipartUploadResult>",
		}
		copied    = reply{body: "<CopyPartResult><ETag>p</ETag></CopyPartResult>"}
		completed = reply{body: "<CompleteMultipartUploadResult><ETag>c</ETag></CompleteMultipartUploadResult>"}
		source    = reply{headers: append(found(minPartBytes).headers, "X-Amz-Meta-"+stampKey, "1-a")}
	)
	for name, c := range map[string]struct {
		do      func(*FS) (any, error)
		replies []reply
		want    string
	}{
		"a range is ignored": {read, []reply{found(4), {body: "abcd"}}, "ignores Range"},
		"If-Match is ignored": {
			read,
			[]reply{
				found(4), {http.StatusPartialContent, "cd", []string{"ETag", `"2"`, "Content-Range", "bytes 2-3/4"}},
			},
			"changed while it was read",
		},
		"an object is archived": {
			read, []reply{found(4), refusal(http.StatusForbidden, "InvalidObjectState")}, "InvalidObjectState: why",
		},
		"another region": {
			walk,
			[]reply{refusal(http.StatusBadRequest, "AuthorizationHeaderMalformed", "X-Amz-Bucket-Region", "eu-west-1")},
			"set region to eu-west-1",
		},
		"a page is empty": {walk, []reply{
			page("<IsTruncated>true</IsTruncated><NextContinuationToken>n</NextContinuationToken>"), empty,
			page("<IsTruncated>false</IsTruncated><Contents><Key>k</Key></Contents>"),
		}, "[k] <nil>"},
		"a copy's replies are empty": {
			rename, []reply{missing, source, empty, begun, empty, copied, empty, completed, empty}, "moved <nil>",
		},
		"an upload's end conflicts": {rename, []reply{
			missing, source, begun, copied, refusal(http.StatusConflict, "ConditionalRequestConflict"), missing, empty,
			missing, source, begun, copied, completed, empty,
		}, "moved <nil>"},
		"one original has a key":  {like, []reply{found(1), encrypted("a")}, "{aws:kms a true} <nil>"},
		"originals have two keys": {like, []reply{encrypted("a"), encrypted("b")}, "have different KMS keys"},
		"a write is aborted": {
			create, []reply{refusal(http.StatusConflict, "OperationAborted"), empty}, "made <nil>",
		},
		"a refusal cannot be checked": {
			create,
			[]reply{refusal(http.StatusPreconditionFailed, "PreconditionFailed"), {status: http.StatusForbidden}},
			"access is refused",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := fmt.Sprintln(c.do(scripted(t, c.replies))); !strings.Contains(got, c.want) {
				t.Errorf("it gives %s, and should give %q", got, c.want)
			}
		})
	}
}
