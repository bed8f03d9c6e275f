package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

const keys = 1_000_000

// store has a table of products, each with the time at which it was last changed.
type store struct {
	// live and static are the two ways in which a spec names it.
	live, static string
	change       func(id int, at int64) error
	close        func()
}

func newTopic(ctx context.Context, url string) (*store, error) {
	client, err := kgo.NewClient(kgo.SeedBrokers(url), kgo.DefaultProduceTopic("products"), kgo.ProducerLinger(0))
	if err != nil {
		return nil, err
	}
	record := func(id int, at int64) *kgo.Record {
		return kgo.KeyStringRecord(strconv.Itoa(id),
			fmt.Sprintf(`{"id":%d,"changed":%d,"title":"product %[1]d"}`, id, at))
	}
	_, err = kadm.NewClient(client).CreateTopic(ctx, 4, -1, nil, "products")
	for id := 0; id < keys && err == nil; id++ {
		client.Produce(ctx, record(id, epoch.UnixMicro()), nil)
	}
	return &store{
		live:   `kafka: {brokers: "${URL}", topic: products}`,
		static: `kafka: {brokers: "${URL}", topic: products, stop: end}`,
		change: func(id int, at int64) error { return client.ProduceSync(ctx, record(id, at)).FirstErr() },
		close:  client.Close,
	}, errors.Join(err, client.Flush(ctx))
}

func newPostgres(ctx context.Context, url string) (*store, error) {
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	exec := func(format string, args ...any) error { return conn.Exec(ctx, fmt.Sprintf(format, args...)).Close() }
	err = exec(`create table products (id bigint primary key, changed bigint, title text);
		insert into products select i, %d, 'product ' || i from generate_series(0, %d) i;
		create publication products for table products`, epoch.UnixMicro(), keys-1)
	return &store{
		live:   `postgres: {url: "${URL}", table: products, follow: true}`,
		static: `postgres: {url: "${URL}", table: products}`,
		change: func(id int, at int64) error { return exec("update products set changed = %d where id = %d", at, id) },
		close:  func() { _ = conn.Close(ctx) },
	}, errors.Join(err, exec("vacuum analyze products"))
}
