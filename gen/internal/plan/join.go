package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/internal/connector"
)

// join plans a join, and adds its columns to the scope. It returns nil if a mistake leaves it without a table.
func (p *planner) join(from *spec.Join) *ir.Join {
	name := from.Table
	if from.As.Given() {
		name = from.As
	}
	table := p.joinedTable(from.Table)
	join := &ir.Join{Name: name.Value, Kind: from.Kind.Value, On: from.On.Value, RejectMisses: from.OnMiss.Given()}
	p.dropEnded(join.Name)
	p.scope = slices.DeleteFunc(p.scope, func(r *expr.Relation) bool {
		return r.Alias == join.Name && r.Broken && r.Table == ""
	})
	if table != nil && slices.ContainsFunc(p.scope, func(r *expr.Relation) bool { return r.Alias == join.Name }) {
		p.mistakes.Add(name.Pos, "%q is in this job already; give this join another name with as", join.Name)
		return nil
	}
	join.Alias = p.uniqueAlias(join.Name)
	own, after := p.relation(table, join.Alias, false), p.relation(table, join.Alias, join.Kind == "left")
	own.Alias, after.Alias = join.Name, join.Name
	inside := append(slices.Clip(p.scope), own)
	if join.Kind == "semi" || join.Kind == "anti" {
		after.Hidden = fmt.Sprintf("the %s join adds no columns, so the columns of %q can be used only in its own on",
			join.Kind, join.Name)
	}
	p.scope = append(p.scope, after)
	if table == nil {
		// The name may be misspelt only here, so uses of the other tables' names are not reported as well.
		for _, other := range p.spec.Tables {
			if !slices.ContainsFunc(p.scope, func(r *expr.Relation) bool { return r.Alias == other.Name.Value }) {
				p.scope = append(p.scope, p.relation(nil, other.Name.Value, false))
			}
		}
		return nil
	}
	on := p.condition(from.On, inside)
	p.joinOptions(from, join, inside)
	join.Condition = on
	join.MatchesOnce = join.FirstBy != nil || from.AsOf.Given() || join.Kind == "semi" || join.Kind == "anti"
	if on != nil {
		addAsked(join, on, true)
	}
	if from.AsOf.Given() {
		p.temporalJoin(from, table, join, on, inside[:len(inside)-1])
		return join
	}
	p.checkWithoutAsOf(from, table)
	if target := store.Of(table); target.Roles.Has(connector.Lookup) && from.Strategy.Value != "scan" &&
		!isFollowed(table) {
		p.lookupJoin(from, table, target, join, on)
		return join
	}
	join.Table = p.scannedTable(from, table)
	if on != nil {
		p.scanJoin(from, join, on)
	}
	return join
}

// checkWithoutAsOf reports what only a join with as_of would use.
func (p *planner) checkWithoutAsOf(from *spec.Join, table *spec.Table) {
	switch {
	case p.refuseAsOfOptions(from):
	case table.Time.Given() && len(table.Key) > 0:
		p.mistakes.Warn(from.Table.Pos,
			"%q has a key and a time, but this join has no as_of, so it ignores when each row was valid",
			table.Name.Value)
	case table.Time.Given() && table != p.stream:
		p.mistakes.Warn(from.Table.Pos, "the time of %q has no effect on this join, which has no as_of",
			table.Name.Value)
	}
}

// scannedTable returns the table that a join loads into memory. The joins that scan one table share it.
func (p *planner) scannedTable(from *spec.Join, table *spec.Table) *ir.Table {
	if from.Strategy.Value == "lookup" && table.Store.Given() && !hasRole(table, connector.Lookup) {
		p.mistakes.Add(from.Strategy.Pos,
			"a %s cannot serve a lookup; its strategy is scan, or write it to a pebble table first", table.Store.Value)
	}
	if from.RetryMiss != nil {
		p.mistakes.Add(from.RetryAt.Pos, "retry_miss asks a store again, but the job holds %q; "+
			"remove it, or look the table up in a database or Redis", table.Name.Value)
	}
	if p.joined[table] == nil {
		p.joined[table] = p.source(table, cmp.Or(from.Strategy, from.Table))
		p.latestState(table, p.joined[table])
	}
	p.checkFollowedScan(from, table, p.joined[table])
	return p.joined[table]
}

func (p *planner) joinOptions(from *spec.Join, join *ir.Join, scope expr.Scope) {
	if join.RejectMisses && join.Kind == "anti" {
		p.mistakes.Add(from.OnMiss.Pos, "an anti join keeps the rows that miss, so it cannot reject them")
	}
	for _, text := range from.FirstBy {
		key, mistake := expr.Sorting(text.Value, scope)
		switch {
		case mistake != nil:
			text.Report(p.mistakes, mistake)
		case join.Kind == "semi" || join.Kind == "anti":
			p.mistakes.Add(text.Pos, "the %s join takes no match's columns, so first_by has nothing to choose",
				join.Kind)
		default:
			join.FirstBy = append(join.FirstBy, key)
			if sideOf(key.Expr, join.Alias)&tableSide == 0 {
				p.mistakes.Warn(text.Pos,
					"%s names no column of %q, so it is the same for all of a row's matches and chooses nothing",
					key.SQL, join.Name)
			}
		}
	}
	if join.FirstBy != nil {
		for _, c := range scope[len(scope)-1].Columns {
			join.Ties = append(join.Ties, c.Expr)
		}
	}
}

// side says which side of a join an expression names.
type side uint8

const (
	neither side = iota
	streamSide
	tableSide
	both
)

func sideOf(e *expr.Expr, alias string) (named side) {
	if e.HasClock() { // which may move with each batch
		named = streamSide
	}
	for _, relation := range relations(e) {
		if relation == alias {
			named |= tableSide
		} else {
			named |= streamSide
		}
	}
	return named
}

// scanJoin plans a join to a table that is held in memory.
func (p *planner) scanJoin(from *spec.Join, join *ir.Join, on *expr.Expr) {
	index, residual := splitKeys(join, on)
	var bounds []bound
	if join.Table.IsLive() && join.Table.IsChangeLog && equatesKey(join, index) {
		join.Residual = expr.All(indexByKeyAlone(join, index, on))
	} else {
		join.Residual = expr.All(residual)
		bounds = addBounds(join, index, residual)
	}
	join.Index = sharedIndex(join, index)
	if equatesKey(join, index) {
		p.matchesOnce(from, join)
		return
	}
	join.Ranking = rankingOf(join)
	p.checkScanCost(from, join, bounds, residual)
}

// equatesKey reports whether an index's equalities cover the table's whole key, so that a row has at most one match.
func equatesKey(join *ir.Join, index *ir.Index) bool {
	if join.Table.KeyIndex == nil || len(join.Table.KeyIndex.Parts) == 0 {
		return false
	}
	for _, wanted := range join.Table.KeyIndex.Parts {
		if !slices.ContainsFunc(index.Parts, func(part ir.KeyPart) bool { return isKeyPart(part, wanted) }) {
			return false
		}
	}
	return true
}

// isKeyPart reports whether a part of an index is a part of the table's key.
func isKeyPart(part, ofKey ir.KeyPart) bool {
	return !part.MatchesNull && part.Expr.Unwidened().Shape() == ofKey.Expr.Shape()
}

// matchesOnce records that a row has at most one match, so first_by has nothing to choose.
func (p *planner) matchesOnce(from *spec.Join, join *ir.Join) {
	join.MatchesOnce = true
	if join.FirstBy != nil {
		join.Ties = nil
		p.mistakes.Warn(from.FirstBy[0].Pos,
			"first_by has no effect: on equates the whole key of %q, so a row has at most one match", join.Table.Name)
	}
}

// rankingOf returns the part of first_by by which the table can be sorted in advance, or nil.
func rankingOf(join *ir.Join) *ir.Ranking {
	if join.FirstBy == nil {
		return nil
	}
	ranking := new(ir.Ranking)
	for _, key := range join.FirstBy {
		switch sideOf(key.Expr, join.Alias) {
		case tableSide:
			ranking.Keys = append(ranking.Keys, key)
		case both:
			if ranking.Keys == nil {
				return nil
			}
			return ranking
		}
	}
	ranking.IsWhole = true
	return ranking
}

// splitKeys divides the conjuncts of on into the keys of a hash index, guards on either side, and the rest.
//
// A conjunct that can raise an error, such as a cast, must not be evaluated before an earlier conjunct that might guard
// it. So it becomes a guard of the stream only if all the earlier ones did, and a key only if no earlier one was left
// in the rest.
func splitKeys(join *ir.Join, on *expr.Expr) (index *ir.Index, residual []*expr.Expr) {
	index = &ir.Index{Alias: join.Alias}
	var streamGuards, tableGuards []*expr.Expr
	for n, part := range on.Conjuncts() {
		switch named := sideOf(part, join.Alias); {
		case guardsStream(part, join.Alias, len(streamGuards) == n):
			streamGuards = append(streamGuards, part)
		case named == tableSide && !part.CanFail():
			tableGuards = append(tableGuards, part)
		case named != both || part.CanFail() && residual != nil || !addEquality(join, index, part):
			residual = append(residual, part)
		}
	}
	join.Guard, index.Guard = expr.All(streamGuards), expr.All(tableGuards)
	return index, residual
}

// guardsStream reports whether a conjunct can be tested before the row's candidates are found.
func guardsStream(part *expr.Expr, alias string, onlyGuardsBefore bool) bool {
	return sideOf(part, alias)&tableSide == 0 && (onlyGuardsBefore || !part.CanFail())
}

// addEquality makes a key of a conjunct, if it equates a value of the stream with one of the table.
func addEquality(join *ir.Join, index *ir.Index, part *expr.Expr) bool {
	asked, stored, isEquality := sidesOfEquality(part, join.Alias)
	if !isEquality || sideOf(asked, join.Alias) != streamSide {
		return false
	}
	addKeyPart(join, index, part, asked, stored)
	return true
}

// sidesOfEquality takes apart a conjunct that equates a value of the table alone with one that does not name it.
func sidesOfEquality(part *expr.Expr, alias string) (asked, stored *expr.Expr, isEquality bool) {
	if part.Op != expr.Same && (part.Op != expr.Compare || part.Name != "=") {
		return nil, nil, false
	}
	asked, stored = part.Args[0], part.Args[1]
	if sideOf(asked, alias) == tableSide {
		asked, stored = stored, asked
	}
	return asked, stored, sideOf(asked, alias)&tableSide == 0 && sideOf(stored, alias) == tableSide
}

// addKeyPart adds the sides of an equality to the keys of a join and of its index.
func addKeyPart(join *ir.Join, index *ir.Index, equality, asked, stored *expr.Expr) {
	matchesNull := equality.Op == expr.Same
	join.Parts = append(join.Parts, ir.KeyPart{Expr: asked, MatchesNull: matchesNull})
	index.Parts = append(index.Parts, ir.KeyPart{Expr: stored, MatchesNull: matchesNull})
	join.Equalities = append(join.Equalities, equality.SQL)
}

// sharedIndex returns an equivalent index that the join's table already has, or else adds index to the table.
func sharedIndex(join *ir.Join, index *ir.Index) *ir.Index {
	shape := func(part ir.KeyPart) string { return fmt.Sprint(part.MatchesNull, part.Expr.Shape()) }
	shapes := func(x *ir.Index) (all []string) {
		for _, part := range x.Parts {
			all = append(all, shape(part))
		}
		return all
	}
	signature := func(x *ir.Index) string {
		var bounds []string
		for _, b := range x.Bounds {
			bounds = append(bounds, fmt.Sprint(b.Descending, b.NullsFirst, b.Strict, b.CanFail, b.Expr.Shape()))
		}
		return x.Guard.Shape() + fmt.Sprint(bounds) + strings.Join(slices.Sorted(slices.Values(shapes(x))), "\n")
	}
	for _, other := range append([]*ir.Index{join.Table.KeyIndex}, join.Table.Indexes...) {
		if other == nil || signature(other) != signature(index) {
			continue
		}
		// Reorder the stream's key to match the existing index.
		unplaced, parts := shapes(index), slices.Clone(join.Parts)
		for i, wanted := range shapes(other) {
			at := slices.Index(unplaced, wanted)
			join.Parts[i], unplaced[at] = parts[at], ""
		}
		return other
	}
	join.Table.Indexes = append(join.Table.Indexes, index)
	return index
}
