package replace

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// Checked returns a sink for which a row is an error unless a condition is true of it. It replaces nothing by itself.
func Checked(sink flow.Sink, where *Condition) flow.Sink { return &checked{Sink: sink, where: where} }

// Guarded is Checked for a sink that replaces the stored rows of the condition. It also refuses a run whose flags or
// environment have given write another value than overwrite.
func Guarded(sink flow.Sink, where *Condition) flow.Sink {
	return &checked{Sink: sink, where: where, mustOverwrite: true}
}

type checked struct {
	flow.Sink
	where         *Condition
	mustOverwrite bool
}

func (s *checked) Caps() flow.SinkCaps {
	own := s.Sink.Caps()
	caps := own
	caps.NewScreen = func() flow.Screen { return s.newScreen(own) }
	caps.NewCheck = func() flow.Screen { return s.where.NewTester(s.Table()).screen }
	if s.mustOverwrite {
		caps.Claim = func(ctx context.Context, options flow.Options, read []flow.Store) (bool, error) {
			if err := s.checkMode(); err != nil || own.Claim == nil {
				return false, err
			}
			return own.Claim(ctx, options, read)
		}
	}
	return caps
}

func (s *checked) checkMode() error {
	table := s.Table()
	if modes := table.Settings[connector.Write.Name]; !slices.Equal(modes, []string{"overwrite"}) {
		return setting.Misusef("--%s.write: %v", table.Name, connector.ErrReplacesByOverwrite)
	}
	return nil
}

func (s *checked) newScreen(own flow.SinkCaps) flow.Screen {
	tester := s.where.NewTester(s.Table())
	var next flow.Screen
	if own.NewScreen != nil {
		next = own.NewScreen()
	}
	if next == nil {
		return tester.screen
	}
	return func(vectors []column.Vector, n int, report func(int, error)) {
		tester.screen(vectors, n, report)
		next(vectors, n, report)
	}
}

// screen reports the rows of a sink's vectors of which the condition is not true.
func (t *Tester) screen(vectors []column.Vector, n int, report func(row int, err error)) {
	t.exchange(vectors)
	defer t.exchange(vectors)
	kept, failures := t.evaluate(n)
	for _, failure := range failures {
		report(int(failure.Position), errors.New("replace_where: "+failure.Message))
	}
	if len(kept) == n {
		return
	}
	for row := range n {
		if len(kept) > 0 && int(kept[0]) == row {
			kept = kept[1:]
		} else if !t.batch.Failed(row) {
			report(row, fmt.Errorf("the row has %.300s, which is outside the replace_where of %q: %s",
				text.RowJSON(t.Columns, t.Vectors, row), t.table, t.condition.SQL))
		}
	}
}

// exchange lends the tester the columns that it needs of a sink's vectors, or gives them back.
func (t *Tester) exchange(vectors []column.Vector) {
	for i, at := range t.positions {
		t.Vectors[i].Swap(vectors[at])
	}
}
