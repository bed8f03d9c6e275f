package table

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// exactly returns a time in nanoseconds.
func exactly(t int64, digits int) *big.Float {
	if value.IsInfinite(t, digits) {
		return new(big.Float).SetInf(t < 0)
	}
	exact := new(big.Float).SetPrec(200).SetInt64(t)
	return exact.Mul(exact, big.NewFloat(math.Pow10(9-digits)))
}

// scanNearby answers as a model that measures the way to every version. Those have times of some digits.
func scanNearby(f *Finder, digits int, versions, asked []row) (values []string) {
	for _, a := range asked {
		at, met := exactly(a.time, f.Digits), row{value: "gone"}
		var metGap *big.Float
		metSide := 0
		for _, v := range versions {
			if a.key == "" || v.key != a.key {
				continue
			}
			since, gap := exactly(v.time, digits), new(big.Float).SetPrec(200)
			side := since.Cmp(at)
			if side != 0 {
				gap.Abs(gap.Sub(since, at))
			}
			if side == 0 && f.Strict || side > 0 && f.Direction == Backward || side < 0 && f.Direction == Forward ||
				f.Tolerance != nil && gap.Cmp(new(big.Float).SetInt64(int64(*f.Tolerance))) > 0 {
				continue
			}
			isBetter := metGap == nil || side == metSide && int64(side)*int64(since.Cmp(exactly(met.time, digits))) <= 0
			if isBetter || side != metSide && gap.Cmp(metGap)*2+side < 0 {
				met, metGap, metSide = v, gap, side
			}
		}
		values = append(values, strings.Replace(met.value, "gone", "-", 1))
	}
	return values
}

// everyFinder returns a finder for each direction, strict and not, with each of some tolerances and with none.
func everyFinder(digits int, tolerances ...time.Duration) (finders []*Finder) {
	for _, direction := range []Direction{Backward, Forward, Nearest} {
		for _, strict := range []bool{false, true} {
			finders = append(finders, &Finder{Digits: digits, Direction: direction, Strict: strict})
			for _, tolerance := range tolerances {
				finders = append(finders,
					&Finder{Digits: digits, Direction: direction, Strict: strict, Tolerance: &tolerance})
			}
		}
	}
	return finders
}

func describeFinder(f *Finder) string {
	return fmt.Sprintf("direction %d, strict %t, tolerance %v, %d digits", f.Direction, f.Strict, f.Tolerance, f.Digits)
}

func TestEveryDirectionFindsWhatAScanFindsWhileTheTableGoesOn(t *testing.T) {
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 9))
		var readers sync.WaitGroup
		table := newFed(false, newSpill(t), func() error {
			readers.Wait()
			return nil
		})
		finders := everyFinder(3, 0, 2*time.Millisecond, 7500*time.Microsecond)
		var all []row
		var passed int64
		for now := range int64(len(finders)) {
			added := randomRows(random, 12, 5*now-20, 5*now+30)
			must(t, table.apply(added...))
			all = append(all, added...)

			finder := finders[(now+7*int64(seed))%int64(len(finders))]
			snapshot, asked := table.Snapshot(), randomRows(random, 60, passed+1, 5*now+40)
			want := scanNearby(finder, 3, all, asked)
			// The snapshot must not see these, though many replace its versions.
			added = randomRows(random, 12, 5*now-20, 5*now+30)
			must(t, table.apply(added...))
			all = append(all, added...)
			readers.Go(func() {
				for range 2 {
					if got := valuesAt(t, finder, snapshot, asked); !slices.Equal(got, want) {
						t.Errorf("seed %d, %s: it is\n%q, and should be\n%q", seed, describeFinder(finder), got, want)
					}
				}
			})

			switch draw := random.IntN(8); {
			case draw == 0:
				passed = 5*now - 10
				must(t, table.Prune(passed))
			case draw < 3 && seed > 0:
				must(t, table.SpillAll())
			}
		}
		readers.Wait()
	}
}

func TestEveryDirectionIsExactBetweenPrecisionsAndAtTheEndsOfTime(t *testing.T) {
	draw := func(random *rand.Rand, count, digits int) []row {
		second := int64(math.Pow10(digits))
		// The last whole second that nine digits hold.
		lastNano := math.MaxInt64 / int64(time.Second) * second
		times := []int64{0, 1, second / 2, second, 2 * second, lastNano, lastNano + 1, math.MaxInt64 - 1, math.MaxInt64}
		rows := randomRows(random, count, 0, 1)
		for i := range rows {
			rows[i].time = times[random.IntN(len(times))] * []int64{-1, 1}[random.IntN(2)]
		}
		return rows
	}
	random := rand.New(rand.NewPCG(1, 10))
	for round := range 45 {
		digits, askedDigits := []int{0, 3, 9}[round%3], []int{0, 3, 9}[round/3%3]
		versions, asked := draw(random, 2+round/3, digits), draw(random, 30, askedDigits)
		definition := define(false)
		definition.Schema.Columns[2].Type = schema.TimestampOf(digits)
		loaded, err := load(definition, versions, nil)
		must(t, err)
		spilled := newFedOf(definition, newSpill(t), func() error { return nil })
		must(t, spilled.apply(versions...))
		must(t, spilled.SpillAll())
		for _, finder := range everyFinder(askedDigits, 0, time.Second-1, time.Second, math.MaxInt64) {
			want := scanNearby(finder, digits, versions, asked)
			for name, snapshot := range map[string]*Snapshot{"loaded": loaded, "spilled": spilled.Snapshot()} {
				got := valuesAt(t, finder, snapshot, asked)
				for n := range got {
					if got[n] != want[n] {
						t.Fatalf("%s, %s: %v meets %q and not %q, of %v with %d digits",
							name, describeFinder(finder), asked[n], got[n], want[n], versions, digits)
					}
				}
			}
		}
	}
}

func TestEachKeyingHasItsOwnVersions(t *testing.T) {
	definition := define(false)
	definition.Keyings = append(definition.Keyings, func(_ column.Set, b *flow.Batch, keys *key.Batch) {
		for range b.Len {
			addKey(keys, "a")
		}
	})
	random := rand.New(rand.NewPCG(1, 11))
	versions, asked := randomRows(random, 90, 0, 200), randomRows(random, 100, 51, 200)
	table := newFedOf(definition, newSpill(t), func() error { return nil })
	must(t, table.apply(versions[:45]...))
	must(t, table.SpillAll())
	must(t, table.apply(versions[45:]...))
	must(t, table.Prune(50))
	timeline := slices.Clone(versions)
	for i := range timeline {
		timeline[i].key = "a"
	}
	for _, finder := range everyFinder(3) {
		for keying, keyed := range [][]row{versions, timeline} {
			finder.Keying = keying
			got, want := valuesAt(t, finder, table.Snapshot(), asked), scanNearby(finder, 3, keyed, asked)
			if !slices.Equal(got, want) {
				t.Errorf("keying %d, %s: it is\n%q, and should be\n%q", keying, describeFinder(finder), got, want)
			}
		}
	}
}

func TestAChangeLogHasTheSameNeighboursWhetherItIsLoadedFedOrSpilled(t *testing.T) {
	var asked []row
	for at := range int64(9) {
		asked = append(asked, row{key: "a", time: at + 1})
	}
	for name, c := range map[string]struct{ log, forward, nearest, withinOne string }{
		"deletes":     {"u a 1 x, d a 4, u a 7 y, t a 9", "x---yyy--", "xx---yyy-", "xx----yy-"},
		"delete_when": {"u a 2 x, u a 5 gone, u a 8 y", "xx---yyy-", "xxx---yyy", "-xx----yy"},
		"unchanged":   {"u a 1 x, u a 5 ?", "xxxxx----", "xxxxxxxxx", "xx--xx---"},
		// The change ends the snapshot's row at 6, which is then no version at all.
		"a fast clock":       {"u a 1 x, i a 6 x, u a 3 y, u a 9 z", "xyyzzzzzz", "xxyyyyzzz", "xxyy----z"},
		"ended by a delete":  {"u a 1 x, i a 6 x, d a 3, u a 8 z", "x--zzzzz-", "xx---zzzz", "xx-----zz"},
		"two that are ended": {"u a 1 x, i a 5 x, i a 6 x, u a 3 y", "xyy------", "xxyyyyyyy", "xxyy-----"},
		// A whole snapshot deletes the key at 5.
		"a new snapshot":   {"u a 1 x, F b 5 z, L c 5 z, u a 9 y", "x----yyyy", "xxx----yy", "xx------y"},
		"one with the key": {"u a 1 x, F a 4 y, L c 5 z, u a 9 z", "xyyyzzzzz", "xxyyyyzzz", "xx-yy---z"},
	} {
		rows := parseLog(c.log)
		loaded, err := load(define(true), rows, nil)
		must(t, err)
		fed, spilled := newFed(true, nil, nil), newFed(true, newSpill(t), func() error { return nil })
		must(t, fed.apply(rows...))
		must(t, applyAndSpillEach(spilled, rows))
		for way, s := range map[string]*Snapshot{
			"loaded": loaded, "fed": fed.Snapshot(), "spilled": spilled.Snapshot(),
		} {
			for finder, want := range map[*Finder]string{
				{Digits: 3, Direction: Forward}:               c.forward,
				{Digits: 3, Direction: Nearest}:               c.nearest,
				{Digits: 3, Tolerance: new(time.Millisecond)}: c.withinOne,
			} {
				if got := strings.Join(valuesAt(t, finder, s, asked), ""); got != want {
					t.Errorf("%s, %s, %s: it is %s, and should be %s", name, way, describeFinder(finder), got, want)
				}
			}
		}
	}
}

func TestAPlaceholderNeedsAKey(t *testing.T) {
	definition := define(true)
	definition.Schema.Key = nil
	_, err := load(definition, parseLog("u a 1 x, u a 2 ?"), nil)
	if err == nil || !strings.Contains(err.Error(), "give the table a key") {
		t.Errorf("the error is %v", err)
	}
}
