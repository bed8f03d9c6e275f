package exec

import (
	"context"
	"errors"
	"io"

	"github.com/lookupgen/lookupgen/runtime/flow"
)

// Read returns the operator that hands out a reader's splits as they come, and then closes the reader.
func Read(reader flow.Reader) Operator { return read{reader} }

type read struct{ reader flow.Reader }

func (r read) Run(ctx context.Context, out *Queue) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if out.config.Stop != nil {
		defer context.AfterFunc(out.config.Stop, cancel)()
	}
	for left := out.Limit(); left > 0 && ctx.Err() == nil; {
		split, err := r.reader.Next(ctx)
		if errors.Is(err, io.EOF) || err != nil && ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
		limit := left
		if left != NoLimit {
			left -= split.Count()
		}
		if err := out.submit(split, limit); err != nil {
			return err
		}
	}
	return nil
}

func (read) IsStateful() bool { return false }

func (r read) CloseReaders() error { return r.reader.Close() }
