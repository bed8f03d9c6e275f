package plan

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// pushDown gives each store that can skip data the conditions that name only its table's stored columns.
func pushDown(job *ir.Job) {
	for _, condition := range required(job) {
		addConditions(job.Input, condition)
	}
	for _, table := range job.JoinedTables() {
		// A change that fails the condition still replaces the row before it.
		if !table.IsChangeLog {
			addConditions(table, table.Where)
		}
	}
}

// required returns the conditions without which a row of the input has no effect. Any of them may be nil.
func required(job *ir.Job) []*expr.Expr {
	conditions, needsEveryRow := requiredBy(job.Steps)
	if needsEveryRow {
		return conditions
	}
	return append(conditions, routed(job))
}

// requiredBy returns the conditions of some steps, up to the first step that needs every row.
func requiredBy(steps []ir.Step) (conditions []*expr.Expr, needsEveryRow bool) {
	for _, step := range steps {
		traits := step.Traits()
		conditions = append(conditions, traits.Keeps)
		if traits.NeedsEveryRow {
			return conditions, true
		}
	}
	return conditions, false
}

// addConditions adds each part of where, which may be nil.
func addConditions(table *ir.Table, where *expr.Expr) {
	if !table.Skips {
		return
	}
	for _, part := range conjuncts(where) {
		addCondition(table, part)
	}
}

func addCondition(table *ir.Table, part *expr.Expr) {
	condition, bounded := ir.Condition{Holds: part}, table.IsColumnar
	for _, ref := range refsOf(part) {
		if ref.Relation != table.Name || ref.Absence {
			return
		}
		c := table.Column(ref.Column)
		if c.Meta != schema.Data || c.Type.IsNested() {
			return
		}
		bounded = bounded && c.Format == "" && c.Zone == "" && c.Nulls == nil
		if !slices.Contains(condition.Columns, c.Name) {
			condition.Columns = append(condition.Columns, c.Name)
		}
	}
	if bounded {
		condition.Possible = part.Possible()
	}
	if condition.Columns != nil {
		table.Conditions = append(table.Conditions, condition)
	}
}
