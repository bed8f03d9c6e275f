package plan

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/internal/connector"
)

// The time stands still in a job that ends, and moves with each batch in one that does not. So a join counts it among
// the stream's values, and it rules data out only in a job that must end.

// settleClock finishes the plan of a job whose expressions ask for the time.
func (p *planner) settleClock() {
	if !p.job.UsesClock {
		return
	}
	for _, table := range p.job.Sources() {
		if p.asksAsRead(table) {
			p.job.TimedTable = table.Name
		}
	}
	if !p.job.MayNotEnd() {
		return
	}
	for _, table := range p.job.Tables() {
		table.Conditions = slices.DeleteFunc(table.Conditions, func(c ir.Condition) bool { return c.Holds.HasClock() })
	}
	if p.job.TimedTable != "" && slices.ContainsFunc(p.job.Sources(), p.neverEnds) {
		p.mistakes.Add(p.spec.Table(p.job.TimedTable).Name.Pos,
			"%q asks for the time only as it is read, so its rows would go stale "+
				"in this job, which does not end; move that condition to a join's on, or to the job's where",
			p.job.TimedTable)
	}
}

// neverEnds reports whether the spec has the job read a table for ever. The job asks again, as a flag or a variable
// can change that.
func (p *planner) neverEnds(table *ir.Table) bool {
	if table == nil || table != p.job.Input && !table.Waits {
		return false
	}
	if !table.IsTopic {
		return table.Follows
	}
	stop := table.Settings[connector.Stop.Name]
	return len(stop) == 0 || stop[0] == "never"
}

// asksAsRead reports whether the time decides which rows a table holds, or under which key.
func (p *planner) asksAsRead(table *ir.Table) bool {
	asked := []*expr.Expr{table.Where, table.DeleteWhen}
	if table == p.job.Input && p.wait != nil {
		asked = append(asked, p.wait.Where)
	}
	if table.KeyIndex != nil && table != p.job.Input {
		for _, part := range table.KeyIndex.Parts {
			asked = append(asked, part.Expr)
		}
	}
	return slices.ContainsFunc(asked, (*expr.Expr).HasClock)
}
