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
func (r *reader) checkVersions(assignment *flow.Assignment) error {
	if len(r.partitions) != assignment.TotalPartitions {
		return fmt.Errorf("the topics are not co-partitioned: %s has %d partitions and %s has %d; "+
			"in a group, a join that waits takes topics with as many, both partitioned by the join's key",
			assignment.Topic, assignment.TotalPartitions, r.name(), len(r.partitions))
	}
	if r.startsAtLatest {
		return setting.Misusef("in a group, a partition's new owner reads its versions again, " +
			"so they cannot start at latest; start at earliest, or at a time")
	}
	return nil
}

// seekAssignment narrows the reader to the assignment's partitions, starts each where the group left it, and sets the
// assignment's TopicInfo.
func (r *reader) seekAssignment(ctx context.Context, assignment *flow.Assignment) error {
	if assignment.Keeper != flow.SinkItself {
		err := r.withRetries(ctx, r.options.Warn, func(ctx context.Context) error {
			return r.fetchCommitted(ctx, assignment)
		})
		if err != nil {
			return err
		}
	}
	for _, number := range slices.Sorted(maps.Keys(assignment.Committed)) {
		if err := r.checkStored(assignment.Committed[number].TopicID, number); err != nil {
			return err
		}
	}
	assignment.TopicInfo = r.topicInfo(assignment.Committed)
	starts := offsets{}
	for _, number := range assignment.Partitions {
		position, isCommitted := assignment.Committed[number]
		switch {
		case isCommitted:
			starts[number] = position.Offset
		case r.startsAtLatest && number >= assignment.TopicInfo.FirstPartitions:
			// The partition was added after the group began, so all of its messages are later than "latest" was.
			starts[number] = r.earliest[number]
		default:
			starts[number] = r.consumed[number] // This is 0 for a partition that is newer than the listing.
		}
	}
	r.partitions, r.consumed = assignment.Partitions, starts
	return nil
}

// fetchCommitted sets the assignment's Committed to what the group keeps. If one of its partitions has no offset,
// it fetches the offsets of all other partitions too, as they tell whether that partition is newer than the group.
func (r *reader) fetchCommitted(ctx context.Context, assignment *flow.Assignment) error {
	positions, err := fetchPositions(ctx, r.client, assignment, assignment.Partitions)
	if err == nil && len(positions) < len(assignment.Partitions) {
		all := slices.Concat(r.partitions, assignment.Partitions)
		slices.Sort(all)
		positions, err = fetchPositions(ctx, r.client, assignment, slices.Compact(all))
	}
	maps.Copy(assignment.Committed, positions)
	return err
}

// topicInfo returns what the group's next positions say of the topic. What its stored ones know is carried on.
func (r *reader) topicInfo(committed map[int32]flow.Position) flow.TopicInfo {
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
