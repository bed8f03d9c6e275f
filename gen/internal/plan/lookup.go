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
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// offer is a conjunct of on that a store may serve. Its position identifies it, because two conjuncts may look alike.
type offer struct {
	store.Offer
	part      int
	parameter expr.Parameter
	// sql is the stream's side, as it was written.
	sql string
}

func (o offer) text(alias string) string {
	return fmt.Sprintf("%s.%s %s ?", schema.Quote(alias), schema.Quote(o.Column.Name), o.Operator)
}

// storedColumn returns the table's column if e is exactly that column, and the store compares it as the spec declares
// it. Otherwise it returns nil.
func storedColumn(e *expr.Expr, table *ir.Table, alias string) *schema.Column {
	if e.Op != expr.Column || e.Ref.Relation != alias {
		return nil
	}
	if c := table.Column(e.Ref.Column); c.Type.Equal(e.Type) && c.Type.Kind != schema.JSON && c.Format == "" &&
		c.Zone == "" && c.Nulls == nil {
		return c
	}
	return nil
}

// columnFirst returns a comparison arranged with a column of the table on its left, and that column. The right side
// does not name the table. The column is nil if there is no such arrangement.
func columnFirst(part *expr.Expr, table *ir.Table, alias string) (expr.Predicate, *schema.Column) {
	if part.Predicate != nil {
		for _, p := range []expr.Predicate{*part.Predicate, part.Predicate.Mirrored()} {
			if c := storedColumn(p.Left, table, alias); c != nil && sideOf(p.Right, alias)&tableSide == 0 {
				return p, c
			}
		}
	}
	return expr.Predicate{}, nil
}

func offers(join *ir.Join, parts []*expr.Expr) (offered []offer) {
	for i, part := range parts {
		p, c := columnFirst(part, join.Table, join.Alias)
		if c == nil || p.Operator == "<>" {
			continue
		}
		parameter := p.Parameter()
		offered = append(offered, offer{store.Offer{
			Column: c, Predicate: schema.Predicate{
				Column: c.Name, Operator: parameter.Operator, Nocase: parameter.Nocase,
			},
			Constant: sideOf(p.Right, join.Alias) == neither,
		}, i, parameter, p.Right.SQL})
	}
	return offered
}

// storeFilter converts a condition on the table alone to a filter for its store. It reports false unless every store
// would give the same answer as the job.
func storeFilter(part *expr.Expr, table *ir.Table, alias string) (schema.Filter, bool) {
	negated := part.Op == expr.Not
	if negated {
		part = part.Args[0]
	}
	var c *schema.Column
	var test string
	switch p, compared := columnFirst(part, table, alias); {
	case part.Op == expr.Column:
		c = storedColumn(part, table, alias)
		test = "is true"
		if negated {
			test = "is false"
		}
	case part.Op == expr.IsNull:
		// Only numbers and moments are NULL in the job exactly where they are NULL in the store.
		c = storedColumn(part.Args[0], table, alias)
		test = "is null"
		if negated {
			test = "is not null"
		}
		if c != nil && !c.Type.IsNumber() && !c.Type.IsMoment() {
			c = nil
		}
	case compared != nil && !negated && !compared.Type.IsFloat() && p.Right.Literal() != "" &&
		p.Operator != schema.NullSafeEqual:
		c, test = compared, p.Operator+" "+p.Right.Literal()
	}
	if c == nil {
		return schema.Filter{}, false
	}
	return schema.Filter{Column: c.Name, Test: test}, true
}

// lookupJoin plans a join that asks its store for each batch's keys.
func (p *planner) lookupJoin(from *spec.Join, table *spec.Table, target *store.Store, join *ir.Join, on *expr.Expr) {
	before := p.mistakes.Len()
	join.Table = p.readable(table)
	join.Lookup = &ir.Lookup{Retry: p.retry(from)}
	join.Table.KeyIndex, join.Table.LookupJoin = nil, join
	p.retryAt[join] = from.RetryAt
	p.lookedUp[table] = true
	p.planStorage(connector.Lookup, table, join.Table)
	p.checkLookupKeys(from, table)
	if on == nil || p.mistakes.Len() > before {
		return
	}
	parts := on.Conjuncts()
	offered := offers(join, parts)
	selected, needs := selectOffers(target, join.Table, offered)
	safe := slices.DeleteFunc(slices.Clone(offered), func(o offer) bool {
		return mayBeGuarded(o, offered, parts, join.Alias)
	})
	if fewer, _ := selectOffers(target, join.Table, safe); fewer != nil {
		offered, selected = safe, fewer
	}
	if selected == nil {
		p.noLookupPredicate(from, table, join, offered, needs)
		return
	}
	served := map[int]bool{}
	var fitGuards []*expr.Expr
	for _, at := range selected {
		o := offered[at]
		served[o.part] = !o.parameter.Loose
		if o.parameter.Guard != nil {
			fitGuards = append(fitGuards, o.parameter.Guard)
		}
		send(join, o)
	}
	var guards, residual []*expr.Expr
	for n, part := range parts {
		switch {
		case served[n]:
		case guardsStream(part, join.Alias, len(guards) == n):
			guards = append(guards, part)
		case !target.PushesFilters || !push(join, part, join.Alias):
			residual = append(residual, part)
		}
	}
	join.Guard = expr.All(append(guards, fitGuards...))
	join.Residual = expr.All(residual)
	if join.Table.Where != nil && target.PushesFilters {
		kept := slices.DeleteFunc(join.Table.Where.Conjuncts(), func(part *expr.Expr) bool {
			return push(join, part, join.Table.Name)
		})
		join.Table.Where = expr.All(kept)
	}
	if join.Table.AsksByKey() {
		p.matchesOnce(from, join)
	} else {
		p.checkLookupCost(from, join, residual)
	}
}

// checkLookupKeys reports the keys of a join and of its table that have no effect on a lookup.
func (p *planner) checkLookupKeys(from *spec.Join, table *spec.Table) {
	name := table.Name.Value
	if from.RetryMiss != nil && store.Of(table).LooksUpSnapshot {
		p.mistakes.Add(from.RetryAt.Pos, "retry_miss waits for rows that are written meanwhile, "+
			"and a job sees a %s table as it was at its start", table.Store.Value)
	}
	// A lookup by the whole key already fails on a duplicate. Duplicates without a key are reported elsewhere.
	if !table.Duplicates.Given() || table.Duplicates.Value == "fail" || len(table.Key) == 0 {
		return
	}
	isLoaded := slices.ContainsFunc(p.spec.Joins, func(other *spec.Join) bool {
		return other.Table.Value == name && (other.Strategy.Value == "scan" || other.AsOf.Given())
	})
	if isLoaded {
		p.mistakes.Warn(from.Table.Pos,
			"duplicates has no effect on this join, which looks %q up; give it strategy: scan too", name)
	} else {
		p.mistakes.Add(table.Duplicates.Pos, "duplicates applies to a table that a join scans, but %q is looked up; "+
			"give the join strategy: scan, or drop key and choose a row with first_by", name)
	}
}

func selectOffers(target *store.Store, table *ir.Table, offered []offer) (selected []int, needs string) {
	plain := make([]store.Offer, len(offered))
	for i, o := range offered {
		plain[i] = o.Offer
	}
	return target.Select(&table.Table, plain)
}

// mayBeGuarded reports whether an offer can raise an error that an earlier conjunct might guard against. Such an
// offer is not sent to the store if the lookup can do without it.
func mayBeGuarded(o offer, offered []offer, parts []*expr.Expr, alias string) bool {
	for n, earlier := range parts[:o.part] {
		isSent := slices.ContainsFunc(offered, func(other offer) bool { return other.part == n && !other.Constant })
		if side := sideOf(earlier, alias); !isSent && (side == both || side == tableSide && !o.IsEquality()) {
			return parts[o.part].CanFail()
		}
	}
	return false
}

func send(join *ir.Join, o offer) {
	distinct, _ := expr.Keyed(o.parameter.Expr) // it was compared, so it has a key
	join.Parts = append(join.Parts, ir.KeyPart{Expr: distinct, MatchesNull: o.Operator == schema.NullSafeEqual})
	join.Table.Predicates = append(join.Table.Predicates, o.Predicate)
	join.Lookup.Parameters = append(join.Lookup.Parameters, ir.Parameter{
		Expr: o.parameter.Expr, Predicate: o.text(join.Name), SQL: o.sql,
	})
}

func push(join *ir.Join, part *expr.Expr, alias string) bool {
	f, can := storeFilter(part, join.Table, alias)
	if can {
		join.Table.Filters = append(join.Table.Filters, f)
		join.Lookup.Pushed = append(join.Lookup.Pushed, part.SQL)
	}
	return can
}

func (p *planner) noLookupPredicate(from *spec.Join, table *spec.Table, join *ir.Join, offered []offer, needs string) {
	var texts []string
	for _, o := range offered {
		texts = append(texts, o.text(join.Name))
	}
	advice := ""
	if hasRole(table, connector.Source) {
		advice = "; strategy: scan would load the whole table"
	}
	p.mistakes.Add(from.On.Pos, "NO_LOOKUP_PREDICATE: on offers %s, and %s needs %s%s",
		cmp.Or(strings.Join(texts, ", "), "nothing"), table.Store.Value, needs, advice)
}

func (p *planner) retry(from *spec.Join) (retry ir.Retry) {
	if from.RetryMiss == nil {
		return retry
	}
	accepted := []*setting.Setting{setting.RetryTimes.Setting, setting.RetryEvery.Setting, setting.RetryOrdered.Setting}
	values := store.Settings(from.RetryMiss, accepted, "retry_miss", from.RetryAt.Pos, p.mistakes)
	for _, s := range from.RetryMiss {
		if len(s.Values) > 0 && strings.Contains(s.Values[0].Value, "$") {
			p.mistakes.Add(s.Values[0].Pos, "retry_miss is compiled in, so it cannot come from the environment")
		}
	}
	return ir.Retry{
		Times: setting.RetryTimes.In(values), Every: setting.RetryEvery.In(values),
		Parks: !setting.RetryOrdered.In(values),
	}
}
