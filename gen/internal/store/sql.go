package store

import (
	"slices"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// sqlServer is PostgreSQL or MySQL.
type sqlServer struct {
	descriptor *connector.Store
	dialect    *sqltext.Dialect
	// serves reports whether the server compares a column as a job would.
	serves func(Offer) bool
}

// postgresServes leaves out ranges of networks, which PostgreSQL orders in another way.
func postgresServes(o Offer) bool {
	return o.Column.Type.Kind != schema.CIDR || o.IsEquality() ||
		o.Operator == schema.Within || o.Operator == schema.Contains
}

// mysqlServes allows only equality on the types that MySQL keeps as text.
func mysqlServes(o Offer) bool {
	kind := o.Column.Type.Kind
	return o.IsEquality() || kind != schema.IP && kind != schema.CIDR && kind != schema.UUID
}

func (s sqlServer) store() *Store {
	return &Store{Store: s.descriptor, plan: s.plan, selectOffers: s.selectOffers}
}

func (s sqlServer) plan(r *request) Plan {
	plan := Plan{Settings: r.settings(r.accepted(nil), r.store.Name)}
	plan.Store = r.call()
	plan.About = r.store.Name + " table " + r.given(connector.SQLTable.Setting).Value
	r.checkNoMeta()
	r.checkFlatFields()
	switch r.role {
	case connector.Source, connector.Lookup:
		plan.Query = s.query
		if r.store == connector.Postgres && r.followsChanges() {
			plan.Follows, plan.IsChangeLog, plan.IsReplicated = true, true, true
			plan.About += ", followed"
		}
	case connector.Sink:
		plan.Query = s.dialect.CreateTable
		mode := r.given(connector.SQLWrite.Setting)
		if err := connector.CheckUpsert(r.name(), mode.Value, len(r.from.Key) > 0); err != nil {
			r.mistakes.Add(mode.Pos, "%v", err)
		}
	case connector.Target:
		plan.Query = s.lockingQuery
		plan.Update.HasDefaults = true
		plan.Update.EnforcesKey = true
		plan.Update.Statements = func(table *schema.Table, updated, inserted []schema.Column) []string {
			return s.updateStatements(table, r.update.Deletes, updated, inserted)
		}
		if len(r.from.Key) == 0 {
			r.refuse("an update finds the rows of a %s table by their key, so %q needs one", r.store.Name, r.name())
		}
	}
	return plan
}

// followsChanges reports whether the table is followed, and checks the setting that goes with that.
func (r *request) followsChanges() bool {
	follow, _ := r.choice(connector.Follow.Setting)
	if publication := r.given(connector.Publication.Setting); publication.Given() && follow != "true" {
		r.mistakes.Add(publication.Pos, "publication has no effect without follow: true")
	}
	return follow == "true"
}

func (s sqlServer) query(table *schema.Table) string { return s.dialect.Text(sqltext.Assume(table)) }

func (s sqlServer) lockingQuery(table *schema.Table) string {
	q := sqltext.Assume(table)
	q.Locks = true
	return s.dialect.Text(q)
}

// updateStatements returns the statements of a batch, in the order in which they run.
func (s sqlServer) updateStatements(table *schema.Table, deletes bool, updated, inserted []schema.Column) []string {
	var all []string
	if deletes {
		all = append(all, s.dialect.Deletion(sqltext.Assume(sqltext.Narrowed(table, nil))).Apply)
	}
	if len(updated) > 0 {
		all = append(all, s.dialect.Update(sqltext.Assume(sqltext.Narrowed(table, updated))).Apply)
	}
	if len(inserted) == 0 {
		return all
	}
	// A new row also has what later changes of its batch have set.
	newRow := sqltext.WithColumns(table, slices.Clone(inserted))
	for _, c := range updated {
		if !slices.ContainsFunc(inserted, func(given schema.Column) bool { return given.Name == c.Name }) {
			newRow.Columns = append(newRow.Columns, c)
		}
	}
	return append(all, s.dialect.Insert(sqltext.Assume(newRow)))
}

func (s sqlServer) selectOffers(_ *schema.Table, offers []Offer) (selected []int, needs string) {
	for i, offer := range offers {
		if !offer.Constant && s.serves(offer) {
			selected = append(selected, i)
		}
	}
	return selected, "a comparison of one of its columns with an expression of the stream"
}
