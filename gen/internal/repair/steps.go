package repair

import (
	"maps"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// addStep has a step of the job run again.
func (d *draft) addStep(step ir.Step) {
	if d.rerun[step] != nil {
		return
	}
	entry := mapping()
	d.rerun[step] = entry // before its expressions, which name the step itself
	switch step := step.(type) {
	case *ir.Join:
		d.writeJoin(entry, step)
	case *ir.Collect:
		d.writeCollect(entry, step)
	case *ir.Unnest:
		d.writeUnnest(entry, step)
	case *ir.Dedupe:
		var key []string
		for _, part := range step.Key.Parts {
			key = append(key, d.rewrite(part.Expr))
		}
		put(entry, "dedupe", list(key...))
	}
}

func (d *draft) writeJoin(entry *yaml.Node, join *ir.Join) {
	outer := d.joining
	d.joining = join.Alias
	defer func() { d.joining = outer }()
	d.refuse(d.checkRepeatable(join))
	put(entry, join.Kind, scalar(join.Table.Name))
	if join.Name != join.Table.Name {
		put(entry, "as", scalar(join.Name))
	}
	if join.Condition != nil {
		put(entry, "on", scalar(d.rewrite(join.Condition)))
	}
	if join.FirstBy != nil {
		put(entry, "first_by", list(d.sortKeys(join.FirstBy)...))
	}
	if asOf := join.AsOf; asOf != nil {
		put(entry, "as_of", scalar(d.rewrite(asOf.Expr)))
		putIf(entry, asOf.Strict, "strict", "true")
		putIf(entry, asOf.Direction != ir.Backward, "direction", asOf.Direction)
		if asOf.Tolerance != nil {
			put(entry, "tolerance", scalar(asOf.Tolerance.String()))
		}
	}
	canLookUp := store.Of(d.spec.Table(join.Table.Name)).Roles.Has(connector.Lookup)
	putIf(entry, canLookUp && join.Lookup == nil && join.AsOf == nil, "strategy", "scan")
	// Every stored row has had a match in such a join. If one has none now, the table has changed since.
	isOuter := slices.Contains(d.job.Steps, ir.Step(join))
	putIf(entry, join.RejectMisses || isOuter && join.Kind == "inner", "on_miss", "reject")
}

func (d *draft) sortKeys(keys []expr.SortKey) (texts []string) {
	for _, key := range keys {
		text := d.rewrite(key.Expr)
		if key.Descending {
			text += " desc"
		}
		if key.NullsFirst {
			text += " nulls first"
		}
		texts = append(texts, text)
	}
	return texts
}

func (d *draft) writeUnnest(entry *yaml.Node, u *ir.Unnest) {
	put(entry, "unnest", scalar(d.rewrite(u.List)))
	put(entry, "as", scalar(u.Name))
	putIf(entry, u.PositionName != "", "position", u.PositionName)
	putIf(entry, u.KeepsEmpty, "keep_empty", "true")
}

// writeCollect leaves its joins and its select to finishCollect, as only what is named of them is written.
func (d *draft) writeCollect(entry *yaml.Node, c *ir.Collect) {
	put(entry, "collect", scalar(c.Name))
	for _, step := range c.Steps {
		switch step := step.(type) {
		case *ir.Filter:
			put(entry, "where", scalar(d.rewrite(step.Condition)))
		case *ir.Collect:
		default:
			d.addStep(step)
		}
	}
}

// addItem has a collect give one of its columns.
func (d *draft) addItem(c *ir.Collect, name string) {
	d.addStep(c)
	if d.items[c] == nil {
		d.items[c] = map[string]string{}
	}
	if d.items[c][name] == "" {
		d.items[c][name] = d.rewrite(c.Items[name]) + " as " + schema.Quote(name)
	}
}

// entries returns the list of joins that has those of some steps which are run again.
func (d *draft) entries(steps []ir.Step) *yaml.Node {
	all := &yaml.Node{Kind: yaml.SequenceNode}
	for _, step := range steps {
		entry := d.rerun[step]
		if c, isCollect := step.(*ir.Collect); isCollect && entry != nil {
			entry = d.finishCollect(entry, c)
		}
		if entry != nil {
			all.Content = append(all.Content, entry)
		}
	}
	return all
}

func (d *draft) finishCollect(started *yaml.Node, c *ir.Collect) *yaml.Node {
	entry := mapping(slices.Clone(started.Content[:2])...)
	put(entry, "joins", d.entries(c.Steps))
	entry.Content = append(entry.Content, started.Content[2:]...)
	var items []string
	for _, name := range slices.Sorted(maps.Keys(d.items[c])) {
		items = append(items, d.items[c][name])
	}
	selected := list(items...)
	selected.Style = 0
	put(entry, "select", selected)
	return entry
}

// joins returns the joins that are run again, in the job's order.
func (d *draft) joins() []*ir.Join {
	return slices.DeleteFunc(d.job.Joins(), func(join *ir.Join) bool { return d.rerun[join] == nil })
}
