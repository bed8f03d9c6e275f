package plan

import (
	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// lineage has, for each column that an unnest or a collect makes, the values that it is made from.
type lineage map[expr.Ref][]ancestor

// ancestor is a value that a column is made from.
type ancestor struct {
	value *expr.Expr
	// isPart is set if the column is the part of the value that path leads to, and nothing is computed.
	isPart bool
	path   []string
}

func (l lineage) addSteps(steps []ir.Step) {
	for _, step := range steps {
		switch step := step.(type) {
		case *ir.Unnest:
			l.addUnnest(step)
		case *ir.Collect:
			l.addCollect(step)
		}
	}
}

func (l lineage) addUnnest(u *ir.Unnest) {
	// The parts of a map are its key and its value. A list has its element between it and the element's fields.
	var element []string
	if u.List.Type.Kind == schema.List {
		element = []string{u.List.Type.Fields[0].Name}
	}
	for _, c := range u.Element.Table.Read() {
		from := ancestor{value: u.List, isPart: u.List.IsStored(), path: element}
		if u.IsField(c) {
			from.path = append(from.path, c.Name)
		} else if c.Name != u.Whole {
			continue
		}
		l[expr.Ref{Relation: u.Element.Alias, Column: c.Name}] = []ancestor{from}
	}
}

func (l lineage) addCollect(c *ir.Collect) {
	l.addSteps(c.Steps)
	add := func(column *expr.Expr, values []*expr.Expr) {
		for _, value := range values {
			l[column.Ref] = append(l[column.Ref], ancestor{value: value})
		}
	}
	for _, argument := range c.Arguments {
		add(argument.Column, argument.Expressions())
	}
	for _, aggregate := range c.Aggregates {
		add(aggregate.Column, aggregate.Inputs())
	}
	for _, computed := range c.Computed {
		add(computed.Column, computed.Expressions())
	}
}
