package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Aggregation gathers the aggregates in the select of a collect. In an expression, each aggregate becomes a column of
// the relation Outer, and each of its arguments that is not already a column becomes one of the relation Inner.
type Aggregation struct {
	// Scope is what the arguments may name.
	Scope        Scope
	Inner, Outer string
	// Arguments are in the order in which a row needs them computed.
	Arguments  []*Argument
	Aggregates []*Aggregate

	// known has the column of each argument and aggregate, by what it computes. names has the columns' names.
	known map[string]*Expr
	names map[Ref]bool
}

// Argument is a vector that is computed for the inner rows. It has either a Value, or the bytes of some Keys.
type Argument struct {
	Column *Expr
	Value  *Expr
	Keys   []SortKey
}

// Aggregate is a call of a function of package nested that folds each group of inner rows into a value.
type Aggregate struct {
	// Column reads the result. Its SQL is the aggregate as it was written.
	Column *Expr
	// Narrowings pick and order the rows of each group, one after another, before Fold is called.
	Narrowings []GroupCall
	Fold       GroupCall
	CanFail    bool
}

// GroupCall is a call of a function of package nested on groups of rows. Each of its Args is a Column, which stands for
// the whole vector, or a constant.
type GroupCall struct {
	Name string
	Args []*Expr
}

// Expressions returns what the argument evaluates.
func (a *Argument) Expressions() []*Expr {
	if a.Value != nil {
		return []*Expr{a.Value}
	}
	return SortExprs(a.Keys)
}

// Inputs returns the arguments of all of the aggregate's calls.
func (a *Aggregate) Inputs() (inputs []*Expr) {
	for _, call := range append(slices.Clip(a.Narrowings), a.Fold) {
		inputs = append(inputs, call.Args...)
	}
	return inputs
}

// NewColumn returns a column of a relation. It is named after some SQL, and unlike every other column of the relation.
func (a *Aggregation) NewColumn(relation, sql string, t schema.Type, nullable bool) *Expr {
	const maxRunes = 40
	short := []rune(sql)
	short = short[:min(len(short), maxRunes)]
	ref := Ref{Relation: relation, Column: string(short)}
	for n := 2; a.names[ref]; n++ {
		ref.Column = fmt.Sprint(string(short), " ", n)
	}
	if a.names == nil {
		a.names, a.known = map[Ref]bool{}, map[string]*Expr{}
	}
	a.names[ref] = true
	return ColumnOf(ref, t, nullable).named(sql)
}

// values returns a column that has the value of e for each inner row.
func (a *Aggregation) values(e *Expr) *Expr {
	if e.Op == Column {
		return e
	}
	identity := identityOf(e)
	if a.known[identity] == nil {
		column := a.NewColumn(a.Inner, e.SQL, e.Type, e.Nullable)
		a.known[identity] = column
		a.Arguments = append(a.Arguments, &Argument{Column: column, Value: e})
	}
	return a.known[identity]
}

// keys returns a column of bytes that sort as the inner rows do by these keys.
func (a *Aggregation) keys(keys ...SortKey) *Expr {
	identity := "keys"
	for _, key := range keys {
		identity += fmt.Sprint(key.Descending, key.NullsFirst, identityOf(key.Expr))
	}
	if a.known[identity] == nil {
		sql := "key of " + strings.Join(SortSQL(keys), ", ")
		column := a.NewColumn(a.Inner, sql, schema.Of(schema.Bytes), false)
		a.known[identity] = column
		a.Arguments = append(a.Arguments, &Argument{Column: column, Keys: keys})
	}
	return a.known[identity]
}

// result returns the column for an aggregate, which is computed once however often it is written.
func (a *Aggregation) result(aggregate *Aggregate, sql string, t schema.Type, nullable bool) *Expr {
	identity := "fold"
	for _, call := range append(slices.Clip(aggregate.Narrowings), aggregate.Fold) {
		identity += " " + call.Name
		for _, arg := range call.Args {
			identity += identityOf(arg)
		}
	}
	if a.known[identity] == nil {
		aggregate.Column = a.NewColumn(a.Outer, sql, t, nullable)
		a.known[identity] = aggregate.Column
		a.Aggregates = append(a.Aggregates, aggregate)
	}
	return a.known[identity]
}

// identityOf returns a string that is equal for two expressions only if they compute the same value.
func identityOf(e *Expr) string {
	var relations []string
	e.Refs(func(ref Ref) { relations = append(relations, ref.Relation) })
	return fmt.Sprintf("%s%q", e.Shape(), relations)
}
