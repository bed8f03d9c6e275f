// Package retry rides out the failures of a store that may pass.
package retry

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Transient is an error after which the same request may succeed, such as a lost connection.
type Transient struct{ Err error }

func (t Transient) Error() string { return t.Err.Error() }

func (t Transient) Unwrap() error { return t.Err }

// TimedOut returns the error for a request that took too long.
func TimedOut(timeout time.Duration) error {
	return Transient{fmt.Errorf("no answer within the timeout of %s", timeout)}
}

// exhausted is a Transient error that has had its time, so that an outer Do does not wait for it again.
type exhausted struct{ error }

func (e exhausted) Unwrap() error { return e.error }

// MayPass reports whether an error is Transient, and has yet to be waited out.
func MayPass(err error) bool {
	return errors.As(err, new(Transient)) && !errors.As(err, new(exhausted))
}

// Do runs a step again while its error is Transient, for up to the table's retry_for.
// After a quick failure the first time is at once and without a warning, as a connection that was idle for too long is
// no news.
func Do(ctx context.Context, table *schema.Table, warn func(string, ...any), step func(again bool) error) error {
	const firstPause, longestPause, quick = 50 * time.Millisecond, 2 * time.Second, time.Second
	started := time.Now()
	err := step(false)
	if !MayPass(err) {
		return err
	}
	defer table.Health().Fail(err)()
	retryFor, pause := setting.RetryFor.In(table.Settings), time.Duration(0)
	if time.Since(started) > quick {
		pause = firstPause
	}
	for deadline := time.Now().Add(retryFor); MayPass(err); pause = min(2*pause+firstPause, longestPause) {
		left := time.Until(deadline)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case left <= 0:
			return exhausted{fmt.Errorf("%w\nIt was tried again for %s, which retry_for sets", err, retryFor)}
		case pause == firstPause:
			warn("table %s: %v; trying again for up to %s", table.Name, err, retryFor)
		}
		if err := Sleep(ctx, min(pause/2+rand.N(pause+1), left)); err != nil {
			return err
		}
		table.Health().Retry(err)
		err = step(true)
	}
	return err
}

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
