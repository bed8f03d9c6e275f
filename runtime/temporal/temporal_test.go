package temporal

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
)

var backends = []string{"memory", "pebble"}

func TestScenarios(t *testing.T) {
	for _, state := range backends {
		h := newHarness(t, state, 64<<20)
		// Times before 1970; rows leave as they came; a version of exactly a row's time counts.
		h.version("tea", "new", -5)
		h.version("tea", "old", -20)
		for i, at := range []int64{-5, -21, 30, -6} {
			h.rows("tea", fmt.Sprint("r", i), at)
		}
		h.expect(-22)
		h.expect(-5, "r0:new", "r1:", "r3:old")
		// A row at the watermark is late. A late version serves later rows, unless a newer one is in its way.
		h.rows("tea", "late", -5)
		h.version("tea", "stale", -10)
		h.version("jam", "tardy", -10)
		h.rows("jam", "r4", 0)
		h.rows("tea", "r5", 0)
		h.expect(0, "r4:tardy", "r5:new")
		// Of one time the last wins, and a delete holds until the next version.
		h.version("tea", "", 10)
		h.version("tea", "lost", 20)
		h.version("tea", "back", 20)
		h.rows("tea", "r6", 10, 19)
		h.expect(30, "r2:back", "r6:", "r6:")
		if h.late != 1 || h.queue.rows != 0 || h.queue.bytes != 0 {
			t.Errorf("%s: %d late, and %d rows of %d bytes wait", state, h.late, h.queue.rows, h.queue.bytes)
		}
	}
}

func TestOnlyTheNewestVersionOfAQuietKeyIsKept(t *testing.T) {
	for _, state := range backends {
		h := newHarness(t, state, 64<<20)
		for at := range int64(200) {
			h.version(fmt.Sprint("key", at%2), fmt.Sprint(at), at)
		}
		h.version("key0", "", 200)
		h.version("key0", "future", 900)
		h.expect(500)
		kept := 0
		h.must(h.tables[0].versions.Entries(func(_, _ []byte) error { kept++; return nil }))
		h.rows("key0", "a", 501)
		if kept != 3 {
			t.Errorf("%s: %d versions are kept", state, kept)
		}
		h.rows("key1", "b", 501)
		h.expect(501, "a:", "b:199")
	}
}

// The operator never waits here, so the workers look while it applies versions, late ones too, prunes and spills.
func TestARowSeesTheVersionsThatCameBeforeItWasDue(t *testing.T) {
	type event struct {
		key, value string
		time       int64
	}
	for seed, state := range []string{"memory", "memory", "auto", "pebble"} {
		h := newHarness(t, state, 1<<20)
		random := rand.New(rand.NewPCG(uint64(seed), 5))
		versions := map[string][]event{}
		var waiting []event
		var want []string
		for now := range int64(600) {
			for n := range 4 {
				v := event{fmt.Sprint(random.IntN(5)), fmt.Sprint("v", now, ".", n), now + random.Int64N(200) - 20}
				if random.IntN(8) == 0 {
					v.value = ""
				}
				h.version(v.key, v.value, v.time)
				versions[v.key] = append(versions[v.key], v)
			}
			row := event{fmt.Sprint(random.IntN(6)), fmt.Sprint("r", now), now + random.Int64N(30)}
			h.rows(row.key, row.value, row.time)
			h.move(now)
			h.must(h.output.flush())

			waiting = slices.DeleteFunc(append(waiting, row), func(row event) bool {
				if row.time > now {
					return false
				}
				met := event{time: ticks.Beginning}
				for _, v := range versions[row.key] {
					if v.time <= row.time && v.time >= met.time {
						met = v
					}
				}
				want = append(want, row.value+":"+met.value)
				return true
			})
		}
		if got := h.reach(h.watermark); !slices.Equal(got, want) {
			t.Errorf("%s: the rows are\n%q, and should be\n%q", state, got, want)
		}
	}
}

// BenchmarkWatermark times a step in which a hundred rows arrive and come due, while others wait in the future.
func BenchmarkWatermark(b *testing.B) {
	const due, future = 100, 1 << 40
	for _, state := range append(backends, "scanning") {
		for _, waiting := range []int{1e3, 1e5, 1e7} {
			b.Run(fmt.Sprint(state, "/", waiting), func(b *testing.B) {
				random, times := rand.New(rand.NewPCG(1, 1)), make([]int64, waiting)
				for i := range times {
					times[i] = future + random.Int64N(future)
				}
				step := scanningStep(times)
				if state != "scanning" {
					h := newHarness(b, state, 1<<30)
					h.version("key", "version", 0)
					for ; len(times) > 0; times = times[min(len(times), 4096):] {
						h.rows("key", "waiting", times[:min(len(times), 4096)]...)
					}
					step = func(arrived []int64, watermark int64) int {
						h.rows("key", "due", arrived...)
						return len(h.reach(watermark))
					}
				}
				for arrived, now := make([]int64, due), int64(0); b.Loop(); now += due {
					for i := range arrived {
						arrived[i] = now + int64(due-i)
					}
					if left := step(arrived, now+due); left != due {
						b.Fatalf("%d rows left", left)
					}
				}
			})
		}
	}
}

// scanningStep is the least that unsorted state does at a watermark: it looks at the time of every row.
func scanningStep(waiting []int64) func(arrived []int64, watermark int64) int {
	return func(arrived []int64, watermark int64) int {
		all := append(waiting, arrived...)
		waiting = all[:0]
		for _, t := range all {
			if t > watermark {
				waiting = append(waiting, t)
			}
		}
		return len(all) - len(waiting)
	}
}
