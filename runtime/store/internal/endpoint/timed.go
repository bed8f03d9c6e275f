package endpoint

import (
	"context"
	"errors"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Timed runs a step within the table's timeout.
func Timed(ctx context.Context, table *schema.Table, step func(context.Context) error) error {
	timeout := setting.Timeout.In(table.Settings)
	timed, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	defer table.Health().Ask()()
	err := step(timed)
	if err != nil && errors.Is(timed.Err(), context.DeadlineExceeded) {
		return retry.TimedOut(timeout)
	}
	return err
}
