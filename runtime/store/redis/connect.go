package redis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redis/rueidis"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
)

func (s *store) connect(ctx context.Context) (rueidis.Client, error) {
	u := *connector.RedisURL.In(s.table.Settings)
	secured, err := endpoint.TLS(&u, u.Scheme == "rediss")
	if err != nil {
		return nil, err
	}
	option, err := rueidis.ParseURL(u.String())
	var client rueidis.Client
	if err == nil {
		// The pool does the retrying, and a reader has one connection.
		option.TLSConfig, option.DisableCache, option.DisableRetry, option.PipelineMultiplex = secured, true, true, -1
		option.Dialer.Timeout, option.ConnWriteTimeout = setting.Timeout.In(s.table.Settings),
			setting.Timeout.In(s.table.Settings)
		client, err = newClient(ctx, option)
	}
	if err == nil {
		if err = client.Do(ctx, client.B().Ping().Build()).Error(); err != nil &&
			!strings.HasPrefix(err.Error(), "NOPERM") {
			client.Close()
		} else {
			return client, nil
		}
	}
	return nil, s.failure(fmt.Errorf("cannot connect: %w", err))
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

// passingRefusals start the errors of a server that is starting, busy, failing over, resharding or full.
var passingRefusals = []string{
	"LOADING", "BUSY", "MASTERDOWN", "READONLY", "NOREPLICAS", "CLUSTERDOWN", "TRYAGAIN", "MOVED", "ASK",
	"max number of clients",
}

// failure returns err, which is transient unless it is a refusal by the server that will not pass.
func (s *store) failure(err error) error {
	transient := true
	if refusal := new(rueidis.RedisError); errors.As(err, &refusal) {
		if strings.HasPrefix(refusal.Error(), "WRONGTYPE ") {
			err = fmt.Errorf("%w; value: hash is for hashes, and value: json for strings", err)
		}
		transient = slices.ContainsFunc(passingRefusals, func(start string) bool {
			return strings.HasPrefix(refusal.Error(), start+" ")
		})
	}
	return endpoint.Failure(connector.RedisURL.In(s.table.Settings), err, transient)
}
