package plan

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
)

// isFollowed reports whether the spec has a table keep taking what arrives.
func isFollowed(table *spec.Table) bool {
	return store.Setting(table, connector.Follow.Setting) == "true"
}

// checkFollowedScan reports what a join that does not wait cannot do with a table that is followed.
func (p *planner) checkFollowedScan(from *spec.Join, table *spec.Table, scanned *ir.Table) {
	name := table.Name.Value
	switch {
	case !scanned.Follows:
	case !scanned.IsChangeLog:
		p.mistakes.Add(from.Table.Pos, "files that are followed never end, so they cannot be loaded for this join "+
			"unless they are a change log; join them with as_of and a lateness, or let refresh load them again")
	case from.Strategy.Value == "lookup":
		p.mistakes.Add(from.Strategy.Pos, "%q is followed, so the job holds it and looks nothing up; remove one of "+
			"strategy and follow", name)
	case scanned.IsReplicated && table.Duplicates.Given():
		p.mistakes.Add(table.Duplicates.Pos, "%q is followed by its key, which must be unique, so it has no duplicates",
			name)
	}
}

// indexByKeyAlone leaves in the index of a join that equates a live table's key only those equalities. A bad change has
// nothing but its key, and a row must find it all the same. It returns the conjuncts that are then left to test.
func indexByKeyAlone(join *ir.Join, index *ir.Index, on *expr.Expr) (residual []*expr.Expr) {
	var equalities []string
	var asked, stored []ir.KeyPart
	for _, wanted := range join.Table.KeyIndex.Parts {
		n := slices.IndexFunc(index.Parts, func(part ir.KeyPart) bool { return isKeyPart(part, wanted) })
		equalities = append(equalities, join.Equalities[n])
		asked, stored = append(asked, join.Parts[n]), append(stored, index.Parts[n])
	}
	join.Equalities, join.Parts, join.IsByKey = equalities, asked, true
	index.Parts, index.Guard = stored, nil
	guards := conjuncts(join.Guard)
	return slices.DeleteFunc(on.Conjuncts(), func(part *expr.Expr) bool {
		_, ofTable, isEquality := sidesOfEquality(part, join.Alias)
		isKey := isEquality && slices.ContainsFunc(stored, func(each ir.KeyPart) bool { return each.Expr == ofTable })
		return isKey || slices.Contains(guards, part)
	})
}

// settleLiveTables follows the planning of the joins.
func (p *planner) settleLiveTables() {
	for _, table := range p.job.JoinedTables() {
		joins := p.job.JoinsTo(table)
		table.MarksBadKeys = !slices.ContainsFunc(joins, func(join *ir.Join) bool { return !join.IsByKey })
		from := p.spec.Table(table.Name)
		if from.OnBadRow.Given() && table.IsLive() {
			table.Settings[setting.OnBadRow.Name] = []string{from.OnBadRow.Value}
		}
		if from.CoPartitioned.Value == "true" && table.Waits {
			table.Settings[setting.CoPartitioned.Name] = []string{from.CoPartitioned.Value}
		}
	}
}

// checkLiveKeys reports the keys of a table that have no effect in the way that the job uses it.
func (p *planner) checkLiveKeys(table *spec.Table) {
	name, scanned, versions := table.Name.Value, p.joined[table], p.versioned[table]
	if table == p.stream && p.job.Input.IsReplicated || versions != nil && versions.IsReplicated {
		p.mistakes.Add(table.Name.Pos, "a postgres table is followed for a join without as_of, and not as the "+
			"stream or as versions; remove follow from %q, or have Debezium write its changes to a topic", name)
	}
	if !p.used[table] || table.IsIncluded {
		return
	}
	isLive := scanned != nil && scanned.IsLive() || versions != nil && versions.IsLive()
	switch {
	case !table.OnBadRow.Given():
	case !isLive:
		p.mistakes.Add(table.OnBadRow.Pos, "on_bad_row is for a joined table that is a topic or is followed; "+
			"a bad row of the stream goes to the rejects, and one of any other table stops the job")
	case len(table.Key) == 0:
		p.mistakes.Add(table.OnBadRow.Pos, "on_bad_row is for the changes of a key, and %q has none", name)
	}
	switch {
	case !table.CoPartitioned.Given():
	case versions == nil || !versions.IsTopic || !versions.Waits || !p.job.Input.IsTopic:
		p.mistakes.Add(table.CoPartitioned.Pos,
			"co_partitioned is for a topic with a lateness that is joined with as_of to a stream which is a topic too")
	case len(table.Key) == 0:
		p.mistakes.Add(table.CoPartitioned.Pos, "co_partitioned shares a topic out by its key, and %q has none", name)
	}
	if refresh := store.Setting(table, setting.Refresh.Setting); refresh != "" && scanned != nil && scanned.Follows {
		p.mistakes.Add(table.Name.Pos, "%q is followed, so it takes each change as it comes and has no refresh", name)
	}
}

// checkParking reports the steps that a row could not go through again after it was parked.
func (p *planner) checkParking() {
	for _, lot := range p.job.Lots() {
		at, later := p.retryAt[lot.Join].Pos, p.job.Steps[lot.Point:]
		if slices.ContainsFunc(later, func(step ir.Step) bool { _, is := step.(*ir.Dedupe); return is }) {
			p.mistakes.Add(at, "a parked row comes back out of order, so a later dedupe could not tell the first of "+
				"a key; put the dedupe before this join and before any unnest or collect, or remove ordered: false")
		}
		isWaiting := func(step ir.Step) bool { return slices.ContainsFunc(step.Traits().Joins, waits) }
		if slices.ContainsFunc(later, isWaiting) {
			p.mistakes.Add(at, "the versions that a parked row needs may be gone when it comes back; "+
				"put the joins with as_of before this one and before any unnest or collect, or remove ordered: false")
		}
		for _, output := range p.job.Outputs {
			if output.Update != nil || output.Table.Key != nil {
				p.mistakes.Warn(at,
					"a parked row comes back out of order, so in %q it may overwrite a later row of its key",
					output.Table.Name)
			}
		}
	}
}
