package plan

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
)

// routed returns a condition without which a row goes to no output, or nil if there is none to give a store.
//
// It is the or of the outputs' conditions, less their parts that name other relations than the stream. A store can
// often use only a condition on one column, such as the one that names its folders, so there is also an or for each
// column that every output constrains.
func routed(job *ir.Job) *expr.Expr {
	if len(job.Outputs) == 1 {
		return job.Outputs[0].Where
	}
	var conditions []*expr.Expr
	add := func(takes func(expr.Ref) bool) {
		condition := anyOutput(job.Outputs, takes)
		isKnown := func(other *expr.Expr) bool { return other.SQL == condition.SQL }
		if condition != nil && !slices.ContainsFunc(conditions, isKnown) {
			conditions = append(conditions, condition)
		}
	}
	for _, c := range job.Input.Columns {
		add(func(ref expr.Ref) bool { return ref == expr.Ref{Relation: job.Input.Name, Column: c.Name} })
	}
	add(func(ref expr.Ref) bool { return ref.Relation == job.Input.Name })
	return expr.All(conditions)
}

// anyOutput returns the or of the outputs' conditions, each reduced to its parts that name only the columns which takes
// accepts. It returns nil if some output has no such part.
func anyOutput(outputs []*ir.Output, takes func(expr.Ref) bool) *expr.Expr {
	isLeftOut := func(part *expr.Expr) bool {
		refs := refsOf(part)
		return refs == nil || slices.ContainsFunc(refs, func(ref expr.Ref) bool { return !takes(ref) })
	}
	var choices []*expr.Expr
	for _, output := range outputs {
		choice := expr.All(slices.DeleteFunc(conjuncts(output.Where), isLeftOut))
		if choice == nil {
			return nil
		}
		if !slices.ContainsFunc(choices, func(other *expr.Expr) bool { return other.SQL == choice.SQL }) {
			choices = append(choices, choice)
		}
	}
	return expr.Either(choices)
}
