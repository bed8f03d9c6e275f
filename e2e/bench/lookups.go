package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/redis/rueidis"

	"github.com/lookupgen/lookupgen/e2e/servers"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// A lookup workload is the json one with fewer clicks, and the users in a store.
// Its peer only asks for as many keys, one at a time: it reads no clicks and writes nothing.
const lookedUp, baselineConnections = 2_000_000, 8

const usersFile = `file: {path: "${DATA}/users.parquet"}`

// asker asks a store for one user.
type asker func(id int64) error

func (b *bench) lookupContest(store, peerName string, askers []asker) (*contest, error) {
	job, err := b.build(strings.Replace(enrichSpec, usersFile, store, 1))
	rows := b.scaled(lookedUp)
	return &contest{
		ours: append(job, "--limit", fmt.Sprint(rows)), peerName: peerName,
		// A run with --limit replaces no output.
		reset: func() error { return os.RemoveAll(b.out + "/out.parquet") },
		peer:  func() (time.Duration, error) { return b.timeAskers(askers, rows) },
		check: func() error {
			clicks := fmt.Sprintf("(from '%s/clicks.parquet' order by ts limit %d)", b.data, rows)
			if _, err := b.duck(fmt.Sprintf("copy (%s) to '%s/peer.parquet'", b.enrichQuery(clicks),
				b.out)); err != nil {
				return err
			}
			return b.sameRows(b.out+"/out.parquet", b.out+"/peer.parquet")
		},
	}, err
}

// timeAskers returns what rows keys would take, from a sample of five seconds.
func (b *bench) timeAskers(askers []asker, rows int) (time.Duration, error) {
	var asked atomic.Int64
	var group sync.WaitGroup
	faults, started := make([]error, len(askers)), time.Now()
	for i, ask := range askers {
		group.Go(func() {
			for faults[i] == nil && time.Since(started) < 5*time.Second {
				faults[i] = ask(rand.Int64N(int64(b.scaled(1_100_000))) * 7)
				asked.Add(1)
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
	var askers []asker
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
		err, askers = errors.Join(err, unprepared), append(askers, func(id int64) error {
			return conn.ExecPrepared(ctx, "user", [][]byte{fmt.Append(nil, id)}, nil, nil).Read().Err
		})
	}
	if err != nil {
		return nil, err
	}
	return b.lookupContest(`postgres: {url: "${URL}", table: users}`, "a query a key", askers)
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
		askers = append(askers, func(id int64) error {
			return client.Do(context.Background(), client.B().Hmget().Key(fmt.Sprint("user:", id)).Field("name",
				"country", "tier", "score").Build()).Error()
		})
	}
	if err != nil {
		return nil, err
	}
	return b.lookupContest(`redis: {url: "${URL}", key_template: "user:{id}"}`, "a round trip a key", askers)
}

func pebbleLookup(b *bench) (*contest, error) {
	const store = `pebble: {path: "${OUT}/users"}`
	load, err := b.build(`{version: 1, name: load, from: s, into: t, tables: {t: {` + store + `, key: [id]},
  s: {` + usersFile + `, columns: {id: int64, name: string, country: string, tier: string, score: float64}}}}`)
	if err == nil {
		_, _, err = b.timeJob(load)
	}
	generations, _ := filepath.Glob(b.out + "/users/generation-*")
	if err != nil {
		return nil, err
	}
	db, err := pebble.Open(generations[0], &pebble.Options{
		ReadOnly: true, CacheSize: 128 << 20, Logger: quiet{pebble.DefaultLogger},
	})
	if err != nil {
		return nil, err
	}
	b.cleanUp = append(b.cleanUp, db.Close)
	var askers []asker
	for range runtime.GOMAXPROCS(0) {
		askers = append(askers, func(id int64) error {
			_, value, err := db.Get(key.AppendInt(nil, id))
			if errors.Is(err, pebble.ErrNotFound) {
				return nil
			} else if err != nil {
				return err
			}
			return value.Close()
		})
	}
	return b.lookupContest(store, "a Get a key", askers)
}

type quiet struct{ pebble.Logger }

func (quiet) Infof(string, ...any) {}
