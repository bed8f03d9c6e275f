package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lookupgen/lookupgen/e2e/servers"
)

var restJob = addSpec("catalogs/rest",
	`{version: 1, name: land, from: s, into: t, tables: {s: {file: {path: in.csv}, columns: {id: int64}},
  t: {iceberg: {catalog: rest, url: "${URL}", table: t, write: append}}}}`)

// restCatalog serves one table by Iceberg's REST protocol. Like Polaris without STS, it refuses to vend credentials.
type restCatalog struct {
	*inMemory
	url, dir string
	mutex    sync.Mutex
	// token is the one that it takes. Each that it issues replaces the last.
	token string
	// before and after may answer a request in its place, with a status. after follows a commit.
	before, after func(*http.Request) int
}

func newRESTCatalog(t *testing.T) *restCatalog {
	t.Helper()
	pass := func(*http.Request) int { return 0 }
	c := &restCatalog{dir: t.TempDir(), token: servers.Password, before: pass, after: pass}
	c.inMemory = newInMemory(t, c.dir, idAndKind, nil)
	writeFile(t, c.dir, "in.csv", "id\n1\n")
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		status, body := c.answer(r)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		if body == nil {
			_, _ = fmt.Fprint(w, "<html>a gateway's page</html>")
		} else {
			_ = json.NewEncoder(w).Encode(body)
		}
	}))
	t.Cleanup(front.Close)
	c.url = front.URL
	return c
}

func (c *restCatalog) answer(r *http.Request) (status int, body any) {
	status = c.before(r)
	switch {
	case status != 0:
		return status, nil
	case r.URL.Path == "/login" && r.FormValue("client_secret") == servers.Password && r.FormValue("scope") == "role":
		c.token += "+"
		return http.StatusOK, map[string]string{"access_token": c.token, "token_type": "bearer"}
	case r.Header.Get("Authorization") != "Bearer "+c.token:
		return http.StatusUnauthorized, map[string]string{"message": "refused: " + r.Header.Get("Authorization")}
	case r.URL.Path == "/v1/config":
		return http.StatusOK, map[string]any{"overrides": map[string]string{"snapshot-loading-mode": "refs"}}
	case r.Header.Get("X-Iceberg-Access-Delegation") != "":
		return http.StatusBadRequest, map[string]string{"message": "no credentials can be vended"}
	case r.Method == http.MethodPost:
		var commit struct{ Updates table.Updates }
		err := json.NewDecoder(r.Body).Decode(&commit)
		if err == nil {
			_, _, err = c.CommitTable(r.Context(), nil, nil, commit.Updates)
		}
		if err != nil {
			return http.StatusBadRequest, map[string]string{"message": err.Error()}
		}
		status = c.after(r)
		if status != 0 {
			return status, nil
		}
	}
	shown := c.Metadata
	if r.URL.Query().Get("snapshots") == "refs" {
		shown = c.withoutHistory()
	}
	return http.StatusOK, map[string]any{"metadata-location": fmt.Sprint(c.LastSequenceNumber()), "metadata": shown}
}

func (c *restCatalog) withoutHistory() table.Metadata {
	var old []int64
	for _, snapshot := range c.Snapshots() {
		if snapshot.SnapshotID != c.CurrentSnapshot().SnapshotID {
			old = append(old, snapshot.SnapshotID)
		}
	}
	expired, err := table.UpdateTableMetadata(c.Metadata, []table.Update{
		table.NewRemoveSnapshotsUpdate(old, false),
	}, "")
	if err != nil {
		c.t.Error(err)
	}
	return expired
}

// expect runs the job, which appends one row, and holds the table to a count of them.
func (c *restCatalog) expect(rows int, message string, flags ...string) {
	c.t.Helper()
	r := tryJob(c.t, c.dir, restJob, append(flags, "--t.url", c.url)...)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	got := 0
	if snapshot := c.CurrentSnapshot(); snapshot != nil {
		got = snapshot.Summary.Properties.GetInt("total-records", 0)
	}
	if got != rows || (r.status == 0) != (message == "") || !strings.Contains(r.stderr, message) ||
		strings.Contains(r.stderr, servers.Password) || strings.Contains(r.stderr, "tried again") {
		c.t.Errorf("%d rows, and there should be %d, with %q; exit status %d: %s", got, rows, message,
			r.status, r.stderr)
	}
}

// once answers the first request that has a path with a status.
func once(method, path string, status int) func(*http.Request) int {
	return func(r *http.Request) (answer int) {
		if r.Method == method && strings.HasSuffix(r.URL.Path, path) {
			answer, status = status, 0
		}
		return answer
	}
}

func TestACatalogsAnswersAreWaitedOutOrFinal(t *testing.T) {
	t.Parallel()
	c, token := newRESTCatalog(t), []string{"--t.token", servers.Password}
	c.expect(0, "answers 401", "--t.token", servers.Password+"x")
	c.expect(1, "", token...)
	c.before = once(http.MethodGet, "/config", http.StatusTooManyRequests)
	c.expect(2, "", token...)
	for _, status := range []int{http.StatusForbidden, http.StatusUnprocessableEntity, http.StatusNotImplemented} {
		c.before = once(http.MethodPost, "/t", status)
		c.expect(2, fmt.Sprint("answers ", status), token...)
	}
}

func TestACredentialGetsATokenAgainWhenThatIsRefused(t *testing.T) {
	t.Parallel()
	c := newRESTCatalog(t)
	login := func(secret string) []string {
		return []string{"--t.credential", "me:" + secret, "--t.token_url", c.url + "/login", "--t.scope", "role"}
	}
	c.expect(0, "answers 401", login(servers.Password+"x")...)
	c.before = once(http.MethodPost, "/login", http.StatusServiceUnavailable)
	c.expect(1, "", login(servers.Password)...)
	commit := once(http.MethodPost, "/t", 1)
	c.before = func(r *http.Request) int {
		if commit(r) != 0 {
			c.token = "revoked"
		}
		return 0
	}
	c.expect(2, "", login(servers.Password)...)
}

func TestALostReplyDoublesNoRowWhenHistoryIsHidden(t *testing.T) {
	t.Parallel()
	for message, isExpired := range map[string]bool{"": false, "may have taken effect": true} {
		c := newRESTCatalog(t)
		commit := once(http.MethodPost, "/t", http.StatusGatewayTimeout)
		c.after = func(r *http.Request) int {
			status := commit(r)
			if status != 0 { // another writer commits on top
				next := *c.CurrentSnapshot()
				next.ParentSnapshotID = new(next.SnapshotID)
				next.SnapshotID = 7
				next.SequenceNumber++
				next.Summary.Properties = iceberg.Properties{"total-records": "1"}
				_, _, err := c.CommitTable(r.Context(), nil, nil, []table.Update{
					table.NewAddSnapshotUpdate(&next),
					table.NewSetSnapshotRefUpdate(table.MainBranch, 7, table.BranchRef, 0, 0, 0),
				})
				if err != nil {
					t.Error(err)
				} else if isExpired {
					c.Metadata = c.withoutHistory()
				}
			}
			return status
		}
		c.expect(1, message, "--t.token", servers.Password)
	}
}

func TestEachLevelOfANamespaceIsMade(t *testing.T) {
	t.Parallel()
	c, made, isBusy := newRESTCatalog(t), []string{}, once(http.MethodPost, "/tables", http.StatusServiceUnavailable)
	c.before = func(r *http.Request) int {
		var asked struct{ Namespace []string }
		switch {
		case slices.Contains(made, "t") || r.URL.Path == "/v1/config":
			return 0
		case r.URL.Path == "/v1/namespaces" && json.NewDecoder(r.Body).Decode(&asked) == nil &&
			len(asked.Namespace) == len(made)+1:
			made = asked.Namespace
			return http.StatusConflict
		case r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/tables") && len(made) == 2:
			if status := isBusy(r); status != 0 {
				return status
			}
			made = append(made, "t")
			return http.StatusConflict
		}
		return http.StatusNotFound
	}
	c.expect(1, "", "--t.token", servers.Password, "--t.schema", "a.b")
}

func TestCompressedMetadataIsFoundAndWrittenUnderHadoopsNames(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	c := newInMemory(t, dir, idAndKind, iceberg.Properties{table.MetadataCompressionKey: "gzip", "format-version": "1"})
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	must(t, json.NewEncoder(packer).Encode(c.Metadata))
	must(t, packer.Close())
	folder := filepath.Join(c.Location(), "metadata")
	must(t, os.MkdirAll(folder, 0o777))
	writeFile(t, folder, "v4.metadata.json.gz", packed.String())
	writeFile(t, dir, "in-0.csv", "id\n1\n")
	for range 2 {
		runJob(t, dir, "commits/iceberg-plain", "--t.write", "append")
	}
	readFile(t, folder, "v6.gz.metadata.json")
	if runJob(t, dir, "commits/back-iceberg") != "1\n1\n" {
		t.Error("the table should have the row twice")
	}
}

var partitionedJob = addSpec("catalogs/partitioned", `{version: 1, name: land, from: s, into: t, tables: {
  s: {file: {path: in.csv}, columns: {id: int64, a: "decimal(9,2)", b: uuid, c: timestamptz, d: time,
    kind: int8, e: bool}},
  t: {`+inWarehouse+`, layout: {partition_by: [a, b, c, d, e]}}}}`)

func TestPartitionsOfLogicalTypesAreOverwritten(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, id := range []string{"1", "2"} {
		writeFile(t, dir, "in.csv", "id,a,b,c,d,e,kind\n"+id+
			",-1.50,f79c3e09-677c-4bbd-a479-3f349cb785e7,1969-12-31T23:00:00Z,10:00:00,true,1\n"+id+",,,,,,\n")
		runJob(t, dir, partitionedJob, "--t.write", "overwrite_partitions")
	}
	if got := runJob(t, dir, "commits/back-iceberg"); got != "2\n2\n" {
		t.Errorf("the ids are %q", got)
	}
}
