package flow

import (
	"context"
	"time"

	"github.com/lookupgen/lookupgen/runtime/internal/group"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
)

// Source is a table that can be read from start to end.
type Source interface {
	Store
	// Caps may be called once the settings are resolved, before Open too.
	Caps() SourceCaps
	// Open starts to read the table. It may be called again, for another pass or another assignment.
	Open(ctx context.Context, options Options) (Reader, error)
}

// SourceCaps declares what a source can do. A nil field is a capability that the source lacks.
type SourceCaps struct {
	Pace Pace
	// Replayable is set if its readers are Resumable, so that it can have a checkpoint.
	Replayable bool
	// Files returns the files on this machine that it would read now.
	Files func() []string
	// Follow is set for a table that a join can keep up with. It is Open for a reader that gives the table's rows, a
	// Sync, and from then on its changes, with a Sync after every few. The reader never ends. After a Transient error
	// the table is loaded again by another.
	Follow func(ctx context.Context, options Options) (Reader, error)
	// SupportsGroups is set if copies of a job can share its partitions. JoinGroup is nil unless its settings also
	// name a group.
	SupportsGroups bool
	JoinGroup      func(ctx context.Context, options Options) (group.Membership, error)
	// OpenLogs is set with JoinGroup. It takes the options of an assignment, the name that tells these logs from the
	// group's others, and for messages, what they hold.
	OpenLogs func(ctx context.Context, options Options, name, holds string) (group.Logs, error)
}

// Pace is how a source's rows arrive.
type Pace uint8

// The paces, from the most bounded to the least.
const (
	// Bounded rows are all there.
	Bounded Pace = iota
	// Piped rows may be slow to come, and come only once.
	Piped
	// Endless rows keep coming.
	Endless
)

// Reader cuts a source into splits. Where it cuts depends on the data alone.
type Reader interface {
	// Caps may be called at any time.
	Caps() ReaderCaps
	// Next returns the next split, or io.EOF. Calls are sequential.
	Next(ctx context.Context) (Split, error)
	// Progress returns how much of the source has been handed out. total is 0 if it is not known.
	// It may be called at any time.
	Progress() (done, total int64)
	// Close is called once no split is in use.
	Close() error
}

// ReaderCaps declares what a reader can do. A nil field is a capability that the reader lacks.
type ReaderCaps struct {
	// Resumable saves the position after the splits that were released. It may be used after Close.
	Resumable Resumable
	// Advance moves that position into a split that has rows. The rows before position are done with, as are all
	// earlier splits.
	Advance func(split Split, position int64)
	// Positions returns the same position by partition, for a group.
	Positions func() group.Positions
	// NeedsInitialCommit is set if the reader starts at a place that a restart would not find again, such as the end of
	// a topic, so that its start must be committed at once.
	NeedsInitialCommit bool
	// Partitions returns a reader for each partition, to be used in place of Next. They are closed before their parent.
	Partitions func() []Partition
	// IsAtEnd reports whether the source can be reached, and all that it has so far has been handed out.
	IsAtEnd func() bool
	// Sent returns the partition and the timestamp of the message at a position of a split.
	Sent func(split Split, position int64) (partition int32, millis int64)
	// KeyOf returns a split of one row, which is the delete of that message's key, if the key can be read.
	KeyOf func(split Split, position int64) Split
	// Measure reports the reader's own metrics. It is safe for concurrent use.
	Measure func(report Report)
}

// Resumable is a part of a job that keeps its position or its state in a checkpoint.
type Resumable interface {
	// Resume comes before the first row. token is nil in a new checkpoint, and name is free for files of the
	// checkpoint.
	Resume(from *checkpoint.Checkpoint, name string, token []byte) error
	// Save returns the token for the next commit, which is stored as JSON.
	Save() (token any, err error)
}

// Partition is one partition of a source, read by itself.
type Partition struct {
	Reader
	Number int32
	// IsUnassigned is set if it belongs to another copy of the job.
	IsUnassigned bool
}

// Split is a run of rows that any worker can decode by itself.
type Split interface {
	// Count returns the number of rows, malformed ones included.
	Count() int64
	// Read decodes the first limit rows. For each batch it resets b, fills input, sets
	// b.Len, b.Origin and b.Positions, counts the rows as read, and calls emit.
	Read(b *Batch, input column.Set, limit int64, emit func() error) error
	// Release is called once this split and all before it are done with.
	Release()
}

// Sync is a split without rows. It says that the changes before it leave a followed table in a state that it has had.
type Sync struct {
	// At, unless it is zero, is a moment by which the table had no further change.
	At time.Time
	// Period is how old At is likely to be by the next Sync, if the source is polled.
	Period time.Duration
	// Partitions is how many the table has, if it is a topic.
	Partitions int
}

// SyncEvery is how long a source gathers changes for one Sync. Applying each by itself would cost many times more.
const SyncEvery = 10 * time.Millisecond

// Count implements Split.
func (Sync) Count() int64 { return 0 }

// Read implements Split.
func (Sync) Read(*Batch, column.Set, int64, func() error) error { return nil }

// Release implements Split.
func (Sync) Release() {}
