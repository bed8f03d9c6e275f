package diff

import (
	"fmt"
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/meaning"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// written is a column of an output, or a field that select makes.
type written struct {
	ir.Leaf
	// declared is its type, and whether it may be NULL.
	declared string
}

// leavesOf returns what an output writes, under the names that are stored. output may be nil.
func leavesOf(output *ir.Output) (all []written) {
	if output == nil {
		return nil
	}
	add := func(o *ir.Output, suffix string) {
		for _, c := range o.StoredColumns() {
			stored, renamed := o.Table.Column(c.Name), *c
			renamed.Name = stored.Path()[0]
			for _, leaf := range renamed.Leaves() {
				leaf.Path += suffix
				w := written{Leaf: leaf, declared: leaf.Type.String()}
				if c.Expr != nil && stored.NotNull {
					w.declared += " not null"
				}
				all = append(all, w)
			}
		}
	}
	add(output, "")
	if insert := output.Insert(); insert != nil {
		add(insert, " (in an insert)")
	}
	return all
}

func (c *comparison) columns(p pair) (changes []Column) {
	before, after := leavesOf(p.before), leavesOf(p.after)
	find := func(among []written, wanted written) int {
		return slices.IndexFunc(among, func(w written) bool { return w.Path == wanted.Path })
	}
	for _, now := range after {
		at := find(before, now)
		if at < 0 {
			changes = append(changes, Column{now.Path, Added, now.declared + " = " + now.Value().SQL})
			continue
		}
		was := before[at]
		if was.declared != now.declared {
			changes = append(changes, Column{now.Path, Retyped, fmt.Sprintf("%s, was %s", now.declared, was.declared)})
		}
		if !c.isSameValue(was.Column, now.Column) {
			changes = append(changes, Column{now.Path, Recomputed, c.describeChange(was, now)})
		}
	}
	for _, was := range before {
		if find(after, was) < 0 {
			changes = append(changes, Column{was.Path, Removed, "it was " + was.declared})
		}
	}
	return changes
}

// isSameValue reports whether two columns get the same value, or would but for the type that each is declared with.
func (c *comparison) isSameValue(was, now *ir.Column) bool {
	if c.before.meaning.Column(was) == c.after.meaning.Column(now) {
		return true
	}
	// A float or a decimal of another type may be rounded otherwise.
	mayRound := !was.Type.Equal(now.Type) && (now.Type.IsFloat() || now.Type.Kind == schema.Decimal)
	return !mayRound && was.Selected != nil && now.Selected != nil &&
		c.before.meaning.Value(was.Selected) == c.after.meaning.Value(now.Selected)
}

func (c *comparison) describeChange(was, now written) string {
	if was.Value().SQL != now.Value().SQL {
		return now.Value().SQL + ", was " + was.Value().SQL
	}
	old := c.before.grounds(was.Value())
	for _, ground := range c.after.grounds(now.Value()) {
		if !slices.ContainsFunc(old, func(f fact) bool { return f.digest == ground.digest }) {
			return now.Value().SQL + ", after a change in " + ground.words
		}
	}
	return now.Value().SQL + ", after a change in a type or in something that it names"
}

// grounds returns what a value rests on beside its own expression. One that may change another comes before it.
func (s Side) grounds(value *expr.Expr) (facts []fact) {
	sources := s.lineage.Of(value)
	for _, table := range sources.Tables {
		for _, source := range slices.Concat(sources.Values, sources.Keys) {
			if source.Table == table.Name {
				name := schema.Quote(table.Name) + "." + schema.Quote(source.Column)
				facts = append(facts, fact{meaning.Reading(table, source.Column), "how " + name + " is read"})
			}
		}
		if table != s.Job.Input {
			facts = append(facts, fact{s.meaning.Table(table), "the table " + table.Name})
		}
	}
	var add func(steps []ir.Step)
	add = func(steps []ir.Step) {
		for _, step := range steps {
			if !slices.Contains(sources.Steps, step) {
				continue
			}
			switch step := step.(type) {
			case *ir.Join:
				facts = append(facts, fact{s.meaning.Step(step), "the join of " + step.Name})
			case *ir.Unnest:
				facts = append(facts, fact{s.meaning.Step(step), "the unnest of " + step.List.SQL})
			case *ir.Collect:
				add(step.Steps)
				facts = append(facts, fact{s.meaning.Step(step), "the collect " + step.Name})
			}
		}
	}
	add(s.Job.Steps)
	return facts
}
