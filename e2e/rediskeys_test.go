package e2e

import (
	"context"
	"io"
	"maps"
	"strings"
	"testing"

	"github.com/redis/rueidis"

	"github.com/lookupgen/lookupgen/e2e/servers"
)

func init() {
	const (
		columns = "columns: {tenant: string, n: int32, login: string, v: string}"
		input   = "s: {file: {path: in.csv, format: csv}, " + columns + "}"
		hashes  = ", t: {redis: {url: '${URL}', key_template: 'pair:{tenant}::{n}-{login}'}, " + columns + "}"
		output  = ", o: {file: {path: '-', format: csv, header: false}}"
		on      = "on: t.tenant = s.tenant and t.n = s.n and t.login = s.login"
		objects = ", t: {redis: {url: '${URL}', key_template: 'object:{n}', value: json}, columns: {n: int32, phone: " +
			"string, mail: string, fax: {type: string, default: null}}}"
	)
	for name, rest := range map[string]string{
		"write":  hashes + "}, from: s, into: t",
		"find":   hashes + output + "}, from: s, joins: [{left: t, " + on + "}], select: [s.login, t.v], into: o",
		"update": hashes + "}, from: s, update: {table: t, " + on + ", set: {v: s.v}}",
		"copy": objects + ", u: {redis: {url: '${URL}', key_template: 'pair:{n}'}}}, from: s, joins: [{inner: t, " +
			"on: t.n = s.n}], select: [s.n, t.phone as v], into: u",
		"object": objects + output + "}, from: s, joins: [{left: t, on: t.n = s.n}], select: [t.*], into: o",
	} {
		addSpec("rediskeys/"+name, "{version: 1, name: pairs, tables: {"+input+rest+"}")
	}
}

const pairsHeader = "tenant,n,login,v\n"

// redisClient returns a client of the server, on which it has removed every pair.
func redisClient(t *testing.T) (rueidis.Client, *servers.Server) {
	t.Helper()
	s := server(t, "redis")
	client, err := rueidis.NewClient(rueidis.ClientOption{
		InitAddress: []string{"127.0.0.1:" + s.Port}, Password: servers.Password, DisableCache: true,
	})
	must(t, err)
	t.Cleanup(client.Close)
	for key := range storedPairs(t, client) {
		must(t, s.Exec("del\t"+key))
	}
	return client, s
}

// storedPairs returns the field v of every pair, by its key.
func storedPairs(t *testing.T, client rueidis.Client) map[string]string {
	t.Helper()
	keys, err := client.Do(context.Background(), client.B().Keys().Pattern("pair:*").Build()).AsStrSlice()
	must(t, err)
	pairs := map[string]string{}
	for _, key := range keys {
		hash, err := client.Do(context.Background(), client.B().Hgetall().Key(key).Build()).AsStrMap()
		must(t, err)
		pairs[key] = hash["v"]
	}
	return pairs
}

func expectPairs(t *testing.T, client rueidis.Client, want map[string]string) {
	t.Helper()
	if got := storedPairs(t, client); !maps.Equal(got, want) {
		t.Errorf("the hashes are %q, not %q", got, want)
	}
}

func TestAValueThatCouldNameAnotherRedisKeyIsARowError(t *testing.T) {
	client, s := redisClient(t)
	dir, flags := t.TempDir(), []string{"--t.url", s.URL, "--rejects", "rejects"}
	// The first and the third row would share a key. The others overlap the separator, or hold it in a number.
	const rows = "a,1,b::2-c,V\na::1-b,2,c,V\na::1-b,2,c,V\na:,1,d,V\na,-1,e,V\n"
	writeFile(t, dir, "in.csv", pairsHeader+strings.ReplaceAll(rows, "V", "first"))
	expectExit(t, 1, "in.csv:3: column tenant", dir, "rediskeys/write", flags[:2]...)
	expectExit(t, 0, "rejected 4", dir, "rediskeys/write", flags...)
	expectPairs(t, client, map[string]string{"pair:a::1-b::2-c": "first"})

	expectExit(t, 1, "in.csv:3: column tenant", dir, "rediskeys/find", flags[:2]...)
	if r := tryJob(t, dir, "rediskeys/find", flags...); r.stdout != "b::2-c,first\n" ||
		!strings.Contains(r.stderr, "rejected 4") {
		t.Errorf("the lookup gave %+v", r)
	}

	writeFile(t, dir, "in.csv", pairsHeader+strings.ReplaceAll(strings.Replace(rows, "V", "own", 1), "V", "foreign"))
	expectExit(t, 1, "in.csv:3: column tenant", dir, "rediskeys/update", flags[:2]...)
	expectExit(t, 0, "rejected 4", dir, "rediskeys/update", flags...)
	expectPairs(t, client, map[string]string{"pair:a::1-b::2-c": "own"})
}

func TestARedisUpdateNeitherRevivesNorRemovesAHash(t *testing.T) {
	client, s := redisClient(t)
	must(t, s.Exec("hset\tpair:a::1-gone\tv\told\nhset\tpair:a::1-bare\tv\told\nconfig\tresetstat"))
	job := jobCommand(t.TempDir(), "rediskeys/update", "--t.url", s.URL, "--s.path", "-", "--batch-rows", "1",
		"--commit-interval", "1h")
	input := startWithInput(t, job, pairsHeader+"a,1,gone,new\n")
	eventually(t, "the job has found the hash", func() bool {
		stats, _ := client.Do(t.Context(), client.B().Info().Section("commandstats").Build()).ToString()
		return strings.Contains(stats, "cmdstat_hgetall") || strings.Contains(stats, "cmdstat_hmget")
	})
	must(t, s.Exec("del\tpair:a::1-gone"))
	_, err := io.WriteString(input, "a,1,bare,\n")
	must(t, err)
	must(t, input.Close())
	must(t, job.Wait())
	expectPairs(t, client, map[string]string{"pair:a::1-bare": ""})
}

func TestAFieldThatNoRedisObjectHasIsWarnedOfAndReplacesNothing(t *testing.T) {
	client, s := redisClient(t)
	dir := t.TempDir()
	must(t, s.Exec("set\tobject:1\t{\"fone\": \"1\"}\nset\tobject:2\t{\"fone\": \"2\", \"mail\": null}"))
	writeFile(t, dir, "in.csv", pairsHeader+",1,,\n,2,,\n,3,,\n")
	r := tryJob(t, dir, "rediskeys/object", "--t.url", s.URL, "--t.max_keys", "1")
	if r.status != 0 || strings.Count(r.stderr, "no row of t has") != 1 ||
		!strings.Contains(r.stderr, "the column phone") {
		t.Errorf("%+v", r)
	}
	must(t, s.Exec("hset\tpair:1\tv\tkept"))
	expectExit(t, 1, "assigned to stored rows", dir, "rediskeys/copy", "--t.url", s.URL, "--u.url", s.URL)
	expectPairs(t, client, map[string]string{"pair:1": "kept"})
}
