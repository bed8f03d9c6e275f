package flow

import "context"

// Grouped is a Source whose partitions copies of a job may share.
type Grouped interface {
	// HasGroup follows the resolving of its settings.
	HasGroup() bool
	Join(ctx context.Context, options Options) (Membership, error)
}

// Membership is one copy's place in a group.
type Membership interface {
	// Next gives up the last share, and waits for another, which may have the same partitions.
	Next(ctx context.Context) (*Share, error)
	// Record tells the group of the share's Next, once the sink has committed.
	Record(ctx context.Context, share *Share) error
	Close()
}

// Share is the partitions of the stream that a copy holds for a time. The sink and then the sources are opened afresh
// for each.
type Share struct {
	Group, Topic string
	// Table is the stream's name, and Of the count of all its partitions.
	Table      string
	Partitions []int32
	Of         int
	// Revoked ends when the group wants them back.
	Revoked context.Context

	// Cluster, Member and Generation let a sink in the same cluster commit the positions in its own transaction.
	Cluster, Member string
	Generation      int32

	// Keeper is set by the sink's Open. So is Committed, if that is the sink, and otherwise by the stream's.
	Keeper    Keeper
	Committed map[int32]Position
	// TopicInfo is set by the stream's Open, and is stored with every position.
	TopicInfo TopicInfo
	// Next has the positions that the commit under way moves. A sink that keeps them refuses it if what it has of those
	// is not Committed.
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

// Positioned is a Reading of partitions, or what stands between one and the pipeline.
type Positioned interface {
	// Positions returns the place after what has been consumed.
	Positions() map[int32]Position
}

// Adrift is a Reading that may start at a place which a restart would not find again.
type Adrift interface {
	// IsAdrift reports whether its start must be committed at once.
	IsAdrift() bool
}

// Partitioned is a Reading whose partitions can be read apart, in place of its own Next. It is closed after them.
type Partitioned interface{ Partitions() []Partition }

// Partition is one of them.
type Partition struct {
	Reading
	Number int32
	// IsOthers is set if it belongs to another copy of the job.
	IsOthers bool
}
