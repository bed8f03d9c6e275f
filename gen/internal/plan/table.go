package plan

import (
	"cmp"
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// relation returns a table under an alias. table may be nil. If outer is set, every column may be NULL.
func (p *planner) relation(table *spec.Table, alias string, outer bool) *expr.Relation {
	r := &expr.Relation{Alias: alias, Params: p.params, Broken: table == nil || table.Broken || table.Columns == nil}
	if r.Broken {
		return r
	}
	r.Table, r.Functions = table.Name.Value, p.job.Functions
	// A default may name the columns that have no default.
	plain := &expr.Relation{Alias: table.Name.Value, Functions: r.Functions, Params: p.params}
	hasRest := slices.ContainsFunc(table.Columns, func(c *spec.Column) bool { return c.Meta == schema.Rest })
	isMirrored := p.isMirrored(table)
	for _, c := range table.Columns {
		named := expr.Named{Path: []string{c.Name}}
		if hasRest {
			named.Stored = c.Field
		}
		if !c.Broken {
			isNullable := outer || !c.NotNull || isMirrored && c.Meta == schema.Data
			named.Expr = expr.ColumnOf(expr.Ref{Relation: alias, Column: c.Name}, c.Type, isNullable)
		}
		if !c.Broken && isMirrored {
			named.Expr = p.sentValue(named.Expr)
		}
		r.Columns = append(r.Columns, named)
		if !c.HasDefault {
			plain.Columns = append(plain.Columns, named)
		}
	}
	for i, c := range table.Columns {
		if c.HasDefault && !c.Broken {
			r.Columns[i].Expr = p.defaulted(c, r.Columns[i].Expr, plain, outer)
		}
	}
	return r
}

func (p *planner) defaulted(c *spec.Column, stored *expr.Expr, others *expr.Relation, outer bool) *expr.Expr {
	fallback, mistake := expr.Value(c.Default.Value, expr.Scope{others})
	if mistake == nil {
		fallback, mistake = expr.Assign(fallback, &c.Column)
	}
	if mistake != nil {
		c.Default.Report(p.mistakes, mistake)
		return nil
	}
	absence := expr.ColumnOf(expr.Ref{Relation: stored.Ref.Relation, Column: c.Name, Absence: true},
		schema.Of(schema.Bool), outer)
	return expr.Defaulted(stored, absence, fallback, stored.Nullable)
}

// declared returns a table with its columns, before it has a role.
func declared(from *spec.Table) *ir.Table {
	table := &ir.Table{Table: schema.Table{Name: from.Name.Value}}
	for _, c := range from.Columns {
		table.Columns = append(table.Columns, c.Column)
		if c.HasDefault {
			table.Columns = append(table.Columns, schema.Column{
				Name: c.Name, Type: schema.Of(schema.Bool), Field: c.Field, Meta: schema.Absence,
			})
		}
	}
	return table
}

// source plans a table that is read from start to end. at is where the spec asks for that.
func (p *planner) source(from *spec.Table, at spec.Text) *ir.Table {
	table := p.readable(from)
	if hasRole(from, connector.Source) {
		p.planStorage(connector.Source, from, table)
	} else if from.Store.Given() {
		p.mistakes.Add(at.Pos, "%s can only be looked up by key, so %q cannot be scanned", from.Store.Value,
			from.Name.Value)
	}
	return table
}

// readable plans the columns, the where and the key, which every table that is read has.
func (p *planner) readable(from *spec.Table) *ir.Table {
	forReading(from)
	table := declared(from)
	if p.isMirrored(from) {
		p.addUnchanged(table)
	}
	if from.Columns == nil && !from.Broken {
		p.mistakes.Add(from.Name.Pos, "table %q is read, so it needs columns", from.Name.Value)
	}
	own := p.relation(from, from.Name.Value, false)
	table.Where = p.condition(from.Where, expr.Scope{own})
	table.DeclaredWhere = table.Where
	p.key(from, own, table)
	return table
}

func (p *planner) key(from *spec.Table, own *expr.Relation, table *ir.Table) {
	if from.Duplicates.Given() && len(from.Key) == 0 {
		p.mistakes.Add(from.Duplicates.Pos, "duplicates says what a repeated key does, but %q has no key",
			from.Name.Value)
	}
	if len(from.Key) == 0 || own.Broken {
		return
	}
	var names []string
	for _, c := range from.Columns {
		names = append(names, c.Name)
	}
	table.KeyIndex = new(ir.Index)
	table.Duplicates = cmp.Or(from.Duplicates.Value, "fail")
	for _, name := range from.Key {
		at := slices.Index(names, name.Value)
		switch {
		case at < 0:
			p.mistakes.Add(name.Pos, "%q has no column %q%s", from.Name.Value, name.Value,
				diag.Suggest(name.Value, names))
		case slices.Contains(table.Key, name.Value):
			p.mistakes.Add(name.Pos, "%q is in the key twice", name.Value)
		case own.Columns[at].Expr != nil:
			part, mistake := expr.Keyed(own.Columns[at].Expr)
			if mistake != nil {
				name.Report(p.mistakes, mistake)
				continue
			}
			table.Key = append(table.Key, name.Value)
			table.KeyIndex.Parts = append(table.KeyIndex.Parts,
				ir.KeyPart{Expr: part})
		}
	}
}
