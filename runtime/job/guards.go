package job

import (
	"context"
	"fmt"
	"slices"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/cli"
)

func (r *run) claimOutputs(ctx context.Context) error {
	if err := r.guardJoinedOutputs(ctx); err != nil {
		return err
	}
	for _, output := range r.written() {
		if err := r.claim(ctx, output); err != nil {
			return err
		}
	}
	r.markEssential()
	if r.writesRejects() && slices.Contains(r.overwrittenInputs, r.RejectsInto.Output) {
		return setting.Misusef("the rejects would overwrite %s, which the job reads; write them somewhere else",
			r.RejectsInto.Output.Table().Name)
	}
	return nil
}

// claim lets an output lock its table before the job reads that same table.
func (r *run) claim(ctx context.Context, output flow.Output) (err error) {
	if err := checkDeletes(output.Table()); err != nil {
		return err
	}
	isRead := false
	if claim := output.Caps().Claim; claim != nil {
		isRead, err = claim(ctx, r.options, r.readStores())
	}
	if isRead {
		r.rejects.Forbid(output.Table().Name)
		r.overwrittenInputs = append(r.overwrittenInputs, output)
	}
	return err
}

// checkApart refuses two open outputs that a server knows as one table. Each would wait for the other's locks.
func (r *run) checkApart(ctx context.Context) error {
	onServers := slices.DeleteFunc(slices.Clone(r.written()), func(o flow.Output) bool {
		return o.Caps().Identify == nil
	})
	if len(onServers) < 2 {
		return nil
	}
	writers := map[string]string{}
	for _, output := range onServers {
		tables, err := output.Caps().Identify(ctx)
		if err != nil {
			return err
		}
		name := output.Table().Name
		for _, table := range tables {
			if other, isTaken := writers[table]; isTaken && other != name {
				return cli.SamePlace(other, name)
			}
			writers[table] = name
		}
	}
	return nil
}

// replacesRows reports whether the commit under way is known to replace or delete stored rows.
func replacesRows(output flow.Output) bool {
	replaces := output.Caps().Replaces
	return replaces != nil && replaces()
}

// checkTrial refuses a run with --limit that would replace or delete stored rows.
func (r *run) checkTrial(output flow.Output) error {
	if r.options.IsTrial && replacesRows(output) {
		return setting.Misusef("--limit is for trying a job out, and this run would replace rows of %s; "+
			"write somewhere else, or leave --limit out", output.Table().Name)
	}
	return nil
}

// checkSomeRowPassed refuses to replace stored rows with the nothing that is left when every row was rejected.
func (r *run) checkSomeRowPassed(output flow.Output) error {
	if r.rejects.Count() == 0 || r.rejects.Count() < r.totals.Read || !replacesRows(output) {
		return nil
	}
	first := r.rejects.First()
	return fmt.Errorf("every row was rejected, so %s keeps the rows that it had\nthe first: %s: %s",
		output.Table().Name, first.At, first.Message)
}

// checkNothingWaits fails a job that was stopped with rows that wait or are parked, if nothing keeps those rows.
func (r *run) checkNothingWaits() error {
	backlog, state := r.backlog(), "waiting for versions"
	if backlog.Rows == 0 {
		state = "parked"
	}
	if !backlog.HasRows() || r.keepsProgress() || r.flags.DryRun {
		return nil
	}
	outcome := "the other rows are committed"
	if r.totals.commits == 0 {
		outcome = "nothing was committed"
	}
	return fmt.Errorf("stopped with %s still %s, which only --checkpoint would have kept; %s",
		counted(backlog.Rows+backlog.Parked, "row", "rows"), state, outcome)
}
