package job

import (
	"context"
	"slices"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/cli"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// A job sees a table that it both joins and writes as it was when the run started. A table that is loaded, or looked up
// in a snapshot, is opened before the first row is written, so that holds by itself. Any other would see the run's own
// commits, so the run makes only one, at its end.

// guardJoinedOutputs finds the joined tables that are also written, under whatever name, and holds the run to that
// rule.
func (r *run) guardJoinedOutputs(ctx context.Context) error {
	for _, output := range r.written() {
		if output.Caps().Overwrites { // which Claim guards
			continue
		}
		for _, table := range r.Tables {
			overlap := r.overlapOf(ctx, output, table, table.Files)
			if overlap >= flow.Shared {
				r.seeAsAtStart(output, table, overlap)
			}
			if err := r.guardJoined(output, table, overlap, table.IsLive()); err != nil {
				return err
			}
		}
		for _, versions := range r.inputs()[1:] {
			overlap := r.overlapOf(ctx, output, versions, versions.Caps().Files)
			if err := r.guardJoined(output, versions, overlap, true); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) overlapOf(ctx context.Context, output flow.Output, read flow.Store, files func() []string) flow.Overlap {
	if output.Table().Name == read.Table().Name {
		return flow.Same
	}
	overlap := cli.OverlapOfFiles(output, read, files)
	if ask := output.Caps().Overlap; ask != nil && overlap != flow.Same {
		overlap = max(overlap, ask(ctx, r.options, read))
	}
	return overlap
}

// seeAsAtStart loads a table only once, and reads as NULL or as no rows what the output has yet to make.
func (r *run) seeAsAtStart(output flow.Output, table flow.Joined, overlap flow.Overlap) {
	read := table.Table()
	if setting.Refresh.In(read.Settings) > 0 && !r.options.IsEndless {
		r.console.Warn("%s is not refreshed: the job writes it too, and sees it as it was when the run started",
			read.Name)
		delete(read.Settings, setting.Refresh.Name)
	}
	if overlap == flow.Same {
		r.mayBeMissing = append(r.mayBeMissing, table)
	}
	if !connector.AddsColumns(output.Table().Settings) {
		return
	}
	for i, c := range read.Columns {
		isWritten := slices.ContainsFunc(output.Table().Columns, func(written schema.Column) bool {
			return written.Meta == schema.Data && schema.Fold(written.Path()[0]) == schema.Fold(c.Path()[0])
		})
		if isWritten && c.Meta == schema.Data && !c.NotNull {
			read.Columns[i].HasDefault = true
		}
	}
}

// guardJoined refuses a run that could not keep its own commits from a table, or else holds them back if it must.
func (r *run) guardJoined(output flow.Output, read flow.Store, overlap flow.Overlap, isLive bool) error {
	switch {
	case overlap >= flow.Shared && r.options.IsEndless:
		return setting.Misusef("the joined table %s has the rows that this job writes to %s; a join sees such a "+
			"table as it was when the run started, so the job must end", read.Table().Name, output.Table().Name)
	case overlap >= flow.Shared && isLive && r.isGrouped:
		return setting.Misusef("the joined table %s would show the rows that a group commits to %s as it goes; "+
			"pass --%s.group ''", read.Table().Name, output.Table().Name, r.Stream.Table().Name)
	case overlap == flow.Apart || !isLive || r.options.IsEndless || r.options.CommitEvery == 0 || r.holdsCommits:
		return nil
	}
	r.holdsCommits = true
	r.console.Warn("the job commits only at its end, so that the join of %s does not see the rows that it writes to %s",
		read.Table().Name, output.Table().Name)
	return nil
}

// allowMissingOutputs is for a joiner or a trace, which write nothing and know their outputs only by name.
func (r *run) allowMissingOutputs() {
	for _, table := range r.Tables {
		if slices.ContainsFunc(r.Outputs, func(o flow.Output) bool { return o.Table().Name == table.Table().Name }) {
			r.mayBeMissing = append(r.mayBeMissing, table)
		}
	}
}
