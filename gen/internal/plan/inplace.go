package plan

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// An update that has joins and no from takes its table's own rows through the job's steps. The store hands those rows
// out in any order, so no step may depend on the rows before it.

// beginInPlace makes the updated table the first relation of the steps.
func (p *planner) beginInPlace() {
	name := p.spec.Update.Table
	p.target = p.useTable(name)
	p.scope = expr.Scope{p.relation(p.target, name.Value, false)}
	p.aliases[name.Value] = true
	if p.target != nil {
		p.relations = []ir.Relation{{Alias: name.Value, Table: p.readable(p.target)}}
	}
	for _, step := range p.spec.Steps {
		if step.Dedupe != nil {
			p.mistakes.Add(step.Dedupe.At.Pos, "a dedupe keeps the first row in a stream's order, and the rows of a "+
				"table that is updated in place have none; write the rows again with from and into")
		}
	}
	for _, join := range p.spec.Joins {
		if table := p.spec.Table(join.Table.Value); table != nil && join.AsOf.Given() {
			p.readWhole(table)
		}
	}
}

// readWhole drops the lateness of a versioned table, because a stored row has no watermark to wait for.
func (p *planner) readWhole(versions *spec.Table) {
	if hasLateness(versions) && !versions.IsIncluded {
		p.mistakes.Warn(versions.Time.Pos, "lateness has no effect here: the rows of an update in place do not wait, "+
			"so %q is read whole first", versions.Name.Value)
	}
	versions.Timing = nil
}

// pickRows moves ahead of the joins the parts of an update's where that name only its table, so that a row which they
// leave out is neither looked up nor rejected. It returns the other parts.
func (p *planner) pickRows(table string, where *expr.Expr) *expr.Expr {
	var early, late []*expr.Expr
	for _, part := range conjuncts(where) {
		isOwn := !slices.ContainsFunc(relations(part), func(alias string) bool { return alias != table })
		// A part that can fail stays behind an earlier one, which may guard it.
		if isOwn && (late == nil || !part.CanFail()) {
			early = append(early, part)
		} else {
			late = append(late, part)
		}
	}
	p.job.Steps = append(filterStep(expr.All(early), ir.InputWhere), p.job.Steps...)
	return expr.All(late)
}

// readAdded has an update in place read the columns that it adds without declaring them. A file in which they already
// have their values is then left alone.
func readAdded(output *ir.Output) {
	table := output.Update.Match.Table
	for _, c := range output.Table.Columns {
		if !slices.ContainsFunc(table.Columns, func(read schema.Column) bool { return read.Name == c.Name }) {
			table.Columns = append(table.Columns, c)
		}
	}
}

// allowAddedToLack lets the joins of an updated table do without the columns that the update has yet to add to it.
func (p *planner) allowAddedToLack(updated *ir.Table) {
	for _, join := range p.job.Joins() {
		for _, added := range updated.Columns {
			at := slices.IndexFunc(join.Table.Columns, func(c schema.Column) bool { return c.Name == added.Name })
			if at >= 0 && added.HasDefault && join.Table.Name == updated.Name {
				join.Table.Columns[at].HasDefault = true
			}
		}
	}
}
