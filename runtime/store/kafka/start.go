package kafka

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
)

// listing is a topic as a reader finds it. starts is nil unless the setting start is a time.
type listing struct {
	id                     topicID
	earliest, starts, ends offsets
	// at is before the ends were asked for.
	at time.Time
}

func (r *reader) listing(ctx context.Context) (s listing, err error) {
	d, err := r.describe(ctx, r.client, false)
	if err != nil {
		return s, err
	}
	s.id, s.at = d.id, time.Now()
	if s.ends, err = r.list(ctx, r.client, connector.Latest); err != nil {
		return s, err
	}
	if s.earliest, err = r.list(ctx, r.client, connector.Earliest); err != nil {
		return s, err
	}
	if start := connector.Start.In(r.table.Settings); start != connector.Earliest && start != connector.Latest {
		s.starts, err = r.listFrom(ctx, r.client, start)
	}
	return s, err
}

func (r *reader) open(ctx context.Context) error {
	r.startsAtLatest = connector.Start.In(r.table.Settings) == connector.Latest
	if r.options.Whole {
		if err := connector.CheckLoadedStart(r.table.Name, r.startsAtLatest); err != nil {
			return setting.Misusef("%v", err)
		}
	}
	var found listing
	ask := func(ctx context.Context) (err error) {
		found, err = r.listing(ctx)
		return err
	}
	// Only what has been reached once is waited for.
	err := r.withTimeout(ctx, ask)
	if err != nil && r.options.Assignment != nil {
		err = r.withRetries(ctx, r.options.Warn, ask)
	}
	if err != nil {
		return err
	}
	if err := r.choose(found); err != nil {
		return err
	}
	switch assignment := r.options.Assignment; {
	case r.options.Trace != nil:
		r.seekTraced(found)
	case r.options.DryRun && !r.options.Whole:
		err = r.seekGroup(ctx)
	case assignment == nil:
	case assignment.Table == r.table.Name:
		err = r.seekAssignment(assignment, r.options.Committed)
	default:
		err = r.checkVersions(assignment)
	}
	if err != nil {
		return err
	}
	registry, err := r.openRegistry(r.Settings(), r.options.Warn)
	if err != nil {
		return err
	}
	ctx, r.cancel = context.WithCancel(ctx)
	r.decode = r.input.OpenMessages(ctx, r.table, registry)
	r.watch.start(ctx, r, found)
	return nil
}

// choose settles which partitions are read, from where and up to where, as far as the settings say.
func (r *reader) choose(found listing) error {
	r.source.mutex.Lock()
	defer r.source.mutex.Unlock()
	// A whole pass depends on no earlier one, so it may be of a topic that was made again.
	if r.first == nil || r.options.Whole {
		r.first, r.firstID = found.ends, found.id
	}
	if err := r.checkID(r.firstID.String(), found.id.String()); err != nil {
		return err
	}
	r.id, r.earliest = found.id, found.earliest
	r.partitions, r.consumed = slices.Sorted(maps.Keys(found.ends)), offsets{}
	for _, number := range r.partitions {
		start := found.starts[number]
		if r.startsAtLatest {
			start = r.first[number]
		}
		r.consumed[number] = max(start, found.earliest[number])
	}
	if r.options.Whole || r.source.Caps().Pace == flow.Bounded {
		r.stops = r.first
	}
	return nil
}
