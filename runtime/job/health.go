package job

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/health"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
)

// abandoned is the cause of a run's end that did not come from its session.
type abandoned struct{ error }

// stores returns every table that the run reads or writes.
func (r *run) stores() []flow.Store {
	stores := r.readStores()
	for _, output := range r.written() {
		stores = append(stores, output)
	}
	return stores
}

// outage returns why some table cannot be used at present, or nil.
func (r *run) outage() (err error) {
	for _, store := range r.stores() {
		if cause := store.Table().Health().Outage(); cause != nil {
			cause = fmt.Errorf("table %s cannot be reached: %w", store.Table().Name, cause)
			return r.flags.Environment.RedactError(cause)
		}
	}
	r.measure(func(metric string, value float64, labels ...string) {
		if metric == flow.SourceUp && value == 0 {
			err = fmt.Errorf("table %s cannot be reached, or is not up to date", labels[1])
		}
	})
	return err
}

// ready returns why the job is not at work, if it is not.
func (r *run) ready() (err error) {
	err = r.outage()
	r.observe(func() {
		if err == nil && !r.status.isReady {
			err = errors.New("it is loading its tables, or waiting for its partitions")
		}
	})
	return err
}

// boundStop follows the request to stop. The last commit may take as long as it needs while every store answers. In an
// outage the run is abandoned, so that it ends before the 30 s after which Kubernetes would kill it. unended lasts
// until the run has ended.
func (r *run) boundStop(ctx, unended context.Context) {
	const lookEvery, closing = 100 * time.Millisecond, 8 * time.Second
	for pause := health.Silence; retry.Sleep(ctx, pause) == nil; pause = lookEvery {
		if cause := r.outage(); cause != nil {
			r.options.Fail(fmt.Errorf(
				"stopped without a last commit, so the rows since the one before are not written: %w", cause))
		}
	}
	// Not every request can be cancelled.
	for pause := closing; retry.Sleep(unended, pause) == nil; pause = lookEvery {
		if cause, isAbandoned := errors.AsType[abandoned](context.Cause(ctx)); isAbandoned {
			r.stuck <- cause.error
			return
		} else if cause := r.outage(); cause != nil {
			r.stuck <- fmt.Errorf("interrupted before the end: %w", cause)
			return
		}
	}
}
