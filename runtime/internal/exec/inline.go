package exec

import (
	"context"

	"github.com/lookupgen/lookupgen/runtime/flow"
)

// Inline is a worker on its caller's goroutine, for a caller that has its own splits and its own concurrency.
type Inline struct{ worker *worker }

// NewInline returns a worker with a pipeline of its own.
func NewInline(config Config) Inline {
	pipeline := config.NewPipeline()
	return Inline{newWorker(config, pipeline, newPools(pipeline))}
}

// Process takes a split through the pipeline, and gives its pieces to take. It does not release the split.
func (in Inline) Process(ctx context.Context, split flow.Split, take func(Piece)) error {
	return in.worker.read(ctx, split, NoLimit, func(piece Piece) error {
		take(piece)
		return nil
	})
}
