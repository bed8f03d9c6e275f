package expr

import (
	"slices"
	"strconv"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

var (
	boolType      = schema.Of(schema.Bool)
	int32Type     = schema.Of(schema.Int32)
	int64Type     = schema.Of(schema.Int64)
	float64Type   = schema.Of(schema.Float64)
	stringType    = schema.Of(schema.String)
	dateType      = schema.Of(schema.Date)
	durationType  = schema.Of(schema.Duration)
	bytesType     = schema.Of(schema.Bytes)
	ipType        = schema.Of(schema.IP)
	cidrType      = schema.Of(schema.CIDR)
	timestampType = schema.TimestampOf(6)
)

// maxSize is the most parts that an expression may have, once between, in, nullif and the like are expanded.
const maxSize = 20_000

// binder resolves the names in an expression and types it.
type binder struct {
	text  string
	scope Scope
	bound map[*node]*Expr // a case's subject is met once for each when
	depth int
	// isExact makes a quotient of integers a fraction. exact is a second binder with isExact set, made when first
	// needed.
	isExact bool
	exact   *binder
	// parameters are those of the lambdas around, the innermost last, and lambdas counts those lambdas.
	parameters []Named
	lambdas    int
	// parts gathers the parts of the node that is being bound. The binders of its lambdas and aggregates share it.
	parts *[]*Expr
}

func newBinder(text string, scope Scope) *binder {
	return &binder{text: text, scope: scope, bound: map[*node]*Expr{}, parts: new([]*Expr)}
}

func (b *binder) bind(n *node) *Expr {
	if e := b.bound[n]; e != nil {
		return e
	}
	// A long chain like a + b + c nests deeply, though the parser reads it in a loop.
	b.depth++
	if b.depth > 5*maxDepth {
		fail(n.start, "this chains more than %d operators, which is the limit", 5*maxDepth)
	}
	e := b.bindWritten(n)
	b.trackInteger(n, e)
	b.depth--
	checkSize(n, e)
	b.bound[n] = e
	*b.parts = append(*b.parts, e)
	return e
}

func checkSize(n *node, e *Expr) {
	if e.size > maxSize {
		fail(n.start, "this expression has more than %d parts, which is the limit; a long list belongs in a table",
			maxSize)
	}
}

// trackInteger keeps hugeInteger set through a case, a built-in function or a negation, and clears it at a cast.
func (b *binder) trackInteger(n *node, e *Expr) {
	_, isBuiltIn := b.scope.builtIn(n.text)
	switch {
	case e.Type.Kind != schema.Decimal:
	case n.kind == castNode:
		e.hugeInteger = false
	case n.kind == caseNode, n.kind == callNode && isBuiltIn, n.kind == operatorNode && n.text == "negate":
		e.hugeInteger = !slices.ContainsFunc(n.args, func(arg *node) bool {
			bound := b.bound[arg]
			return bound == nil ||
				!bound.isInteger() && bound.Type.Kind != schema.Bool && bound.Type.Kind != schema.Null
		})
	}
}

// operand binds an expression anywhere but in a sum, so it refuses an interval of months.
func (b *binder) operand(n *node) *Expr {
	e := b.bind(n)
	if e.months != 0 {
		fail(n.start, "months and years have no fixed length, so %s can only be added to a date or a timestamp",
			e.inMessage())
	}
	return e
}

func (b *binder) operands(nodes []*node) (args []*Expr) {
	for _, n := range nodes {
		args = append(args, b.operand(n))
	}
	return args
}

// value binds an expression that stands alone.
func (b *binder) value(n *node) *Expr {
	e := b.operand(n)
	if e.Type.Holds(schema.Null) {
		return cast(n.start, e, settled(e.Type)).writtenAs(e)
	}
	return e
}

func (b *binder) condition(n *node) *Expr { return asCondition(n.start, b.operand(n)) }

func asCondition(at int, e *Expr) *Expr {
	if e.Type.Kind != schema.Bool && e.Type.Kind != schema.Null {
		fail(at, "%s is %s, and a condition must be true or false", e.inMessage(), e.Type)
	}
	return e.as(boolType)
}

func (b *binder) bindNode(n *node) *Expr {
	if e := b.bindClock(n); e != nil {
		return e
	}
	switch n.kind {
	case nameNode:
		column, fields := b.resolve(n.names)
		e := column.Expr
		if e == nil {
			panic(reported)
		}
		b.noteName(n.names[:len(n.names)-len(fields)], column)
		for _, name := range fields {
			e = field(name.start, e, name.text)
		}
		return e
	case paramNode:
		return b.bindParam(n)
	case numberNode:
		return number(n)
	case stringNode:
		b.scope.params().noteQuoted(n.text)
		return &Expr{Op: Const, Type: stringType, Value: n.text, literal: true}
	case keywordNode:
		if n.text == "null" {
			return null(schema.Type{})
		}
		return constant(boolType, n.text == "true")
	case fieldNode:
		return field(n.end-1, b.operand(n.args[0]), n.text)
	case castNode:
		return castOrTry(n, b.operand(n.args[0]))
	case caseNode:
		return b.bindCase(n.start, n.args)
	case intervalNode:
		return b.bindInterval(n)
	case listNode:
		return listOf(n.start, b.operands(n.args))
	case lambdaNode:
		fail(n.start, "only the built-in list_transform and list_filter take a lambda")
	case structNode:
		return b.bindStruct(n)
	case callNode:
		return b.bindCall(n)
	}
	return b.bindOperator(n)
}

// number types a literal as DuckDB does. Integers and decimals hold a value.Decimal.
func number(n *node) *Expr {
	text := strings.ReplaceAll(n.text, "_", "")
	whole, fraction, pointed := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	digits := len(whole) + len(fraction)
	if strings.ContainsAny(text, "eE") || digits > value.MaxPrecision {
		f, err := strconv.ParseFloat(text, 64)
		if err != nil {
			fail(n.start, "%s is out of range", text)
		}
		return &Expr{Op: Const, Type: float64Type, Value: f, literal: true}
	}
	d, _ := value.ParseDecimal(text, digits, len(fraction))
	e := &Expr{Op: Const, Type: schema.DecimalOf(digits, len(fraction)), Value: d, literal: true, hugeInteger: !pointed}
	for _, t := range []schema.Type{int64Type, int32Type} {
		if !pointed && holds(t, d) {
			e.Type = t
		}
	}
	return e
}

func field(at int, of *Expr, name string) *Expr {
	if of.Type.Kind != schema.Struct {
		hint := ""
		if of.Type.Kind == schema.JSON {
			hint = "; take its parts with -> and ->>"
		}
		fail(at, "%s is %s, which has no field %q%s", of.inMessage(), of.Type, name, hint)
	}
	found := pick(of.Type.Fields, name, func(f schema.Field) string { return f.Name })
	if len(found) != 1 {
		var names []string
		for _, f := range of.Type.Fields {
			names = append(names, f.Name)
		}
		fail(at, "%s has no field %q%s", of.inMessage(), name, diag.Suggest(name, names))
	}
	e := strict(Field, found[0].Type, of)
	if e.Type.Kind == schema.Null {
		e = null(e.Type)
	}
	e.Name = found[0].Name
	e.Nullable = true
	e.SQL = of.SQL + "." + schema.Quote(found[0].Name)
	return e
}

func (b *binder) bindCase(at int, nodes []*node) *Expr {
	args := make([]*Expr, len(nodes))
	var results []*Expr
	isResult := func(i int) bool { return i%2 == 1 || i == len(nodes)-1 }
	for i, n := range nodes {
		if isResult(i) {
			results = append(results, b.operand(n))
		} else {
			args[i] = b.condition(n)
		}
	}
	results = unify(at, results...)
	if results[0].Type.Kind == schema.Null {
		return results[0]
	}
	for i := range args {
		if isResult(i) {
			args[i] = results[i/2]
		}
	}
	return build(Case, results[0].Type, slices.ContainsFunc(results, isNullable), args...)
}

func intervalOf(at int, text string) *Expr {
	interval, err := value.ParseInterval(text)
	if _, fits := value.Fit[int32](interval.Months); err != nil || !fits {
		fail(at, "cannot read %q as an interval, like interval '90 minutes'", text)
	}
	e := constant(durationType, value.DecimalOf(interval.Micros))
	e.months = interval.Months
	return e
}

func (b *binder) bindInterval(n *node) *Expr {
	e := intervalOf(n.start, n.text)
	if n.args == nil {
		return e
	} else if e.months != 0 {
		count := b.operand(n.args[0])
		if !count.HasParam() || count.Any(isVariable) || !count.Type.IsInteger() {
			fail(n.start, "a number of months or years must be a constant or an integer parameter")
		}
		e.monthsTimes = cast(n.start, count, int32Type)
		return e
	}
	return arithmetic(n.start, "*", e, b.operand(n.args[0]))
}

func logical(op Op, args ...*Expr) *Expr {
	if len(args) == 1 && op != Not {
		return args[0]
	}
	return build(op, boolType, slices.ContainsFunc(args, isNullable), args...)
}

func isNull(e *Expr) *Expr {
	if e.IsNullConst() {
		return constant(boolType, true)
	}
	return build(IsNull, boolType, false, e)
}

func (b *binder) bindOperator(n *node) *Expr {
	if op, isLogical := map[string]Op{"and": And, "or": Or, "not": Not}[n.text]; isLogical {
		var args []*Expr
		for _, arg := range n.args {
			args = append(args, b.condition(arg))
		}
		return logical(op, args...)
	}
	if n.text == "+" || n.text == "-" {
		return b.arithmetic(n, b.bind(n.args[0]), b.bind(n.args[1]))
	}
	args := b.operands(n.args)
	c := &call{n.text, n.at, n.args, args}
	switch n.text {
	case "*", "/", "//", "%":
		return b.arithmetic(n, args[0], args[1])
	case "^":
		return functions["pow"].bind(c)
	case "&", "|", "<<", ">>":
		return bitwise(c)
	case "->", "->>":
		return b.bindArrow(n, c)
	case "negate":
		return negate(c)
	case "is null":
		return isNull(args[0])
	case "between":
		return logical(And, compare(n.at, ">=", args[0], args[1]), compare(n.at, "<=", args[0], args[2]))
	case "in":
		return in(c)
	case "like", "ilike":
		return like(c)
	case "||":
		return concatenate(c)
	case "<<=":
		return within(n.at, args[0], args[1])
	case ">>=":
		return within(n.at, args[1], args[0])
	case "[]":
		return subscript(c)
	case "at time zone":
		return atTimeZone(c)
	case "collate":
		return c.text(0).as(schema.NocaseString())
	}
	return compare(n.at, n.text, args[0], args[1])
}

func subscript(c *call) *Expr {
	switch of := c.args[0]; of.Type.Kind {
	case schema.List:
		if position := c.integer(1); of.Type.Element().Kind != schema.Null {
			return build(Element, of.Type.Element(), true, of, position)
		}
		return null(of.Type.Element())
	case schema.Map:
		entry, wanted := alignForCompare(c.at, local("entry", of.Type.Fields[0].Type), c.args[1])
		e := build(Entry, of.Type.Fields[1].Type, true, of, wanted)
		e.Test = ordered("=", entry, local("wanted", wanted.Type))
		return e
	case schema.Struct:
		return field(c.at, of, c.constantText(1))
	case schema.JSON:
		fail(c.at, "%s is json; take its parts with -> and ->>", of.inMessage())
	}
	c.wrong(0, "a list, a map or a struct")
	return nil
}
