package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/redis/rueidis"

	"github.com/lookupgen/lookupgen/e2e/servers"
)

// A lookup workload is the json one with fewer clicks, and the users in a store.
// Its peer only asks for as many keys, one at a time: it reads no clicks and writes nothing.
const lookedUp, baselineConnections = 2_000_000, 8

const usersFile = `file: {path: "${DATA}/users.parquet"}`

// The limit is a bare loop that asks for the keys in order and in batches, on as many connections as the job has.
const batchKeys, batchConnections = 4096, 2

// asker asks a store for some users.
type asker func(ids []int64) error

func (b *bench) lookupContest(store, peerName string, single, batched []asker) (*contest, error) {
	job, err := b.build(strings.Replace(enrichSpec, usersFile, store, 1))
	rows := b.scaled(lookedUp)
	return &contest{
		ours:  append(job, "--limit", fmt.Sprint(rows)),
		peers: []peer{{peerName, func() (time.Duration, error) { return b.timeAskers(single, 1, rows) }}},
		limit: func() (time.Duration, error) { return b.timeAskers(batched[:batchConnections], batchKeys, rows) },
		check: func() error {
			clicks := fmt.Sprintf("(from '%s/clicks.parquet' order by ts limit %d)", b.data, rows)
			if _, err := b.duckToParquet(b.enrichQuery(clicks)).run(); err != nil {
				return err
			}
			want, err := b.digest(b.out + "/peer.parquet")
			return cmp.Or(err, b.hasDigest(b.out+"/out.parquet", want))
		},
	}, err
}

// timeAskers returns what rows keys would take, asked for some at a time, from a sample of three seconds.
func (b *bench) timeAskers(askers []asker, atOnce, rows int) (time.Duration, error) {
	var asked atomic.Int64
	var group sync.WaitGroup
	faults, started := make([]error, len(askers)), time.Now()
	for i, ask := range askers {
		group.Go(func() {
			for ids := make([]int64, atOnce); faults[i] == nil && time.Since(started) < 3*time.Second; {
				for n := range ids {
					ids[n] = rand.Int64N(int64(b.scaled(1_100_000))) * 7
				}
				slices.Sort(ids)
				faults[i] = ask(ids)
				asked.Add(int64(atOnce))
			}
		})
	}
	group.Wait()
	return time.Duration(float64(time.Since(started)) * float64(rows) / float64(asked.Load())), errors.Join(faults...)
}

func (b *bench) server(store string) (*servers.Server, error) {
	s, err := servers.New(store)
	if s != nil {
		b.cleanUp = append(b.cleanUp, s.Remove)
		err = errors.Join(err, os.Setenv("URL", s.URL))
	}
	return s, err
}

func postgresLookup(b *bench) (*contest, error) {
	s, err := b.server("postgres")
	if err != nil {
		return nil, err
	}
	users, err := b.duck(fmt.Sprintf("from '%s/users.parquet'", b.data))
	if err == nil {
		err = s.Exec("create table users (id int8 primary key, name text, country text, tier text, score float8)")
	}
	ctx := context.Background()
	var single, batched []asker
	for i := 0; i < baselineConnections && err == nil; i++ {
		var conn *pgconn.PgConn
		if conn, err = pgconn.Connect(ctx, s.URL); err != nil {
			break
		}
		if i == 0 {
			_, err = conn.CopyFrom(ctx, strings.NewReader(users), "copy users from stdin")
			err = errors.Join(err, s.Exec("vacuum analyze users"))
		}
		_, unprepared := conn.Prepare(ctx, "user", "select name, country, tier, score from users where id = $1", nil)
		err, single = errors.Join(err, unprepared), append(single, func(ids []int64) error {
			return conn.ExecPrepared(ctx, "user", [][]byte{fmt.Append(nil, ids[0])}, nil, nil).Read().Err
		})
		batched = append(batched, func(ids []int64) error { return askPostgres(ctx, conn, ids) })
	}
	if err != nil {
		return nil, err
	}
	return b.lookupContest(`postgres: {url: "${URL}", table: users}`, "a query a key", single, batched)
}

// askPostgres sends the job's own query, and drops the rows.
func askPostgres(ctx context.Context, conn *pgconn.PgConn, ids []int64) error {
	const query = "select k.n, r.* from unnest($1::int8[]) with ordinality as k(id, n), " +
		"lateral (select name, country, tier, score from users where id = k.id offset 0) as r"
	binary := []int16{pgtype.BinaryFormatCode}
	array, err := pgtype.NewMap().Encode(pgtype.Int8ArrayOID, pgtype.BinaryFormatCode, ids, nil)
	if err == nil {
		_, err = conn.ExecParams(ctx, query, [][]byte{array}, nil, binary, binary).Close()
	}
	return err
}

func redisLookup(b *bench) (*contest, error) {
	s, err := b.server("redis")
	if err != nil {
		return nil, err
	}
	commands, err := b.duck(fmt.Sprintf("select 'hset', 'user:' || id, 'name', name, 'country', country, 'tier', "+
		"tier, 'score', score from '%s/users.parquet'", b.data))
	if err == nil {
		err = s.Exec(commands)
	}
	var askers []asker
	for i := 0; i < baselineConnections && err == nil; i++ {
		var client rueidis.Client
		client, err = rueidis.NewClient(rueidis.ClientOption{
			InitAddress: []string{"127.0.0.1:" + s.Port}, Password: servers.Password, DisableCache: true,
		})
		askers = append(askers, func(ids []int64) error {
			commands := make([]rueidis.Completed, len(ids))
			for n, id := range ids {
				commands[n] = client.B().Hmget().Key(fmt.Sprint("user:", id)).Field("name", "country", "tier", "score").
					Build()
			}
			return client.DoMulti(context.Background(), commands...)[len(ids)-1].Error()
		})
	}
	if err != nil {
		return nil, err
	}
	return b.lookupContest(`redis: {url: "${URL}", key_template: "user:{id}"}`, "a round trip a key", askers, askers)
}

// pebbleLookup is the parquet workload with the users in an embedded table. Its peers have them in a file.
func pebbleLookup(b *bench) (*contest, error) {
	const store = `pebble: {path: "${OUT}/users"}`
	load, err := b.build(`{version: 1, name: load, from: s, into: t, tables: {t: {` + store + `, key: [id]},
  s: {` + usersFile + `, columns: {id: int64, name: string, country: string, tier: string, score: float64}}}}`)
	if err == nil {
		_, _, err = b.timeJob(load)
	}
	if err != nil {
		return nil, err
	}
	job, err := b.build(strings.NewReplacer(usersFile, store, "clicks.ndjson", "clicks.parquet").Replace(enrichSpec))
	return b.parquetContest(job, b.enrichQuery("'"+b.data+"/clicks.parquet'"), "parquet"), err
}
