package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
)

func (r *reading) open(ctx context.Context) error {
	var earliest, starts, ends offsets
	survey := func(ctx context.Context) error {
		d, err := r.describe(ctx, r.client, false)
		if r.id = d.id; err == nil {
			ends, err = r.list(ctx, r.client, setting.Latest)
		}
		if err == nil {
			earliest, err = r.list(ctx, r.client, setting.Earliest)
		}
		if err == nil {
			starts, err = r.list(ctx, r.client, setting.Start.In(r.table.Settings))
		}
		return err
	}
	// Only what has been reached once is waited for.
	err := r.timed(ctx, survey)
	if err != nil && r.options.Share != nil {
		err = r.patiently(ctx, r.options.Warn, survey)
	}
	if err != nil {
		return err
	}
	r.choose(earliest, starts, ends)
	if share := r.options.Share; share != nil {
		if err := r.takeShare(ctx, share); err != nil {
			return err
		}
	}
	registry, err := r.openRegistry(r.input.MessageSettings(), r.options.Warn)
	if err != nil {
		return err
	}
	ctx, r.cancel = context.WithCancel(ctx)
	r.decode = r.input.OpenMessages(ctx, r.table, registry)
	r.watch.start(ctx, r, ends)
	return nil
}

// choose settles which partitions are read, from where and up to where, as far as the settings say.
func (r *reading) choose(earliest, starts, ends offsets) {
	r.source.mutex.Lock()
	defer r.source.mutex.Unlock()
	if r.first == nil {
		r.first = ends
	}
	r.earliest, r.consumed, r.numbers = earliest, offsets{}, slices.Sorted(maps.Keys(ends))
	for _, number := range r.numbers {
		if _, isOld := r.first[number]; isOld {
			r.consumed[number] = starts[number]
		} else {
			r.consumed[number] = earliest[number]
		}
	}
	if r.options.Whole {
		r.stops = ends
	} else if r.Pace() == flow.Bounded {
		r.stops = r.first
	}
	r.isAdrift = setting.Start.In(r.table.Settings) == setting.Latest
}

func (r *reading) takeShare(ctx context.Context, share *flow.Share) error {
	if share.Table != r.table.Name {
		if len(r.numbers) != share.Of {
			return fmt.Errorf("the topics are not co-partitioned: %s has %d partitions and %s has %d; in a group, a join that waits takes topics with as many, both partitioned by the join's key",
				share.Topic, share.Of, r.name(), len(r.numbers))
		} else if r.isAdrift {
			return setting.Misusef("in a group, a partition's new owner reads its versions again, so they cannot start at latest; start at earliest, or at a time")
		}
		return nil
	}
	if share.Keeper != flow.SinkItself {
		if err := r.patiently(ctx, r.options.Warn, func(ctx context.Context) error { return fetchCommitted(ctx, r.client, share) }); err != nil {
			return err
		}
	}
	r.numbers = share.Partitions
	maps.DeleteFunc(r.consumed, func(number int32, _ int64) bool { return !slices.Contains(r.numbers, number) })
	for _, number := range r.numbers {
		if position, isKnown := share.Committed[number]; isKnown {
			r.consumed[number] = position.Offset
		} else if _, isListed := r.consumed[number]; !isListed { // it is newer than the listing
			r.consumed[number] = 0
		}
	}
	return nil
}
