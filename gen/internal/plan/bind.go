package plan

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// bindParams has each SQL server test the conditions that compare a column with a parameter, or with the time. The job
// still tests them all, so the server need only leave out no row that passes.
func (p *planner) bindParams() {
	withClock := !p.job.MayNotEnd()
	p.bind(p.job.Input, p.job.Input.Name, withClock, required(p.job)...)
	for _, table := range p.job.JoinedTables() {
		if !table.IsChangeLog { // in which a row that fails the condition may pass it after a change
			p.bind(table, table.Name, withClock, table.Where)
		}
		if join := table.LookupJoin; join != nil {
			// A lookup sends the time in on with each key.
			p.bind(table, join.Alias, false, join.Residual)
		}
	}
}

// bind adds to a table's bound filters those parts of the conditions that can be one. The conditions may be nil.
func (p *planner) bind(table *ir.Table, alias string, withClock bool, conditions ...*expr.Expr) {
	if from := p.spec.Table(table.Name); from == nil || !store.Of(from).PushesFilters {
		return
	}
	for _, part := range conjuncts(conditions...) {
		compared, c := columnFirst(part, table, alias)
		if c == nil || !isFixedByRun(compared.Right, withClock) || !comparesAlike(c.Type, compared) {
			continue
		}
		addBound(table, c.Name, compared.Parameter(), part.SQL)
	}
}

// addBound has a table's server compare a column with a value that is sent to it. sql is the condition as written.
func addBound(table *ir.Table, column string, sent expr.Parameter, sql string) {
	table.Bound = append(table.Bound, schema.BoundFilter{
		Predicate: schema.Predicate{Column: column, Operator: sent.Operator},
	})
	table.BoundValues = append(table.BoundValues, ir.BoundValue{Text: expr.Spelled(sent.Expr), Condition: sql})
}

// isFixedByRun reports whether a value is the same for a whole run, but not for every run.
func isFixedByRun(e *expr.Expr, withClock bool) bool {
	if e.HasClock() {
		return withClock && len(refsOf(e)) == 0
	}
	return e.HasParam() && len(refsOf(e)) == 0
}

// comparesAlike reports whether a server finds every value of a type that the job would. A collation may equate more
// strings than the job does, but orders them otherwise.
func comparesAlike(t schema.Type, p expr.Predicate) bool {
	isRange := slices.Contains([]string{"<", "<=", ">", ">="}, p.Operator)
	switch {
	case t.IsFloat() || p.Right.Type.IsFloat() || t.Nocase || p.Right.Type.Nocase:
		return false
	case t.IsNumber() || t.IsMoment() || t.Kind == schema.Time:
		return isRange || p.Operator == "="
	}
	return p.Operator == "=" && (t.Kind == schema.String || t.Kind == schema.Bool || t.Kind == schema.UUID)
}
