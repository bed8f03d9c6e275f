package plan

import (
	"cmp"
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// update plans the output that changes the rows of a table. It may return nil after a mistake.
func (p *planner) update(from *spec.Update) *ir.Output {
	p.target = p.useTable(from.Table)
	if p.target == nil {
		return nil
	}
	name := p.target.Name.Value
	table, scope := p.updated(from)
	if table == nil {
		return nil
	}
	table.KeyIndex = nil
	u := &ir.Update{
		Match: &ir.Join{
			Alias: name, Name: name, Table: table, On: from.On.Value, RejectMisses: from.OnMiss.Given(),
			Index: new(ir.Index),
		},
		Mode: cmp.Or(from.Mode.Value, "copy_on_write"), HasStream: p.spec.From.Given(),
		SetsNothing: from.Assignments == nil, InPlace: p.spec.IsInPlace(),
	}
	output := &ir.Output{Table: &ir.Table{Table: schema.Table{Name: name}}, Update: u}
	if !u.HasStream {
		p.job.Input = &ir.Table{IsPlaceholder: true}
		p.job.Input.Store = &ir.Call{Package: "job", Name: "NoStream", Args: []ir.Arg{ir.TableSchema{}}}
	}
	if hasRole(p.target, connector.Target) {
		p.planTarget(from, u)
	} else if p.target.Store.Given() {
		p.mistakes.Add(from.Table.Pos, "a table in %s cannot be updated", p.target.Store.Value)
	}
	p.checkUpdate(from, u)
	on, where := p.condition(from.On, scope), p.condition(from.Where, scope)
	if from.InsertAt.Given() { // A row that the table's own where leaves out keeps no change from inserting.
		u.On, u.Where = table.Where, where
	} else {
		u.Where = expr.All(conjuncts(table.Where, where))
	}
	if u.InPlace {
		u.Where = p.pickRows(name, u.Where)
	}
	u.DeleteWhen = p.condition(from.DeleteWhen, scope)
	for _, assignment := range from.Assignments {
		p.assignment(output, assignment, scope, on)
	}
	if from.InsertAt.Given() {
		u.Insert = p.insert(from, output, scope)
	}
	if u.WriteOnly {
		p.checkRepeatable(from, output)
	}
	if p.mistakes.Len() > 0 {
		return output
	}
	if u.InPlace {
		readAdded(output)
	}
	p.allowAddedToLack(output.Table)
	u.Match.Condition = on
	p.match(from, u, on)
	output.Steps = computeStep(output)
	if u.Insert != nil {
		p.finishInsert(from, output, on)
	}
	return output
}

// updated returns the table of an update as it is read, and what the update's expressions may name. The table is nil
// after a mistake.
func (p *planner) updated(from *spec.Update) (*ir.Table, expr.Scope) {
	name := p.target.Name.Value
	if p.spec.IsInPlace() {
		return p.relations[0].Table, p.scope
	}
	if slices.ContainsFunc(p.scope, func(r *expr.Relation) bool { return r.Alias == name }) {
		p.mistakes.Add(from.Table.Pos, "%q is in this job already; give its join another name with as, "+
			"or declare the table a second time to read it", name)
		return nil, nil
	}
	return p.readable(p.target), append(slices.Clip(p.scope), p.relation(p.target, name, false))
}

func (p *planner) checkUpdate(from *spec.Update, u *ir.Update) {
	if u.HasStream && !from.On.Given() && p.mistakes.Len() == 0 {
		p.mistakes.Add(from.At.Pos, "an update with a stream needs on, to say which rows each change is for")
	}
	for _, text := range []spec.Text{from.On, from.OnMiss} {
		if text.Given() && !u.HasStream {
			p.mistakes.Add(text.Pos,
				"on and on_miss are for an update with a stream, and there is no from; where picks the rows")
		}
	}
	if u.Mode != "copy_on_write" && !u.Patches && u.Match.Table.Store != nil {
		p.mistakes.Add(from.Mode.Pos, "%s is for a Parquet dataset, and not for the %s", u.Mode, u.Match.Table.About)
	}
	if p.target.Duplicates.Given() {
		p.mistakes.Add(p.target.Duplicates.Pos,
			"duplicates applies to a table that is joined; an update changes every row that it hits")
	}
}

func conjuncts(conditions ...*expr.Expr) (parts []*expr.Expr) {
	for _, condition := range conditions {
		if condition != nil {
			parts = append(parts, condition.Conjuncts()...)
		}
	}
	return parts
}

// match plans which changes match which rows. Only on can make a key, because where may name columns that earlier
// changes have assigned.
func (p *planner) match(from *spec.Update, u *ir.Update, on *expr.Expr) {
	join, table := u.Match, u.Match.Table
	if on != nil {
		u.On = expr.All(append(conjuncts(u.On), p.indexChanges(from, join, on)...))
	}
	target := store.Of(p.target)
	if target.Roles.Has(connector.Lookup) && on != nil {
		p.lookUpMatches(from, join, target, on)
	}
	needed := p.neededRows(u, on)
	for _, part := range needed {
		if table.Skips {
			addCondition(table, part)
		} else if f, can := storeFilter(part, table, table.Name); can && target.PushesFilters &&
			!table.Column(f.Column).HasDefault {
			table.Filters = append(table.Filters, f)
		}
	}
	// An update with a stream opens its table before it learns the time of a run that it resumes.
	p.bind(table, table.Name, !u.HasStream, needed...)
	table.Where = nil
	if u.Patches {
		u.OrderedBy = orderedKey(table, join.Alias, join.Index.Parts)
	}
	if u.OrderedBy != nil { // Statistics are encoded as keys are, and have no row for a guard to test.
		u.On = expr.All(conjuncts(join.Index.Guard, u.On))
		join.Index.Guard = nil
	}
}

// neededRows returns conditions that a row of the table must pass to matter. A row that fails one which names only the
// table is never changed, so it always fails, and need not be read.
func (p *planner) neededRows(u *ir.Update, on *expr.Expr) []*expr.Expr {
	switch {
	case u.InPlace:
		conditions, _ := requiredBy(p.job.Steps)
		return conjuncts(conditions...)
	case u.Insert != nil: // A row that fails where still keeps a change from inserting.
		return conjuncts(on, u.Match.Table.Where)
	case u.SetsNothing && !u.HasStream:
		return conjuncts(u.Where, u.DeleteWhen)
	}
	return conjuncts(on, u.Where)
}

// lookUpMatches plans the lookup of the rows that the changes may match. It sends only equalities of the key, so that
// one request serves all the changes of a key.
func (p *planner) lookUpMatches(from *spec.Update, join *ir.Join, target *store.Store, on *expr.Expr) {
	parts := on.Conjuncts()
	offered := slices.DeleteFunc(offers(join, parts), func(o offer) bool {
		return !o.IsEquality() || !o.Constant && !slices.Contains(join.Equalities, parts[o.part].SQL)
	})
	selected, _ := selectOffers(target, join.Table, offered)
	if selected == nil {
		p.mistakes.Add(from.On.Pos, "NO_LOOKUP_PREDICATE: an update asks %s for rows by equality, "+
			"so on needs %s.%s = ..., and so on for the key",
			p.target.Store.Value, schema.Quote(join.Alias), schema.Quote(join.Table.Key[0]))
		return
	}
	key := join.JoinKey
	join.Lookup, join.Table.LookupJoin = new(ir.Lookup), join
	for _, at := range selected {
		send(join, offered[at])
	}
	join.JoinKey = key
}
