package diff

import (
	"fmt"
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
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
			changes = append(changes, Column{now.Path, Recomputed, describeChange(was, now)})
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

func describeChange(was, now written) string {
	if was.Value().SQL == now.Value().SQL {
		return now.Value().SQL + ", as a table, a join, a type or a name that it depends on has changed"
	}
	return now.Value().SQL + ", was " + was.Value().SQL
}
