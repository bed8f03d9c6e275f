package job

import (
	"cmp"
	"slices"
	"time"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/cli"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
)

// cheapInterval is the time between commits to a pipe or a topic. A commit to a dataset ends a file in each partition,
// so it has the longer cli.UsualInterval.
const cheapInterval = time.Second

// pace returns the pace of the least bounded input.
func (j *Job) pace() (pace flow.Pace) {
	for _, input := range j.inputs() {
		pace = max(pace, input.Caps().Pace)
	}
	return pace
}

// commitInterval returns the time between commits, or 0 if the job is one commit. The outputs commit together, so the
// one that bears the fewest commits decides.
func (r *run) commitInterval() (longest time.Duration) {
	for _, output := range r.Outputs {
		interval := r.intervalFor(output)
		if interval == 0 {
			return 0
		}
		longest = max(longest, interval)
	}
	// A table of rejects has rows for few of the commits, so it bears any interval, unless it is one file.
	if r.writesRejects() && r.RejectsInto.Output.Caps().SingleCommit {
		return 0
	}
	return longest
}

// intervalFor returns the commitInterval of a job that has only this output.
func (r *run) intervalFor(output flow.Output) time.Duration {
	caps, given, pace := output.Caps(), r.flags.CommitInterval, r.pace()
	// Rows from a pipe that are sorted for a pipe leave as one sorted whole, unless the user asks for commits.
	isOneSort := output.Table().Sorted && pace == flow.Piped && given == 0
	switch {
	case caps.SingleCommit || r.flags.DryRun:
		return 0
	case !r.keepsProgress() && pace == flow.Bounded:
		return 0
	case caps.CheapCommits || caps.Unstaged && !isOneSort:
		return cmp.Or(given, cheapInterval)
	case r.keepsProgress() || pace == flow.Endless || given > 0:
		return cmp.Or(given, cli.UsualInterval)
	}
	return 0
}

// applyPace sets the time between commits, gives an endless job its patience with stores, and warns of what the job
// cannot promise.
func (r *run) applyPace() {
	r.options.CommitEvery = r.commitInterval()
	r.options.IsEndless, r.options.IsLasting = r.pace() == flow.Endless, r.pace() != flow.Bounded
	if r.options.CommitEvery == 0 && r.flags.CommitInterval > 0 && r.pace() == flow.Bounded && !r.flags.Compact &&
		!r.flags.DryRun {
		r.console.Warn("without --checkpoint the job is one commit, whatever --commit-interval says")
	}
	hasState := r.Waiting != nil || r.Dedupes != nil || r.Parking != nil
	if r.flags.DryRun && r.Stream.Caps().JoinGroup != nil && hasState {
		r.console.Warn("a dry run starts at the group's offsets, but without the keys and the waiting rows that the " +
			"group holds, so its counts may differ")
	}
	if !r.options.IsEndless {
		return
	}
	for _, store := range r.stores() {
		if settings := store.Table().Settings; settings[setting.RetryFor.Name] == nil {
			settings[setting.RetryFor.Name] = []string{"5m"}
		}
	}
	single := slices.IndexFunc(r.written(), func(output flow.Output) bool { return output.Caps().SingleCommit })
	isStaged := slices.ContainsFunc(r.Outputs, func(output flow.Output) bool { return !output.Caps().Unstaged })
	switch {
	case r.flags.DryRun && r.flags.Limit != exec.NoLimit:
	case r.flags.DryRun:
		r.console.Warn("the stream does not end, so this dry run reports its counts once it is stopped; " +
			"--limit ends it")
	case single >= 0 && len(r.written()) > 1:
		r.console.Warn("%s is one file, so no output is committed until the job is stopped; "+
			"a dataset, whose path ends in /, grows as it runs", r.written()[single].Table().Name)
	case single >= 0:
		r.console.Warn("%s is one file, which appears only when the job is stopped; "+
			"a dataset, whose path ends in /, grows as it runs", r.written()[single].Table().Name)
	case r.keepsProgress() || !isStaged:
	case r.Stream.Caps().SupportsGroups:
		r.console.Warn("without --checkpoint, a restart reads from the stream's start again, unless that has a group")
	default:
		r.console.Warn("without --checkpoint, a restart reads every file again")
	}
}
