package plan

import (
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
)

// A job may join a table that it appends to, upserts or updates, and sees it as it was when the run started. If both
// uses have one name, the planner makes two tables of it, each with the keys that are for its role.

// divideJoinedOutputs leaves in the planner's spec the written half of each such table, and keeps the other in
// asJoined.
func (p *planner) divideJoinedOutputs() {
	divided := *p.spec
	divided.Tables = slices.Clone(p.spec.Tables)
	for i, table := range divided.Tables {
		name := table.Name.Value
		isUpdated := p.spec.Update != nil && p.spec.Update.Table.Value == name
		isWritten := p.spec.OutputTo(name) != nil && !store.Of(table).HoldsMessages
		if !isUpdated && !isWritten || name == p.spec.From.Value || !p.spec.IsJoined(name) {
			continue
		}
		joined, written := divide(table, isUpdated)
		divided.Tables[i] = written
		p.asJoined[written] = joined
		p.used[joined] = true
	}
	p.spec = &divided
}

func divide(table *spec.Table, isUpdated bool) (joined, written *spec.Table) {
	joined, written = new(*table), new(*table)
	joined.PartitionBy, joined.SortBy, joined.ReplaceWhere = nil, nil, spec.Text{}
	written.Duplicates, written.Time, written.Timing = spec.Text{}, spec.Text{}, nil
	role := connector.Sink
	if isUpdated {
		role = connector.Target
		written.DeleteWhen = spec.Text{}
	} else {
		written.Where = spec.Text{}
		joined.DeleteWhen = spec.Text{}
	}
	joined.Settings, written.Settings = store.DivideSettings(table, role)
	if table.JoinedStandIn != nil {
		joined = table.JoinedStandIn
	}
	return joined, written
}

// joinedTable is useTable for a join.
func (p *planner) joinedTable(name spec.Text) *spec.Table {
	table := p.useTable(name)
	if joined := p.asJoined[table]; joined != nil {
		return joined
	}
	return table
}

// checkJoinedOutputs reports the joins of written tables that could not see them as they were when the run started.
func (p *planner) checkJoinedOutputs() {
	for _, written := range p.spec.Tables {
		if written != p.target && !p.written[written] {
			continue
		}
		mode := store.WriteMode(written)
		if joined := p.asJoined[written]; joined != nil {
			p.checkOneName(written, joined, mode)
		}
		if written.IsStandIn || strings.HasPrefix(mode.Value, "overwrite") {
			continue
		}
		for _, join := range p.spec.Joins {
			table := p.spec.Table(join.Table.Value)
			if table == written {
				table = p.asJoined[written]
			}
			if table != nil && store.IsSamePlace(table, written) {
				p.checkJoinOfOutput(join, table, written)
			}
		}
	}
}

// checkOneName checks what only a table with both roles can get wrong.
func (p *planner) checkOneName(written, joined *spec.Table, mode spec.Text) {
	keepsRows := mode.Value == "append" || mode.Value == connector.Upsert || strings.Contains(mode.Value, "${")
	if written != p.target && !keepsRows && !written.IsStandIn {
		p.mistakes.Add(mode.Pos, "this job joins %q, so it can only add to it; set write to append or upsert",
			written.Name.Value)
	}
	if versions := p.versioned[joined]; versions != nil && versions.Waits {
		p.mistakes.Add(joined.Time.Pos, "this job writes %q, and sees it as it was when the run started, "+
			"so no row need wait for its versions; remove its lateness", written.Name.Value)
	}
	// A setting that both halves take has an effect on the written one.
	joined.Settings = slices.DeleteFunc(slices.Clone(joined.Settings), func(s spec.Setting) bool {
		return s.Name.Value == setting.RetryFor.Name
	})
	p.checkUse(joined)
}

func (p *planner) checkJoinOfOutput(join *spec.Join, table, written *spec.Table) {
	const rule = "this job writes %q, and a join sees such a table as it was when the run started"
	name := written.Name.Value
	if endless := store.EndlessTable(p.spec); endless != nil {
		p.mistakes.Add(join.Table.Pos, rule+", so the job must end, and %q does not; "+
			"write: upsert or an update with insert keeps a table current without joining it", name, endless.Name.Value)
	}
	if join.RetryMiss != nil && !store.Of(table).LooksUpSnapshot && p.lookedUp[table] {
		p.mistakes.Add(join.RetryAt.Pos, rule+", so retry_miss has nothing to wait for", name)
	}
	for _, s := range table.Settings {
		if s.Name.Value == setting.Refresh.Name {
			p.mistakes.Add(s.Name.Pos, rule+", so it cannot be refreshed", name)
		}
	}
	for _, each := range p.job.JoinedTables() {
		each.IsWrittenToo = each.IsWrittenToo || each.Name == table.Name.Value
	}
}
