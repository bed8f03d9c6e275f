package expr

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/types"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// aggregateFunction takes from fewest to most arguments.
type aggregateFunction struct {
	fewest, most int
	bind         func(*aggregateCall) *Expr
}

// aggregates are the functions that the select of a collect may call on its inner rows.
var aggregates = map[string]aggregateFunction{
	"count":      {0, 1, countAggregate},
	"sum":        {1, 1, sumAggregate},
	"avg":        {1, 1, avgAggregate},
	"min":        {1, 2, extremeAggregate("Least", 0)},
	"max":        {1, 2, extremeAggregate("Greatest", 0)},
	"arg_min":    {2, 3, extremeAggregate("Least", 1)},
	"arg_max":    {2, 3, extremeAggregate("Greatest", 1)},
	"min_by":     {2, 3, extremeAggregate("Least", 1)},
	"max_by":     {2, 3, extremeAggregate("Greatest", 1)},
	"bool_and":   {1, 1, boolAggregate("Least")},
	"bool_or":    {1, 1, boolAggregate("Greatest")},
	"first":      {1, 1, endAggregate("First")},
	"last":       {1, 1, endAggregate("Last")},
	"string_agg": {1, 2, stringAggregate},
	"list":       {1, 1, listAggregate},
	"array_agg":  {1, 1, listAggregate},
}

// aggregateCall is an aggregate with its arguments, and the calls that have narrowed its rows so far.
type aggregateCall struct {
	call
	*Aggregation
	sql        string
	isDistinct bool
	order      []SortKey
	// filter is the column of the filter's condition, or nil.
	filter     *Expr
	narrowings []GroupCall
}

func (b *binder) bindAggregate(n *node, f aggregateFunction) *Expr {
	at := slices.IndexFunc(b.scope, func(r *Relation) bool { return r.Aggregation != nil })
	if at < 0 {
		fail(n.start, "%s is an aggregate, so it belongs in the select of a collect, outside any other aggregate; "+
			"across columns there are least and greatest", n.text)
	}
	checkArgumentCount(n, f.fewest, f.most)
	c := &aggregateCall{Aggregation: b.scope[at].Aggregation, sql: b.text[n.start:n.end]}
	inner := newBinder(b.text, c.Scope)
	inner.depth, inner.parts = b.depth, b.parts
	c.call = call{name: n.text, at: n.start, nodes: n.args}
	for _, arg := range n.args {
		c.args = append(c.args, roundByDefault(inner.operand(arg)).Rounded())
	}
	if m := n.modifiers; m != nil {
		c.bindModifiers(inner, m)
	}
	return f.bind(c)
}

func (c *aggregateCall) bindModifiers(inner *binder, m *modifiers) {
	c.isDistinct = m.isDistinct
	if c.isDistinct && len(c.args) == 0 {
		fail(c.at, "distinct needs a value, as in count(distinct item.sku)")
	}
	if m.filter != nil {
		c.filter = c.values(inner.condition(m.filter))
		c.narrow("Where", c.filter)
	}
	for _, key := range m.order {
		c.order = append(c.order, SortKey{
			Expr: c.key(key.start, inner.value(key.node)), SQL: inner.text[key.start:key.last],
			Descending: key.descending, NullsFirst: key.nullsFirst,
		})
	}
}

// guarded returns e so that it is evaluated only for the rows that pass the filter, if it can fail.
func (c *aggregateCall) guarded(e *Expr) *Expr {
	if c.filter == nil || !e.CanFail() {
		return e
	}
	return build(Case, e.Type, true, c.filter, e, null(e.Type)).named(e.SQL)
}

// value returns an argument of any type. A bare NULL is an integer, as it is in select.
func (c *aggregateCall) value(i int) *Expr {
	if c.args[i].Type.Kind == schema.Null {
		return c.args[i].as(int32Type)
	}
	return c.args[i]
}

// key returns the values by which e is compared.
func (c *aggregateCall) key(at int, e *Expr) *Expr {
	keyed, _ := alignForCompare(at, e, e)
	return c.guarded(keyed.named(e.SQL))
}

func (c *aggregateCall) narrow(name string, args ...*Expr) {
	c.narrowings = append(c.narrowings, GroupCall{name, args})
}

// column returns the column that has the values of e.
func (c *aggregateCall) column(e *Expr) *Expr { return c.values(c.guarded(e)) }

// knownColumn is column, and leaves out the rows in which e is NULL.
func (c *aggregateCall) knownColumn(e *Expr) *Expr {
	column := c.column(e)
	isDone := func(n GroupCall) bool { return n.Name == "Known" && n.Args[0].Ref == column.Ref }
	if e.Nullable && !slices.ContainsFunc(c.narrowings, isDone) {
		c.narrow("Known", column)
	}
	return column
}

// arrange applies order by and distinct. keys come before those of order by, and the first arguments are the ones that
// must be distinct.
func (c *aggregateCall) arrange(arguments int, keys ...SortKey) {
	if order := slices.Concat(keys, c.order); order != nil {
		c.narrow("Sorted", c.keys(order...))
	}
	if !c.isDistinct {
		return
	}
	var parts []SortKey
	for i := range arguments {
		parts = append(parts, SortKey{Expr: c.key(c.nodes[i].start, c.value(i)), SQL: c.args[i].SQL})
	}
	c.narrow("Distinct", c.keys(parts...))
}

// fold returns the column for the result of a function of package nested, which is NULL if no row is left.
func (c *aggregateCall) fold(name string, t schema.Type, args ...*Expr) *Expr {
	aggregate := &Aggregate{Narrowings: slices.Clip(c.narrowings), Fold: GroupCall{name, args}}
	return c.result(aggregate, c.sql, t, true)
}

func (c *aggregateCall) count(sql string) *Expr {
	aggregate := &Aggregate{Narrowings: slices.Clip(c.narrowings), Fold: GroupCall{Name: "Count"}}
	return c.result(aggregate, sql, int64Type, false)
}

func countAggregate(c *aggregateCall) *Expr {
	if len(c.args) > 0 {
		c.knownColumn(c.value(0))
	}
	c.arrange(len(c.args))
	return c.count(c.sql)
}

// exactSum returns the sum of e in a type that holds it: an int64, a decimal or a float64.
func (c *aggregateCall) exactSum(e *Expr) *Expr {
	values := c.knownColumn(e)
	c.arrange(1)
	switch t := e.Type; {
	case t.IsFloat():
		return c.fold("SumFloats", float64Type, values)
	case t.IsInteger() && !isWideInteger(e):
		return c.fold("SumInts", int64Type, values)
	case t.Kind != schema.Decimal:
		return c.fold("SumWideInts", schema.DecimalOf(value.MaxPrecision, 0), values)
	}
	// A group has fewer than 10^8 rows.
	const digitsOfCount = 8
	aggregate := &Aggregate{
		Narrowings: slices.Clip(c.narrowings), Fold: GroupCall{"SumDecimals", []*Expr{values, textArg(c.sql)}},
		CanFail: e.Type.Precision+digitsOfCount > value.MaxPrecision,
	}
	return c.result(aggregate, c.sql, schema.DecimalOf(value.MaxPrecision, e.Type.Scale), true)
}

func sumAggregate(c *aggregateCall) *Expr {
	e := c.accept(0, "a number or a duration", int32Type, func(t schema.Type) bool {
		return t.IsNumber() || t.Kind == schema.Bool || t.Kind == schema.Duration
	})
	if e.Type.Kind == schema.Bool {
		e = cast(c.at, e, schema.Of(schema.Int8)).named(e.SQL)
	}
	sum := c.exactSum(e)
	switch {
	case e.isInteger():
		return cast(c.at, sum, int64Type)
	case e.Type.Kind == schema.Duration:
		return cast(c.at, sum, int64Type).as(durationType)
	}
	return sum
}

func avgAggregate(c *aggregateCall) *Expr {
	e := c.accept(0, "a number, a duration or a timestamp", float64Type, func(t schema.Type) bool {
		return t.IsNumber() || t.Kind == schema.Duration || t.IsMoment()
	})
	result := e.Type
	if e.Type.Kind == schema.Date {
		result = timestampType
	}
	if e.Type.IsMoment() {
		e = finite(cast(c.at, e, result)).named(e.SQL)
	}
	sum, count := c.exactSum(e), c.count("count of "+c.sql)
	// The sum is NULL wherever the count is 0, and the mean lies between the values, so nothing here can fail.
	switch {
	case sum.Type.Kind != schema.Decimal:
		return arithmetic(c.at, "/", cast(c.at, sum, float64Type), cast(c.at, count, float64Type))
	case e.Type.IsNumber():
		return cast(c.at, fractionArithmetic("/", sum, count), float64Type)
	}
	return cast(c.at, fractionArithmetic("/", sum, count), int64Type).as(result)
}

// extremeAggregate binds an aggregate that gives its first argument in the row where the argument by is at one end of
// its order. With one more argument, it gives a list of that many.
func extremeAggregate(end string, by int) func(*aggregateCall) *Expr {
	return func(c *aggregateCall) *Expr {
		rank := c.key(c.nodes[by].start, c.value(by))
		values := c.knownColumn(c.value(0))
		if len(c.args) == by+1 {
			return c.best(values, rank, end, by+1)
		}
		most, fits := int32(0), false
		if n := c.integer(by + 1); n.Op == Const && !n.IsNullConst() {
			most, fits = value.FitDecimal[int32](n.Value.(value.Decimal))
		}
		if !fits || most < 1 {
			fail(c.nodes[by+1].start, "%s takes a constant here, the number of values to list, such as 3", c.name)
		}
		c.knownColumn(c.value(by))
		c.arrange(by+1, SortKey{Expr: rank, Descending: end == "Greatest", SQL: rank.SQL})
		c.narrow("Limit", constant(int32Type, value.DecimalOf(most)))
		return c.fold("List", schema.ListOf(values.Type), values)
	}
}

// best returns the values of the first row whose rank is at one end. distinct is the number of arguments.
func (c *aggregateCall) best(values, rank *Expr, end string, distinct int) *Expr {
	ranks := c.values(rank)
	if ranks.Nullable && ranks.Ref != values.Ref {
		c.narrow("Known", ranks)
	}
	c.arrange(distinct)
	extreme := &Expr{Op: Symbol, Func: Func{Package: types.Runtime + "nested", Name: end}}
	switch info := types.Of(ranks.Type); {
	case info.Go == "string":
		c.narrow("BestString", ranks, extreme)
	case info.Word != "":
		c.narrow("BestNumber", ranks, extreme)
	default:
		c.narrow("BestValue", ranks, extreme, symbol(info.Compare))
	}
	return c.fold("First", values.Type, values)
}

// boolAggregate binds bool_and and bool_or, which are the least and the greatest of booleans.
func boolAggregate(end string) func(*aggregateCall) *Expr {
	return func(c *aggregateCall) *Expr {
		values := c.knownColumn(asCondition(c.nodes[0].start, c.args[0]))
		return c.best(values, values, end, 1)
	}
}

// endAggregate binds first and last.
func endAggregate(name string) func(*aggregateCall) *Expr {
	return func(c *aggregateCall) *Expr {
		values := c.column(c.value(0))
		c.arrange(1)
		return c.fold(name, values.Type, values)
	}
}

func stringAggregate(c *aggregateCall) *Expr {
	separator := constant(stringType, ",").named("separator")
	if len(c.args) > 1 {
		separator = c.text(1).named("separator " + c.args[1].SQL)
	}
	values := c.knownColumn(cast(c.nodes[0].start, c.args[0], stringType).named(c.args[0].SQL))
	separators := c.knownColumn(separator)
	c.arrange(1)
	return c.fold("StringAgg", stringType, values, separators)
}

func listAggregate(c *aggregateCall) *Expr {
	values := c.column(c.value(0))
	c.arrange(1)
	return c.fold("List", schema.ListOf(values.Type), values)
}
