package flow

import "context"

// Membership is one copy's place in a group of copies that share the partitions of their stream. Calls are sequential.
type Membership interface {
	// Next gives up the last assignment and waits for another, which may have the same partitions.
	Next(ctx context.Context) (*Assignment, error)
	// Record tells the group of the assignment's Next, once the sink has committed.
	Record(ctx context.Context, assignment *Assignment) error
	// Close leaves the group.
	Close()
}

// Assignment is the partitions of the stream that a copy holds for a time. The sink and then the sources are opened
// afresh for each.
type Assignment struct {
	Group, Topic string
	// Table is the stream's name.
	Table      string
	Partitions []int32
	// TotalPartitions counts the topic's partitions, other copies' partitions too.
	TotalPartitions int
	// Revoked ends when the group wants the partitions back.
	Revoked context.Context

	// Cluster, Member and Generation let a sink in the same cluster commit the positions in its own transaction.
	Cluster, Member string
	Generation      int32

	// Keeper is set by the sink's Open. So is Committed, if that is the sink, and otherwise by the stream's.
	Keeper    Keeper
	Committed map[int32]Position
	// TopicInfo is set by the stream's Open, and is stored with every position.
	TopicInfo TopicInfo
	// Next has the positions that the commit under way moves. A sink that keeps them refuses the commit if what it has
	// stored for those partitions is not Committed.
	Next map[int32]Position
}

// Keeper is what has the last word on a group's positions.
type Keeper uint8

// The keepers.
const (
	// GroupAfterwards is told after each commit, so a crash between the two repeats rows.
	GroupAfterwards Keeper = iota
	GroupInTransaction
	SinkItself
)
