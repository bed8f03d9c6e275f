//go:build invariants

package exec_test

import (
	"context"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
)

type wordColumn struct{ words column.Bytes }

func (c *wordColumn) Vectors() []column.Vector { return []column.Vector{&c.words} }

// twoWords is a split of one batch.
type twoWords struct{ flow.Split }

func (twoWords) Read(b *flow.Batch, input column.Set, _ int64, emit func() error) error {
	b.Reset()
	input.(*wordColumn).words.Append("dropped")
	input.(*wordColumn).words.Append("input")
	b.Number(2)
	return emit()
}

func TestBorrowedValuesThatAreKeptTurnToGarbage(t *testing.T) {
	var input, computed wordColumn
	kept := map[string]string{}
	filter := flow.Filter(func(rows []int32) []int32 {
		kept["a value from before a filter"] = input.words.At(1)
		return append(rows, 1)
	})
	compute := flow.Compute(&computed, func() { computed.words.Append("added") })
	keep := func(_ context.Context, _ *flow.Batch, next func() error) error {
		kept["an input value"] = input.words.At(0)
		kept["a computed value"] = computed.words.At(0)
		return next()
	}
	appendInput := func(output *wordColumn) { output.words.AppendAll(&input.words) }
	worker := exec.NewInline(exec.Config{NewPipeline: func() *flow.Pipeline {
		return flow.NewPipeline(new(flow.Batch), &input, appendInput, filter, compute, keep)
	}})

	err := worker.Process(t.Context(), twoWords{}, func(piece exec.Piece) {
		word := piece.Rows.Set.(*wordColumn).words.At(0)
		if word != "input" {
			t.Errorf("the output, which is a copy, is %q", word)
		}
		kept["a value of released rows"] = word
		piece.Rows.Release()
	})
	if err != nil || len(kept) != 4 {
		t.Fatal(err, kept)
	}
	for name, value := range kept {
		if value != "ZZZZZ" {
			t.Errorf("%s is still %q", name, value)
		}
	}
}
