package nested

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// vectors is a column.Set of any vectors.
type vectors []column.Vector

func (v vectors) Vectors() []column.Vector { return v }

// worker is written as generated code would be, for a collect of the sum of each list and of its distinct elements in
// descending order.
type worker struct {
	flow.Batch
	lists    column.List[column.Fixed[int32]]
	source   column.Fixed[int32]
	element  column.Fixed[int32]
	keys     column.Bytes
	sums     column.Fixed[int64]
	distinct column.List[column.Fixed[int32]]
}

func (w *worker) stage() flow.Stage {
	return Collect{Source: &w.source, Fold: w.fold, Into: vectors{&w.sums, &w.distinct}}.Over(Unnest{
		Lists: func(lists *Lists) {
			for i := range w.Len {
				lists.Add(w.lists.Span(int(w.source.At(i))))
			}
		},
		Gather: func(at []int32) { w.element.Gather(&w.lists.Elems, at) },
		Into:   vectors{&w.element},
	}.Stage())
}

func (w *worker) fold(groups *Groups) {
	w.keys.Reset()
	for i := range w.Len {
		w.keys.Extend(key.AppendInt(w.keys.Data, -w.element.At(i)))
	}
	SumInts(&w.sums, groups, &w.element)
	List(&w.distinct, Distinct(Sorted(groups, &w.keys), &w.keys), &w.element)
}

// load fills the batch with random lists, of which many are empty, and returns them.
func (w *worker) load(random *rand.Rand, rows, longest int) (lists [][]int32) {
	w.lists.Reset()
	for range rows {
		var list []int32
		for range random.IntN(2) * random.IntN(longest+1) {
			list = append(list, random.Int32N(20)-10)
		}
		w.lists.Elems.Values = append(w.lists.Elems.Values, list...)
		w.lists.EndAt(w.lists.Elems.Len(), column.Known)
		lists = append(lists, list)
	}
	w.Columns = []column.Vector{&w.lists}
	w.Number(rows)
	return lists
}

func TestACollectGivesEachRowItsOwnGroupWhateverTheBatches(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	w := new(worker)
	stage := w.stage()
	for range 300 {
		w.MaxRows = 1 + random.IntN(30)
		lists := w.load(random, 1+random.IntN(40), 50)
		seen := 0
		err := stage(t.Context(), &w.Batch, func() error {
			for row, position := range w.Positions {
				checkRow(t, w, row, lists[position])
			}
			seen += w.Len
			return nil
		})
		if err != nil || seen != len(lists) || w.Tally.Filtered != 0 {
			t.Fatalf("%d of %d rows left, and %d were filtered: %v", seen, len(lists), w.Tally.Filtered, err)
		}
	}
}

func checkRow(t *testing.T, w *worker, row int, list []int32) {
	t.Helper()
	var sum int64
	for _, element := range list {
		sum += int64(element)
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(list)))
	slices.Reverse(distinct)
	from, to := w.distinct.Span(row)
	got := w.distinct.Elems.Values[from:to]
	isEmpty := len(list) == 0
	if w.sums.IsNull(row) != isEmpty || w.distinct.IsNull(row) != isEmpty || w.sums.At(row) != sum ||
		!slices.Equal(got, distinct) {
		t.Fatalf("%v has the sum %d and the elements %v", list, w.sums.At(row), got)
	}
}

func TestACollectStopsInTheMiddleOfABatch(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	w := new(worker)
	w.load(rand.New(rand.NewPCG(5, 6)), 1, 1)
	rounds := 0
	err := Collect{}.Over(func(_ context.Context, b *flow.Batch, next func() error) error {
		b.Len = 0 // as if a where had dropped every inner row
		for ; rounds < 100; rounds++ {
			if err := next(); err != nil {
				return err
			}
			stop()
		}
		return nil
	})(ctx, &w.Batch, func() error { return nil })
	if !errors.Is(err, context.Canceled) || rounds != 1 {
		t.Errorf("it ended after %d rounds with %v", rounds, err)
	}
}

func TestNothingIsAllocatedOnceTheBuffersHaveGrown(t *testing.T) {
	w := new(worker)
	w.MaxRows = 1000
	stage := w.stage()
	w.load(rand.New(rand.NewPCG(3, 4)), 500, 100)
	run := func() {
		if err := stage(t.Context(), &w.Batch, func() error { return nil }); err != nil {
			t.Fatal(err)
		}
	}
	run() // The two sides of a view take turns, so both must grow.
	if allocations := testing.AllocsPerRun(5, run); allocations > 0 {
		t.Errorf("a batch takes %v allocations", allocations)
	}
}
