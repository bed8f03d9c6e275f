package spectest

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/runtime/param"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// checkParams reports the parameters of a test that are unknown, wrong or missing, and a time that is of no use.
func checkParams(s *spec.Spec, test *spec.Test, job *ir.Job, mistakes *diag.List) {
	var names []string
	for _, p := range s.Params {
		names = append(names, p.Name.Value)
	}
	for _, given := range test.Params {
		name := given.Name.Value
		if at := slices.Index(names, name); at < 0 {
			mistakes.Add(given.Name.Pos, "unknown parameter %q%s", name, diag.Suggest(name, names))
		} else if err := param.Check(s.Params[at].Type, given.Value.Value); err != nil {
			mistakes.Add(given.Value.Pos, "parameter %q: %v", name, err)
		}
	}
	for _, p := range job.Params {
		isGiven := slices.ContainsFunc(test.Params, func(given spec.ParamValue) bool {
			return given.Name.Value == p.Name
		})
		if p.InExpression && p.Default == nil && !isGiven {
			mistakes.Add(test.Name.Pos, "the test lacks the parameter %q, which has no default; add params: {%s: ...}",
				p.Name, p.Name)
		}
	}
	if !test.Now.Given() {
		return
	}
	if err := param.Check(schema.TimestamptzOf(6), test.Now.Value); err != nil {
		mistakes.Add(test.Now.Pos, "now: %v", err)
	} else if !job.UsesClock {
		mistakes.Add(test.Now.Pos, "now has no effect, as no expression has now() or current_date")
	}
}

// paramFlags returns the flags that give a detached job the parameters and the time of a test.
func paramFlags(test *spec.Test, job *ir.Job) (flags []string) {
	for _, given := range test.Params {
		if slices.ContainsFunc(job.Params, func(p *expr.Param) bool { return p.Name == given.Name.Value }) {
			flags = append(flags, "--param="+given.Name.Value+"="+given.Value.Value)
		}
	}
	if test.Now.Given() && job.UsesClock {
		flags = append(flags, "--now="+test.Now.Value)
	}
	return flags
}
