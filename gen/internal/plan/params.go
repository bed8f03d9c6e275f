package plan

import (
	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/runtime/param"
)

// declareParams makes the spec's parameters known to expressions.
func (p *planner) declareParams() {
	p.params = new(expr.Params)
	for _, from := range p.spec.Params {
		declared := &expr.Param{
			Name: from.Name.Value, Description: from.Description.Value, Type: from.Type, Broken: from.Broken,
		}
		p.params.Declared = append(p.params.Declared, declared)
		if !from.Default.Given() || from.Broken {
			continue
		}
		declared.Default = &from.Default.Value
		if err := param.Check(from.Type, from.Default.Value); err != nil {
			p.mistakes.Add(from.Default.Pos, "the default of parameter %q: %v", from.Name.Value, err)
		}
	}
}

// settleParams gives the job its parameters: the spec's own, and the included ones that it uses. It must run once the
// job's expressions are compiled, and before those of the tables that the job does not use.
func (p *planner) settleParams() {
	for i, declared := range p.params.Declared {
		if declared.IsUsed || !p.spec.Params[i].IsIncluded {
			p.job.Params = append(p.job.Params, declared)
		}
	}
}
