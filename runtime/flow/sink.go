package flow

import (
	"context"

	"github.com/lookupgen/lookupgen/runtime/internal/group"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Sink is a table that a job writes, in one commit or many. Each commit is any number of Appends, a Prepare and a
// Commit. Calls are sequential.
type Sink interface {
	Store
	// Caps may be called once the settings are resolved, before Open too.
	Caps() SinkCaps
	// Open finishes what a crashed run left. It returns the epoch of the last commit that it holds of the job's
	// checkpoint. It may follow Close, for another assignment. In a dry run it refuses what it would refuse in any
	// other, but it changes nothing, and makes no table.
	Open(ctx context.Context, options Options) (epoch uint64, err error)
	// Append takes rows, in the order of the stream, and releases them when it is done with them.
	Append(ctx context.Context, rows *Rows) error
	// Prepare stages what was appended, and does everything else that may fail for want of space. No two commits have
	// the same epoch, with a checkpoint or without.
	Prepare(ctx context.Context, epoch uint64) error
	// Commit makes it durable and visible in one step, together with the checkpoint's id and the epoch.
	Commit(ctx context.Context) error
	// Close discards what was not committed. It follows an Open that failed too, or a Claim alone.
	Close()
}

// SinkCaps declares how a sink differs from a table that takes any number of atomic appends. A nil field is a
// capability that the sink lacks.
type SinkCaps struct {
	// SingleCommit is set if it takes only one commit.
	SingleCommit bool
	// Overwrites is set if it replaces what was there.
	Overwrites bool
	// Upserts is set if a row replaces the stored row of its key.
	Upserts bool
	// NoEpoch is set if it stores no epoch, so that a restart may repeat rows.
	NoEpoch bool
	// Unstaged is set if rows leave before their commit, as on standard output.
	Unstaged bool
	// CheapCommits is set if a commit costs so little that there is one every second.
	CheapCommits bool
	// SingleWriter is set if it takes one writer at a time.
	SingleWriter bool
	// Rehearses is set if a dry run gives it rows and has it prepare. Any other sink is then only opened and closed.
	Rehearses bool

	// Destination, unless it is empty, is the same for two sinks that would write one table, and that cannot share it.
	// It may hold secrets.
	Destination string
	// SharedTransaction, unless it is empty, is the same for sinks that write in one transaction. Each of them that has
	// rows is given them all before any is prepared, and is prepared before any is committed. The first Commit then
	// commits them all. It may hold secrets.
	SharedTransaction string
	// Input describes the rows that it takes, if those are not the rows of its table.
	Input *schema.Table

	// Files returns the files on this machine that it would write now.
	Files func() []string
	// Claim comes before any store is opened. It reports whether the sink overwrites one of the tables that are read,
	// under whatever name. If so, it keeps other writers out of that table until its commit, or makes the commit fail
	// if one got in, and it refuses a table with a column that the job does not write. The job then fails at its first
	// reject, as that row would be lost.
	Claim func(ctx context.Context, options Options, read []Store) (isRead bool, err error)
	// Overlap comes before Claim. It compares the sink's table with one that is joined under another name. The job
	// itself compares their Files.
	Overlap func(ctx context.Context, options Options, read Store) Overlap
	// Replaces reports whether the commit under way is known to replace or delete stored rows. The job asks after Open
	// and after each Prepare, and does not commit if it is a trial or has rejected every row. A sink that replaces rows
	// by key need only find that out if Options.IsTrial is set.
	Replaces func() bool
	// Identify follows Open. It names the stored tables that the sink writes as their server knows them, so it finds
	// two sinks in one place that Destination misses because their settings are spelled differently.
	Identify func(ctx context.Context) ([]string, error)
	// Keeper follows Open, in a group. If it is nil, the group's positions are stored after each commit.
	Keeper func() group.Keeper
	// NewScreen follows Open, once for each worker. It returns nil if the sink can hold every value of its types.
	NewScreen func() Screen
	// NewCheck returns the part of that screen which the spec asks for, whatever the store holds. It needs no Open, so
	// it serves a joiner.
	NewCheck func() Screen
	// PassThrough follows Open. It returns nil if no column can be copied as it is stored.
	PassThrough func() *PassThrough
	// SpillFolder follows Open. It returns a place for scratch files, which may be as large as the table.
	SpillFolder func() string
	// Maintenance is set for a dataset.
	Maintenance *Maintenance
	// Notice follows a run that has succeeded. It returns what the table's other readers must know, if anything.
	Notice func() string
	// Upserted follows a run that has succeeded. It is set if the sink knows how many rows it has replaced, added and
	// deleted.
	Upserted func() *UpdateCounts
	// Finish writes what follows the last commit, such as the end of an archive. It follows Close.
	Finish func() error
}

// Screen reports each of the first n rows of a sink's vectors that the sink cannot hold as it is.
type Screen func(vectors []column.Vector, n int, report func(row int, err error))
