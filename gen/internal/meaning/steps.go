package meaning

import (
	"maps"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
)

// Step returns the digest of what a step does to the rows: which it drops, repeats or rejects.
func (j *Job) Step(step ir.Step) string { return j.steps[step] }

func (j *Job) addSteps(steps []ir.Step) {
	for n, step := range steps {
		switch step := step.(type) {
		case *ir.Join:
			j.addJoin(step)
		case *ir.Unnest:
			j.relations[step.Element.Alias] = j.distinct(digest("unnest", j.Value(step.List)))
			j.steps[step] = digest(j.relations[step.Element.Alias], step.KeepsEmpty)
		case *ir.Collect:
			j.addCollect(step)
		case *ir.Filter:
			j.steps[step] = digest(j.Value(step.Condition))
		case *ir.Dedupe:
			j.addDedupe(step, steps[:n])
		}
	}
}

// distinct tells apart steps that are alike and make several rows of one, as each row of one meets all of the other's.
func (j *Job) distinct(rows string) string {
	j.twins[rows]++
	return digest(rows, j.twins[rows])
}

func (j *Job) addJoin(join *ir.Join) {
	own := scope{alias: join.Alias, table: join.Table}
	parts := []any{j.Table(join.Table), j.value(join.Condition, own), j.sortKeys(join.FirstBy, own)}
	parts = append(parts, j.values(join.Ties, own))
	if asOf := join.AsOf; asOf != nil {
		parts = append(parts, j.Value(asOf.Expr), asOf.Strict, asOf.Direction)
		if asOf.Tolerance != nil {
			parts = append(parts, *asOf.Tolerance)
		}
	}
	rows := digest(parts...)
	if !join.MatchesOnce {
		rows = j.distinct(rows)
	}
	j.tables[join.Alias], j.relations[join.Alias] = join.Table, rows
	j.steps[join] = digest(rows, join.Kind, join.RejectMisses)
}

func (j *Job) sortKeys(keys []expr.SortKey, in scope) (digests []string) {
	for _, key := range keys {
		digests = append(digests, digest(j.value(key.Expr, in), key.Descending, key.NullsFirst))
	}
	return digests
}

// addDedupe takes the steps before the dedupe, as those decide which row of a key is the first.
func (j *Job) addDedupe(d *ir.Dedupe, before []ir.Step) {
	parts := []any{"dedupe", j.Deciding(before)}
	for _, part := range d.Key.Parts {
		parts = append(parts, j.Value(part.Expr))
	}
	if d.Within != nil {
		parts = append(parts, *d.Within, Reading(j.plan.Input, j.plan.Input.Time))
	}
	j.steps[d] = digest(parts...)
}

// Deciding returns the digests of the steps that decide which rows there are, in order.
func (j *Job) Deciding(steps []ir.Step) (digests []string) {
	for _, step := range steps {
		if ir.DecidesRows(step) {
			digests = append(digests, j.steps[step])
		}
	}
	return digests
}

func (j *Job) addCollect(c *ir.Collect) {
	outer := maps.Clone(j.twins) // No later step meets the rows inside it.
	j.addSteps(c.Steps)
	j.twins = outer
	rows := digest("collect", j.Deciding(c.Steps))
	j.steps[c] = rows
	for _, argument := range slices.Concat(c.Arguments, c.Computed) {
		j.derived[argument.Column.Ref] = func() string {
			if argument.Value != nil {
				return j.Value(argument.Value).Content
			}
			return digest(j.sortKeys(argument.Keys, scope{}))
		}
	}
	for _, aggregate := range c.Aggregates {
		j.derived[aggregate.Column.Ref] = func() string {
			parts := []any{rows}
			for _, call := range append(slices.Clip(aggregate.Narrowings), aggregate.Fold) {
				parts = append(parts, call.Name, j.values(call.Args, scope{}))
			}
			return digest(parts...)
		}
	}
}

// Table returns the digest of the rows that a joined table has.
func (j *Job) Table(table *ir.Table) string {
	own := scope{alias: table.Name, table: table}
	parts := []any{j.Source(table), j.value(table.DeclaredWhere, own), j.value(table.DeleteWhen, own)}
	// A key that must be unique has no bearing on the rows of a job that succeeds.
	if table.KeyIndex != nil && table.Duplicates != "fail" {
		parts = append(parts, table.Duplicates)
		for _, part := range table.KeyIndex.Parts {
			parts = append(parts, j.value(part.Expr, own))
		}
	}
	if setting.OnBadRow.IsIn(table.Settings) {
		parts = append(parts, table.Settings[setting.OnBadRow.Name])
	}
	if table.Versioned {
		parts = append(parts, Reading(table, table.Time), table.Settings[setting.Lateness.Name],
			table.Settings[setting.Idle.Name])
	}
	return digest(parts...)
}

// Source returns the digest of where a table is, and of the settings that say what it holds.
func (j *Job) Source(table *ir.Table) string {
	parts := []any{packagesOf(table.Store)}
	if table.IsChangeLog { // in which a change of the key is a delete and a create
		for _, name := range table.Key {
			parts = append(parts, Reading(table, name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(table.Settings)) {
		if !connector.IsOperational(name) {
			parts = append(parts, name)
			for _, value := range table.Settings[name] {
				parts = append(parts, value, j.WithDefaults(value))
			}
		}
	}
	return digest(parts...)
}

// WithDefaults returns the text of a setting with the default of each parameter that has one in its place.
func (j *Job) WithDefaults(text string) string {
	for _, p := range j.plan.Params {
		if p.Default != nil {
			text = strings.ReplaceAll(text, "${"+p.Name+"}", strings.ReplaceAll(*p.Default, "$", "$$"))
		}
	}
	return text
}

// packagesOf returns the runtime's packages of a store and of its format, and the separator that tells CSV from TSV.
func packagesOf(call *ir.Call) []string {
	packages := []string{call.Package}
	for _, arg := range call.Args {
		switch arg := arg.(type) {
		case *ir.Call:
			packages = append(packages, packagesOf(arg)...)
		case rune:
			packages = append(packages, string(arg))
		}
	}
	return packages
}

func isByPosition(table *ir.Table) bool {
	return slices.Contains(table.Settings[connector.Header.Name], "false")
}
