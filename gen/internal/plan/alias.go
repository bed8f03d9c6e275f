package plan

import (
	"fmt"
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
)

// The names inside a collect end with it, so a spec may use one name for several relations. Each relation therefore has
// an alias that is unique in the job, which is its name wherever that is free.

// claimAlias returns the alias for a step's name. It reports a name that is already in scope.
func (p *planner) claimAlias(name spec.Text) (alias string, isFree bool) {
	if !name.Given() {
		return "", false
	}
	p.dropEnded(name.Value)
	if slices.ContainsFunc(p.scope, func(r *expr.Relation) bool { return r.Alias == name.Value }) {
		p.mistakes.Add(name.Pos, "%q is in this job already; give this step another name", name.Value)
		return "", false
	}
	return p.uniqueAlias(name.Value), true
}

// dropEnded removes a name from the scope, if it belongs to a collect that has ended.
func (p *planner) dropEnded(name string) {
	p.scope = slices.DeleteFunc(p.scope, func(r *expr.Relation) bool { return r.Alias == name && p.ended[r] })
}

func (p *planner) uniqueAlias(name string) string {
	alias := name
	for n := 2; p.aliases[alias]; n++ {
		alias = fmt.Sprint(name, " ", n)
	}
	p.aliases[alias] = true
	return alias
}
