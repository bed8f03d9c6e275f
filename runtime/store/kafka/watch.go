package kafka

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
)

// watch keeps asking where a topic ends. That tells the lag, an idle partition from one that cannot be reached, and
// when to give up.
type watch struct{ latest atomic.Pointer[endOffsets] }

// endOffsets is the last answer, and when it was asked for. err is set if a later request has failed.
type endOffsets struct {
	ends offsets
	at   time.Time
	err  error
}

const watchEvery = 250 * time.Millisecond

func (w *watch) start(ctx context.Context, r *reader, first listing) {
	w.latest.Store(&endOffsets{ends: first.ends, at: first.at})
	go func() {
		ticker := time.NewTicker(watchEvery)
		defer ticker.Stop()
		for ctx.Err() == nil {
			select {
			case <-ticker.C:
				w.look(ctx, r)
			case <-ctx.Done():
			}
		}
	}()
}

func (w *watch) look(ctx context.Context, r *reader) {
	const longestWait = 5 * time.Second
	asking, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	before, now := w.latest.Load(), &endOffsets{at: time.Now()}
	now.err = r.withTimeout(asking, func(ctx context.Context) (err error) {
		now.ends, err = r.list(ctx, r.client, connector.Latest)
		return err
	})
	if now.err != nil {
		now.ends, now.at = before.ends, before.at
		r.table.Health().Retry(now.err)
	}
	if now.err != nil && before.err == nil && ctx.Err() == nil {
		r.options.Warn("table %s: %v; trying again for up to %s", r.table.Name, now.err,
			setting.RetryFor.In(r.table.Settings))
	}
	w.latest.Store(now)
}

// isFresh reports whether the ends can be taken for the present ones. They cannot in a process that has been paused.
func (s *endOffsets) isFresh() bool { return s.err == nil && time.Since(s.at) < 3*watchEvery }

// fault returns an error that is not to be waited out any longer.
func (s *endOffsets) fault(retryFor time.Duration) error {
	if !errors.As(s.err, new(retry.Transient)) {
		return s.err
	} else if time.Since(s.at) > retryFor {
		return fmt.Errorf("%w\nIt was tried again for %s, which retry_for sets", s.err, retryFor)
	}
	return nil
}
