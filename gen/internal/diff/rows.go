package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/meaning"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// fact is a part of a job that has a say in which rows it gives.
type fact struct{ digest, words string }

// rows lists the facts that only one of the jobs has.
func (c *comparison) rows() (reasons []string) {
	rejects := c.before.Job.KeepsRejects() || c.after.Job.KeepsRejects()
	reasons = differing(c.before.facts(rejects), c.after.facts(rejects))
	for _, p := range c.pairs {
		switch {
		case p.before == nil:
			reasons = append(reasons, "only the new job writes "+p.name())
		case p.after == nil:
			reasons = append(reasons, "only the old job writes "+p.name())
		default:
			reasons = append(reasons, differing(c.before.outputFacts(p.before), c.after.outputFacts(p.after))...)
		}
	}
	return reasons
}

func differing(before, after []fact) (reasons []string) {
	only := func(these, others []fact) []fact {
		return slices.DeleteFunc(slices.Clone(these), func(f fact) bool {
			return slices.ContainsFunc(others, func(other fact) bool { return other.digest == f.digest })
		})
	}
	gone := only(before, after)
	for _, f := range only(after, before) {
		reason := "new: " + f.words
		if at := slices.IndexFunc(gone, func(other fact) bool { return other.words == f.words }); at >= 0 {
			gone = slices.Delete(gone, at, at+1)
			reason = "changed: " + f.words + ", or something that it depends on"
		}
		reasons = append(reasons, reason)
	}
	for _, f := range gone {
		reasons = append(reasons, "gone: "+f.words)
	}
	return reasons
}

// facts returns those that hold for every output. If rows may be rejected, whatever can fail is one.
func (s Side) facts(withRejects bool) []fact {
	var facts []fact
	if input := s.Job.Input; !input.IsPlaceholder {
		facts = append(facts, fact{s.meaning.Source(input), "the stream, " + input.About})
	}
	for _, step := range s.Job.Steps {
		facts = append(facts, s.stepFacts(step)...)
	}
	if withRejects {
		facts = append(facts, s.failureFacts()...)
	}
	return facts
}

func (s Side) stepFacts(step ir.Step) []fact {
	digest := s.meaning.Step(step)
	switch step := step.(type) {
	case *ir.Filter:
		return s.conditionFacts("where", step.Condition)
	case *ir.Wait:
		return append(s.conditionFacts("where", step.Where), s.waitFacts(step)...)
	case *ir.Join:
		if ir.DecidesRows(step) {
			return []fact{{digest, step.InWords()}}
		}
	case *ir.Collect:
		if ir.DecidesRows(step) {
			return []fact{{digest + s.missFacts(step), "the collect " + step.Name + ", which rejects misses"}}
		}
	case *ir.Unnest:
		return []fact{{digest, "the unnest of " + step.List.SQL}}
	case *ir.Dedupe:
		return []fact{{digest, "the dedupe by " + strings.Join(step.SQL(), ", ")}}
	}
	return nil
}

// missFacts returns the digests of a collect's joins that reject their misses, however deep they are.
func (s Side) missFacts(c *ir.Collect) (digests string) {
	for _, join := range c.Traits().Joins {
		if join.RejectMisses {
			digests += s.meaning.Step(join)
		}
	}
	return digests
}

// conditionFacts returns a fact for each part of a condition, which may be nil.
func (s Side) conditionFacts(clause string, condition *expr.Expr) (facts []fact) {
	if condition == nil {
		return nil
	}
	parts := []*expr.Expr{condition}
	if each := condition.Conjuncts(); !slices.ContainsFunc(each, func(e *expr.Expr) bool { return e.SQL == "" }) {
		parts = each
	}
	for _, part := range parts {
		facts = append(facts, fact{clause + s.meaning.Value(part).Content, clause + " " + part.SQL})
	}
	return facts
}

// waitFacts returns what decides which rows are late.
func (s Side) waitFacts(w *ir.Wait) (facts []fact) {
	for _, table := range append([]*ir.Table{w.Input}, w.Tables...) {
		digest := fmt.Sprint(s.meaning.Source(table), meaning.Reading(table, table.Time),
			setting.Lateness.In(table.Settings), table.Settings[setting.Idle.Name], setting.MaxAhead.In(table.Settings))
		facts = append(facts, fact{digest, "the watermark of " + table.Name})
	}
	return facts
}

// failureFacts returns what may reject a row: the columns that are read of the stream, and the expressions that can
// fail.
func (s Side) failureFacts() (facts []fact) {
	if s.Job.KeepsRejects() {
		facts = append(facts, fact{"rejects", "rows are rejected, and the job goes on"})
	}
	input := s.Job.Input
	for _, c := range input.Read() {
		// A value of a type is always there in a file that has types, unless it is NULL.
		canFail := c.NotNull || !input.IsColumnar || c.Format != ""
		if c.Meta == schema.Data && canFail {
			facts = append(facts, fact{
				fmt.Sprint(meaning.Reading(input, c.Name), c.NotNull),
				fmt.Sprintf("a row is rejected if %s.%s cannot be read", input.Name, schema.Quote(c.Name)),
			})
		}
	}
	for _, step := range s.Job.Steps {
		facts = append(facts, s.stepFailures(step)...)
	}
	for _, output := range s.Job.Outputs {
		for _, leaf := range output.Leaves() {
			facts = append(facts, s.valueFailures(leaf.Value())...)
		}
		for _, step := range output.Steps {
			if layout, isLayout := step.(*ir.Layout); isLayout {
				keys := expr.SortExprs(slices.Concat(layout.Folders, layout.SortKeys))
				facts = append(facts, s.valueFailures(keys...)...)
			}
		}
	}
	return facts
}

func (s Side) stepFailures(step ir.Step) (facts []fact) {
	switch step := step.(type) {
	case *ir.Join:
		canFail := slices.ContainsFunc(step.Deciders(), func(e *expr.Expr) bool { return e != nil && e.CanFail() })
		if canFail || step.Lookup != nil {
			return []fact{{"fails" + s.meaning.Step(step), "a row is rejected if the join of " + step.Name + " fails"}}
		}
	case *ir.Collect:
		for _, inner := range step.Steps {
			facts = append(facts, s.stepFailures(inner)...)
		}
		if step.Traits().MayReject {
			digest := "fails" + s.meaning.Step(step)
			for _, c := range step.Outer.Table.Read() {
				column := expr.ColumnOf(expr.Ref{Relation: step.Outer.Alias, Column: c.Name}, c.Type, true)
				digest += s.meaning.Value(column).Content
			}
			facts = append(facts, fact{digest, "a row is rejected if the collect " + step.Name + " fails"})
		}
	}
	return facts
}

func (s Side) valueFailures(values ...*expr.Expr) (facts []fact) {
	for _, value := range values {
		if value.CanFail() {
			digest := fmt.Sprint("fails", s.meaning.Value(value))
			facts = append(facts, fact{digest, "a row is rejected if " + value.SQL + " fails"})
		}
	}
	return facts
}

// outputFacts returns what decides which rows one output gets, and keeps.
func (s Side) outputFacts(output *ir.Output) []fact {
	name := output.Table.Name
	facts := slices.Concat(s.conditionFacts("where", output.Where), s.conditionFacts("delete_when", output.DeleteWhen))
	if u := output.Update; u != nil {
		facts = slices.Concat(facts, s.conditionFacts("on", u.Match.Condition), s.conditionFacts("where", u.Where),
			s.conditionFacts("where", u.Match.Table.DeclaredWhere), s.conditionFacts("delete_when", u.DeleteWhen))
		return append(facts, fact{fmt.Sprint("update", u.Insert != nil, u.Match.RejectMisses), "the update of " + name})
	}
	table := s.table(output)
	// A table that is created holds what one that is appended to would.
	mode := store.WriteMode(table).Value
	if mode != "" && mode != "create" && mode != "append" && !s.isOneFile(output) {
		facts = append(facts, fact{mode, "write: " + mode})
	}
	if store.Of(table).MayUpsert(table) || output.DeleteWhen != nil || store.Of(table).WritesByKey {
		for _, column := range output.Table.Key {
			c := output.Columns[slices.IndexFunc(output.Columns, func(c *ir.Column) bool { return c.Name == column })]
			facts = append(facts, fact{"key" + s.meaning.Column(c).Content, "the key " + schema.Quote(column)})
		}
	}
	if replace := output.Table.Replace; replace != nil {
		facts = append(facts, fact{"replace" + replace.Holds.Shape(), "replace_where " + replace.Holds.SQL})
	}
	return facts
}
