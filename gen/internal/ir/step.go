package ir

import (
	"slices"
	"time"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
)

// Step is one thing that a job does to its rows.
type Step interface {
	// Traits says what the planner must know of the step in order to plan the others.
	Traits() Traits
	// Accept calls the visitor's method for the step's type.
	Accept(Visitor)
	// use takes the columns that later steps use, and adds the columns that this step uses.
	use(usage)
	// explain adds the step's lines to the text of the plan.
	explain(*explainer)
}

// Visitor has a method for each type of step. Package emit implements it, so a new type of step does not compile until
// it can be emitted.
type Visitor interface {
	Filter(*Filter)
	Wait(*Wait)
	Join(*Join)
	Unnest(*Unnest)
	Collect(*Collect)
	Dedupe(*Dedupe)
	Clock(*Clock)
	RejectLate(*RejectLate)
	Compute(*Compute)
	Layout(*Layout)
}

// Traits are the properties of a step that matter outside it.
type Traits struct {
	// Joins are the joins that the step makes.
	Joins []*Join
	// Derived are the relations whose columns the step computes, and which no store has.
	Derived []Relation
	// Keeps, unless it is nil, is a condition without which the step drops a row. A store may use it to skip rows.
	Keeps *expr.Expr
	// NeedsEveryRow is set if a row matters to the step even when a later step drops it. No later condition is then
	// pushed down to the input.
	NeedsEveryRow bool
	// MayReject is set if the step can reject a row.
	MayReject bool
	// HoldsRows is set if a row may leave the step only after later rows have entered it.
	HoldsRows bool
}

// DecidesRows reports whether a step may drop a row, repeat it or reject it as a miss. A failure of an expression does
// not count.
func DecidesRows(step Step) bool {
	switch step := step.(type) {
	case *Join:
		return step.Kind != "left" || step.RejectMisses || !step.MatchesOnce
	case *Collect:
		return slices.ContainsFunc(step.Traits().Joins, func(join *Join) bool { return join.RejectMisses })
	case *Filter, *Unnest, *Dedupe:
		return true
	}
	return false
}

// Filter drops the rows for which a condition is not true.
type Filter struct {
	Condition *expr.Expr
	Clause    Clause
}

// Clause is the part of a spec that a filter comes from.
type Clause uint8

const (
	// InputWhere is the where of the stream's table.
	InputWhere Clause = iota
	// JobWhere is the spec's own where.
	JobWhere
	// CollectWhere is the where of a collect, which tests its inner rows.
	CollectWhere
)

// Traits implements Step.
func (f *Filter) Traits() Traits {
	return Traits{Keeps: f.Condition, MayReject: expr.UsesEval(f.Condition)}
}

// Accept implements Step.
func (f *Filter) Accept(v Visitor) { v.Filter(f) }

func (f *Filter) use(used usage) { used.add(f.Condition) }

func (f *Filter) explain(e *explainer) {
	switch f.Clause {
	case InputWhere:
		e.condition("where", f.Condition)
	case JobWhere, CollectWhere:
		e.heading("where %s", f.Condition.SQL)
	}
}

// Wait holds each row of the input until the watermarks of some versioned tables have passed the row's time. The joins
// to those tables are later steps.
type Wait struct {
	Input *Table
	// Where, unless it is nil, drops rows before they wait or move the watermark.
	Where  *expr.Expr
	Tables []*Table
	// LookAhead is how far past a row's time the watermark must be, as some joins take later versions.
	LookAhead time.Duration
	// MayRejectLater is set if a later step or an output can reject a row that has waited.
	MayRejectLater bool
}

// Traits implements Step. Every row moves the watermark, and a late row is rejected.
func (w *Wait) Traits() Traits {
	return Traits{Keeps: w.Where, NeedsEveryRow: true, MayReject: true, HoldsRows: true}
}

// Accept implements Step.
func (w *Wait) Accept(v Visitor) { v.Wait(w) }

func (w *Wait) use(used usage) {
	used.add(w.Where)
	used[expr.Ref{Relation: w.Input.Name, Column: w.Input.Time}] = true
}

func (w *Wait) explain(e *explainer) {
	e.condition("where", w.Where)
	e.time(w.Input)
	if w.LookAhead > 0 {
		e.line("waits", "until the watermark is "+w.LookAhead.String()+" past each row")
	}
}

// Compute evaluates the columns of an output that are not plain copies.
type Compute struct {
	Leaves []Leaf
}

// Traits implements Step.
func (c *Compute) Traits() Traits { return Traits{MayReject: expr.UsesEval(c.expressions()...)} }

// Accept implements Step.
func (c *Compute) Accept(v Visitor) { v.Compute(c) }

func (c *Compute) use(used usage) { used.add(c.expressions()...) }

// explain adds nothing, because the output lists the computed columns in their places among the copied ones.
func (c *Compute) explain(*explainer) {}

func (c *Compute) expressions() (all []*expr.Expr) {
	for _, leaf := range c.Leaves {
		all = append(all, leaf.Expr)
	}
	return all
}

// Layout gives each row the key that places it in the output: the text of its folders, and then its sort keys.
type Layout struct {
	Folders, SortKeys []expr.SortKey
}

// Traits implements Step. A sink may refuse a row's folder.
func (l *Layout) Traits() Traits { return Traits{MayReject: true} }

// Accept implements Step.
func (l *Layout) Accept(v Visitor) { v.Layout(l) }

func (l *Layout) use(used usage) {
	used.add(expr.SortExprs(l.Folders)...)
	used.add(expr.SortExprs(l.SortKeys)...)
}

func (l *Layout) explain(e *explainer) {
	e.line("folders", expr.SortSQL(l.Folders)...)
	e.line("sorts", expr.SortSQL(l.SortKeys)...)
}
