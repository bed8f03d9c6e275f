package flow

import (
	"time"

	"github.com/lookupgen/lookupgen/runtime/internal/group"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/memory"
	"github.com/lookupgen/lookupgen/runtime/internal/trace"
)

// Options are what a job tells its stores: its flags, its resources, and its way to warn.
type Options struct {
	Threads int
	// Workers is Threads, and more if stages wait for stores.
	Workers   int
	BatchRows int
	// Memory is where buffers and state reserve their room.
	Memory *memory.Pool
	// Outputs counts the job's outputs, which share Memory.
	Outputs int
	// Common has what the outputs of a run have in common, such as a connection, each under the name of its store. It
	// is used only by SinkCaps.Claim, and may be nil.
	Common map[string]any
	// Warn tells the job's user something that does not stop it. It is safe for concurrent use.
	Warn func(format string, args ...any)
	// State is where a join that waits keeps its state: auto, memory or pebble.
	State string
	// DryRun is set if the run may change nothing. It then prepares its one commit, and does not make it.
	DryRun bool
	// Trace is nil unless a dry run follows one row. Only the stream and an updated table are given it.
	Trace *trace.Row
	// Compact is for an update.
	Compact bool
	// KeepsRejects is set if a rejected row is set aside, and does not fail the job.
	KeepsRejects bool
	// IsTrial is set if only a part of the stream is read, so that no stored row may be replaced or deleted.
	IsTrial bool
	// Disk is where commits are made.
	Disk disk.FS
	// CheckpointID is empty if the job has no checkpoint.
	CheckpointID string
	// CommitEvery is 0 if the job is one commit.
	CommitEvery time.Duration
	IsEndless   bool
	// IsLasting is set if rows may come long after the start: in a job that is endless or piped, or for a Joiner.
	IsLasting bool
	// Fail, unless it is nil, ends the run with the error of something that works beside it. It is safe for concurrent
	// use.
	Fail func(error)
	// Assignment is nil unless the job is in a group.
	Assignment *group.Assignment
	// Transaction, unless it is nil, is the output of this session whose transactions hold the group's positions. An
	// output that can write in those transactions must do so.
	Transaction group.Keeper
	// Committed has the positions at which the inputs of an assignment start. It is nil for an output, which opens
	// first.
	Committed group.Positions
	// Sieve, unless it is nil, must choose among the changes of an update.
	Sieve Sieve
	// MayBeMissing is set for a joined table that the job is to make. Until then it has no rows.
	MayBeMissing bool
	// Whole is set for a table that is read to its present end, whether or not it has an end of its own.
	Whole bool
}

// Share returns the size of a buffer of which each output has its own. It is the wanted size, unless there are several
// outputs and those buffers together would take more than one of these parts of the memory.
func (o Options) Share(wanted, parts int) int {
	const least = 1 << 20
	if o.Outputs <= 1 {
		return wanted
	}
	return min(wanted, max(o.Memory.Limit()/parts/o.Outputs, least))
}
