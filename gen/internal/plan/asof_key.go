package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// keyVersions plans the key by which a join with as_of finds a row's versions. parts are the conjuncts of its on.
func (p *planner) keyVersions(from *spec.Join, table *spec.Table, join *ir.Join, parts []*expr.Expr) {
	switch {
	case table.Broken || table.Columns == nil:
	case len(table.Key) == 0 && join.Table.IsChangeLog:
		p.keyChangeLog(from, table, join, parts)
	case len(table.Key) == 0:
		keyByEqualities(join, parts)
	case join.Index != nil && len(join.Table.Key) == len(table.Key):
		p.equateKey(from, join, parts)
	}
}

// keyByEqualities makes a key of the equalities of on, for a table that declares none.
func keyByEqualities(join *ir.Join, parts []*expr.Expr) {
	index, served := &ir.Index{Alias: join.Alias}, map[int]bool{}
	for n, part := range parts {
		asked, stored, isEquality := sidesOfEquality(part, join.Alias)
		if !isEquality {
			continue
		}
		served[n] = true
		addKeyPart(join, index, part, asked, stored)
	}
	join.Index = sharedIndex(join, index)
	placeRest(join, parts, served, nil)
}

// keyChangeLog is keyByEqualities for a change log. Its deletes have only the columns of its key, and it is replayed
// once, so the first join's equalities become its declared key, and the other joins must have the same.
func (p *planner) keyChangeLog(from *spec.Join, table *spec.Table, join *ir.Join, parts []*expr.Expr) {
	at := cmp.Or(from.On, from.AsOf).Pos
	equalities := slices.DeleteFunc(slices.Clone(parts), func(part *expr.Expr) bool {
		_, _, isEquality := sidesOfEquality(part, join.Alias)
		return !isEquality
	})
	keyed := *table
	var names []string
	for _, c := range table.Columns {
		equates := func(part *expr.Expr) bool {
			_, isEquated := equating(part, join, c.Name)
			return isEquated
		}
		if slices.ContainsFunc(equalities, equates) {
			names = append(names, c.Name)
			keyed.Key = append(keyed.Key, spec.Text{Value: c.Name, Pos: at})
		}
	}
	isKeyedAlready := join.Table.KeyIndex != nil || join.Table.Indexes != nil
	switch {
	case len(names) != len(equalities):
		p.mistakes.Add(at, "the deletes of a change log have only their key, so give %q a key, "+
			"or equate only its plain columns, each once and in its own collation", table.Name.Value)
	case isKeyedAlready && !slices.Equal(names, join.Table.Key):
		p.mistakes.Add(at, "a change log is replayed by one key, and an earlier join equates other columns of %q; "+
			"declare it again under another name", table.Name.Value)
	case names == nil:
		keyByEqualities(join, parts)
	default:
		if !isKeyedAlready {
			p.key(&keyed, p.relation(table, table.Name.Value, false), join.Table)
		}
		join.Index = join.Table.KeyIndex
		p.equateKey(from, join, parts)
	}
}

// equateKey finds in on an equality for each column of the key, in that column's own type.
func (p *planner) equateKey(from *spec.Join, join *ir.Join, parts []*expr.Expr) {
	served := map[int]bool{}
	var fitGuards []*expr.Expr
	var missing []string
	for _, name := range join.Table.Key {
		found := false
		for n := 0; n < len(parts) && !found; n++ {
			parameter, equates := equating(parts[n], join, name)
			found = equates
			if !found {
				continue
			}
			served[n] = !parameter.Loose
			if parameter.Guard != nil {
				fitGuards = append(fitGuards, parameter.Guard)
			}
			keyed, _ := expr.Keyed(parameter.Expr) // it was compared, so it has a key
			join.Parts = append(join.Parts, ir.KeyPart{Expr: keyed})
			join.Equalities = append(join.Equalities, parts[n].SQL)
		}
		if !found {
			missing = append(missing, schema.Quote(join.Name)+"."+schema.Quote(name))
		}
	}
	if missing != nil {
		p.mistakes.Add(cmp.Or(from.On, from.AsOf).Pos,
			"a join with as_of must equate the whole key of %q, and on has no %s = ... in that column's own collation",
			join.Table.Name, strings.Join(missing, " = ... and no "))
	}
	placeRest(join, parts, served, fitGuards)
}

// placeRest makes guards of the conjuncts that the key has not served, or has them tested on the version that is found.
func placeRest(join *ir.Join, parts []*expr.Expr, served map[int]bool, fitGuards []*expr.Expr) {
	var guards, residual []*expr.Expr
	for n, part := range parts {
		switch {
		case served[n]:
			continue
		case guardsStream(part, join.Alias, len(guards) == n):
			guards = append(guards, part)
		default:
			residual = append(residual, part)
		}
	}
	join.Guard = expr.All(append(guards, fitGuards...))
	join.Residual = expr.All(residual)
}

// equating returns the stream's side of a conjunct, if the conjunct equates it with the table's column name.
func equating(part *expr.Expr, join *ir.Join, name string) (expr.Parameter, bool) {
	if part.Predicate == nil || part.Predicate.Operator != "=" {
		return expr.Parameter{}, false
	}
	for _, p := range []expr.Predicate{*part.Predicate, part.Predicate.Mirrored()} {
		stored := p.Left
		if stored.Op == expr.Case && stored.Args[0].Ref.Absence { // a column with a default
			stored = stored.Args[2]
		}
		if stored.Op == expr.Column && stored.Ref == (expr.Ref{Relation: join.Alias, Column: name}) &&
			sideOf(p.Right, join.Alias)&tableSide == 0 {
			parameter, declared := p.Parameter(), join.Table.Column(name).Type
			return parameter, parameter.Nocase == declared.Nocase && p.Left.Type.Equal(declared)
		}
	}
	return expr.Parameter{}, false
}
