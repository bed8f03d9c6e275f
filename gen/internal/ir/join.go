package ir

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Join is the step that joins the stream to a table.
type Join struct {
	// Alias is unique in the job. Name is what the spec and the stats call the join, which joins in several collects
	// may share.
	Alias, Name string
	// Kind is left, inner, semi or anti.
	Kind         string
	On           string
	RejectMisses bool
	Table        *Table
	// Condition is the whole of On, which the fields below divide among them. It is nil if there is none.
	Condition *expr.Expr
	// MatchesOnce is set if a row has at most one match, or takes only one.
	MatchesOnce bool
	// IsByKey is set if the join is to a live table, and its Index is by the table's key and nothing else.
	IsByKey bool
	// Asked are the parts of the condition, and the time, that a trace shows for a row.
	Asked []Asked

	// JoinKey is the stream's key. It probes Index, or tells the requests of Lookup apart.
	JoinKey
	// Lookup is set if the table stays in its store, and Index if the job loads the table.
	Lookup *Lookup
	Index  *Index
	// AsOf is nil unless the join is temporal. Index is then one of the table's Keyings.
	AsOf *AsOf
	// Equalities and Ranges are the SQL of the conditions that Index serves.
	Equalities, Ranges []string
	// Order is the order in which the join needs its candidates.
	Order Order
	// Residual is the rest of on, tested on each candidate. It may be nil.
	Residual *expr.Expr
	// FirstBy picks one of the matches.
	FirstBy []expr.SortKey
	// Ties are the table's declared columns, which break the ties of FirstBy. It is nil if there can be no tie.
	Ties []*expr.Expr
	// Ranking, unless it is nil, lets Index give a row's candidates in the order of FirstBy.
	Ranking *Ranking
	// Exhaustive, unless it is empty, describes the rows that no index narrows down, so that all of them are tested for
	// each row of the stream.
	Exhaustive string
	// Gathered are the table's columns that later steps use. Prune sets it.
	Gathered []*schema.Column
}

// Asked is a part of a join that has its value before any row of the table is seen.
type Asked struct {
	Text *expr.Expr
	// IsRequired is set if the row matches nothing unless the part is true.
	IsRequired bool
}

// InWords returns the join much as the spec has it.
func (j *Join) InWords() string {
	words := j.Kind + " join " + j.Name
	if j.AsOf != nil {
		words += " as of " + j.AsOf.Expr.SQL
	}
	return oneLine(words + " on " + cmp.Or(j.On, "true"))
}

// Narrowing returns what a row of the table must pass to be a candidate at all, as SQL. It may be empty.
func (j *Join) Narrowing() string {
	var parts []string
	if j.Table.Where != nil {
		parts = append(parts, j.Table.Where.SQL)
	}
	if j.Index != nil && j.Index.Guard != nil {
		parts = append(parts, j.Index.Guard.SQL)
	}
	if j.Lookup != nil {
		parts = append(parts, j.Lookup.Pushed...)
	}
	return oneLine(strings.Join(parts, " and "))
}

// Deciders returns the expressions that decide which rows of the table a row is joined to. Any of them may be nil.
func (j *Join) Deciders() []*expr.Expr {
	all := append(expr.SortExprs(j.FirstBy), j.Condition)
	if j.AsOf != nil {
		all = append(all, j.AsOf.Expr)
	}
	return all
}

// Index is a hash index of a scanned table. Its expressions name only that table.
type Index struct {
	// Alias is the alias of the first join that uses the index.
	Alias string
	JoinKey
}

// PartsInWords names the parts of the index's key, with all that their stored form depends on. Only the words for an
// expression depend on the table's alias.
func (x *Index) PartsInWords() string {
	var words []string
	for _, part := range x.Parts {
		name := oneLine(part.Expr.SQL)
		if own := part.Expr.Unwidened(); own.Op == expr.Column {
			name = schema.Quote(own.Ref.Column)
		} else if own.Op == expr.Call && own.Func.Name == "Lower" {
			name += " in lower case"
		}
		name += " as " + part.Expr.Type.String()
		if part.MatchesNull {
			name += " or NULL"
		}
		words = append(words, name)
	}
	return strings.Join(words, ", ")
}

// JoinKey is how one side of a join makes its key.
type JoinKey struct {
	// Guard, unless it is nil, must be true for a row to have a key at all.
	Guard *expr.Expr
	Parts []KeyPart
	// Bounds are this side of up to two range conditions.
	Bounds []Bound
	// NotNull are further values that make a row's key NULL when they are NULL.
	NotNull []*expr.Expr
}

// KeyPart is one value of a key.
type KeyPart struct {
	Expr *expr.Expr
	// MatchesNull makes NULL a value like any other.
	MatchesNull bool
}

// Bound is one side of a range condition. The condition holds where the indexed side's key is at most the probing
// side's key.
type Bound struct {
	expr.SortKey
	// Strict is set on the indexed side if its key must be less.
	Strict bool
	// CanFail is set if the expression of either side can fail.
	CanFail bool
}

// Ranking is the leading keys of a first_by that depend on the table's row alone.
type Ranking struct {
	Keys []expr.SortKey
	// IsWhole is set if the rest of first_by cannot tell one candidate from another.
	IsWhole bool
}

// AsOf is the time of a temporal join.
type AsOf struct {
	// Expr is a timestamp.
	Expr   *expr.Expr
	Strict bool
	// Direction is backward, forward or nearest.
	Direction string
	// Tolerance, unless it is nil, is how far from Expr a version may be.
	Tolerance *time.Duration
}

// Backward is the Direction of a join that names none.
const Backward = "backward"

// Order names a constant of lookup.Order.
type Order string

// The orders.
const (
	TableOrder Order = ""
	AnyOrder   Order = "AnyOrder"
	BoundOrder Order = "BoundOrder"
)

// Lookup is what a join sends to its store.
type Lookup struct {
	// Parameters has one entry for each of the table's Predicates.
	Parameters []Parameter
	// Pushed is the SQL of the table's Filters.
	Pushed []string
	Retry  Retry
}

// Parameter is the value that is sent for a predicate.
type Parameter struct {
	Expr      *expr.Expr
	Predicate string
	// SQL is the stream's side of the predicate, as it was written.
	SQL string
}

// Retry is a join's retry_miss. Times is 0 if the join has none.
type Retry struct {
	Times int
	Every time.Duration
	// Parks is set if a missed row lets the others pass.
	Parks bool
}

// Traits implements Step. A lookup rejects a row if the store's answer for it is malformed, and a join to a
// live table if its key's latest change is.
func (j *Join) Traits() Traits {
	return Traits{
		Joins:         []*Join{j},
		NeedsEveryRow: j.RejectMisses,
		MayReject:     j.RejectMisses || j.Lookup != nil || j.IsByKey || expr.UsesEval(j.perRow()...),
	}
}

// Accept implements Step.
func (j *Join) Accept(v Visitor) { v.Join(j) }

// perRow returns the expressions that are evaluated for a row of the stream and its candidates.
func (j *Join) perRow() []*expr.Expr {
	return slices.Concat(j.expressions(), []*expr.Expr{j.Residual}, expr.SortExprs(j.FirstBy))
}

func (k JoinKey) expressions() []*expr.Expr {
	all := append([]*expr.Expr{k.Guard}, k.NotNull...)
	for _, part := range k.Parts {
		all = append(all, part.Expr)
	}
	for _, bound := range k.Bounds {
		all = append(all, bound.Expr)
	}
	return all
}

func (j *Join) use(used usage) {
	j.Gathered = used.columns(j.Alias, j.Table)
	for _, c := range j.Gathered {
		c.Gathered = j.Lookup == nil && !j.Table.Waits
	}
	used.add(j.perRow()...)
	used.add(j.Ties...)
	// A keying of versions is read for the join that it is named after, or as the table's key.
	if j.Index != nil && (j.AsOf == nil || j.Index.Alias == j.Alias) {
		used.add(j.Index.expressions()...)
	}
	if j.AsOf != nil {
		used.add(j.AsOf.Expr)
	}
}

func (j *Join) explain(e *explainer) {
	name := j.Table.Name
	if j.Name != name {
		name += " as " + j.Name
	}
	switch {
	case j.Lookup != nil:
		e.heading("%s join %s: lookup in %s", j.Kind, name, j.Table.About)
		j.explainLookup(e)
	case j.AsOf != nil && j.Table.Waits:
		e.heading("%s join %s: versions of %s, which rows wait for", j.Kind, name, j.Table.About)
		j.explainAsOf(e)
	case j.AsOf != nil:
		e.heading("%s join %s: versions of %s, read whole", j.Kind, name, j.Table.About)
		j.explainAsOf(e)
	default:
		e.heading("%s join %s: scan of %s", j.Kind, name, j.Table.About)
		j.explainScan(e)
	}
	j.explainCost(e)
	e.condition("keeps", j.Residual)
	e.line("first by", expr.SortSQL(j.FirstBy)...)
	var gathered []string
	for _, c := range j.Gathered {
		if c.Meta != schema.Absence {
			gathered = append(gathered, schema.Quote(c.Name))
		}
	}
	e.line("adds", gathered...)
	j.explainMisses(e)
}

func (j *Join) explainLookup(e *explainer) {
	e.table(j.Table)
	e.condition("asks if", j.Guard)
	for _, p := range j.Lookup.Parameters {
		e.line("sends", fmt.Sprintf("%s with %s as %s", p.Predicate, p.SQL, p.Expr.Type))
	}
	e.line("pushes", j.Lookup.Pushed...)
	if retry := j.Lookup.Retry; retry.Times > 0 {
		e.line("retries", fmt.Sprintf("a miss %d times, every %s", retry.Times, retry.Every))
	}
	if j.Lookup.Retry.Parks {
		e.line("parks", "the rows that wait for that, and lets the others pass")
	}
}

func (j *Join) explainAsOf(e *explainer) {
	e.table(j.Table)
	e.condition("asks if", j.Guard)
	e.line("hashes", j.Equalities...)
	if j.Equalities == nil {
		e.line("hashes", "nothing: all versions are on one timeline")
	}
	switch at, strict := j.AsOf.Expr.SQL, j.AsOf.Strict; {
	case j.AsOf.Direction == Backward && strict:
		e.line("before", at)
	case j.AsOf.Direction == Backward:
		e.line("as of", at)
	case strict:
		e.line(j.AsOf.Direction, "from "+at, "but not at that time")
	default:
		e.line(j.AsOf.Direction, "from "+at)
	}
	if j.AsOf.Tolerance != nil {
		e.line("within", j.AsOf.Tolerance.String())
	}
}

func (j *Join) explainScan(e *explainer) {
	e.table(j.Table)
	if j.Table.Key != nil {
		e.line("key", fmt.Sprintf("%s (duplicates: %s)", strings.Join(j.Table.Key, ", "), j.Table.Duplicates))
	}
	if j.Table.MarksBadKeys {
		e.line("rejects", "a row whose key's latest change is bad")
	}
	e.condition("indexes", j.Index.Guard)
	e.condition("asks if", j.Guard)
	e.line("hashes", j.Equalities...)
	if j.Equalities == nil && j.Ranges == nil {
		e.line("hashes", "nothing: every row of the table is a candidate")
	}
	e.line("ranges", j.Ranges...)
	if j.Ranking != nil {
		e.line("ranks", expr.SortSQL(j.Ranking.Keys)...)
	}
}

func (j *Join) explainCost(e *explainer) {
	if j.Exhaustive != "" {
		e.line("tests", j.Exhaustive+", for each row of the stream")
	}
}

func (j *Join) explainMisses(e *explainer) {
	if j.RejectMisses {
		e.line("on miss", "reject")
	}
}
