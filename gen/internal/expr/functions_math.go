package expr

import (
	"math"

	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

func ofFloat(f Func) function { return simple(f, float64Type, (*call).float) }

func pi(*call) *Expr { return constant(float64Type, math.Pi) }

func sign(c *call) *Expr {
	e, helper := c.number(0), "Sign"
	if e.isFraction() {
		helper = "SignFraction"
	} else if e.Type.Kind == schema.Decimal {
		helper = "SignDecimal"
	}
	return pure(helper).of(schema.Of(schema.Int8), e)
}

func trunc(c *call) *Expr {
	e, places := c.number(0), constant(int64Type, value.Decimal{})
	if len(c.args) > 1 {
		places = c.integer(1)
	}
	switch t := e.Type; {
	case t.IsInteger() && len(c.args) == 1:
		return e
	case t.IsInteger():
		return pure("TruncInt").typed().of(t, e, places)
	case t.IsFloat():
		return pure("TruncFloat").typed().of(t, e, places)
	case places.Op != Const:
		fail(c.nodes[1].start, "a decimal is cut to a constant number of places, which becomes its scale")
	case places.IsNullConst():
		return null(roundByDefault(e).Type)
	}
	n, _ := value.FitDecimal[int64](places.Value.(value.Decimal))
	kept := int(min(max(n, -value.MaxPrecision-1), value.MaxPrecision))
	if e.isFraction() {
		t := roundedType(e, max(kept, 0))
		e = failing("TruncFraction").of(t, e, placesArg(t.Scale), precisionArg(t))
	}
	if kept >= e.Type.Scale {
		return e
	}
	return pure("TruncDecimal").of(schema.DecimalOf(e.Type.Precision, max(kept, 0)), e, scaleArg(e.Type),
		placesArg(kept))
}

var bitHelpers = map[string]Func{
	"&": pure("BitAnd"), "|": pure("BitOr"), "xor": pure("BitXor"), "<<": failing("ShiftLeft"),
	">>": pure("ShiftRight"),
}

// bitwise binds & | << >> and xor, whose operands take their common type as those of a sum do.
func bitwise(c *call) *Expr {
	operands := make([]*Expr, 2)
	for i, arg := range c.args {
		if word := map[string]string{"&": "and", "|": "or", "xor": "<>"}[c.name]; word != "" &&
			arg.Type.Kind == schema.Bool {
			fail(c.at, "%s is for the bits of integers; between conditions, write %s", c.name, word)
		}
		operands[i] = arg
		if !arg.isInteger() && arg.Type.Kind != schema.Null {
			operands[i] = c.integer(i)
		}
	}
	left, right := operands[0], operands[1]
	if !left.literal || !right.literal {
		left, right = adapt(c.at, left, right.Type), adapt(c.at, right, left.Type)
	}
	t, _ := common(left.Type, right.Type)
	helper := bitHelpers[c.name]
	if t.Kind == schema.Decimal {
		t.Precision, helper.Name, helper.Fails = value.MaxPrecision, helper.Name+"Decimal", c.name != ">>"
	}
	e := helper.of(t, cast(c.at, left, t), cast(c.at, right, t))
	e.hugeInteger = t.Kind == schema.Decimal
	return e
}
