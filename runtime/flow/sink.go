package flow

import (
	"context"

	"github.com/lookupgen/lookupgen/runtime/column"
)

// Sink is a table that a job writes, in one commit or many. Each is any number of Appends, a Prepare and a Commit.
type Sink interface {
	Store
	// Terms says what it can promise with its settings. It comes before Open.
	Terms() Terms
	// Open finishes what a crashed run left. It returns the epoch of the last commit that it holds of the job's
	// checkpoint.
	Open(ctx context.Context, options Options) (epoch uint64, err error)
	// Append takes rows, in the order of the stream, and releases them when it is done with them.
	Append(ctx context.Context, rows *Rows) error
	// Prepare stages what was appended, and does everything else that may fail for want of space.
	Prepare(ctx context.Context, epoch uint64) error
	// Commit makes it durable and visible in one step, together with the checkpoint's id and the epoch.
	Commit(ctx context.Context) error
	// Close discards what was not committed. It follows an Open that failed too.
	Close()
}

// Terms are where a sink falls short of any number of atomic commits.
type Terms struct {
	// Once is set if it takes only one commit.
	Once bool
	// Overwrites is set if it replaces what was there.
	Overwrites bool
	// Forgets is set if it stores no epoch, so that a restart may repeat rows.
	Forgets bool
	// Direct is set if rows leave before their commit, as on standard output.
	Direct bool
	// Prompt is set if a commit costs so little that there is one every second.
	Prompt bool
	// Exclusive is set if it takes one writer at a time.
	Exclusive bool
}

// Replacing is a Sink whose commits may replace or delete stored rows.
type Replacing interface {
	// Replaces reports whether the commit under way is known to replace or delete stored rows. The job asks after Open
	// and after each Prepare, and does not commit if it is a trial or has rejected every row. A sink that replaces rows
	// by key need only find that out if Options.IsTrial is set.
	Replaces() bool
}

// Claiming is a Sink that may overwrite a table which its job also reads.
type Claiming interface {
	// Claim comes before any store is opened, and Close follows it. It reports whether the sink overwrites one of the
	// tables that are read, under whatever name. If so, it keeps other writers out of that table until its commit, or
	// makes the commit fail if one got in, and it refuses a table with a column that the job does not write.
	// The job then fails at its first reject, as that row would be lost.
	Claim(ctx context.Context, options Options, read []Store) (isRead bool, err error)
}

// Screen reports each of the first n rows of a sink's vectors that the sink cannot hold as it is.
type Screen func(vectors []column.Vector, n int, report func(row int, err error))

// Screening is a Sink that cannot hold every value of its types.
type Screening interface {
	// NewScreen follows Open. It returns nil if every value is held.
	NewScreen() Screen
}

// Spilling is a Sink that has a place for scratch files, which may be as large as itself.
type Spilling interface {
	// SpillFolder follows Open.
	SpillFolder() string
}

// Ending is a Sink that has something to write after its last commit, such as the end of an archive.
type Ending interface{ End() error }
