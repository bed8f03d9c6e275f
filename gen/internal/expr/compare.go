package expr

import (
	"math"
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/types"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

func compare(at int, operator string, left, right *Expr) *Expr {
	var e *Expr
	switch {
	case operator == schema.NullSafeEqual && left.IsNullConst():
		return isNull(right)
	case operator == schema.NullSafeEqual && right.IsNullConst():
		return isNull(left)
	case left.IsNullConst() || right.IsNullConst():
		return null(boolType)
	case operator == schema.NullSafeEqual:
		a, b := alignForCompare(at, left, right)
		e = build(Same, boolType, false, a, b)
	default:
		a, b := alignForCompare(at, left, right)
		e = ordered(operator, a, b)
	}
	e.Predicate = &Predicate{operator, adaptToCompare(at, left, right.Type), adaptToCompare(at, right, left.Type)}
	e.SQL = left.SQL + " " + operator + " " + right.SQL
	return e
}

func ordered(operator string, a, b *Expr) *Expr {
	e := strict(Compare, boolType, a, b)
	e.Name = operator
	return e
}

// alignForCompare returns two expressions in one Go type, whose values compare as the exact originals do. Unlike a cast
// to a common type, it never fails or rounds. The values are only for comparing.
func alignForCompare(at int, left, right *Expr) (a, b *Expr) {
	a = adaptToCompare(at, left, right.Type)
	b = adaptToCompare(at, right, left.Type)
	ta, tb := a.Type, b.Type
	both := func(change func(*Expr) *Expr) (*Expr, *Expr) {
		return change(a).named(left.SQL), change(b).named(right.SQL)
	}
	t, related := common(ta, tb)
	switch {
	case !related:
		fail(at, "cannot compare %s (%s) with %s (%s); cast one of them", left.inMessage(), ta, right.inMessage(), tb)
	case t.IsNested() || t.Kind == schema.JSON:
		fail(at, "%s is %s, which has no equality or order", left.inMessage(), t.Kind)
	case t.Nocase:
		return both(func(e *Expr) *Expr { return lower(e.as(stringType)) })
	case t.IsFloat() && (isWideInteger(a) || isWideInteger(b)):
		return both(rank)
	case t.IsFloat() && (ta.IsInteger() || tb.IsInteger()):
		t = float64Type
	case types.IsFraction(t):
		return both(fractionKey)
	case t.Kind == schema.Decimal:
		return both(func(e *Expr) *Expr { return upscale(e, t.Scale) })
	case t.IsTimestamp():
		return both(func(e *Expr) *Expr { return uptick(e, t, ta.Precision != tb.Precision) })
	}
	return both(func(e *Expr) *Expr { return cast(at, e, t) })
}

// adaptToCompare is adapt with two more rules. A literal like 1e-3 becomes a float32 if it is compared with one, and
// 'infinity' gets a type that can hold it.
func adaptToCompare(at int, e *Expr, neighbour schema.Type) *Expr {
	if f, isFloat := e.Value.(float64); isFloat && e.literal && neighbour.Kind == schema.Float32 &&
		math.Abs(f) <= math.MaxFloat32 {
		return cast(at, e, neighbour).named(e.SQL)
	}
	if neighbour.IsTimestamp() && !value.HasInfinity(neighbour.Precision) && e.spellsInfinity() {
		neighbour.Precision = timestampType.Precision
	}
	return adapt(at, e, neighbour)
}

func (e *Expr) spellsInfinity() bool {
	text, _ := e.Value.(string)
	moment, err := value.ParseMoment(text)
	return err == nil && moment.IsInfinite()
}

func isWideInteger(e *Expr) bool { return types.Of(e.Type).Bits == 64 }

func rank(e *Expr) *Expr {
	t := schema.DecimalOf(value.MaxPrecision, 0)
	if e.Type.IsInteger() {
		return pure("RankInt").of(t, e)
	}
	return pure("RankFloat").of(t, cast(0, e, float64Type))
}

func upscale(e *Expr, scale int) *Expr {
	e = cast(0, e, asDecimal(e.Type))
	t := schema.DecimalOf(value.MaxPrecision, scale)
	places := scale - e.Type.Scale
	if d, isConst := e.Value.(value.Decimal); isConst {
		return constant(t, value.Upscale(d, places))
	} else if places == 0 {
		return e
	}
	return pure("Upscale").of(t, e, placesArg(places))
}

// uptick returns one side of a comparison with the precision of to. isMixed is set if the two sides differ in
// precision.
func uptick(e *Expr, to schema.Type, isMixed bool) *Expr {
	e = ticks(e)
	switch {
	case e.Type.Precision != to.Precision:
		return pure("Uptick").of(to, e, digitChangeArg(e.Type.Precision, to.Precision))
	case isMixed && !value.HasInfinity(to.Precision):
		return pure("Unsaturated").of(e.Type, e)
	}
	return e
}

func lower(e *Expr) *Expr {
	if text, isConst := e.Value.(string); isConst {
		return constant(e.Type, value.Lower(new(value.Eval), text))
	}
	return building("Lower").of(e.Type, e)
}

func in(c *call) *Expr {
	if len(c.args) == 1 {
		fail(c.at, "in needs at least one value")
	}
	// Constants are tested together, by a switch for each form that the subject takes.
	var tests []*Expr
	switches, seen := map[string]*Expr{}, map[[2]any]bool{}
	for _, arg := range c.args[1:] {
		if arg.Type.Kind == schema.List {
			fail(c.at, "in takes values, and %s is a list; write list_contains(%s, %s)",
				arg.inMessage(), arg.SQL, c.args[0].SQL)
		}
		test := compare(c.at, "=", c.args[0], arg)
		if test.Op != Compare || test.Args[1].Op != Const {
			tests = append(tests, test)
			continue
		}
		subject, choice := switchable(test.Args[0]), switchable(test.Args[1])
		shape := subject.Shape()
		if switches[shape] == nil {
			switches[shape] = strict(In, boolType, subject)
			tests = append(tests, switches[shape])
		}
		if listed := [2]any{shape, choice.Value}; !seen[listed] {
			seen[listed] = true
			switches[shape].Args = append(switches[shape].Args, choice)
			switches[shape].size++
		}
	}
	return logical(Or, tests...)
}

// switchable returns e in a type that a Go switch can test against constants. Equal values stay equal.
func switchable(e *Expr) *Expr {
	word := schema.Of(schema.Uint64)
	var eval value.Eval
	switch v := e.Value.(type) {
	case float64:
		return constant(word, value.DecimalOf(key.FloatWord(v)))
	case bool:
		return constant(stringType, value.TextFromBool(v))
	case value.UUID:
		return constant(stringType, value.TextFromUUID(&eval, v))
	case value.IP:
		return constant(stringType, value.TextFromIP(&eval, v))
	case value.CIDR:
		return constant(stringType, value.TextFromCIDR(&eval, v))
	}
	switch {
	case types.Of(e.Type).Compare == "":
		return e
	case e.Op == Const:
		return constant(stringType, value.TextFromDecimal(&eval, e.Value.(value.Decimal), e.Type.Scale))
	case e.Type.IsFloat():
		return Func{Package: types.Runtime + "key", Name: "FloatWord"}.of(word, e)
	}
	return toText(e)
}

func within(at int, inner, outer *Expr) *Expr {
	sql := inner.SQL + " <<= " + outer.SQL
	inner, outer = adapt(at, inner, cidrType), adapt(at, outer, cidrType)
	for _, side := range []*Expr{inner, outer} {
		if side.Type.Kind != schema.IP && side.Type.Kind != schema.CIDR {
			fail(at, "<<= takes an ip or a cidr on each side, and %s is %s", side.inMessage(), side.Type)
		}
	}
	e := pure("Within").of(boolType, cast(at, inner, cidrType), cast(at, outer, cidrType))
	if !e.IsNullConst() {
		e.Predicate, e.SQL = &Predicate{"<<=", inner, outer}, sql
	}
	return e
}

// extreme binds least and greatest, which ignore NULLs.
func extreme(operator string) func(*call) *Expr {
	return func(c *call) *Expr {
		args := slices.DeleteFunc(unify(c.at, c.args...), (*Expr).IsNullConst)
		if len(args) == 0 {
			return c.args[0]
		}
		t := args[0].Type
		candidate, best := alignForCompare(c.at, local("candidate", t).named(c.args[0].SQL), local("best", t))
		e := build(Extreme, t, !slices.ContainsFunc(args, func(arg *Expr) bool { return !arg.Nullable }), args...)
		e.Test = ordered(operator, candidate, best)
		return e
	}
}

func coalesce(args ...*Expr) *Expr {
	t := args[0].Type
	args = slices.DeleteFunc(slices.Clone(args), (*Expr).IsNullConst)
	if last := slices.IndexFunc(args, func(arg *Expr) bool { return !arg.Nullable }); last >= 0 {
		args = args[:last+1]
	}
	switch len(args) {
	case 0:
		return null(t)
	case 1:
		return args[0].as(t)
	}
	return build(Coalesce, t, args[len(args)-1].Nullable, args...)
}

func nullif(c *call) *Expr {
	if c.args[0].IsNullConst() {
		return c.args[0]
	}
	t := c.args[0].Type
	return build(Case, t, true, compare(c.at, "=", c.args[0], c.args[1]), null(t), c.args[0])
}
