// Package redis is the store of rows that are Redis hashes, or strings of JSON, under keys of one pattern.
package redis

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/redis/rueidis"

	"github.com/lookupgen/lookupgen/internal/keytemplate"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/setting"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
)

// Lookup returns a table that is asked for keys. It has a predicate for each column of its key.
func Lookup(table *schema.Table) lookup.Store { return newStore(table) }

func newStore(table *schema.Table) *store {
	template, _ := keytemplate.Parse(table.Settings[setting.KeyTemplateName][0]) // the generator has checked it
	return &store{table, template, slices.Equal(table.Settings[setting.ValueName], []string{"json"})}
}

type store struct {
	table    *schema.Table
	template keytemplate.Template
	isJSON   bool
}

func (s *store) Table() *schema.Table { return s.table }

func (*store) Settings() []*setting.Setting {
	return append([]*setting.Setting{setting.RedisURL.Setting, setting.Timeout.Setting}, setting.ServerLookup...)
}

// Check can only see that the server answers, as Redis has no schema.
func (s *store) Check(ctx context.Context, _ flow.Options) (readers int, err error) {
	client, err := s.connect(ctx)
	if err != nil {
		return 0, err
	}
	client.Close()
	return setting.Connections.In(s.table.Settings), nil
}

func (s *store) NewReader(ctx context.Context) (lookup.Reader, error) {
	client, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	return newReader(s, client), nil
}

func (*store) Close() error { return nil }

func (s *store) connect(ctx context.Context) (rueidis.Client, error) {
	u := *setting.RedisURL.In(s.table.Settings)
	secured, err := endpoint.TLS(&u, u.Scheme == "rediss")
	if err != nil {
		return nil, err
	}
	option, err := rueidis.ParseURL(u.String())
	var client rueidis.Client
	if err == nil {
		// The pool does the retrying, and a reader has one connection.
		option.TLSConfig, option.DisableCache, option.DisableRetry, option.PipelineMultiplex = secured, true, true, -1
		option.Dialer.Timeout, option.ConnWriteTimeout = setting.Timeout.In(s.table.Settings), setting.Timeout.In(s.table.Settings)
		client, err = newClient(ctx, option)
	}
	if err == nil {
		if err = client.Do(ctx, client.B().Ping().Build()).Error(); err != nil && !strings.HasPrefix(err.Error(), "NOPERM") {
			client.Close()
		} else {
			return client, nil
		}
	}
	return nil, s.failure(fmt.Errorf("cannot connect: %w", err), err)
}

// newClient ends with its context, which rueidis's handshake does not.
func newClient(ctx context.Context, option rueidis.ClientOption) (rueidis.Client, error) {
	var client rueidis.Client
	done := make(chan error)
	go func() {
		var err error
		client, err = rueidis.NewClient(option)
		select {
		case done <- err:
		case <-ctx.Done():
			if err == nil {
				client.Close()
			}
		}
	}()
	select {
	case err := <-done:
		return client, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// failure returns err, which is transient unless its cause is a refusal by the server that will not pass.
func (s *store) failure(err, cause error) error {
	transient := true
	if refusal, isRefusal := rueidis.IsRedisErr(cause); isRefusal {
		code, _, _ := strings.Cut(refusal.Error(), " ")
		if code == "WRONGTYPE" {
			err = fmt.Errorf("%w; value: hash is for hashes, and value: json for strings", err)
		}
		transient = slices.Contains([]string{"LOADING", "BUSY", "TRYAGAIN", "CLUSTERDOWN", "MASTERDOWN", "MOVED", "ASK"}, code)
	}
	return endpoint.Failure(setting.RedisURL.In(s.table.Settings), err, transient)
}
