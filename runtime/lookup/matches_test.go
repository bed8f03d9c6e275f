package lookup

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// spans is a table, with the methods that would be generated for it. A row holds the values from low to high.
type spans struct {
	group, low, high, priority, label column.Fixed[int64]
}

func (s *spans) Vectors() []column.Vector {
	return []column.Vector{&s.group, &s.low, &s.high, &s.priority, &s.label}
}

func (s *spans) add(group, low, high, priority, label int) {
	for i, n := range []int{group, low, high, priority, label} {
		s.Vectors()[i].(*column.Fixed[int64]).Append(int64(n))
	}
}

func (s *spans) keys(b *flow.Batch, keys *key.Batch) {
	for row := range b.Len {
		keys.Word(key.IntWord(s.group.At(row)))
	}
}

func (s *spans) bounds(b *flow.Batch, first, second *key.Batch) {
	for row := range b.Len {
		first.End(key.AppendInt(append(first.Begin(), key.Known), s.low.At(row)))
		second.End(key.AppendInt(append(second.Begin(), key.Known), -s.high.At(row)))
	}
}

func (s *spans) rank(_ *flow.Batch, row int, k []byte) []byte {
	return key.AppendInt(k, s.priority.At(row))
}

func (s *spans) tie(_ *flow.Batch, row int, k []byte) []byte {
	return key.AppendInt(k, s.label.At(row))
}

// loaded indexes a table as loading it would.
func loaded(t *testing.T, table *spans, declare func(Scanned[spans]) Finder[spans]) Finder[spans] {
	t.Helper()
	s := Scan[spans](nil)
	finder := declare(s)
	rows := &rowset{columns: table, length: table.group.Len()}
	indexes, err := (&indexing{scanned: s.scanned, rows: rows}).buildAll()
	if err != nil {
		t.Fatal(err)
	}
	s.loaded.Store(&snapshot{rows: rows, segments: []*segment{{indexes: indexes}}})
	return finder
}

// firstByCase is a join of points to the spans that hold them, first by priority.
type firstByCase struct {
	table, points spans
	hasBounds     bool
	// ranksWhole is unset if first_by is taken to go on with the stream, so that the index knows only its start.
	ranksWhole bool
	// refused is the rest of the condition.
	refused func(label int64) bool
}

func (c *firstByCase) matches(point, row int) bool {
	holds := c.table.low.At(row) <= c.points.low.At(point) && c.points.low.At(point) <= c.table.high.At(row)
	return c.table.group.At(row) == c.points.group.At(point) && (holds || !c.hasBounds) &&
		!c.refused(c.table.label.At(row))
}

// want returns the row of the table for each point, by trying them all.
func (c *firstByCase) want() (rows []int32) {
	for point := range c.points.group.Len() {
		best := -1
		for row := range c.table.group.Len() {
			if !c.matches(point, row) {
				continue
			}
			if best < 0 ||
				cmp.Or(c.table.priority.At(row)-c.table.priority.At(best),
					c.table.label.At(row)-c.table.label.At(best)) < 0 {
				best = row
			}
		}
		rows = append(rows, int32(best))
	}
	return rows
}

// join returns the row of the table for each point, and how many pairs were tested.
func (c *firstByCase) join(t *testing.T) (rows []int32, tested int) {
	b := &flow.Batch{MaxRows: 1 << 20, Columns: c.points.Vectors()}
	b.Number(c.points.group.Len())
	join := Join[spans]{
		Keys: func(keys *key.Batch) { c.points.keys(b, keys) }, Ties: (*spans).tie, Into: new(spans),
		Append: func(_ *spans, matched []int32) { rows = append(rows, matched...) },
		Match: func(table *spans, m *Matches) {
			for m.Next() {
				tested++
				if c.matches(m.Row, m.Candidate) {
					m.Offer(table.rank(b, m.Candidate, m.Rank()))
				}
			}
		},
	}
	if c.hasBounds {
		join.Order, join.Bounds = AnyOrder, func(first, second *key.Batch) { c.points.bounds(b, first, second) }
	}
	finder := loaded(t, &c.table, func(s Scanned[spans]) Finder[spans] {
		var ties RowEncoder[spans]
		if c.ranksWhole {
			ties = (*spans).tie
		}
		if c.hasBounds {
			return s.RangeIndex((*spans).keys, (*spans).bounds).RankedBy((*spans).rank, ties)
		}
		return s.Index((*spans).keys).RankedBy((*spans).rank, ties)
	})
	if err := join.Over(finder)(context.Background(), b, func() error { return nil }); err != nil {
		t.Fatal(err)
	}
	return rows, tested
}

func TestFirstByFindsWhatTryingEveryRowFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 200 {
		refusedEvery := int64(2 + random.IntN(5))
		c := firstByCase{
			hasBounds: trial%4 > 0, ranksWhole: trial%3 > 0,
			refused: func(label int64) bool { return label%refusedEvery == 0 },
		}
		width, priorities := 1+random.IntN(100), 1+random.IntN(50)
		for _, label := range random.Perm(random.IntN(400)) {
			low := random.IntN(100)
			c.table.add(random.IntN(3), low, low+random.IntN(width), random.IntN(priorities), label)
		}
		for range 40 {
			at := random.IntN(120)
			c.points.add(random.IntN(4), at, at, 0, 0)
		}
		if got, _ := c.join(t); !slices.Equal(got, c.want()) {
			t.Fatalf("trial %d: got the rows %v, want %v", trial, got, c.want())
		}
	}
}

func TestFirstByTestsFewOfManyMatches(t *testing.T) {
	const size, points = 20_000, 200
	random := rand.New(rand.NewPCG(3, 4))
	for _, hasBounds := range []bool{true, false} {
		// Every row has the same priority in half of the cases, so that the ties decide.
		for _, priorities := range []int{1, size} {
			c := firstByCase{hasBounds: hasBounds, ranksWhole: true, refused: func(int64) bool { return false }}
			for low, label := range random.Perm(size) {
				c.table.add(0, low, low+size/2, random.IntN(priorities), label)
			}
			for range points {
				at := random.IntN(size)
				c.points.add(0, at, at, 0, 0)
			}
			got, tested := c.join(t)
			if !slices.Equal(got, c.want()) || tested > points*(fewCandidates+1) {
				t.Errorf("with bounds %t and %d priorities, %d pairs were tested; the rows are right: %t", hasBounds,
					priorities, tested, slices.Equal(got, c.want()))
			}
		}
	}
}

// The hard case for the tree is that the best rows lie just outside of the limits.
func TestASearchVisitsAboutTheRootOfItsRows(t *testing.T) {
	const side = 256
	var tree ranking
	for x := range int32(side) {
		for y := range int32(side) {
			tree = append(tree, node{rank: 2*side - x - y, position: x*side + y, second: y*side + x})
		}
	}
	tree.arrange(false, true)
	for _, edge := range []int32{1, 17, 100, 255} {
		var s search
		s.start(tree, limits{edge * side, edge * side})
		if !s.next() || s.found.rank != 2*side-2*(edge-1) {
			t.Fatalf("within %d, found %+v", edge, s.found)
		}
		// A search can only have visited trees that reach within the limits, and whose root ranks no worse.
		var visits func(ranking) int
		visits = func(tree ranking) int {
			if len(tree) == 0 || tree[0].rank > s.found.rank || tree[0].least.first >= s.limits.first ||
				tree[0].least.second >= s.limits.second {
				return 0
			}
			low, high := tree.subtrees()
			return 1 + visits(low) + visits(high)
		}
		if n := visits(tree); n > 4*side {
			t.Errorf("within %d, %d of %d nodes are visited", edge, n, len(tree))
		}
	}
}

func TestAStrictBoundPassesOverEqualValues(t *testing.T) {
	var table, probes Bounds
	for _, n := range []int64{5, 4, 5, 6, 5} {
		table.First.EndAbove(key.AppendInt(append(table.First.Begin(), key.Known), n))
	}
	probes.First.End(key.AppendInt(append(probes.First.Begin(), key.Known), int64(5)))
	if got := NewRanges(make([]int32, 5), &table).Append(nil, 0, &probes, 0); !slices.Equal(got, []int32{1}) {
		t.Errorf("got the rows %v", got)
	}
}

// Each row is a hit, a miss, a NULL key or an error, and neighbours may share an origin, as they do after a fan-out.
func TestEveryRowThatEntersAJoinIsCountedAsWhatItIs(t *testing.T) {
	const hit, miss, nullKey, keyFails, conditionFails = 0, 1, 2, 3, 4
	random := rand.New(rand.NewPCG(5, 6))
	var table spans
	table.add(hit, 0, 0, 0, 0)
	table.add(conditionFails, 0, 0, 0, 0)
	for trial := range 400 {
		kind := Kind(trial % 4)
		rejectsMisses := kind != Anti && random.IntN(2) == 0
		var stream column.Fixed[int64]
		b := &flow.Batch{MaxRows: 1 + random.IntN(8), Len: 20, Columns: []column.Vector{&stream}}
		b.Origin.Text = func(int64, int) string { return "" }
		var want flow.JoinCounts
		rejected, position := map[int64]bool{}, int64(0)
		for range b.Len {
			position += int64(random.IntN(2))
			what := []int64{
				hit, hit, hit, hit, hit, hit, miss, miss, nullKey, keyFails, conditionFails,
			}[random.IntN(11)]
			stream.Append(what)
			b.Positions = append(b.Positions, position)
			*[]*int64{&want.Hits, &want.Misses, &want.NullKeys, &want.Misses, &want.Misses}[what]++
			if what >= keyFails || what != hit && rejectsMisses {
				rejected[position] = true
			}
		}
		var wantWritten, wantFiltered, written int64
		for row, what := range stream.Values {
			switch {
			case rejected[b.Positions[row]]:
			case kind == Left || (what == hit) != (kind == Anti):
				wantWritten++
			default:
				wantFiltered++
			}
		}
		join := Join[spans]{Alias: "t", Kind: kind, RejectMisses: rejectsMisses}
		join.Keys = func(keys *key.Batch) {
			for row, what := range stream.Values {
				switch what {
				case nullKey:
					keys.Null()
				case keyFails:
					keys.Word(key.IntWord(int64(hit))) // An operation that fails gives zero.
					b.Reject(row, flow.Expression, errors.New("the key failed"))
				default:
					keys.Word(key.IntWord(what))
				}
			}
		}
		join.Match = func(_ *spans, m *Matches) {
			for m.Next() {
				m.Accept()
				if stream.At(m.Row) == conditionFails {
					b.Reject(m.Row, flow.Expression, errors.New("the condition failed"))
				}
			}
		}
		finder := loaded(t, &table, func(s Scanned[spans]) Finder[spans] { return s.Index((*spans).keys) })
		err := join.Over(finder)(context.Background(), b, func() error {
			written += int64(b.Len)
			return nil
		})
		if got := *b.Tally.Join("t"); err != nil || got != want {
			t.Fatalf("trial %d: got %+v and %v, want %+v", trial, got, err, want)
		}
		if written != wantWritten || b.Tally.Filtered != wantFiltered || len(b.Tally.Rejects) != len(rejected) {
			t.Fatalf("trial %d: wrote %d, filtered %d and rejected %d; want %d, %d and %d",
				trial, written, b.Tally.Filtered, len(b.Tally.Rejects), wantWritten, wantFiltered, len(rejected))
		}
	}
}
