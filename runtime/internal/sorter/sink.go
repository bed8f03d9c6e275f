package sorter

import (
	"context"

	"github.com/lookupgen/lookupgen/runtime/flow"
)

// Sink returns an open sink that gives the rows of each commit to another in the order of their keys.
func Sink(to flow.Sink, options flow.Options) flow.Sink {
	folder := ""
	if spillFolder := to.Caps().SpillFolder; spillFolder != nil {
		folder = spillFolder()
	}
	return &sink{to, New(options, folder)}
}

type sink struct {
	flow.Sink
	sorter *Sorter
}

func (s *sink) Append(_ context.Context, rows *flow.Rows) error { return s.sorter.Add(rows) }

func (s *sink) Prepare(ctx context.Context, epoch uint64) error {
	if err := s.sorter.Drain(ctx, func(rows *flow.Rows) error { return s.Sink.Append(ctx, rows) }); err != nil {
		return err
	}
	return s.Sink.Prepare(ctx, epoch)
}

func (s *sink) Close() {
	s.sorter.Close()
	s.Sink.Close()
}
