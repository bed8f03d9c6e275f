// Package plan turns a spec into a job: it resolves names, splits join conditions and prunes columns.
package plan

import (
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/internal/connector"
)

type planner struct {
	spec     *spec.Spec
	mistakes *diag.List
	job      *ir.Job
	// params goes into every relation, so that any expression may name a parameter.
	params *expr.Params
	// scope is the stream and the joins so far.
	scope expr.Scope
	// relations are those whose vectors a row has at this point. collects is the number of collects around it.
	relations []ir.Relation
	collects  int
	// aliases has every alias that has been given. ended has the relations that belong to a collect which has ended.
	aliases map[string]bool
	ended   map[*expr.Relation]bool
	// joined has the tables that are scanned, and versioned has the tables that are joined with as_of.
	joined, versioned map[*spec.Table]*ir.Table
	stream, target    *spec.Table
	// used has the tables that the job names, and lookedUp has the tables that a join looks up.
	used, lookedUp map[*spec.Table]bool
	// written has the tables that rows are written to.
	written map[*spec.Table]bool
	// asJoined has, for a table that is both written and joined, the table that its joins take.
	asJoined map[*spec.Table]*spec.Table
	// retryAt has where the spec gives each lookup its retry_miss.
	retryAt map[*ir.Join]spec.Text
	// wait is nil unless the input's rows wait.
	wait *ir.Wait
	// asDeclared is nil unless the job mirrors its stream. It is then the job as it would be if the log had every
	// value, and kept is its keptColumns.
	asDeclared *ir.Job
	kept       []string
}

// Plan adds every mistake that it finds to mistakes. It returns nil if there are any.
func Plan(s *spec.Spec, functions []*expr.UserFunction, mistakes *diag.List) *ir.Job {
	p := newPlanner(s, functions, mistakes)
	p.findMirror()
	return p.plan()
}

func newPlanner(s *spec.Spec, functions []*expr.UserFunction, mistakes *diag.List) *planner {
	return &planner{
		spec: s, mistakes: mistakes, job: &ir.Job{Name: s.Name.Value, Functions: functions},
		versioned: map[*spec.Table]*ir.Table{}, joined: map[*spec.Table]*ir.Table{},
		used: map[*spec.Table]bool{}, lookedUp: map[*spec.Table]bool{}, written: map[*spec.Table]bool{},
		aliases: map[string]bool{s.From.Value: true}, ended: map[*expr.Relation]bool{},
		asJoined: map[*spec.Table]*spec.Table{}, retryAt: map[*ir.Join]spec.Text{},
	}
}

func (p *planner) plan() *ir.Job {
	s, mistakes := p.spec, p.mistakes
	p.divideJoinedOutputs()
	p.declareParams()
	stream := p.useTable(s.From)
	if s.From.Given() || s.Update == nil {
		p.scope = expr.Scope{p.relation(stream, s.From.Value, false)}
	}
	if stream != nil {
		p.stream, p.job.Input = stream, p.source(stream, s.From)
		p.relations = []ir.Relation{{Alias: s.From.Value, Table: p.job.Input}}
	}
	if s.IsInPlace() {
		p.beginInPlace()
	}
	p.job.Steps = p.steps()
	if s.Update != nil {
		p.job.Outputs = []*ir.Output{p.update(s.Update)}
	} else {
		p.job.Outputs = p.outputs()
	}
	p.rejects()
	p.checkJoinedOutputs()
	p.settleParams()
	store.CheckTopics(s, mistakes)
	for _, table := range p.checkedTables() {
		p.checkUse(table)
	}
	if mistakes.Len() > 0 {
		return nil
	}
	p.settleIdentity()
	p.checkEffects()
	p.checkDedupedUpdate()
	p.settleLiveTables()
	p.checkParking()
	p.finishWait()
	p.job.Prune()
	p.checkMirror()
	pushDown(p.job)
	p.bindParams()
	p.markStoredParams()
	p.settleClock()
	p.markEssential()
	markPassThrough(p.job)
	p.describe()
	return p.job
}

// checkUse checks a table that the job does not use, and reports settings that have no effect in the way that a table
// is used.
func (p *planner) checkUse(table *spec.Table) {
	if !p.used[table] && table.Columns != nil {
		if hasRole(table, connector.Lookup) && len(table.Key) > 0 {
			p.planStorage(connector.Lookup, table, p.readable(table))
		} else if hasRole(table, connector.Source) {
			p.source(table, table.Name)
		}
	}
	for _, texts := range [][]spec.Text{table.PartitionBy, table.SortBy} {
		if len(texts) > 0 && p.used[table] && !p.spec.Writes(table.Name.Value) && table != p.target {
			p.mistakes.Add(texts[0].Pos, "a layout is for a table that is written; reading finds the folders by itself")
		}
	}
	if table == p.stream && table.Duplicates.Given() && p.joined[table] == nil && p.versioned[table] == nil {
		p.mistakes.Add(table.Duplicates.Pos,
			"duplicates applies to a table that a join scans; the stream keeps every row")
	}
	p.checkTime(table)
	p.checkLiveKeys(table)
	p.checkReplaceHasEffect(table)
	if table.IsIncluded { // whose remaining settings may be for the way in which another spec reads it
		return
	}
	isLookedUp := p.lookedUp[table]
	isScanned := table == p.stream || p.joined[table] != nil || p.versioned[table] != nil
	if isScanned && !isLookedUp {
		store.WarnOfLookupSettings(table, p.mistakes)
	}
	for _, s := range table.Settings {
		switch name := s.Name.Value; {
		case !p.used[table] || table.Store.Value == "file" && name != "refresh":
		case name == "refresh" && p.joined[table] == nil && (p.versioned[table] == nil || p.versioned[table].Waits):
			p.mistakes.Add(s.Name.Pos, "refresh loads a scanned table again, but no join scans %q", table.Name.Value)
		case strings.HasPrefix(name, "cache.") && !isLookedUp:
			p.mistakes.Add(s.Name.Pos, "a cache is for lookups, but no join looks %q up", table.Name.Value)
		}
	}
}

// useTable returns the table with a name and marks it as used. It returns nil if there is no such table.
func (p *planner) useTable(name spec.Text) *spec.Table {
	if table := p.spec.Table(name.Value); table != nil {
		p.used[table] = true
		return table
	}
	var names []string
	for _, table := range p.spec.Tables {
		names = append(names, table.Name.Value)
	}
	if name.Given() && p.spec.Tables != nil {
		p.mistakes.Add(name.Pos, "unknown table %q%s", name.Value, diag.Suggest(name.Value, names))
	}
	return nil
}

// condition compiles a condition. It returns nil if the spec has none, or if the condition has a mistake.
func (p *planner) condition(text spec.Text, scope expr.Scope) *expr.Expr {
	if !text.Given() {
		return nil
	}
	condition, mistakes := expr.Condition(text.Value, scope)
	for _, mistake := range mistakes {
		text.Report(p.mistakes, mistake)
	}
	return condition
}

// relations returns the aliases that an expression names.
func relations(e *expr.Expr) (aliases []string) {
	e.Refs(func(ref expr.Ref) {
		if !slices.Contains(aliases, ref.Relation) {
			aliases = append(aliases, ref.Relation)
		}
	})
	return aliases
}
