package table

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/internal/arena"
	"github.com/lookupgen/lookupgen/runtime/internal/state"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
)

// randomRows returns versions of a few keys, with times from one up to another in any order.
func randomRows(random *rand.Rand, count int, from, to int64) (rows []row) {
	for range count {
		rows = append(rows, row{
			key:   []string{"a", "a", "a", "b", "c", ""}[random.IntN(6)],
			value: []string{fmt.Sprint(random.Uint32()), fmt.Sprint(random.Uint32()), "", "gone"}[random.IntN(4)],
			time:  from + random.Int64N(to-from),
		})
	}
	return rows
}

// scan answers as a model that looks at every version.
func scan(versions, asked []row) (values []string) {
	for _, a := range asked {
		met := row{value: "gone", time: ticks.Beginning}
		for _, v := range versions {
			if a.key != "" && v.key == a.key && v.time <= a.time && v.time >= met.time {
				met = v
			}
		}
		if met.value == "gone" {
			met.value = "-"
		}
		values = append(values, met.value)
	}
	return values
}

func newSpill(t *testing.T) *state.Spill {
	spill := state.NewSpill(4 << 20)
	spill.Folder = t.TempDir()
	t.Cleanup(spill.Close)
	return spill
}

func TestASnapshotKeepsItsVersionsWhileTheTableGoesOn(t *testing.T) {
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 1))
		var readers sync.WaitGroup
		table := newFed(false, newSpill(t), func() error {
			readers.Wait()
			return nil
		})
		var all []row
		// checks are run again at the end, unless the spill has changed under them.
		var checks []func()
		var passed int64
		for now := range int64(80) {
			// Some of these are late, and with a wide spread many are far out of order.
			added := randomRows(random, 30, 5*now-20, 5*now+[]int64{10, 600}[seed%2])
			must(t, table.apply(added...))
			all = append(all, added...)

			snapshot, asked := table.Snapshot(), randomRows(random, 40, passed, 5*now+700)
			want := scan(all, asked)
			check := func() {
				if got := valuesAt(t, &Finder{Digits: 3}, snapshot, asked); !slices.Equal(got, want) {
					t.Errorf("seed %d, step %d: the values are\n%q, and should be\n%q", seed, now, got, want)
				}
			}
			readers.Go(check)
			if table.storage.spilled == 0 {
				checks = append(checks, check)
			}

			switch draw := random.IntN(20); {
			case draw < 2:
				passed = 5 * now
				must(t, table.Prune(passed))
			case draw == 2 && seed >= 4:
				must(t, table.SpillAll())
			}
		}
		readers.Wait()
		for _, check := range checks {
			check()
		}
	}
}

func TestALoadedTableFindsWhatAScanFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{0, 1, 10, 3000} {
		versions, asked := randomRows(random, count, 0, 1000), randomRows(random, 500, -10, 1010)
		scratch := arena.New()
		t.Cleanup(scratch.Close)
		snapshot, err := load(define(false), versions, scratch)
		must(t, err)
		got, want := valuesAt(t, &Finder{Digits: 3}, snapshot, asked), scan(versions, asked)
		if !slices.Equal(got, want) {
			t.Errorf("of %d versions, the values are\n%q, and should be\n%q", count, got, want)
		}
	}
}

func TestAFinderConvertsItsTimes(t *testing.T) {
	table := newFed(false, nil, nil)
	must(t, table.apply(row{key: "a", value: "old", time: 1999}, row{key: "a", value: "new", time: 2000}))
	for want, finder := range map[string]*Finder{"new": {}, "old": {Strict: true}, "-": {Digits: 3}} {
		if got := valuesAt(t, finder, table.Snapshot(), []row{{key: "a", time: 2}}); got[0] != want {
			t.Errorf("%d digits, strict %t: the value is %q, not %q", finder.Digits, finder.Strict, got[0], want)
		}
	}
}

func TestReplacedVersionsAreNeitherCountedNorKept(t *testing.T) {
	table := newFed(false, nil, nil)
	versions := randomRows(rand.New(rand.NewPCG(1, 3)), 5000, 0, 300)
	distinct := map[row]bool{}
	for some := range slices.Chunk(versions, 500) {
		must(t, table.apply(some...))
		table.Snapshot()
		for _, v := range some {
			if v.key != "" {
				distinct[row{key: v.key, time: v.time}] = true
			}
		}
		if table.Count() != len(distinct) {
			t.Fatalf("%d versions are counted, of %d", table.Count(), len(distinct))
		}
	}
	must(t, table.PruneIfDue(ticks.Beginning, false))
	if table.Count() != len(distinct) || table.memory.rows > len(distinct) {
		t.Errorf("%d versions with %d rows are kept, of %d", table.Count(), table.memory.rows, len(distinct))
	}
}

func TestATableIsRestoredFromItsJournalOrFromItsEntries(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 4))
	restoreTo := func(table *fed) EntryFunc {
		return func(k, v []byte) error {
			table.Restore(k, v)
			return nil
		}
	}
	table := newFed(false, newSpill(t), func() error { return nil })
	journaled, rewritten := newFed(false, nil, nil), newFed(false, nil, nil)
	table.JournalTo(restoreTo(journaled))
	versions := randomRows(random, 400, 0, 100)
	must(t, table.apply(versions[:200]...))
	must(t, table.SpillAll())
	must(t, table.apply(versions[200:]...))
	must(t, table.Entries(restoreTo(rewritten)))

	asked := randomRows(random, 300, 0, 100)
	for name, restored := range map[string]*fed{"journal": journaled, "entries": rewritten} {
		got, want := valuesAt(t, &Finder{Digits: 3}, restored.Snapshot(), asked), scan(versions, asked)
		if !slices.Equal(got, want) {
			t.Errorf("from the %s, the values are\n%q, and should be\n%q", name, got, want)
		}
	}
}
