package kafka

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/internal/group"

	"github.com/lookupgen/lookupgen/internal/setting"
)

// checkVersions refuses a topic of versions that the copies of a group cannot share out as they do the stream.
func (r *reader) checkVersions(assignment *group.Assignment) error {
	if setting.CoPartitioned.In(r.table.Settings) && len(r.partitions) != assignment.TotalPartitions {
		return fmt.Errorf("the topics are not co-partitioned: %s has %d partitions and %s has %d; "+
			"co_partitioned takes topics with as many, both partitioned by the join's key",
			assignment.Topic, assignment.TotalPartitions, r.name(), len(r.partitions))
	}
	if r.startsAtLatest {
		return setting.Misusef("in a group, a partition's new owner reads its versions again, " +
			"so they cannot start at latest; start at earliest, or at a time")
	}
	return nil
}

// isUnassigned reports whether another copy in the group holds a partition. Each copy holds all of the versions,
// unless they are co-partitioned.
func (r *reader) isUnassigned(partition int32) bool {
	assignment := r.options.Assignment
	isSharedOut := assignment != nil && (assignment.Table == r.table.Name || setting.CoPartitioned.In(r.table.Settings))
	return isSharedOut && !slices.Contains(assignment.Partitions, partition)
}

// seekAssignment narrows the reader to the assignment's partitions, and starts each at its committed position.
func (r *reader) seekAssignment(assignment *group.Assignment, committed group.Positions) error {
	for _, number := range slices.Sorted(maps.Keys(committed)) {
		if err := r.checkStored(committed[number].TopicID, number); err != nil {
			return err
		}
	}
	r.groupTopic = r.topicInfo(committed)
	starts := offsets{}
	for _, number := range assignment.Partitions {
		position, isCommitted := committed[number]
		switch {
		case isCommitted:
			starts[number] = position.Offset
		case r.startsAtLatest && number >= r.groupTopic.FirstPartitions:
			// The partition was added after the group began, so all of its messages are later than "latest" was.
			starts[number] = r.earliest[number]
		default:
			starts[number] = r.consumed[number] // This is 0 for a partition that is newer than the listing.
		}
	}
	r.partitions, r.consumed = assignment.Partitions, starts
	return nil
}

// topicInfo returns what the group's next positions say of the topic. What its stored ones know is carried on.
func (r *reader) topicInfo(committed group.Positions) group.TopicInfo {
	info := group.TopicInfo{TopicID: r.id.String()}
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
