package job

import (
	"context"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/sorter"
)

// screens returns, for each output, what makes its screens.
func screens(outputs []flow.Output) (screens []func() flow.Screen) {
	for _, output := range outputs {
		screens = append(screens, output.Caps().NewScreen)
	}
	return screens
}

// Write returns the output that writes rows to a sink. If the sink's table is sorted, it sorts each commit's rows.
func Write(sink flow.Sink) flow.Output { return &written{Sink: sink} }

type written struct {
	flow.Sink
	// sorter is nil unless the table is sorted and open.
	sorter *sorter.Sorter
	// dropsRows is set in a dry run, unless the sink rehearses.
	dropsRows bool
}

func (w *written) Open(ctx context.Context, options flow.Options) (epoch uint64, err error) {
	epoch, err = w.Sink.Open(ctx, options)
	w.dropsRows = options.DryRun && !w.Caps().Rehearses
	if err != nil || !w.Table().Sorted || options.DryRun {
		return epoch, err
	}
	folder := ""
	if spillFolder := w.Caps().SpillFolder; spillFolder != nil {
		folder = spillFolder()
	}
	w.sorter = sorter.New(options, folder)
	w.sorter.Start()
	return epoch, nil
}

func (w *written) Write(ctx context.Context, rows *flow.Rows, _ int64) (flow.Outcome, error) {
	outcome := flow.Outcome{Written: int64(rows.Len)}
	switch {
	case w.dropsRows:
		rows.Release()
		return outcome, nil
	case w.sorter != nil:
		return outcome, w.sorter.Add(rows)
	}
	return outcome, w.Append(ctx, rows)
}

func (w *written) Prepare(ctx context.Context, epoch uint64) error {
	if w.dropsRows {
		return nil
	}
	return w.Sink.Prepare(ctx, epoch)
}

func (w *written) Flush(ctx context.Context, _ int64) (flow.Outcome, error) {
	if w.sorter == nil {
		return flow.Outcome{}, nil
	}
	return flow.Outcome{}, w.sorter.Drain(ctx, func(rows *flow.Rows) error { return w.Append(ctx, rows) })
}

func (w *written) Close() {
	if w.sorter != nil {
		w.sorter.Close()
		w.sorter = nil
	}
	w.Sink.Close()
}

func (*written) Updated() *flow.UpdateCounts { return nil }
