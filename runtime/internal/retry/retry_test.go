package retry

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

func TestAnOutageIsWaitedForOnceAndSaidOnce(t *testing.T) {
	for _, attempt := range []time.Duration{time.Millisecond, 30 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			table, started, warnings := new(schema.Table), time.Now(), 0
			warn := func(string, ...any) { warnings++ }
			err := Do(t.Context(), table, warn, func(bool) error {
				return Do(t.Context(), table, warn, func(bool) error {
					time.Sleep(attempt)
					return TimedOut(attempt)
				})
			})
			if waited := time.Since(started); !errors.As(err, new(Transient)) || warnings != 1 ||
				waited < 30*time.Second || waited > 31*time.Second+2*attempt {
				t.Errorf("with attempts of %s, it gave %d warnings and after %s: %v", attempt, warnings, waited, err)
			}
		})
	}
}
