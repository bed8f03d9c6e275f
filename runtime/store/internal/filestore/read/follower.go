package read

import (
	"context"
	"fmt"
	"time"

	"github.com/lookupgen/lookupgen/runtime/flow"
)

// follower is the reader of a followed change log that is joined. It gives a Sync after the files of each listing.
type follower struct {
	*reader
	// firstListed is when the first listing began. No Sync comes before all of its files have been read.
	firstListed time.Time
	needsSync   bool
}

func (s *source) follow(ctx context.Context, options flow.Options) (flow.Reader, error) {
	r, err := s.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	f := &follower{reader: r.(*reader)}
	f.watcher.isEager = true
	return f, nil
}

func (f *follower) Next(ctx context.Context) (_ flow.Split, err error) {
	w := f.watcher
	for {
		if split, err := f.nextListed(ctx); split != nil || err != nil {
			return split, err
		}
		if f.needsSync {
			f.needsSync = false
			return flow.Sync{At: w.upTo, Period: w.listNext.Sub(w.upTo) + 2*w.listingTook}, nil
		}
		if f.waiting, err = w.look(ctx); err != nil {
			return nil, err
		}
		if f.firstListed.IsZero() {
			f.firstListed = w.upTo
			if w.unreachable != nil { // Every row would miss.
				return nil, fmt.Errorf("the folder of the log cannot be read: %w", w.unreachable)
			}
		}
		f.needsSync = w.unreachable == nil && (!w.isHolding || w.upTo.After(f.firstListed))
	}
}
