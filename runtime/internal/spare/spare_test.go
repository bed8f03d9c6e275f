package spare

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAPoolKeepsOnlyWhatIsWanted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p Pool[int]
		idle, busy := new(1), new(2)
		p.Put(idle)
		p.Put(busy)
		for range 30 {
			time.Sleep(trimEvery / 10)
			if got := p.Get(); got != busy {
				t.Fatalf("a value that is in use was dropped for %d", *got)
			}
			p.Put(busy)
		}
		if first, second := p.Get(), p.Get(); first != busy || second == idle {
			t.Error("a value that nobody wanted was kept")
		}
		p.Put(busy)
		time.Sleep(3 * trimEvery)
		if p.Get() == busy {
			t.Error("an idle pool has kept a value")
		}
	})
}
