package endpoint

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/setting"
)

// Timed runs a step within the table's timeout.
func Timed(ctx context.Context, table *schema.Table, step func(context.Context) error) error {
	timeout := setting.Timeout.In(table.Settings)
	timed, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := step(timed)
	if err != nil && errors.Is(timed.Err(), context.DeadlineExceeded) {
		return lookup.Transient{Err: fmt.Errorf("no answer within the timeout of %s", timeout)}
	}
	return err
}

// Retry runs a step again while it fails for a transient reason, for up to the table's retry_for.
func Retry(ctx context.Context, table *schema.Table, warn func(string, ...any), step func(again bool) error) error {
	const firstPause, longestPause = 50 * time.Millisecond, 2 * time.Second
	retryFor, err := setting.RetryFor.In(table.Settings), step(false)
	for pause, deadline := time.Duration(0), time.Now().Add(retryFor); errors.As(err, new(lookup.Transient)); pause = min(2*pause+firstPause, longestPause) {
		if time.Now().After(deadline) {
			return fmt.Errorf("%w\nIt was tried again for %s, which retry_for sets", err, retryFor)
		} else if pause == firstPause { // a connection that was idle for too long is no news
			warn("table %s: %v; trying again for up to %s", table.Name, err, retryFor)
		}
		select {
		case <-time.After(pause):
			err = step(true)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return err
}
