package store

import (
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
	case connector.Sink:
		plan.Query = s.dialect.CreateTable
		mode := r.given(connector.SQLWrite.Setting)
		if err := connector.CheckUpsert(r.name(), mode.Value, len(r.from.Key) > 0); err != nil {
			r.mistakes.Add(mode.Pos, "%v", err)
		}
	case connector.Target:
		plan.Query = s.lockingQuery
		plan.Update.Statement = s.updateStatement
		if len(r.from.Key) == 0 {
			r.refuse("an update finds the rows of a %s table by their key, so %q needs one", r.store.Name, r.name())
		}
	}
	return plan
}

func (s sqlServer) query(table *schema.Table) string { return s.dialect.Text(sqltext.Assume(table)) }

func (s sqlServer) lockingQuery(table *schema.Table) string {
	q := sqltext.Assume(table)
	q.Locks = true
	return s.dialect.Text(q)
}

func (s sqlServer) updateStatement(table *schema.Table, updated []schema.Column) string {
	return s.dialect.Update(sqltext.Assume(sqltext.Narrowed(table, updated))).Apply
}

func (s sqlServer) selectOffers(_ *schema.Table, offers []Offer) (selected []int, needs string) {
	for i, offer := range offers {
		if !offer.Constant && s.serves(offer) {
			selected = append(selected, i)
		}
	}
	return selected, "a comparison of one of its columns with an expression of the stream"
}
