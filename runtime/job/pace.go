package job

import (
	"cmp"
	"time"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
)

// A commit to a pipe costs nothing, while one to a dataset ends a file in each partition.
const usualInterval, directInterval = 30 * time.Second, time.Second

// pace returns the least bounded of the inputs'.
func (j *Job) pace() (pace flow.Pace) {
	for _, input := range j.inputs() {
		pace = max(pace, input.Caps().Pace)
	}
	return pace
}

// interval returns the time between commits, or 0 if the job is one.
func (r *run) interval() time.Duration {
	terms, given, keeps := r.Sink.Caps(), r.flags.commitInterval, r.flags.checkpoint != "" || r.isGrouped()
	switch {
	case terms.SingleCommit || r.flags.dryRun:
	case !keeps && r.pace() == flow.Bounded:
	case terms.CheapCommits || terms.Unstaged && (given > 0 || !r.Sink.Table().Sorted || r.pace() != flow.Piped):
		return cmp.Or(given, directInterval)
	case keeps || r.pace() == flow.Endless || given > 0:
		return cmp.Or(given, usualInterval)
	}
	if given > 0 && r.pace() == flow.Bounded {
		r.progress.warn("without --checkpoint the job is one commit, whatever --commit-interval says")
	}
	return 0
}

// applyPace gives an endless job its patience with stores, and warns of what it cannot promise.
func (r *run) applyPace() {
	r.options.CommitEvery, r.options.IsEndless = r.interval(), r.pace() == flow.Endless
	if !r.options.IsEndless {
		return
	}
	for _, store := range r.stores() {
		if settings := store.Table().Settings; settings[setting.RetryFor.Name] == nil {
			settings[setting.RetryFor.Name] = []string{"5m"}
		}
	}
	if r.Sink.Caps().SingleCommit {
		r.progress.warn("%s is one file, which appears only when the job is stopped; a dataset, "+
			"whose path ends in /, grows as it runs", r.Sink.Table().Name)
	} else if r.flags.checkpoint == "" && !r.Sink.Caps().Unstaged && !r.isGrouped() {
		r.progress.warn("without --checkpoint, a restart reads %s", r.whatIsReadAgain())
	}
}

func (r *run) whatIsReadAgain() string {
	if r.Stream.Caps().SupportsGroups {
		return "from the stream's start again, unless that has a group"
	}
	return "every file again"
}
