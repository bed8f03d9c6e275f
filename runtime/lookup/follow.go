package lookup

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
)

// staleAfter is how far a followed table may be behind its source, beside the period at which that is polled. Past
// that, rows wait for it.
const staleAfter = 5 * time.Second

// isStale is only for the snapshot of a table that is followed.
func (s *snapshot) isStale() bool {
	return s.outage != nil || time.Since(s.freshAt) > staleAfter+s.period
}

// startFollowing loads the table, and then keeps it up to date until ctx ends.
func (s *scanned) startFollowing(ctx context.Context, options flow.Options) error {
	r, err := s.loadToFollow(ctx, options)
	if err != nil {
		return err
	}
	s.background.Go(func() {
		err := s.follow(ctx, r)
		if ctx.Err() != nil {
			return
		}
		err = fmt.Errorf("table %s: %w", s.Table().Name, err)
		s.publish(&snapshot{freshAt: s.loaded.Load().freshAt, outage: err, hasFailed: true})
		if options.Fail != nil {
			options.Fail(err)
		}
	})
	return nil
}

func (s *scanned) loadToFollow(ctx context.Context, options flow.Options) (*reading, error) {
	r, err := s.read(ctx, options, true)
	if err != nil {
		return nil, err
	}
	loaded, err := r.first()
	if err != nil {
		r.close()
		return nil, err
	}
	s.publish(loaded)
	return r, nil
}

// follow returns the error that ends the job. After any that may pass, it loads the table again.
func (s *scanned) follow(ctx context.Context, r *reading) error {
	const leastBetweenLoads = time.Second
	options, retryFor := r.options, setting.RetryFor.In(s.Table().Settings)
	var outageBegan, loadBegan time.Time
	for {
		wasFresh, lost := r.keepUp()
		r.close()
		switch {
		case !retry.MayPass(lost) || ctx.Err() != nil:
			return lost
		case wasFresh || outageBegan.IsZero():
			outageBegan = time.Now()
		case time.Since(outageBegan) > retryFor:
			return fmt.Errorf("%w\nIt was loaded again for %s, which retry_for sets, and never caught up",
				lost, retryFor)
		}
		options.Warn("table %s: %v; rows wait until it is loaded again", s.Table().Name, lost)
		s.publish(&snapshot{freshAt: s.loaded.Load().freshAt, outage: lost})
		s.Table().Health().Retry(lost)
		if err := retry.Sleep(ctx, time.Until(loadBegan.Add(leastBetweenLoads))); err != nil {
			return err
		}
		loadBegan = time.Now()
		err := retry.Do(ctx, s.Table(), options.Warn, func(bool) (err error) {
			r, err = s.loadToFollow(ctx, options)
			return err
		})
		if err != nil {
			return err
		}
		took := time.Since(outageBegan).Round(time.Millisecond)
		options.Warn("table %s is loaded again, after %s", s.Table().Name, took)
	}
}

// keepUp publishes a snapshot for each Sync, until the pass fails or has been behind for too long.
func (r *reading) keepUp() (wasFresh bool, _ error) {
	const lookEvery = 250 * time.Millisecond
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	retryFor := setting.RetryFor.In(r.Table().Settings)
	var staleSince time.Time
	for {
		last := r.loaded.Load()
		wasFresh = wasFresh || !last.isStale()
		next, err := r.next(ticker.C)
		if err == nil {
			next.loadedAt = last.loadedAt
			if next.freshAt.IsZero() {
				next.freshAt = last.freshAt
			}
			r.publish(next)
		} else if !errors.Is(err, exec.ErrPaused) {
			return wasFresh, err
		}
		switch {
		case !r.loaded.Load().isStale():
			staleSince = time.Time{}
		case staleSince.IsZero():
			staleSince = time.Now()
		case time.Since(staleSince) > retryFor:
			return wasFresh, fmt.Errorf("it cannot be followed, and was last known to be up to date %s ago\n"+
				"It was tried again for %s, which retry_for sets",
				time.Since(last.freshAt).Round(time.Second), retryFor)
		}
	}
}

// await returns the latest snapshot. If the table is followed, it waits until that is not stale.
func (s *scanned) await(ctx context.Context) (*snapshot, error) {
	for {
		loaded := s.loaded.Load()
		switch {
		case loaded.hasFailed:
			return nil, loaded.outage
		case !s.isFollowed || !loaded.isStale():
			return loaded, nil
		}
		if err := retry.Sleep(ctx, flow.SyncEvery); err != nil {
			return nil, err
		}
	}
}
