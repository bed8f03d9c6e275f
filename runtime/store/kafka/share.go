package kafka

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
)

// checkVersions refuses a topic of versions that the copies of a group cannot share out as they do the stream.
func (r *reading) checkVersions(share *flow.Assignment) error {
	if len(r.numbers) != share.TotalPartitions {
		return fmt.Errorf("the topics are not co-partitioned: %s has %d partitions and %s has %d; "+
			"in a group, a join that waits takes topics with as many, both partitioned by the join's key",
			share.Topic, share.TotalPartitions, r.name(), len(r.numbers))
	}
	if r.isAdrift {
		return setting.Misusef("in a group, a partition's new owner reads its versions again, " +
			"so they cannot start at latest; start at earliest, or at a time")
	}
	return nil
}

// takeShare narrows the reading to the share's partitions, starts each where the group left it, and sets the share's
// TopicInfo.
func (r *reading) takeShare(ctx context.Context, share *flow.Assignment) error {
	if share.Keeper != flow.SinkItself {
		err := r.patiently(ctx, r.options.Warn, func(ctx context.Context) error { return r.fetchCommitted(ctx, share) })
		if err != nil {
			return err
		}
	}
	for _, number := range slices.Sorted(maps.Keys(share.Committed)) {
		if err := r.checkStored(share.Committed[number].TopicID, number); err != nil {
			return err
		}
	}
	share.TopicInfo = r.topicInfo(share.Committed)
	starts := offsets{}
	for _, number := range share.Partitions {
		position, isCommitted := share.Committed[number]
		switch {
		case isCommitted:
			starts[number] = position.Offset
		case r.isAdrift && number >= share.TopicInfo.FirstPartitions:
			// The partition was added after the group began, so all of its messages are later than "latest" was.
			starts[number] = r.earliest[number]
		default:
			starts[number] = r.consumed[number] // This is 0 for a partition that is newer than the listing.
		}
	}
	r.numbers, r.consumed = share.Partitions, starts
	return nil
}

// fetchCommitted sets the share's Committed to what the group keeps. If one of its partitions has no offset,
// it fetches those of all others too, as they tell whether that partition is newer than the group.
func (r *reading) fetchCommitted(ctx context.Context, share *flow.Assignment) error {
	positions, err := fetchPositions(ctx, r.client, share, share.Partitions)
	if err == nil && len(positions) < len(share.Partitions) {
		all := slices.Concat(r.numbers, share.Partitions)
		slices.Sort(all)
		positions, err = fetchPositions(ctx, r.client, share, slices.Compact(all))
	}
	maps.Copy(share.Committed, positions)
	return err
}

// topicInfo returns what the group's next positions say of the topic. What its stored ones know is carried on.
func (r *reading) topicInfo(committed map[int32]flow.Position) flow.TopicInfo {
	info := flow.TopicInfo{TopicID: r.id.String()}
	var committedPartitions int32
	for number, position := range committed {
		info.TopicID = cmp.Or(info.TopicID, position.TopicID)
		committedPartitions = max(committedPartitions, number+1)
		if count := position.FirstPartitions; count > 0 && (info.FirstPartitions == 0 || count < info.FirstPartitions) {
			info.FirstPartitions = count
		}
	}
	// Positions of older releases have no count, but a group that starts at latest commits every partition at once.
	info.FirstPartitions = cmp.Or(info.FirstPartitions, committedPartitions, int32(len(r.first)))
	return info
}
