package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// collect plans a collect, and adds its results to the scope. It returns nil after a mistake in its name.
func (p *planner) collect(from *spec.Collect) *ir.Collect {
	alias, isFree := p.claimAlias(from.As)
	c := &ir.Collect{
		Name: from.As.Value, Outer: derivedRelation(alias), Inner: derivedRelation(p.uniqueAlias(alias + " rows")),
	}
	c.Before = slices.Clone(p.relations)
	aggregation := &expr.Aggregation{Inner: c.Inner.Alias, Outer: c.Outer.Alias}
	c.Source = addColumn(c.Inner, aggregation.NewColumn(c.Inner.Alias, ir.SourceColumn, schema.Of(schema.Int32), false))

	outer := slices.Clone(p.scope)
	p.scope = p.scope.Indirect(c.Source)
	// The arguments are computed after the inner steps, so those have only this column of the relation to carry.
	source := derivedRelation(c.Inner.Alias)
	addColumn(source, c.Source)
	p.relations = append(p.relations, source)
	p.collects++
	c.Steps = p.collectSteps(from)
	p.collects--
	aggregation.Scope = p.scope
	p.relations = slices.Clone(c.Before)

	p.scope = p.endScope(outer, aggregation.Scope,
		"%q has many rows for each row that the collect %q keeps, so it can be used only inside an aggregate", c.Name)
	p.scope = append(p.scope, &expr.Relation{Aggregation: aggregation})
	results := p.collectSelection(from, c, aggregation)
	c.Arguments, c.Aggregates = aggregation.Arguments, aggregation.Aggregates
	for _, argument := range c.Arguments {
		addColumn(c.Inner, argument.Column)
	}
	for _, aggregate := range c.Aggregates {
		addColumn(c.Outer, aggregate.Column)
	}

	p.scope = p.endScope(outer, aggregation.Scope,
		"%q ends with the collect %q; only the columns of that collect's select can be used after it", c.Name)
	if !isFree {
		return nil
	}
	p.dropEnded(c.Name)
	p.scope = append(p.scope, results)
	p.relations = append(p.relations, c.Outer)
	return c
}

// endScope returns the outer scope of a collect. The inner relations stay in it only to explain, by a message with
// their name and the collect's, why they cannot be used.
func (p *planner) endScope(outer, inner expr.Scope, message, collect string) expr.Scope {
	scope := slices.Clone(outer)
	for _, r := range inner {
		if !slices.ContainsFunc(outer, func(other *expr.Relation) bool { return other.Alias == r.Alias }) {
			ended := *r
			ended.Hidden = fmt.Sprintf(message, r.Alias, collect)
			p.ended[&ended] = true
			scope = append(scope, &ended)
		}
	}
	return scope
}

// collectSelection compiles the select of a collect, and returns the relation of its items.
func (p *planner) collectSelection(from *spec.Collect, c *ir.Collect, aggregation *expr.Aggregation) *expr.Relation {
	results := &expr.Relation{Alias: c.Name, Broken: len(from.Select) == 0}
	c.Items = map[string]*expr.Expr{}
	for _, item := range from.Select {
		column, isValid := p.collectItem(item, results)
		if !isValid {
			results.Broken = true
			continue
		}
		c.Items[column.Path[0]] = column.Expr
		if value := column.Expr; value.Op != expr.Column || value.Ref.Relation != c.Outer.Alias {
			column.Expr = aggregation.NewColumn(c.Outer.Alias, column.Path[0], value.Type, value.Nullable)
			c.Computed = append(c.Computed, &expr.Argument{Column: addColumn(c.Outer, column.Expr), Value: value})
		}
		named := expr.ColumnOf(column.Expr.Ref, column.Expr.Type, column.Expr.Nullable)
		named.SQL = schema.Quote(c.Name) + "." + schema.Quote(column.Path[0])
		// As an earlier name it stands for the item, and as the collect's column it gets a Syntax of its own.
		named.Syntax = c.Items[column.Path[0]].Syntax
		results.Columns = append(results.Columns, expr.Named{Path: column.Path, Expr: named})
		p.scope = p.scope.WithEarlier(results.Columns[len(results.Columns)-1:])
	}
	return results
}

// collectItem compiles one item of a collect's select. earlier has the items before it.
func (p *planner) collectItem(item spec.Text, earlier *expr.Relation) (column expr.Named, isValid bool) {
	columns, mistake := expr.Selection(item.Value, p.scope)
	switch {
	case mistake != nil:
		item.Report(p.mistakes, mistake)
		p.scope = p.scope.WithEarlier(columns)
	case len(columns) != 1 || strings.HasSuffix(strings.TrimSpace(item.Value), "*"):
		p.mistakes.Add(item.Pos, "the select of a collect cannot have a star; list(item) keeps whole elements")
	case columns[0].Expr == nil:
	case len(columns[0].Path) > 1:
		p.mistakes.Add(item.Pos, "the name of a collect's column cannot have a dot; struct_pack makes a struct")
	case slices.ContainsFunc(earlier.Columns, func(n expr.Named) bool { return n.Path[0] == columns[0].Path[0] }):
		p.mistakes.Add(item.Pos, "two columns of the collect %q are named %q; rename one with as",
			earlier.Alias, columns[0].Path[0])
	default:
		return columns[0], true
	}
	return expr.Named{}, false
}
