package exec

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
)

// copies is how many rows the fan-out makes of each row of the stream. Those of n are the numbers from n*copies on.
const copies = 3

// rules says which numbers an output takes, and on which of them each of its parts fails. 0 stands for none.
type rules struct {
	// takes is 1 for an output without a where.
	takes                             int64
	failsWhere, failsStage, failsSink int64
	hasLayout                         bool
}

func divides(divisor, n int64) bool { return divisor != 0 && (n+1)%divisor == 0 }

func (r rules) fails(n int64) bool {
	return r.takes != 1 && divides(r.failsWhere, n) ||
		divides(r.takes, n) && (divides(r.failsStage, n) || divides(r.failsSink, n))
}

func (r rules) route(t *testing.T, name string, b *flow.Batch, input *numbers) flow.Route {
	t.Helper()
	passing := func(kept []int32) []int32 {
		for row, n := range input.N.Values {
			if divides(r.failsWhere, n) {
				b.Reject(row, flow.Expression, errors.New("where"))
			} else if divides(r.takes, n) {
				kept = append(kept, int32(row))
			}
		}
		return kept
	}
	if r.takes == 1 {
		passing = nil
	}
	computed := new(numbers)
	stages := []flow.Stage{flow.Compute(computed, func() {
		for row, n := range input.N.Values {
			if !divides(r.takes, n) {
				t.Errorf("%s computes %d, which it does not take", name, n)
			}
			if divides(r.failsStage, n) {
				b.Reject(row, flow.Expression, errors.New("select"))
			}
			computed.N.Append(n)
		}
	})}
	if r.hasLayout {
		stages = append(stages, flow.Layout(func(keys *column.Bytes) {
			for _, n := range input.N.Values {
				keys.Append(fmt.Sprint(name, n))
			}
		}))
	}
	return flow.NewRoute(name, passing, func(out *numbers) { out.N.AppendAll(&computed.N) }, stages...)
}

func (r rules) newScreen() flow.Screen {
	if r.failsSink == 0 {
		return nil
	}
	return func(vectors []column.Vector, rows int, report func(int, error)) {
		for row, n := range vectors[0].(*column.Fixed[int64]).Values[:rows] {
			if divides(r.failsSink, n) {
				report(row, errors.New("sink"))
			}
		}
	}
}

func fanOut(input *numbers) flow.Stage {
	return func(_ context.Context, b *flow.Batch, next func() error) error {
		origins := slices.Clone(b.Positions)
		b.Reset()
		for _, origin := range origins {
			for n := range int64(copies) {
				input.N.Append(origin*copies + n)
				b.Positions = append(b.Positions, origin)
			}
		}
		b.Len = len(b.Positions)
		return next()
	}
}

// routing is what became of a stream.
type routing struct {
	rows     [][]int64
	rejected []int64
	filtered int64
}

// routeByModel takes the rows of the stream one at a time.
func routeByModel(outputs []rules, streamRows int64) routing {
	want := routing{rows: make([][]int64, len(outputs))}
	for origin := range streamRows {
		fails := false
		for n := origin * copies; n < (origin+1)*copies; n++ {
			fails = fails || slices.ContainsFunc(outputs, func(r rules) bool { return r.fails(n) })
		}
		if fails {
			want.rejected = append(want.rejected, origin)
			continue
		}
		for n := origin * copies; n < (origin+1)*copies; n++ {
			for i, r := range outputs {
				if divides(r.takes, n) {
					want.rows[i] = append(want.rows[i], n)
				}
			}
			if !slices.ContainsFunc(outputs, func(r rules) bool { return divides(r.takes, n) }) {
				want.filtered++
			}
		}
	}
	return want
}

func routeByWorkers(t *testing.T, h *harness, outputs []rules) routing {
	t.Helper()
	nameOf := func(output int) string { return fmt.Sprintf("out%d-", output) }
	h.config.NewPipeline = func() *flow.Pipeline {
		b, input := new(flow.Batch), new(numbers)
		var routes []flow.Route
		for i, r := range outputs {
			routes = append(routes, r.route(t, nameOf(i), b, input))
		}
		return flow.NewTrunk(b, input, fanOut(input)).Fork(routes...)
	}
	for _, r := range outputs {
		h.config.NewScreens = append(h.config.NewScreens, r.newScreen)
	}
	got := routing{rows: make([][]int64, len(outputs))}
	err := Run(t.Context(), h.config, Read(h), func(piece Piece) error {
		got.filtered += piece.Tally.Filtered
		for _, reject := range piece.Tally.Rejects {
			got.rejected = append(got.rejected, reject.Position)
			if !strings.HasPrefix(reject.Message, "into out") {
				t.Errorf("%q names no output", reject.Message)
			}
		}
		if piece.Rows == nil {
			return nil
		}
		defer piece.Rows.Release()
		values := piece.Rows.Set.(*numbers).N.Values
		got.rows[piece.Output] = append(got.rows[piece.Output], values...)
		var keys, wantedKeys []string
		for row, n := range values {
			if piece.Rows.Keys.Len() > 0 {
				keys = append(keys, piece.Rows.Keys.At(row))
			}
			if outputs[piece.Output].hasLayout {
				wantedKeys = append(wantedKeys, fmt.Sprint(nameOf(piece.Output), n))
			}
		}
		if piece.Rows.Len != len(values) || len(values) == 0 || !slices.Equal(keys, wantedKeys) {
			t.Errorf("a piece of %d rows has the values %d and the keys %q", piece.Rows.Len, values, keys)
		}
		return nil
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestRowsGoToEveryOutputThatTakesThemOrToNone(t *testing.T) {
	const splits = 6
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(among ...int64) int64 { return among[random.IntN(len(among))] }
		outputs := make([]rules, 2+random.IntN(3))
		for i := range outputs {
			outputs[i] = rules{
				takes: pick(0, 1, 2, 3, 5, 7), hasLayout: random.IntN(2) == 0,
				failsWhere: pick(0, 0, 17, 41), failsStage: pick(0, 0, 2, 11, 13), failsSink: pick(0, 0, 7, 19),
			}
		}
		h := newHarness(1+random.IntN(3), make([]int, splits)...)
		h.config.BatchRows = int(pick(1, 3, splitRows))
		got, want := routeByWorkers(t, h, outputs), routeByModel(outputs, splits*splitRows)
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("seed %d, with %+v, gives\n%+v, not\n%+v", seed, outputs, got, want)
		}
	}
}
