package redis

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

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
	client, err := dial(ctx, u.String(), secured, setting.Timeout.In(s.table.Settings))
	if err != nil {
		return nil, s.failure(fmt.Errorf("cannot connect: %w", err))
	}
	return client, nil
}

// dial returns a client of a server that answers. secured is nil for a connection without TLS.
func dial(ctx context.Context, url string, secured *tls.Config, timeout time.Duration) (rueidis.Client, error) {
	option, err := rueidis.ParseURL(url)
	if err != nil {
		return nil, err
	}
	option.TLSConfig = secured
	option.DisableCache = true
	option.DisableRetry = true    // The job does the retrying.
	option.PipelineMultiplex = -1 // A reader has one connection.
	option.Dialer.Timeout = timeout
	option.ConnWriteTimeout = timeout
	client, err := newClient(ctx, option)
	if err != nil {
		return nil, err
	}
	err = client.Do(ctx, client.B().Ping().Build()).Error()
	if err != nil && !strings.HasPrefix(err.Error(), "NOPERM") { // A user need not be allowed to ping.
		client.Close()
		return nil, err
	}
	return client, nil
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

// transientRefusals start the errors of a server that is starting, busy, failing over, resharding or full.
var transientRefusals = []string{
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
		transient = slices.ContainsFunc(transientRefusals, func(start string) bool {
			return strings.HasPrefix(refusal.Error(), start+" ")
		})
	}
	return endpoint.Failure(connector.RedisURL.In(s.table.Settings), err, transient)
}
