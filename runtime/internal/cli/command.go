// Package cli is a job's command line: its flags and their checks, its help, and what it prints while it runs.
package cli

import (
	"io/fs"
	"slices"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
)

// Command is what the command line needs to know of a job.
type Command struct {
	Name string
	// Code has the job's generated files.
	Code fs.FS
	// Description has lines for the help, without tabs. It may be empty.
	Description string
	// Inputs has the stream, and then the tables that are read beside it. It is empty, and so is Outputs, if the job's
	// caller takes the place of both.
	Inputs  []flow.Source
	Tables  []flow.Joined
	Outputs []flow.Output
	// Joins are the aliases, in order.
	Joins []string
	// Rejects takes the settings of the rejects.
	Rejects setting.Values
	// RejectsInto is nil unless the spec has a table for the rejects. Parse makes it nil if --rejects replaces that.
	RejectsInto flow.Output
	// Waits is set if rows wait for versions, and HasMetrics if the job can serve metrics.
	Waits, HasMetrics bool
	// Params is nil unless the job has parameters.
	Params Params
	// HasClock is set if the job's expressions ask for the time.
	HasClock bool
	// IsCommand is set if the job runs as a command, and not inside its caller's process.
	IsCommand bool
}

func (c *Command) isUpdate() bool { return c.Outputs != nil && c.Outputs[0].Updated() != nil }

// checkCheckpoint refuses a checkpoint where a restart could not keep its promise.
func (c *Command) checkCheckpoint(f *Flags, to flow.Output) error {
	caps, output := to.Caps(), to.Table().Name
	once := slices.IndexFunc(c.Inputs, func(input flow.Source) bool { return !input.Caps().Replayable })
	switch {
	case f.Checkpoint == "":
		return nil
	case c.Inputs[0].Table().Name == "":
		return setting.Misusef("--checkpoint keeps the place in a stream, and this update has none")
	case once >= 0:
		return setting.Misusef("--checkpoint needs a stream that can be replayed, such as files, and table %s cannot",
			c.Inputs[once].Table().Name)
	case caps.SingleCommit:
		return setting.Misusef("--checkpoint commits again and again, and %s is a single file; "+
			"write a dataset, whose path ends in /", output)
	case caps.Overwrites:
		return setting.Misusef("--checkpoint adds to what earlier runs wrote, so %s cannot overwrite; "+
			"set write to create or append, or leave the checkpoint out", output)
	case f.Limit != exec.NoLimit && !f.DryRun:
		return setting.Misusef("--limit is for trying a job out, and does not go with --checkpoint, except in a " +
			"--dry-run")
	}
	return nil
}

// checkGroup refuses a group where one copy could not take over from another.
func (c *Command) checkGroup(f *Flags, to flow.Output) error {
	caps, output, stream := to.Caps(), to.Table().Name, c.Inputs[0].Table().Name
	switch {
	case c.Inputs[0].Caps().JoinGroup == nil || f.Compact:
		return nil
	case f.Checkpoint != "":
		return setting.Misusef("a group keeps the job's progress, so it takes no --checkpoint; "+
			"for a checkpoint in its place, pass --%s.group ''", stream)
	case f.Limit != exec.NoLimit && !f.DryRun:
		return setting.Misusef("--limit is for trying a job out, which would take partitions from its group; "+
			"add --dry-run, or pass --%s.group ''", stream)
	case caps.SingleCommit:
		return setting.Misusef("a group commits again and again, and %s is a single file; "+
			"write a dataset, whose path ends in /, or pass --%s.group ''", output, stream)
	case caps.SingleWriter:
		return setting.Misusef("%s takes one writer, so a group cannot share it; "+
			"pass --%s.group '' and a --checkpoint", output, stream)
	case caps.Overwrites:
		return setting.Misusef("a group adds to what it has written, so %s cannot overwrite; "+
			"set write to create or append", output)
	}
	return nil
}
