package redis

import (
	"context"
	"errors"
	"strings"

	"github.com/redis/rueidis"
)

var errCutOff = errors.New(
	"the server is a replica that is cut off from its primary, so its keys may be old or missing")

func (r *reader) askReplication() rueidis.Completed {
	return r.client.B().Info().Section("replication").Build()
}

// checkReplication fails as a lost connection does, since the link may come back.
func (r *reader) checkReplication(reply rueidis.RedisResult) error {
	about, err := reply.ToString()
	if err != nil {
		return r.failure(err)
	}
	if strings.Contains(about, "master_link_status:down") {
		return r.failure(errCutOff)
	}
	return nil
}

// watchReplication refuses a replica that is cut off, and has each request look again, as any server may become one.
func (r *reader) watchReplication(ctx context.Context) error {
	if r.client.Mode() == rueidis.ClientModeCluster { // Only primaries are read there.
		return nil
	}
	reply := r.client.Do(ctx, r.askReplication())
	if _, isRefusal := rueidis.IsRedisErr(reply.Error()); isRefusal { // A user need not be allowed to ask.
		return nil
	}
	r.watchesReplication = true
	return r.checkReplication(reply)
}
