package plan

import (
	"regexp"
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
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
		if len(setting.Names(from.Default.Value)) > 0 {
			p.mistakes.Warn(from.Default.Pos, "a default is taken as it is written, and not from the environment")
		}
		if err := param.Check(from.Type, from.Default.Value); err != nil {
			p.mistakes.Add(from.Default.Pos, "the default of parameter %q: %v", from.Name.Value, err)
		}
	}
}

// settleParams gives the job its parameters: the spec's own, and the included ones that it uses. It must run once the
// job's expressions are compiled, and before those of the tables that the job does not use.
func (p *planner) settleParams() {
	p.job.UsesClock = p.params.UsesClock
	inSettings := p.checkParamsIn(p.spec.Rejects, []*setting.Setting{setting.RejectsPath.Setting})
	for _, table := range p.spec.Tables {
		if p.used[table] {
			given := slices.Concat(table.Settings, table.Timing)
			inSettings = append(inSettings, p.checkParamsIn(given, connector.AllSettings(table.Store.Value))...)
		}
	}
	for i, declared := range p.params.Declared {
		from := p.spec.Params[i]
		if declared.IsQuoted {
			p.mistakes.Warn(from.Name.Pos, "an expression has the string '$%s', which is only that text; "+
				"the parameter is written without quotes", declared.Name)
		}
		declared.IsUnused = !declared.InExpression && !slices.Contains(inSettings, declared.Name)
		if declared.IsUnused && from.IsIncluded {
			continue
		}
		// This is a copy, since the tables that the job does not use may still name the parameter.
		p.job.Params = append(p.job.Params, new(*declared))
		// Another profile may use it.
		if declared.IsUnused && len(p.spec.Profiles) == 0 && p.mistakes.Len() == 0 {
			p.mistakes.Warn(from.Name.Pos, "parameter %q has no effect: no expression has $%s, and no setting ${%[2]s}",
				declared.Name, declared.Name)
		}
	}
}

// markStoredParams finds the parameters that cannot change while a checkpoint holds a table's versions.
func (p *planner) markStoredParams() {
	for _, table := range p.job.JoinedTables() {
		for _, declared := range p.job.Params {
			if slices.ContainsFunc(storedResults(table), func(e *expr.Expr) bool { return e.Names(declared) }) {
				declared.StoredIn = table.Name
			}
		}
	}
}

// storedResults returns the expressions, some of them nil, whose results the job's state keeps with each version of a
// joined table. A later run does not evaluate them again.
func storedResults(table *ir.Table) []*expr.Expr {
	if !table.Waits {
		return nil
	}
	stored := []*expr.Expr{table.DeleteWhen}
	for _, keying := range table.Keyings() {
		for _, part := range keying.Parts {
			stored = append(stored, part.Expr)
		}
	}
	return stored
}

// checkParamsIn reports the parameters that stand where no value of theirs could, such as in the host of a URL. It
// returns every name that the settings have in ${...}.
func (p *planner) checkParamsIn(given []spec.Setting, known []*setting.Setting) (names []string) {
	harmless := setting.Params{}
	for _, declared := range p.params.Declared {
		harmless[declared.Name] = "x"
	}
	for _, s := range given {
		for _, text := range s.Values {
			names = append(names, setting.Names(text.Value)...)
			p.warnOfBareParams(text, harmless)
			if err := misplaced(s.Name.Value, text.Value, harmless, known); err != nil {
				p.mistakes.Add(text.Pos, "%s: %v", s.Name.Value, err)
			}
		}
	}
	return names
}

// bareName is a name after a single $, or the $$ that spells a dollar sign.
var bareName = regexp.MustCompile(`\$\$|\$(\w+)`)

// warnOfBareParams warns of a parameter that a setting spells as an expression would.
func (p *planner) warnOfBareParams(text spec.Text, params setting.Params) {
	for _, match := range bareName.FindAllStringSubmatch(text.Value, -1) {
		if _, isParam := params[match[1]]; isParam {
			p.mistakes.Warn(text.Pos, "in a setting $%s is only that text; the parameter is ${%[1]s}", match[1])
		}
	}
}

// misplaced returns what is wrong with the parameters in a value, if that is so for every setting of its name. It
// leaves a value that also depends on the environment to the job.
func misplaced(name, text string, params setting.Params, known []*setting.Setting) (err error) {
	if !setting.HasOnlyParams(text, params) {
		return nil
	}
	for _, definition := range known {
		if definition.Name != name {
			continue
		}
		if _, err = definition.Expand(text, params, nil); err == nil {
			return nil
		}
	}
	return err
}
