package lookup_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/native"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/custom"
)

// ids is the parameters of a request.
type ids struct{ id column.Fixed[int64] }

func (p *ids) Vectors() []column.Vector { return []column.Vector{&p.id} }

// remoteUsers is users without a time.
type remoteUsers struct{ users }

func (r *remoteUsers) Vectors() []column.Vector { return r.users.Vectors()[:2] }
func (r *remoteUsers) plain() *users            { return &r.users }

// directory is the reader of a custom store, which has the names of each id.
type directory struct {
	names    map[int64][]string
	requests [][]int64
	// after, unless it is nil, is called at the end of each request, and returns its error.
	after func(request int) error
}

func (d *directory) Lookup(_ context.Context, keys []int64, found func(key int, name string)) error {
	d.requests = append(d.requests, keys)
	for n, id := range keys {
		for _, name := range d.names[id] {
			found(n, name)
		}
	}
	if d.after == nil {
		return nil
	}
	return d.after(len(d.requests))
}

// remote is a left join to a directory.
type remote struct {
	worker
	directory
	t      *testing.T
	table  lookup.Remote[remoteUsers]
	finder *lookup.Finder[remoteUsers]
}

func newRemote(t *testing.T, settings setting.Values) *remote {
	r := &remote{t: t}
	r.names = map[int64][]string{1: {"ann"}, 2: {"bob", "ben"}}
	table := usersTable(settings)
	table.Predicates = []schema.Predicate{{Column: "id", Operator: "="}}
	table.Columns = table.Columns[:2]
	keys := native.Fields[ids, int64]{native.Column("id", native.Fixed(native.Plain[int64]()),
		func(p *ids, id *int64) (*column.Fixed[int64], *int64) { return &p.id, id })}
	rows := native.Fields[remoteUsers, string]{native.Column("name", native.Text(native.String()),
		func(u *remoteUsers, name *string) (*column.Bytes, *string) { return &u.name, name })}
	r.table = lookup.Ask[remoteUsers](custom.Lookup(table, keys, rows, &r.directory))
	return r
}

func (r *remote) join(wanted ...int64) string {
	if r.finder == nil {
		mustOpen(r.t, r.table)
		params := new(ids)
		r.finder = new(r.table.With(params, func(rows []int32) { params.id.Gather(&r.stream.id, rows) }))
	}
	return join(r.t, &r.worker, lookup.Left, *r.finder, (*remoteUsers).plain, wanted...)
}

func (r *remote) expectRequests(want string) {
	r.t.Helper()
	expect(r.t, "the requests", fmt.Sprint(r.requests), want)
}

func TestEachKeyOfABatchIsRequestedOnce(t *testing.T) {
	r := newRemote(t, setting.Values{"max_keys": {"2"}})
	expect(t, "the rows", r.join(2, 1, null, 2, 3), "2=bob 2=ben 1=ann -1= 2=bob 2=ben 3=")
	r.expectRequests("[[2 1] [3]]")
	counts := *r.Tally.Join("users")
	counts.RequestMicros = 0
	if counts != (flow.JoinCounts{Hits: 3, Misses: 1, NullKeys: 1, Requests: 2, KeysSent: 3, RowsFetched: 3}) {
		t.Errorf("the counts are %+v", counts)
	}
}

func TestTheCacheKeepsMissesOnlyIfItIsToldTo(t *testing.T) {
	for name, want := range map[string]string{"cache.ttl": "[[1 2 3] [3 4]]", "cache.miss_ttl": "[[1 2 3] [4]]"} {
		r := newRemote(t, setting.Values{name: {"1h"}})
		r.table.Where(func(u *remoteUsers, b *flow.Batch, kept []int32) []int32 {
			return named(func(name string) bool { return name != "bob" })(&u.users, b, kept)
		})
		expect(t, name, r.join(1, 2, 3), "1=ann 2=ben 3=")
		expect(t, name, r.join(3, 2, 4, 1), "3= 2=ben 4= 1=ann")
		r.expectRequests(want)
	}
}

func TestMissesAreLookedUpAgainPastTheCache(t *testing.T) {
	r := newRemote(t, setting.Values{"cache.miss_ttl": {"1h"}})
	r.table.RetryMisses(lookup.Retry{Times: 2, Every: time.Microsecond})
	r.after = func(int) error {
		r.names[3] = []string{"cat"}
		return nil
	}
	expect(t, "the rows", r.join(1, 3, 4), "1=ann 3=cat 4=")
	r.expectRequests("[[1 3 4] [3 4] [4]]")
}

func TestATransientFailureIsRetried(t *testing.T) {
	r := newRemote(t, setting.Values{})
	r.after = func(request int) error {
		if request == 1 {
			return custom.Transient(errors.New("the connection is lost"))
		}
		return nil
	}
	expect(t, "the rows", r.join(1), "1=ann")
	if retries := r.Tally.Join("users").Retries; retries != 1 {
		t.Errorf("there were %d retries", retries)
	}
}

func TestAFailureIsNeitherAMissNorCached(t *testing.T) {
	r := newRemote(t, setting.Values{"cache.miss_ttl": {"1h"}, "retry_for": {"1ms"}})
	r.after = func(int) error { return errors.New("no such table") }
	expectError(t, r.join(1), "no such table")
	r.expectRequests("[[1]]")
	r.after = func(int) error { return custom.Transient(errors.New("the connection is lost")) }
	expectError(t, r.join(1), "the connection is lost", "which retry_for sets")
	r.after = nil
	expect(t, "afterwards", r.join(1), "1=ann")
}

func TestSeveralRowsForAWholeKeyAreAnError(t *testing.T) {
	r := newRemote(t, setting.Values{})
	r.table.Table().Key = []string{"id"}
	expectError(t, r.join(1, 2), `the key {"id":2} is a duplicate`)
}
