// Command kafkabench times a join from a topic to a topic, beside a plain loop that consumes and produces.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/lookupgen/lookupgen/e2e/servers"
)

const (
	messages, users, partitions, probes = 2_000_000, 100_000, 4, 200
	interval                            = 100 * time.Millisecond
	spec                                = `version: 1
name: job
tables:
  clicks:
    kafka: {brokers: "${BROKERS}", topic: "${IN}", group: "${OUT}"}
    columns: {id: int64 not null, user: int64, url: string, at: timestamptz}
  users: {file: {path: users.csv}, key: [id], columns: {id: int64 not null, name: string}}
  out: {kafka: {brokers: "${BROKERS}", topic: "${OUT}"}}
from: clicks
joins: [{left: users, on: users.id = clicks.user}]
select: [clicks.*, users.name]
into: out
`
)

type bench struct {
	dir, brokers, in string
	client           *kgo.Client
}

// contender copies the input to a topic until ctx ends.
type contender func(ctx context.Context, out string) error

func main() {
	log.SetFlags(0)
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) (err error) {
	b := &bench{brokers: os.Getenv("LOOKUPGEN_KAFKA")}
	if b.brokers == "" {
		server, err := servers.New("kafka")
		if err != nil {
			return err
		}
		defer func() { _ = server.Remove() }()
		b.brokers = server.URL
	}
	if b.dir, err = os.MkdirTemp("", "lookupgen-bench-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.dir) }()
	if b.client, err = kgo.NewClient(b.seeds(), kgo.ProducerLinger(0)); err == nil {
		err = b.build()
	}
	fmt.Println("| | Messages a second | Latency, median | 99th percentile |\n|---|---|---|---|")
	for i, each := range []contender{b.job, b.loop} {
		if err == nil {
			err = b.measure(ctx, []string{"lookupgen", "A plain loop"}[i], each)
		}
	}
	return err
}

func (b *bench) seeds() kgo.Opt { return kgo.SeedBrokers(strings.Split(b.brokers, ",")...) }

func (b *bench) build() error {
	table := []byte("id,name\n")
	for id := range users {
		table = fmt.Appendf(table, "%d,user %[1]d\n", id)
	}
	path := filepath.Join(b.dir, "spec.yaml")
	return errors.Join(os.WriteFile(filepath.Join(b.dir, "users.csv"), table, 0o666),
		os.WriteFile(path, []byte(spec), 0o666),
		exec.Command("bin/lookupgen", "build", path, "-o", b.dir).Run())
}

func (b *bench) job(ctx context.Context, out string) error {
	job := exec.CommandContext(ctx, "./job", "--quiet", "--commit-interval", interval.String())
	job.Dir, job.Stderr, job.Env = b.dir, os.Stderr, append(os.Environ(), "BROKERS="+b.brokers, "IN="+b.in, "OUT="+out)
	return job.Run()
}

// loop neither decodes nor joins, and has no transactions.
func (b *bench) loop(ctx context.Context, out string) error {
	client, err := kgo.NewClient(b.seeds(), kgo.ConsumerGroup(out), kgo.ConsumeTopics(b.in),
		kgo.DefaultProduceTopic(out), kgo.ProducerLinger(5*time.Millisecond))
	if err != nil {
		return err
	}
	defer client.Close()
	for ctx.Err() == nil {
		client.PollFetches(ctx).EachRecord(func(r *kgo.Record) {
			client.Produce(ctx, &kgo.Record{Value: r.Value}, nil)
		})
	}
	return nil
}

func (b *bench) send(ctx context.Context, from, to int) error {
	for id := from; id < to; id++ {
		click := fmt.Appendf(nil,
			`{"id":%d,"user":%d,"url":"https://shop.example/items/%d","at":"2026-01-02T03:04:05.%06[3]dZ"}`, id,
			id*7919%users, id%999_983)
		b.client.Produce(ctx, &kgo.Record{Topic: b.in, Value: click}, nil)
	}
	return b.client.Flush(ctx)
}

// measure times a backlog from the contender's start until a reader has all of it, and then single messages.
func (b *bench) measure(ctx context.Context, name string, copyTo contender) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	out := rand.Text()
	b.in = rand.Text()
	_, err := kadm.NewClient(b.client).CreateTopics(ctx, partitions, -1, nil, b.in, out)
	reader, unread := kgo.NewClient(b.seeds(), kgo.ConsumeTopics(out), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	if err = errors.Join(err, unread, b.send(ctx, 0, messages)); err != nil {
		return err
	}
	defer reader.Close()
	started, ended, read := time.Now(), make(chan error, 1), 0
	await := func(count int) time.Duration {
		for read < count && ctx.Err() == nil {
			read += reader.PollFetches(ctx).NumRecords()
		}
		return time.Since(started)
	}
	go func() {
		ended <- copyTo(ctx, out)
		cancel()
	}()
	backlog, times := await(messages), make([]time.Duration, probes)
	for i := 0; i < probes && err == nil; i++ {
		time.Sleep(interval * time.Duration(i%10) / 10) // so that they come at every point between two commits
		started, err = time.Now(), b.send(ctx, messages+i, messages+i+1)
		times[i] = await(messages + i + 1).Round(time.Millisecond)
	}
	cancel()
	if err != nil || read != messages+probes {
		return errors.Join(fmt.Errorf("%s wrote %d messages", name, read), err, <-ended)
	}
	<-ended //nolint:errcheck // it was stopped
	slices.Sort(times)
	fmt.Printf("| %s | %.0f | %v | %v |\n", name, messages/backlog.Seconds(), times[probes/2], times[probes*99/100-1])
	return nil
}
