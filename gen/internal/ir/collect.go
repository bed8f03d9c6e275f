package ir

import (
	"maps"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Collect is the step that fans each row out through steps of its own, and folds the result back into that row.
type Collect struct {
	// Name is the collect's, as the spec has it.
	Name  string
	Steps []Step
	FanOut
	// Inner has the columns that are computed for the inner rows: Source and the Arguments. Outer has the columns that
	// the step adds: the Aggregates and the Computed. Prune drops or marks whatever nothing uses.
	Inner, Outer Relation
	Arguments    []*expr.Argument
	Aggregates   []*expr.Aggregate
	// Computed are the items of select that are more than an aggregate.
	Computed []*expr.Argument
	// Items has the value of each item of select, by its name.
	Items map[string]*expr.Expr
}

// Traits implements Step.
func (c *Collect) Traits() Traits {
	traits := Traits{Derived: []Relation{c.Inner, c.Outer}}
	for _, step := range c.Steps {
		inner := step.Traits()
		traits.Joins = append(traits.Joins, inner.Joins...)
		traits.Derived = append(traits.Derived, inner.Derived...)
		traits.NeedsEveryRow = traits.NeedsEveryRow || inner.NeedsEveryRow
		traits.MayReject = traits.MayReject || inner.MayReject
	}
	for _, argument := range slices.Concat(c.Arguments, c.Computed) {
		traits.MayReject = traits.MayReject || expr.UsesEval(argument.Expressions()...)
	}
	for _, aggregate := range c.Aggregates {
		traits.MayReject = traits.MayReject || aggregate.CanFail
	}
	return traits
}

// Accept implements Step.
func (c *Collect) Accept(v Visitor) { v.Collect(c) }

func (c *Collect) use(used usage) {
	c.Computed = used.addArguments(c.Computed)
	c.Aggregates = slices.DeleteFunc(c.Aggregates, func(a *expr.Aggregate) bool { return !used[a.Column.Ref] })
	used.markUnread(c.Outer)

	inner := usage{}
	for _, aggregate := range c.Aggregates {
		inner.add(aggregate.Inputs()...)
	}
	c.Arguments = inner.addArguments(c.Arguments)
	inner.addSteps(c.Steps)
	inner.markUnread(c.Inner)
	c.carry(inner)
	maps.Copy(used, inner)
}

// addArguments returns the arguments that are used, and adds what they use, which may be an earlier argument.
func (u usage) addArguments(arguments []*expr.Argument) []*expr.Argument {
	for _, argument := range slices.Backward(arguments) {
		if u[argument.Column.Ref] {
			u.add(argument.Expressions()...)
		}
	}
	return slices.DeleteFunc(arguments, func(a *expr.Argument) bool { return !u[a.Column.Ref] })
}

func (c *Collect) explain(e *explainer) {
	e.heading("collect %s", schema.Quote(c.Name))
	inner := new(explainer)
	inner.steps(c.Steps)
	for line := range strings.Lines(inner.text.String()) {
		e.text.WriteString("  | " + line)
	}
	for _, aggregate := range c.Aggregates {
		e.line("folds", aggregate.Column.SQL)
	}
}
